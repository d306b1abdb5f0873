"""Read the search parameters and the time from a saved page."""

import re
from base64 import urlsafe_b64decode
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from selectolax.lexbor import LexborHTMLParser

from rankdrift.crawler.parsers.google import ved
from rankdrift.crawler.parsers.google.blocks import get_content_block_reason, read_search_box
from rankdrift.crawler.parsers.google.links import GOOGLE_HOST, parse_link
from rankdrift.crawler.parsers.google.paging import read_page_start
from rankdrift.crawler.parsers.google.result_list import ResultList
from rankdrift.crawler.parsers.google.source import PageSource, UnreadablePageError

_LOCALE = re.compile(r"([a-z]{2,3})(?:-[A-Z][a-z]{3})?(?:-([A-Z]{2}|\d{3}))?")
_FULL_LOCALE = re.compile(rb'"GWsdKe":"([\w-]{2,12})"')
# These name a translation of the interface, so they say nothing of where the searcher was.
_TRANSLATIONS = frozenset({"en-GB", "es-419", "pt-BR", "pt-PT", "zh-CN", "zh-TW", "zh-HK", "fr-CA"})
_OLD_LANGUAGE_CODES = {"iw": "he", "in": "id", "ji": "yi"}
_COUNTRY_IN_LINK = re.compile(r"[?&]gl=([A-Za-z]{2})(?:&|$)")
_EVENT_ID = re.compile(rb"""kEI:\s*['"]([\w-]{8})""")
_PLAUSIBLE_SECONDS = range(1_100_000_000, 2_500_000_000)  # 2004 to 2049
_WEB_MODES = ("14", "web")  # the "Web" filter shows the ordinary results without the boxes


@dataclass(frozen=True, slots=True)
class PageMetadata:
    """The parameters of a search. A field is None unless the page determines it."""

    query: str | None = None
    language: str | None = None
    """The interface language, in lower case and without a region: `ja`, `pt`."""
    country: str | None = None
    """Two letters in lower case."""
    device: Literal["desktop", "mobile"] | None = None
    start: int | None = None
    """The offset that was requested: 0 on the first page, 10 on the second."""
    served_at: datetime | None = None
    """In UTC, to the second."""
    is_other_vertical: bool | None = None
    """Whether this is the images, news, videos or another tab, whose order is no web rank."""


def describe_page(html: bytes | str) -> PageMetadata:
    """Read the query and settings of the search that produced a page. Never raises.

    Args:
        html: The page, as bytes in its declared encoding or as text.

    Returns:
        The metadata. Every field is None for a blocked or unreadable page.

    Example:
        >>> describe_page('<html lang="en"><input name="q" value="lamp"></html>').query
        'lamp'
    """
    source = PageSource(html)
    try:
        return read_metadata(ResultList(source.parse_document(), source))
    except UnreadablePageError:
        return PageMetadata()


def read_metadata(result_list: ResultList) -> PageMetadata:
    tree = result_list.tree
    query = read_search_box(tree)
    if (query is None and not result_list.entries) or get_content_block_reason(result_list):
        return PageMetadata()
    locale = _LOCALE.fullmatch(tree.root.attrs.sget("lang") if tree.root else "")
    return PageMetadata(
        query=query,
        language=_OLD_LANGUAGE_CODES.get(locale[1], locale[1]) if locale else None,
        country=_read_country(result_list, locale[0] if locale else ""),
        device=_detect_device(tree),
        start=read_page_start(result_list),
        served_at=_read_served_at(tree),
        is_other_vertical=_is_other_vertical(tree) if query else None,
    )


def _read_form_value(tree: LexborHTMLParser, name: str) -> str:
    """Return the request parameter `name`, which the search form repeats, or ""."""
    values = (field.attrs.sget("value") for field in tree.css(f"input[name={name}]"))
    return next(filter(None, values), "")


def _read_country(result_list: ResultList, locale: str) -> str | None:
    tree = result_list.tree
    requested = _read_form_value(tree, "gl")
    if re.fullmatch("[A-Za-z]{2}", requested):
        return requested.lower()
    linked = set()
    results = {entry.link.mem_id for entry in result_list.entries}
    for link in tree.css('a[href*="gl="]'):
        href = link.attrs.sget("href")
        target = parse_link(href, result_list.source)
        is_own = target is None or GOOGLE_HOST.fullmatch(target.host or "")
        if is_own and link.mem_id not in results and (country := _COUNTRY_IN_LINK.search(href)):
            linked.add(country[1].lower())
    if len(linked) == 1:
        return linked.pop()
    full = _FULL_LOCALE.search(tree.raw_html)
    parts = _LOCALE.fullmatch(full[1].decode() if full else locale)
    if parts is None or parts[0] in _TRANSLATIONS or not (parts[2] or "").isalpha():
        return None
    return parts[2].lower()


def _detect_device(tree: LexborHTMLParser) -> Literal["desktop", "mobile"] | None:
    """Return None for the basic layout, which Google serves to any unrecognized client."""
    if tree.css_first("meta[name=viewport]") is not None:
        return "mobile"
    return "desktop" if tree.css_first("#rcnt, #rso") is not None else None


def _read_served_at(tree: LexborHTMLParser) -> datetime | None:
    """Decode the Unix time that starts the page's event id and recurs in its `ved` tokens."""
    script = _EVENT_ID.search(tree.raw_html)
    event_id = script[1].decode() if script else _read_form_value(tree, "ei")[:8]
    seconds: int | None
    if re.fullmatch(r"[A-Za-z0-9_-]{8}", event_id):
        seconds = int.from_bytes(urlsafe_b64decode(event_id)[:4], "little")
    else:
        tokens = (ved.get_ved_token(link.attributes) for link in tree.css("a"))
        seconds = next(filter(None, (ved.read_ved(token).served_seconds for token in tokens)), None)
    if seconds is None or seconds not in _PLAUSIBLE_SECONDS:
        return None
    return datetime.fromtimestamp(seconds, UTC)


def _is_other_vertical(tree: LexborHTMLParser) -> bool:
    return bool(_read_form_value(tree, "tbm")) or _read_form_value(tree, "udm") not in (
        "",
        *_WEB_MODES,
    )
