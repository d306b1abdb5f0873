"""Recognize Search Console's tables by their headers, and read their rows."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from rankdrift.core.search_console import DIMENSIONS
from rankdrift.core.text import casefold_text
from rankdrift.db.search_console.saved_responses import flatten_key_column, flatten_responses
from rankdrift.errors import InputError
from rankdrift.tabular.columns import Column, Kind, TableOptions, match_headers, normalize_header
from rankdrift.tabular.files import InputFile
from rankdrift.tabular.formats import create_grids
from rankdrift.tabular.grid import Grid
from rankdrift.tabular.reader import Table


def _define_column(name: str, kind: Kind, *aliases: str, minimum: int | None = None) -> Column:
    return Column(name, kind, aliases, optional=True, blank=True, minimum=minimum)


def _parse_position(text: str) -> Any:
    """A position has no thousands separator, so `2.125` is not ambiguous."""
    with suppress(ValueError):
        if math.isfinite(position := float(text.replace(",", "."))):
            return position
    raise ValueError(f"{text!r} is not a number")


_POSITION_ALIASES = (
    "掲載順位",
    "平均掲載順位",
    "average position",
    "avg position",
    "avg pos",
    "pos",
)
_METRICS = (
    _define_column("clicks", "integer", "クリック数", "url clicks", "total clicks", minimum=0),
    Column("impressions", "integer", ("表示回数", "total impressions"), blank=True, minimum=0),
    replace(
        _define_column("position", "number", *_POSITION_ALIASES, minimum=0),
        normalizer=_parse_position,
    ),
)
COLUMNS = (
    *_METRICS,
    _define_column("sum_position", "number", "sum_top_position", minimum=0),
    _define_column("date", "dated_time", "日付", "data_date", "day", "dates"),
    _define_column(
        *("query", "text", "top queries", "queries", "search query", "search term", "keyword"),
        *("上位のクエリ", "クエリ", "検索クエリ", "検索キーワード", "キーワード"),
    ),
    _define_column(
        *("page", "text", "top pages", "pages", "url", "page url", "landing page"),
        *("上位のページ", "ページ"),
    ),
    _define_column("country", "text", "国", "countries"),
    _define_column("device", "text", "デバイス", "devices", "device category"),
    _define_column("appearance", "text", "search appearance", "検索での見え方"),
    _define_column("site", "text", "site_url", "property"),
    _define_column("search_type", "text", "検索タイプ"),
    _define_column("filters", "text"),
    _define_column("period", "text", "date range", "期間", "month", "月", "year month"),
    _define_column("week", "text", "週"),
    _define_column("hour", "text", "時間"),
    _define_column("start_date", "date", "period start", "date from", "開始日"),
    _define_column("end_date", "date", "period end", "date to", "終了日"),
    _define_column("first_incomplete_date", "date"),
)
_FILTER_HEADERS = (["filter", "value"], ["フィルタ", "値"], ["フィルター", "値"])
_COMPARED_METRIC = re.compile(
    r"(?i)(.*?)\s*(clicks|impressions|position|クリック数|表示回数|掲載順位)\s*(.*)"
)
_DIFFERENCE = re.compile(r"(?i)diff|change|delta|[差%Δ]")
_DATE_RANGE = re.compile(r"\d{4}\D\d\d?\D\d\d?\D+\d{4}\D\d\d?\D\d|^\d{4}[-/]\d\d$|\d [-–~] \w")
_CALENDAR_HEADER = re.compile(r"(?i)day|note|memo|comment|曜日")
_HOUR_HEADER = re.compile(r"(?i)(time|hour|時間|時刻|日時)\s*[(（]")


@dataclass
class MemberContent:
    """The tables of one file, each with the label of its side if it is a comparison."""

    tables: list[tuple[Table, str]] = field(default_factory=list)
    filters: list[tuple[str, str]] = field(default_factory=list)
    is_recognized: bool = False


def read_member(file: InputFile, options: TableOptions) -> MemberContent:
    """Find the tables and the filters in every sheet of `file`. Empty tables are omitted."""
    content = MemberContent()
    for part in flatten_responses(file, options.encoding) or [file]:
        part_options = options if part is file else replace(options, encoding=None)
        grids = create_grids(part, part_options) if part.size else []
        recognized_sheets = set()
        for grid in grids:
            sheet = getattr(grid, "sheet_name", None)
            if sheet not in recognized_sheets and _read_grid(
                part, grid, replace(part_options, sheet=sheet), content
            ):
                recognized_sheets.add(sheet)
                content.is_recognized = True
    return content


def _read_grid(file: InputFile, grid: Grid, options: TableOptions, content: MemberContent) -> bool:
    """Add the table or filters of `grid` to `content`, and return whether it has either."""
    for index, headers in enumerate(grid.head):
        rows = [row for row in islice(grid.head, index + 1, None) if any(map(str.strip, row))]
        if list(filter(None, map(normalize_header, headers))) in _FILTER_HEADERS:
            content.filters += [
                (row[0].strip(), ",".join(filter(None, row[1:])).strip()) for row in rows
            ]
            return True
        if "keys" in headers and _map_metrics(headers, options):
            table = Table(file, [*COLUMNS, Column("keys", "text")], options)
            content.tables.append((Table(flatten_key_column(table), COLUMNS), ""))
            return True
        if mappings := _map_metrics(headers, options):
            is_empty = not rows and (hasattr(grid, "delimiter") or options.sheet is not None)
            for label, mapping in () if is_empty else mappings.items():
                columns = _map_periods(headers, rows) | mapping | dict(options.columns)
                table = Table(file, COLUMNS, replace(options, columns=columns))
                _check_dimensions(table, headers, rows)
                content.tables.append((table, label))
            return True
    return False


def _check_dimensions(table: Table, headers: list[str], rows: list[list[str]]) -> None:
    """Raise InputError if rows of an unrecognized dimension would become the site's totals."""
    if table.headers.keys().isdisjoint(DIMENSIONS[1:]):
        for index, header in enumerate(map(str.strip, headers)):
            cells = {cell for row in rows for cell in row[index : index + 1]}
            is_text = len(cells) > 1 and any(re.search(r"[^\W\d]{4}", cell) for cell in cells)
            if is_text and header in table.unused_headers and not _CALENDAR_HEADER.search(header):
                raise InputError(
                    f"{table.file.path}: the column {header!r} is not a known dimension. Map it "
                    "with --column query=HEADER, or likewise as page, country, device or filters."
                )


