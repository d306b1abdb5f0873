"""The selection of adaptations, with their start dates and books, from Wikidata's entities."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal, NamedTuple

from rankdrift.crawler.discovery.client import ApiClient
from rankdrift.crawler.discovery.first_volumes import FirstVolume, SeriesQuery
from rankdrift.crawler.discovery.wikidata import (
    DAY_PRECISION,
    AdaptationKind,
    DateStatement,
    Entity,
    fetch_entities,
    fetch_source_ids,
)
from rankdrift.db.study.model import Study
from rankdrift.db.study.titles import clean_query

ExclusionReason = Literal["imprecise_date", "other_book_kind", "no_local_title"]

# Light novel series, light novel, novel series, novel, novella and short story.
_NOVEL_CLASSES = {"Q104213567", "Q747381", "Q1667921", "Q8261", "Q149537", "Q49084"}
# Manga series, manga, comic, comic book series, graphic novel, manhwa series and manhwa.
_COMIC_CLASSES = {"Q21198342", "Q8274", "Q1004", "Q14406742", "Q725377", "Q74262765", "Q562214"}
# Literary work, written work, book and book series. Comics have these too.
_BOOK_CLASSES = {"Q7725634", "Q47461344", "Q571", "Q277759"}
_JAPANESE_ORIGINS = {"Q5287", "Q17"}  # the language and the country
_JAPANESE_CLASSES = {"Q104213567", "Q747381", "Q21198342", "Q8274"}
_TEXT_LENGTH_BY_PRECISION = {DAY_PRECISION: 10, DAY_PRECISION - 1: 7}


class DiscoveryRequest(NamedTuple):
    kind: AdaptationKind
    since: date
    until: date
    """Inclusive."""
    book_kind: str
    """One of "novel", "comic" and "any"."""


@dataclass(frozen=True)
class Adaptation:
    entity_id: str
    title: str
    start: str
    """YYYY-MM-DD, or only YYYY-MM or YYYY in an excluded adaptation."""
    book_titles: list[str]
    """Several if Wikidata names several books. None of them is then selected."""
    article: str | None
    series_query: SeriesQuery | None
    """Set for a single Japanese book."""
    exclusion: ExclusionReason | None
    first_volume: FirstVolume = field(default_factory=FirstVolume)


def fetch_adaptations(
    client: ApiClient, study: Study, request: DiscoveryRequest
) -> list[Adaptation]:
    """Return the adaptations of books that start in the period, in order of their start.

    Raises:
        ParseError: A query failed.
    """
    source_ids = fetch_source_ids(client, request.kind, request.since, request.until)
    languages = dict.fromkeys([*_list_local_languages(study), "mul", "en", "ja"])
    items = fetch_entities(client, source_ids, languages, study.wikipedia_host)
    starts = {
        item.id: start
        for item in items.values()
        if (start := _select_start(item.dates, study.country))
        and str(request.since)[: len(start)] <= start <= str(request.until)[: len(start)]
    }
    book_ids = {book_id for item_id in starts for book_id in source_ids[item_id]}
    sources = fetch_entities(client, book_ids, languages, study.wikipedia_host)
    adaptations = []
    for item_id, start in starts.items():
        item_sources = [sources[source_id] for source_id in sorted(source_ids[item_id])]
        if books := list(filter(_get_book_kind, item_sources)):
            adaptations.append(_build_adaptation(items[item_id], start, books, study, request))
    adaptations.sort(key=lambda entry: (entry.start, entry.title, entry.entity_id))
    return _disambiguate_titles(adaptations)


def _select_start(dates: list[DateStatement], country: str) -> str | None:
    """Return the first broadcast, else the first release in `country`, else the first anywhere."""
    start_times = [entry for entry in dates if entry.is_start_time] or dates
    local_dates = [entry for entry in start_times if entry.country == country]
    texts = {
        entry.day[: _TEXT_LENGTH_BY_PRECISION.get(min(entry.precision, DAY_PRECISION), 4)]
        for entry in local_dates or start_times
    }
    # "2017" beside "2017-10-06" is the same date with less precision.
    distinct_texts = [
        text for text in texts if not any(other.startswith(f"{text}-") for other in texts)
    ]
    return min(distinct_texts, default=None)


def _get_book_kind(entity: Entity) -> str | None:
    """An entity that is both, as unsplit Japanese franchises are, began as a novel."""
    if entity.classes & _NOVEL_CLASSES:
        return "novel"
    if entity.classes & _COMIC_CLASSES:
        return "comic"
    return "novel" if entity.classes & _BOOK_CLASSES else None


def _build_adaptation(
    item: Entity, start: str, all_books: list[Entity], study: Study, request: DiscoveryRequest
) -> Adaptation:
    books = [book for book in all_books if request.book_kind in ("any", _get_book_kind(book))]
    book = books[0] if len(books) == 1 else None
    book_articles = {entry.article for entry in books if entry.article}
    # Many adaptations are described in their book's article.
    article = item.article or (book_articles.pop() if len(book_articles) == 1 else None)
    exclusion: ExclusionReason | None = None
    if not books:
        exclusion = "other_book_kind"
    elif not article and not _get_label(item, _list_local_languages(study)):
        exclusion = "no_local_title"
    elif len(start) < _TEXT_LENGTH_BY_PRECISION[DAY_PRECISION]:
        exclusion = "imprecise_date"
    return Adaptation(
        entity_id=item.id,
        title=_get_title(item, study) or article or item.id,
        start=start,
        book_titles=[title for entry in books if (title := _get_title(entry, study))],
        article=article,
        series_query=_build_series_query(book, request.kind) if book else None,
        exclusion=exclusion,
    )


def _list_local_languages(study: Study) -> list[str]:
    return [study.language, study.wikipedia_edition]


def _get_label(entity: Entity, languages: Iterable[str]) -> str | None:
    return next(filter(None, map(entity.labels.get, languages)), None)


def _get_title(entity: Entity, study: Study) -> str | None:
    return (
        _get_label(entity, _list_local_languages(study))
        or (entity.article and clean_query(entity.article))
        or _get_label(entity, ["mul", "en", "ja"])
    )


def _build_series_query(book: Entity, kind: AdaptationKind) -> SeriesQuery | None:
    is_japanese = (
        book.origins & _JAPANESE_ORIGINS
        if book.origins
        else kind == "anime" or book.classes & _JAPANESE_CLASSES
    )
    if not is_japanese or not (title := _get_label(book, ["ja", "mul"])):
        return None
    return SeriesQuery(title, tuple(sorted(book.japanese_authors)), _get_book_kind(book) == "comic")


def _disambiguate_titles(adaptations: list[Adaptation]) -> list[Adaptation]:
    """Append the year, else the date, else the id to titles that included adaptations share."""
    included = [entry for entry in adaptations if not entry.exclusion]

    def list_title_forms(entry: Adaptation) -> list[str]:
        suffixes = (entry.start[:4], entry.start, entry.entity_id)
        return [entry.title, *(f"{entry.title} ({suffix})" for suffix in suffixes)]

    counts = Counter(title for entry in included for title in list_title_forms(entry))
    return [
        entry
        if entry.exclusion
        else replace(entry, title=min(list_title_forms(entry), key=counts.__getitem__))
        for entry in adaptations
    ]
