"""The first volume of a series, from the records of NDL Search."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rankdrift.core.text import casefold_text
from rankdrift.crawler.discovery.client import ApiClient
from rankdrift.crawler.parsers.ndl import BookRecord, RecordPage, parse_record_page
from rankdrift.db.study.titles import to_title_key

_MAX_RECORD_COUNT = 500  # the API's limit for one search
_NUMBER = r"(?:第|vol(?:ume|\.)?|v\.|no\.|#|巻[のノ之]?|その|episode|ep\.|file\.?|book)?\s*"
_FIRST_NUMBER = re.compile(
    rf"\[?{_NUMBER}(?:0*1|i|一|壱|上|前[編篇])[巻集部]?\]?(?:\s*[(:].*| \D.*)?"
)
_TRAILING_NUMBER = re.compile(rf"(.+?)[\s.]+\(?({_NUMBER}\d{{1,3}}巻?)\)?")


class SeriesQuery(NamedTuple):
    """What Wikidata states about a Japanese book."""

    title: str
    authors: Sequence[str]
    is_comic: bool


class FirstVolume(NamedTuple):
    isbn: str | None = None
    """Set only if exactly one record qualifies."""
    candidates: Sequence[BookRecord] = ()
    reason: str = ""
    """Why `isbn` is None."""


def fetch_first_volume(client: ApiClient, series: SeriesQuery) -> FirstVolume:
    """Search the catalogue for `series`, and select its first volume.

    Raises:
        ParseError: A request failed.
    """
    page = _search_records(client, any=series.title)
    if not page.is_complete:
        creator = {"creator": series.authors[0]} if series.authors else {}
        narrower_page = _search_records(client, title=series.title, **creator)
        page = narrower_page if narrower_page.records else page
    return select_first_volume(page, series)


def _search_records(client: ApiClient, **terms: str) -> RecordPage:
    parameters = {"dpid": "iss-ndl-opac", "mediatype": "books", "cnt": str(_MAX_RECORD_COUNT)}
    return parse_record_page(client.fetch_body(parameters | terms, "application/xml, */*"))


def select_first_volume(page: RecordPage, series: SeriesQuery) -> FirstVolume:
    """Return the ISBN of the first volume of `series` in `page`, or the candidates for it."""
    volumes = [
        (record, volume)
        for record in page.records
        if record.is_printed_book
        and record.is_comic == series.is_comic
        and (volume := _get_volume(record, series.title)) is not None
    ]
    authored_volumes = [entry for entry in volumes if _has_author(entry[0], series.authors)]
    first_volumes: list[BookRecord] = []
    later_volumes: list[BookRecord] = []
    for record, volume in authored_volumes or volumes:
        is_first = not volume or _FIRST_NUMBER.fullmatch(volume)
        (first_volumes if is_first else later_volumes).append(record)
    candidates = sorted(
        {record.isbns: record for record in first_volumes if record.isbns}.values(),
        key=lambda record: record.issued,
    )
    if not candidates:
        return FirstVolume(reason="NDL Search has no first volume with an ISBN under this title")
    record = candidates[0]
    if len(candidates) > 1 or len(record.isbns) > 1:
        reason = "several books could be the first volume"
    elif not page.is_complete:
        reason = f"NDL Search returned only {len(page.records)} of {page.total_count} records"
    elif series.authors and not authored_volumes:
        reason = "the author differs from Wikidata's"
    elif any(_is_issued_before(other, record) for other in later_volumes + first_volumes):
        reason = "another volume or edition was issued earlier, so this may be a reissue"
    elif not authored_volumes and not record.volume and _has_other_subtitle(record, series.title):
        reason = "it has a subtitle and no volume number, so it may be a spin-off"
    else:
        return FirstVolume(record.isbns[0])
    return FirstVolume(None, candidates, reason)


def _get_volume(record: BookRecord, series_title: str) -> str | None:
    """Return the case-folded volume, "" if unnumbered, or None if `record` is of another series."""
    key, volume = _to_catalogue_key(series_title), casefold_text(record.volume)
    for entry in record.series_titles:
        name, _, number = entry.partition(" ; ")
        if number and _to_catalogue_key(name) == key:
            return casefold_text(number)
    titles = (record.title, re.split(" [:=] ", record.title)[0])
    if key in map(_to_catalogue_key, titles):
        return volume
    for title in titles:
        match = _TRAILING_NUMBER.fullmatch(casefold_text(title))
        if match and _to_catalogue_key(match[1]) == key:
            return match[2]
    return None


def _to_catalogue_key(title: str) -> str:
    """The catalogue omits a title's final full stop."""
    return to_title_key(title).rstrip("。.")


def _has_other_subtitle(record: BookRecord, series_title: str) -> bool:
    is_full_match = _to_catalogue_key(record.title) == _to_catalogue_key(series_title)
    return " : " in record.title and not is_full_match


def _has_author(record: BookRecord, authors: Sequence[str]) -> bool:
    creators = to_title_key(record.creators).replace(",", "")
    return any(to_title_key(author) in creators for author in authors)


def _is_issued_before(record: BookRecord, other: BookRecord) -> bool:
    """Compare `issued` at the coarser precision of the two. An unknown date is not earlier."""
    length = min(len(record.issued), len(other.issued))
    return record.issued[:length] < other.issued[:length]
