"""Read a result page that the user saved, and determine its query, page number and time."""

import email
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from rankdrift.core import clock
from rankdrift.core.text import normalize_text
from rankdrift.crawler.paging import PAGE_SIZE
from rankdrift.crawler.parsers.google import describe_page, parse_page, without_account
from rankdrift.crawler.parsers.google.files import find_saved_pages, read_saved_page
from rankdrift.crawler.parsers.search import read_page
from rankdrift.crawler.saved_responses import SIGNATURE, SavedResponse, read_responses
from rankdrift.db.imports.serp import UnusablePageError
from rankdrift.db.storage.records import Fetch
from rankdrift.errors import InputError

_ARCHIVE_SUFFIXES = (".mhtml", ".mht")
_JSON_SUFFIXES = (".json", ".jsonl", ".json.gz", ".jsonl.gz")
_JSON_START = re.compile(rb'(?:\xef\xbb\xbf)?[\s\[]*\{\s*"')
_SAVED_FROM = re.compile(rb"<!-- saved from url=\(\d+\)(http\S+/search\?\S+)")


class PageFlags(NamedTuple):
    """Command options. `day` overrides the page's date; the others are fallbacks."""

    day: date | None = None
    query: str | None = None
    page: int | None = None
    language: str | None = None
    country: str | None = None
    device: str | None = None


@dataclass(frozen=True)
class SavedPage:
    path: Path
    body: bytes
    """Without account details."""
    query: str
    number: int
    observed_at: str
    dated_by: str
    settings: dict[str, str | None]
    """Language, country and device, where the page or a flag gives them."""
    gotos: list[str]
    """The opaque links that `body` does not resolve."""
    source: str = "saved"
    """`saved` for Google's own page, or the service that returned it."""
    index: int = 0
    """The index of the response in a file that has several."""


def list_page_files(paths: Iterable[Path]) -> list[Path]:
    """Return the files in `paths`, and the pages and responses in its directories, once each."""
    files: list[Path] = []
    for path in paths:
        descendants = sorted(path.rglob("*")) if path.is_dir() else []
        archives = [file for file in descendants if file.suffix.lower() in _ARCHIVE_SUFFIXES]
        archives += filter(_is_response_file, descendants)
        files += archives
        if not archives or any(".htm" in file.name.lower() for file in descendants):
            files += find_saved_pages([path])
    return list(dict.fromkeys(files))


def _is_response_file(path: Path) -> bool:
    is_json = path.name.lower().endswith(_JSON_SUFFIXES) and path.is_file()
    with suppress(InputError):
        return is_json and SIGNATURE.search(read_saved_page(path).replace(b"\0", b"")) is not None
    return True  # `read_page_file` reports the error


def read_page_file(path: Path, flags: PageFlags) -> list[SavedPage]:
    """Return the pages in `path`, in page order. Only a JSON file can have several."""
    if not path.is_file():
        raise UnusablePageError("this is not a regular file")
    content = read_saved_page(path)
    if not (path.name.lower().endswith(_JSON_SUFFIXES) or _JSON_START.match(content)):
        return [_read_html_page(path, content, flags)]
    pages = [
        _build_response_page(path, index, response, flags)
        for index, response in enumerate(read_responses(content))
    ]
    return sorted(pages, key=lambda page: page.number)


def _build_response_page(
    path: Path, index: int, response: SavedResponse, flags: PageFlags
) -> SavedPage:
    if not (query := response.query or flags.query):
        raise UnusablePageError("the response does not show its query. Give it with --query")
    fallbacks = flags._asdict()
    return SavedPage(
        path,
        response.body,
        normalize_text(query),
        _get_page_number(response.start, flags.page, is_empty=False),
        *_get_observation_time(path, response.served_at, flags.day),
        settings={name: value or fallbacks.get(name) for name, value in response.settings.items()},
        gotos=list(_iter_gotos(response)),
        source=response.source,
        index=index,
    )


def _iter_gotos(response: SavedResponse) -> Iterator[str]:
    page = read_page(response.source, Fetch("", "", 200, body=response.body))
    if page.outcome in ("blocked", "failed"):
        raise UnusablePageError(f"{page.outcome}: {page.detail}")
    return (result.goto for result in page.results if result.goto)


def _read_html_page(path: Path, content: bytes, flags: PageFlags) -> SavedPage:
    html, url = _read_html(path, content)
    page, metadata = parse_page(html), describe_page(html)
    if page.outcome in ("blocked", "failed"):
        raise UnusablePageError(f"{page.outcome}: {page.detail}")
    if metadata.is_other_vertical:
        raise UnusablePageError("this is Google's images, news or another tab, not its web results")
    url_parameters = dict(parse_qsl(urlsplit(url).query))
    query = metadata.query or url_parameters.get("q") or flags.query
    if not query:
        raise UnusablePageError("the page does not show its query. Give it with --query")
    start = metadata.start
    if (
        start is None
        and "q" in url_parameters
        and (offset := url_parameters.get("start", "0")).isdecimal()
    ):
        start = int(offset)
    settings = {
        "language": metadata.language or flags.language,
        "country": metadata.country or flags.country,
        "device": metadata.device or flags.device,
    }
    number = _get_page_number(start, flags.page, is_empty=page.outcome == "empty")
    observed_at, dated_by = _get_observation_time(path, metadata.served_at, flags.day)
    query = normalize_text(query)
    gotos = [result.goto for result in page.results if result.goto]
    body = without_account(html)
    return SavedPage(path, body, query, number, observed_at, dated_by, settings, gotos)


def _read_html(path: Path, content: bytes) -> tuple[bytes, str]:
    """Return the HTML, and the page's URL if the browser recorded it."""
    if path.suffix.lower() not in _ARCHIVE_SUFFIXES:
        match = _SAVED_FROM.search(content, 0, 8192)
        return content, match[1].decode("latin-1") if match else ""
    for part in email.message_from_bytes(content).walk():
        html = part.get_payload(decode=True)
        if part.get_content_type() == "text/html" and isinstance(html, bytes):
            return html, str(part.get("Content-Location", ""))
    raise UnusablePageError("the archive has no text/html part")


def _get_page_number(start: int | None, page_option: int | None, *, is_empty: bool) -> int:
    if start is None:
        if page_option is None and not is_empty:
            raise UnusablePageError(
                "the page does not show which page of its search it is. Give it with --page"
            )
        return page_option or 1
    if start % PAGE_SIZE:
        raise UnusablePageError(f"the page starts at result {start + 1}, not at 1, 11, 21, …")
    return start // PAGE_SIZE + 1


def _get_observation_time(
    path: Path, served_at: datetime | None, day: date | None
) -> tuple[str, str]:
    if day:
        return clock.format_timestamp(datetime.combine(day, time(), UTC)), "--date"
    if served_at:
        return clock.format_timestamp(served_at), "the page"
    return clock.format_timestamp(
        datetime.fromtimestamp(path.stat().st_mtime, UTC)
    ), "the file's time"
