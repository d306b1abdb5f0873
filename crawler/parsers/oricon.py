"""One page of an Oricon weekly book chart."""

import re
from datetime import date

from selectolax.lexbor import LexborHTMLParser, LexborNode

from rankdrift.crawler.parsers import charts
from rankdrift.crawler.parsers.charts import ChartEntry, ChartPage, get_visible_text
from rankdrift.crawler.parsers.responses import ParseError
from rankdrift.db.storage.records import Fetch, Observation

_MAX_PAGE_COUNT = 3
_ENTRIES_PER_PAGE = 10
_PAGE_LINK = re.compile(r"(?:^|/)p/(\d+)/?(?:$|[?#])")


def read_page(observation: Observation, page_number: int) -> ChartPage:
    responses = observation.get_responses()
    fetch = responses[f"page {page_number}"]
    if page_number == 2 and _is_single_page_chart(_parse_page(responses["page 1"], 1), fetch):
        return ChartPage([], [], has_next=False)
    return _parse_page(fetch, page_number)


def _parse_page(fetch: Fetch, page_number: int) -> ChartPage:
    tree = charts.parse_html(fetch, "html")
    entries = [_parse_entry(section) for section in tree.css(".box-rank-entry")]
    if not entries:
        raise charts.build_missing_chart_error(fetch, "no chart entries")
    weeks = _read_weeks(tree)
    if not weeks:
        raise ParseError("the page does not state its week; its layout may have changed")
    links = (_PAGE_LINK.search(link.attrs.sget("href")) for link in tree.css("a[href]"))
    is_linked = any(link and int(link[1]) == page_number + 1 for link in links)
    # A full page counts too, so that a changed pager cannot shorten the chart.
    has_next = page_number < _MAX_PAGE_COUNT and (is_linked or len(entries) >= _ENTRIES_PER_PAGE)
    return ChartPage(entries, weeks, has_next, is_linked)


def _is_single_page_chart(first_page: ChartPage, fetch: Fetch) -> bool:
    """Return whether neither `first_page` nor `fetch`, the response for page 2, shows a page 2."""
    if first_page.is_next_linked:
        return False
    if fetch.status in (404, 410):
        return True
    # A site may instead redirect to the first page, or serve the week's page with no entries.
    tree = charts.parse_html(fetch, "html")
    entries = [_parse_entry(section) for section in tree.css(".box-rank-entry")]
    return entries in ([], first_page.entries) and _read_weeks(tree) == first_page.week_starts


def _read_weeks(tree: LexborHTMLParser) -> list[date]:
    return charts.find_week_starts(" ".join(map(get_visible_text, tree.css(".date"))))


def _parse_entry(section: LexborNode) -> ChartEntry:
    lines = (
        charts.to_half_width(get_visible_text(line)).partition(":") for line in section.css("li")
    )
    fields = {label.strip(): value for label, _, value in lines}
    title = get_visible_text(section.css_first(".title"))
    if not title:
        raise ParseError("an entry has no title; the layout may have changed")
    # The shop links hold the ISBN.
    isbn = re.search(r"(?<!\d)97[89]\d{10}(?!\d)", section.html or "")
    return ChartEntry(
        charts.read_count(get_visible_text(section.css_first(".num")), "a rank"),
        title,
        charts.read_count(fields.get("推定売上部数", ""), "a number of copies"),
        charts.read_isbn(isbn[0]) if isbn else None,
        charts.read_release_date(fields.get("発売日", "")),
    )
