"""Shoseki's weekly charts: a blog with one entry for each week, listed on category pages."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from rankdrift.core.demand import interpolate_copies
from rankdrift.crawler.parsers import charts
from rankdrift.crawler.parsers.charts import ChartEntry, ChartPage, get_visible_text
from rankdrift.crawler.parsers.responses import ParseError
from rankdrift.db.storage.records import Fetch, Observation

# "2022年10/24-10/30" or "2021年12/27-2022年1/2". One real heading has "2022年1/3-1-9".
_WEEK = re.compile(r"(\d{4})年 ?(\d\d?)[/-](\d\d?) ?[-~〜] ?(?:\d{4}年)?(\d\d?)[/-](\d\d?)")
# Fields are separated by ASCII spaces. Spaces within a field are full-width.
_ROW = re.compile(r"(\d{1,4}) (?:([\dX-]{9,17}) )?(.+?)(?: (\d{4}\.\d\d?(?:\.\d\d?)?))?", re.ASCII)
_GUIDE_POINT = re.compile(r"(\d+)位[ :約]*(\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?)(万?)(?![\d位])")
_NEXT_LINK_TEXT = re.compile(r"次|next|older", re.IGNORECASE)
_CATEGORY_PATH = re.compile(r"(.*/blog-category-\d+)(?:-(\d+))?\.html")
_LINE_SEPARATOR = "\ue000"  # a private-use character, since the markup's newlines mean nothing


class IndexPage(NamedTuple):
    entry_urls: dict[date, list[str]]
    """By the first day of the week."""
    next_url: str | None
    """The page of older entries, which may not exist."""


def read_index_page(fetch: Fetch, page_number: int) -> IndexPage:
    """Parse a category page. `page_number` counts from 1, and only the first page must exist."""
    if page_number > 1 and fetch.status in (404, 410):
        return IndexPage({}, None)
    tree = charts.parse_html(fetch, "ul")
    entry_urls: dict[date, list[str]] = defaultdict(list)
    for link in tree.css("ul.list_body a[href]"):
        url, week = _resolve_link(fetch, link), _read_week(get_visible_text(link))
        if week and url not in entry_urls[week]:
            entry_urls[week].append(url)
    if not entry_urls:
        error = charts.build_missing_chart_error(fetch, "no list of weekly charts")
        if page_number == 1 or (error.outcome == "blocked" and not tree.css_first("div.content")):
            raise error
    return IndexPage(dict(entry_urls), _find_next_url(fetch, tree) if entry_urls else None)


def _resolve_link(fetch: Fetch, link: LexborNode) -> str:
    """Return the link's path and query at the origin of `fetch`, so a crawl stays on one host."""
    target = urlsplit(urljoin(fetch.url, link.attrs.sget("href")))
    return urlsplit(fetch.url)._replace(path=target.path, query=target.query, fragment="").geturl()


def _find_next_url(fetch: Fetch, tree: LexborHTMLParser) -> str | None:
    for link in tree.css("a[href]"):
        is_next = link.attrs.sget("rel") == "next" or _NEXT_LINK_TEXT.search(link.text())
        if is_next and re.search(r"blog-category-|[?&]page=", link.attrs.sget("href")):
            return _resolve_link(fetch, link)
    # The blog's host numbers a category's later pages from 1, also where a theme has no link.
    match = _CATEGORY_PATH.fullmatch(fetch.url)
    return f"{match[1]}-{int(match[2] or 0) + 1}.html" if match else None


def _read_week(heading: str) -> date | None:
    """Return the Monday of a heading that states one week from Monday to Sunday, or None."""
    if match := _WEEK.search(charts.to_half_width(heading)):
        year, month, day, end_month, end_day = map(int, match.groups())
        # For a week that spans two years, the heading may give the later one.
        for start_year in (year, year - 1) if end_month < month else (year,):
            with suppress(ValueError):
                start = date(start_year, month, day)
                end = start + timedelta(6)
                if start.weekday() == 0 and (end.month, end.day) == (end_month, end_day):
                    return start
    return None


def read_page(observation: Observation, page_number: int) -> ChartPage:
    responses = observation.get_responses()
    if "page 1" not in responses:
        raise _explain_missing_entry(observation)
    fetch = responses["page 1"]
    tree = charts.parse_html(fetch, "div")
    heading, body = get_visible_text(tree.css_first(".entry_header")), tree.css_first(".entry_body")
    if body is None or not (week := _read_week(heading)):
        raise charts.build_missing_chart_error(fetch, "no entry with a week in its heading")
    lines = _split_lines(body)
    rows = [match for line in lines if (match := _ROW.fullmatch(line))]
    if not rows:
        raise charts.build_missing_chart_error(fetch, "no chart entries")
    guide = _read_guide(" ".join(lines[lines.index(rows[-1].string) + 1 :]))
    # A guide follows the last row, so only a page without one can be incomplete.
    depth = re.search(r"BEST ?(\d+)", charts.to_half_width(heading))
    if not guide and depth and len(rows) < int(depth[1]):
        raise ParseError(f"the page has {len(rows)} of its {depth[1]} rows")
    return ChartPage([_build_entry(row, guide) for row in rows], [week], has_next=False)


def _explain_missing_entry(observation: Observation) -> ParseError:
    """Return why the observation's category pages led to no entry. An invalid page raises."""
    week = date.fromisoformat(observation.context["week_start"])
    fetches = (item for step, item in observation.get_responses().items() if "index" in step)
    pages = [read_index_page(fetch, number) for number, fetch in enumerate(fetches, 1)]
    if any(week in page.entry_urls for page in pages):
        return ParseError("several entries have this week; chart.url must list only one chart")
    weeks = [listed_week for page in pages for listed_week in page.entry_urls]
    return charts.WeekNotFoundError(
        f"no entry among the listed weeks, {min(weeks)} to {max(weeks)}"
    )


def _split_lines(body: LexborNode) -> list[str]:
    for node in body.css("script, style"):
        node.decompose()
    for node in body.css("br, div, p"):
        node.insert_before(_LINE_SEPARATOR)
    for link in body.css("a"):
        link.insert_before(" ")
        link.insert_after(" ")
    return [line.strip() for line in get_visible_text(body).split(_LINE_SEPARATOR)]


def _read_guide(footer: str) -> list[tuple[int, int]]:
    """Parse text such as `30位20400/50位13650`. Return [] if there is no guide."""
    guide = [
        (int(rank), round(float(copies.replace(",", "")) * (10_000 if unit else 1)))
        for rank, copies, unit in _GUIDE_POINT.findall(charts.to_half_width(footer))
    ]
    if len(guide) < 2:
        return []
    if not all(0 < low[0] < high[0] and low[1] >= high[1] > 0 for low, high in pairwise(guide)):
        raise ParseError(f"the copies of the page's guide do not fall with rank: {guide}")
    return guide


def _build_entry(row: re.Match[str], guide: list[tuple[int, int]]) -> ChartEntry:
    chart_rank, title = int(row[1]), row[3].rsplit(" ", 2)[0]  # without publisher and author
    isbn, released_on = charts.read_isbn(row[2] or ""), charts.read_release_date(row[4] or "")
    if not guide:
        return charts.build_rank_only_entry(chart_rank, title, isbn, released_on)
    copies, basis = interpolate_copies(chart_rank, guide)
    return ChartEntry(chart_rank, title, copies, isbn, released_on, basis)