def _map_metrics(headers: list[str], options: TableOptions) -> dict[str, dict[str, str]]:
    """Return the metrics' headers by label: "" for a plain table, or each side of a comparison."""
    if "impressions" in match_headers(headers, _METRICS, options.columns):
        return {"": {}}
    sides: dict[str, dict[str, str]] = {}
    for header in map(str.strip, headers):
        if (match := _COMPARED_METRIC.fullmatch(header[:200])) and not _DIFFERENCE.search(header):
            for name in match_headers([match[2]], _METRICS, {}):
                label = f"{match[1]}{match[3]}".strip(" :()（）")
                sides.setdefault(label, {})[name] = header
    sides = {label: mapping for label, mapping in sides.items() if "impressions" in mapping}
    return sides if len(sides) == 2 else {}


def _map_periods(headers: list[str], rows: list[list[str]]) -> dict[str, str]:
    """Return the mapping of a column of hours, or of a date column whose cells are ranges."""
    hour_header = next(filter(_HOUR_HEADER.match, headers), "").strip()
    mapping = {"hour": hour_header} if hour_header else {}
    for index in match_headers(headers, COLUMNS, {}).get("date", []):
        if any(_DATE_RANGE.search(cell) for row in rows for cell in row[index : index + 1]):
            mapping |= {"date": "", "period": headers[index].strip()}
    return mapping


def normalize_device(text: str) -> str:
    """Return desktop, mobile or tablet for the English or Japanese device name `text`."""
    name = casefold_text(text)
    names = {"pc": "desktop", "パソコン": "desktop", "モバイル": "mobile", "タブレット": "tablet"}
    return names.get(name, name)


def normalize_search_type(text: str) -> str:
    """Return the API's name of the search type `text`. An empty one is `web`."""
    name = re.sub(r" ?\((text-based|テキストベース)\)", "", casefold_text(text))
    names = {"": "web", "ウェブ": "web", "画像": "image", "動画": "video", "ニュース": "news"}
    return (names | {"googlenews": "google_news"}).get(name, name)


def iter_records(table: Table) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each row's number, and its values by column name. Empty cells are omitted."""
    names = list(table.headers)
    for row, *values in table.iter_rows(*names):
        pairs = zip(names, values, strict=True)
        yield row, {name: value for name, value in pairs if value is not None}
