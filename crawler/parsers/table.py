"""One page of a chart in an HTML table, whose columns are identified by their headers."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from rankdrift.crawler.parsers import charts
from rankdrift.crawler.parsers.charts import ChartEntry, ChartPage, get_visible_text
from rankdrift.crawler.parsers.responses import ParseError
from rankdrift.db.storage.records import Observation

# Full matches, so that 前週順位 (last week's rank) and 累計売上 (total sales) match nothing.
_HEADER_PATTERNS = {
    "chart_rank": r"(今週の?)?(順位|ランク)|今週|rank|position|pos\.?|no\.?|#",
    "title": r"書名|書籍名|タイトル|作品名|商品名|(book)?title",
    "sales": r"(今週の?|週間)?(推定)?(売上|売り上げ|販売)(部数|冊数|数)?|部数|(weekly|estimated)?"
    r"(sales|copies|units)(sold)?",
    "isbn": r"isbn(-?1[03]|コード)?",
    "released_on": r"発売日|発売年月|刊行日|released?(date)?|published",
}
_REQUIRED_COLUMNS = ("chart_rank", "title")
_MAX_COLSPAN = 50


def read_page(observation: Observation, page_number: int) -> ChartPage:
    fetch = observation.get_responses()[f"page {page_number}"]
    is_last = page_number == observation.context["pages"]
    tree = charts.parse_html(fetch, "table")
    # A table without sales counts only if none has them, since it may be a sidebar's ranking.
    entries = _read_entries(tree, (*_REQUIRED_COLUMNS, "sales")) or _read_entries(
        tree, _REQUIRED_COLUMNS
    )
    if not entries:
        raise charts.build_missing_chart_error(fetch, "no table with rows under 順位 and 書名")
    return ChartPage(entries, charts.find_week_starts(get_visible_text(tree.root)), not is_last)


def _read_entries(tree: LexborHTMLParser, required: tuple[str, ...]) -> list[ChartEntry]:
    return [entry for table in tree.css("table") for entry in _iter_entries(table, required)]


def _iter_entries(table: LexborNode, required: tuple[str, ...]) -> Iterator[ChartEntry]:
    columns: dict[str, int] | None = None
    width = 0
    for cells in _iter_rows(table):
        if header_indexes := _find_column_indexes(cells, required):
            columns, width = header_indexes, len(cells)
        # A row of one cell is an advertisement or a caption. A missing entry fails the rank check.
        elif columns and len(set(filter(None, cells))) > 1:
            if len(cells) != width or not cells[columns["title"]]:
                raise ParseError("a row does not match the headers; the layout may have changed")
            yield _build_entry({name: cells[index] for name, index in columns.items()})


def _build_entry(cells: dict[str, str]) -> ChartEntry:
    chart_rank = charts.read_count(cells["chart_rank"], "a rank")
    isbn = charts.read_isbn(cells.get("isbn", ""))
    released_on = charts.read_release_date(cells.get("released_on", ""))
    if "sales" not in cells:
        return charts.build_rank_only_entry(chart_rank, cells["title"], isbn, released_on)
    sales = charts.read_count(cells["sales"], "a number of copies")
    return ChartEntry(chart_rank, cells["title"], sales, isbn, released_on)


def _iter_rows(table: LexborNode) -> Iterator[list[str]]:
    """Yield the cell texts of each row of `table`, without the rows of nested tables."""
    for section in table.iter():
        for row in section.iter():
            if row.tag == "tr":
                cells = [cell for cell in row.iter() if cell.tag in ("td", "th")]
                yield [get_visible_text(cell) for cell in cells for _ in range(_get_colspan(cell))]


def _get_colspan(cell: LexborNode) -> int:
    span = cell.attributes.get("colspan") or ""
    return min(max(int(span), 1), _MAX_COLSPAN) if span.isdecimal() else 1


def _find_column_indexes(cells: list[str], required: tuple[str, ...]) -> dict[str, int] | None:
    headers = [re.sub(r"\s|\((部|冊)\)", "", charts.to_half_width(cell).lower()) for cell in cells]
    indexes = {
        name: [index for index, header in enumerate(headers) if re.fullmatch(pattern, header)]
        for name, pattern in _HEADER_PATTERNS.items()
    }
    if not all(indexes[name] for name in required):
        return None
    if len(indexes["sales"]) > 1:
        raise ParseError("two columns could be the week's sales")
    return {name: matches[0] for name, matches in indexes.items() if matches}
