"""The file and the summary that `discover` writes."""

from collections.abc import Iterator, Sequence

import pandas as pd
from stdnum import isbn

from rankdrift.crawler.discovery.adaptations import Adaptation
from rankdrift.crawler.parsers.ndl import BookRecord
from rankdrift.presentation.text import format_count

_HEADERS = ("title", "start", "series", "article", "isbn", "candidates", "note", "wikidata")
_MAX_LISTED_TITLES = 10


def build_works_frame(adaptations: Sequence[Adaptation]) -> pd.DataFrame:
    """Return one row for each of `adaptations`, with the columns of `import works` first."""
    rows = [
        (
            entry.title,
            entry.start,
            entry.book_titles[0] if len(set(entry.book_titles)) == 1 else None,
            entry.article,
            # With hyphens, a spreadsheet does not round it as a number.
            entry.first_volume.isbn and isbn.format(entry.first_volume.isbn),
            " | ".join(map(_format_candidate, entry.first_volume.candidates)),
            " ".join(_iter_notes(entry)),
            _get_entity_url(entry),
        )
        for entry in adaptations
    ]
    return pd.DataFrame(rows, columns=list(_HEADERS))


def _get_entity_url(adaptation: Adaptation) -> str:
    return f"https://www.wikidata.org/wiki/{adaptation.entity_id}"


def _format_candidate(record: BookRecord) -> str:
    title = f"{record.title} {record.volume}".strip()
    details = ", ".join(filter(None, (title, *record.series_titles, record.issued)))
    return f"{' '.join(map(isbn.format, record.isbns))} ({details})"


def _iter_notes(adaptation: Adaptation) -> Iterator[str]:
    if len(adaptation.book_titles) > 1:
        yield f"No ISBN: it is based on several books ({', '.join(adaptation.book_titles)})."
    if adaptation.first_volume.reason:
        yield f"No ISBN: {adaptation.first_volume.reason}."
    if not adaptation.article:
        yield "Wikidata has no article for it, so the crawl will search for one."


def iter_summary_lines(adaptations: Sequence[Adaptation]) -> Iterator[str]:
    """Yield the counts of the written `adaptations`, and the candidates of ambiguous volumes."""
    article_count = sum(bool(entry.article) for entry in adaptations)
    isbn_count = sum(bool(entry.first_volume.isbn) for entry in adaptations)
    yield f"{article_count} with a Wikipedia article, {isbn_count} with the first volume's ISBN."
    if ambiguous := [entry for entry in adaptations if entry.first_volume.candidates]:
        yield (
            f"The first volume of {format_count(len(ambiguous), 'work')} is ambiguous. To study "
            "its sales, copy one or more ISBNs from the column candidates to isbn:"
        )
    for entry in ambiguous:
        yield f"- {entry.title}: {entry.first_volume.reason}"
        yield from (f"    {_format_candidate(book)}" for book in entry.first_volume.candidates)


def iter_exclusion_notices(adaptations: Sequence[Adaptation], book_kind: str) -> Iterator[str]:
    """Yield one notice for each reason that excludes some of `adaptations`."""
    other_kind = "comics" if book_kind == "novel" else "novels"
    descriptions = {
        "other_book_kind": f"of {other_kind} (the study file's book_kind and chart decide this)",
        "no_local_title": "with no title or article in the study's language",
        "imprecise_date": "whose start Wikidata gives only as a month or year",
    }
    for reason, description in descriptions.items():
        if excluded := [entry for entry in adaptations if entry.exclusion == reason]:
            titles = [f"{entry.title} ({entry.start})" for entry in excluded[:_MAX_LISTED_TITLES]]
            ending = ", …" if len(excluded) > len(titles) else "."
            count = format_count(len(excluded), "adaptation")
            yield f"Excluded {count} {description}: {', '.join(titles)}{ending}"
