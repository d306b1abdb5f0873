"""Types and text parsing that all chart parsers share."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode
from w3lib.encoding import html_to_unicode

from rankdrift.core.demand import SalesBasis, compute_relative_demand
from rankdrift.core.isbn import normalize_isbn
from rankdrift.crawler.parsers.responses import ParseError, get_body
from rankdrift.db.storage.records import Fetch

# Oricon dates a chart on the Monday two weeks after its week began, and keeps it two months.
DAYS_TO_PUBLICATION = 14
DAYS_ONLINE = 60

_DAY = r"(\d{4})\s*[年/.-]\s*(\d\d?)\s*[月/.-]\s*(\d\d?)\s*日?(?:\s*\(\w+\))?"
_WEEK = re.compile(rf"{_DAY}\s*(?:[~〜–-]|から|to)\s*\d")
_CHALLENGE = re.compile(rb"captcha|challenge|just a moment|access denied", re.IGNORECASE)


class ChartEntry(NamedTuple):
    chart_rank: int
    title: str
    sales: float
    isbn: str | None
    released_on: str | None
    sales_basis: SalesBasis = "reported"


class WeekNotFoundError(ParseError):
    """The site has no page for the requested week."""


@dataclass(frozen=True)
class ChartPage:
    entries: list[ChartEntry]
    week_starts: list[date]
    """The first day of each date range on the page."""
    has_next: bool
    is_next_linked: bool = False
    """Whether a link shows that the next page exists. `has_next` may be only a possibility."""


def build_rank_only_entry(
    chart_rank: int, title: str, isbn: str | None, released_on: str | None
) -> ChartEntry:
    """Return an entry whose `sales` is the relative demand at `chart_rank`."""
    if chart_rank < 1:
        raise ParseError(f"rank {chart_rank} is invalid; ranks count from 1")
    demand = compute_relative_demand(chart_rank)
    return ChartEntry(chart_rank, title, demand, isbn, released_on, "power_law")


def parse_html(fetch: Fetch, closed_tag: str) -> LexborHTMLParser:
    """Parse the body. If its last `closed_tag` is unclosed, it is truncated: raise ParseError."""
    if fetch.status == 202:
        raise ParseError("HTTP 202, a challenge page", "blocked")
    content_type = fetch.headers.get("Content-Type")
    _, text = html_to_unicode(content_type, get_body(fetch), url=fetch.url)
    lowercase_text = text.lower()
    if lowercase_text.rfind(f"<{closed_tag}") > lowercase_text.rfind(f"</{closed_tag}"):
        raise build_missing_chart_error(fetch, f"no closing </{closed_tag}>")
    return LexborHTMLParser(text)


def build_missing_chart_error(fetch: Fetch, missing_part: str) -> ParseError:
    if _CHALLENGE.search(fetch.body or b""):
        return ParseError("the site sent a challenge page", "blocked")
    return ParseError(f"the page has {missing_part}; its layout may have changed")


def get_visible_text(node: LexborNode | None) -> str:
    # Collapse only markup whitespace: a full-width space is part of a title.
    return re.sub(r"[ \t\r\n\xa0]+", " ", node.text()).strip() if node else ""


def to_half_width(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def find_week_starts(text: str) -> list[date]:
    return [date(*map(int, match)) for match in _WEEK.findall(to_half_width(text))]


def read_count(text: str, description: str) -> int:
    """Parse a rank or a number of copies. Some charts pad with asterisks, as in `*1,234`."""
    count = re.fullmatch(
        r"[*, ]*(\d{1,3}(?:,\d{3})+|\d+)\s*[位部冊.]?", to_half_width(text).strip()
    )
    if count is None:
        raise ParseError(f"{text!r} is not {description}; the layout may have changed")
    return int(count[1].replace(",", ""))


def read_release_date(text: str) -> str | None:
    """Return YYYY-MM or YYYY-MM-DD, depending on the precision of `text`, or None."""
    match = re.search(r"(\d{4})[年/.-](\d\d?)(?:[月/.-](\d\d?))?", to_half_width(text))
    return "-".join(part.zfill(2) for part in match.groups() if part) if match else None


def read_isbn(text: str) -> str | None:
    with suppress(ValueError):
        return normalize_isbn(text)
    return None
