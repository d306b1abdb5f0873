"""Read one sales file into additive rows, resolving its period, coverage and duplicates."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, groupby, pairwise
from operator import attrgetter
from typing import Literal

from rankdrift.core.text import normalize_text
from rankdrift.db.imports import aliases
from rankdrift.db.imports.sales_checks import merge_duplicates, reject_total_rows, validate_top_n
from rankdrift.db.imports.sales_index import (
    SalesIndex,
    SalesRow,
    get_day,
    get_ordinal,
    shift_day,
)
from rankdrift.errors import InputError
from rankdrift.presentation.text import format_count
from rankdrift.tabular.columns import Column, normalize_header
from rankdrift.tabular.reader import Table

_WEEK_START_HEADERS = ("week", "week_start", "week_of", "週", "週開始日", "集計開始日")
_WEEK_END_HEADERS = {"weekend", "weekending", "週終了日", "集計終了日"}
_DATE_HEADERS = (*aliases.DATE_HEADERS, *_WEEK_START_HEADERS, "week_ending", "売上日", "販売日")
_STORE_HEADERS = ("shop", "store_name", "store_id", "retailer", "店舗", "店舗名", "書店", "店名")
_RANK_HEADERS = ("rank", "ranking", "position", "順位", "ランク")
_RELEASE_HEADERS = (
    *("release_date", "released", "release", "release_month", "on_sale_date", "pub_date"),
    *("publication_date", "published", "発売日", "発売年月", "発売年月日", "発売月", "刊行日"),
    *("刊行年月", "出版日", "出版年月", "発行日", "発行年月"),
)
COLUMNS = (
    Column("date", "date", _DATE_HEADERS),
    Column("title", "text", ("work", *aliases.TITLE_HEADERS), normalizer=normalize_text),
    Column(
        "sales", "number", aliases.SALES_HEADERS, blank=True, null_values=aliases.UNRANKED_VALUES
    ),
    Column(
        "chart_rank",
        "integer",
        _RANK_HEADERS,
        optional=True,
        blank=True,
        null_values=aliases.UNRANKED_VALUES,
        minimum=1,
    ),
    Column("isbn", "isbn", aliases.ISBN_HEADERS, optional=True, blank=True),
    Column("store", "text", _STORE_HEADERS, optional=True, blank=True, normalizer=normalize_text),
    # A release date only helps matching, so a value such as 未定 must not reject the sales.
    Column(
        "released_on",
        "partial_date",
        _RELEASE_HEADERS,
        optional=True,
        blank=True,
        invalid_as_null=True,
    ),
)


@dataclass(frozen=True)
class SalesLayout:
    """The command options that describe a sales file. None means infer from the file."""

    period: Literal["day", "week"] | None = None
    coverage: str | None = None
    """`complete` or `top-N`."""
    week_ending: bool = False
    repeats: Literal["add", "once"] | None = None
    chart: str | None = None
    """The name of a chart with ranks only."""
    lag_days: int = 0
    """The days by which the dates of a chart with ranks only follow its periods."""


@dataclass(frozen=True)
class SalesFile:
    rows: list[SalesRow]
    """In key order."""
    index: SalesIndex
    period_days: int
    coverage: str
    top_n: int | None
    week_ending: bool
    notes: list[str]

    @cached_property
    def first_day(self) -> str:
        return min(map(get_day, self.rows))

    @cached_property
    def last_day(self) -> str:
        return max(map(get_day, self.rows))

    def describe_rows(self, noun: str) -> str:
        """Return a summary such as `12 ranks of 3 titles, 2024-01-01 to 2024-01-22`."""
        titles = format_count(len(set(map(attrgetter("title"), self.rows))), "title")
        rows = format_count(len(self.rows), noun)
        return f"{rows} of {titles}, {self.first_day} to {self.last_day}"


def read_sales(table: Table, layout: SalesLayout) -> SalesFile:
    """Read and validate `table` according to `layout`. Raises InputError."""
    coverage, top_n = parse_coverage(layout.coverage)
    week_ending = is_week_ending(table, layout)
    index = SalesIndex(iter_sales_rows(table, 6 if week_ending else 0))
    period_days = infer_period_days(table, index, "week" if week_ending else layout.period)
    first_day = min(series[0].day for series in index.series)
    last_day = max(series[-1].day for series in index.series)
    period_count = (get_ordinal(last_day) - get_ordinal(first_day)) // period_days + 1

    blank_rows = [row.number for series in index.series for row in series if row.sales is None]
    if coverage == "complete" and blank_rows:
        cause = "it has no figure, which --coverage complete would count as zero. Write 0 for zero"
        raise table.create_error(min(blank_rows), "sales", cause)
    for series in index.series:
        if blank_rows:
            series[:] = [row for row in series if row.sales is not None]
        if len(set(map(get_day, series))) < len(series):
            days = groupby(series, get_day)
            series[:] = [merge_duplicates(table, list(group), layout.repeats) for _, group in days]
    rows = sorted(chain.from_iterable(index.series))
    if not rows:
        raise InputError(f"{table.file.path} has no row with a sales figure.")
    reject_total_rows(table, rows, index, period_days, layout.repeats)
    if top_n is not None:
        validate_top_n(table, rows, top_n)

    notes = []
    if layout.period is None:
        notes.append(f"Each row is read as one {'day' if period_days == 1 else 'week'}'s sales.")
    if blank_rows:
        notes.append(
            f"Excluded, not counted as 0: {format_count(len(blank_rows), 'row')} with no figure."
        )
    if coverage == "listed" and len(rows) < period_count * len(index.series):
        notes.append(
            "Some titles lack a row for some dates. Those sales are unknown, not zero. Import "
            "again with --coverage complete if no row means no sale, or top-N if this is a chart."
        )
    return SalesFile(rows, index, period_days, coverage, top_n, week_ending, notes)


def is_week_ending(table: Table, layout: SalesLayout) -> bool:
    """Return whether each date of `table` is the last day of a week."""
    week_ending = layout.week_ending or normalize_header(table.headers["date"]) in _WEEK_END_HEADERS
    if week_ending and layout.period == "day":
        raise InputError(f"{table.file.path} has week-ending dates, which contradict --period day.")
    return week_ending


def iter_sales_rows(table: Table, offset_days: int) -> Iterator[SalesRow]:
    """Yield the rows of `table`, whose dates are `offset_days` after their periods' first days."""
    format_day = cache(lambda day: shift_day(day.isoformat(), -offset_days))
    for number, day, store, title, isbn, sales, rank, released_on in table.iter_rows(
        "date", "store", "title", "isbn", "sales", "chart_rank", "released_on"
    ):
        yield SalesRow._make(
            (title, isbn or "", format_day(day), store or "", sales, rank, released_on, number)
        )


def parse_coverage(text: str | None) -> tuple[str, int | None]:
    """Return the coverage of the option value `text`, and its N."""
    if text is None or text.lower() == "complete":
        return "complete" if text else "listed", None
    if match := re.fullmatch(r"top[- ]?([1-9][0-9]{0,8})", text.lower()):
        return "top", int(match[1])
    raise InputError(f"Invalid --coverage {text}; expected complete, or top-N such as top-500.")


def infer_period_days(table: Table, index: SalesIndex, period: str | None) -> int:
    """Return the days per row, 1 or 7: from `period` if set, else from the date spacing."""
    if period == "day":
        return 1
    gaps = (
        (row, get_ordinal(row.day) - get_ordinal(previous.day))
        for series in index.series
        for previous, row in pairwise(series)
    )
    if period == "week":
        irregular_gaps = ((row.number, row.title, gap) for row, gap in gaps if gap % 7)
        if first_gap := min(irregular_gaps, default=None):
            number, title, gap = first_gap
            cause = (
                f"it is {format_count(gap, 'day')} after the row before it for "
                f"{title!r}, so the rows are not weekly. Check --period"
            )
            raise table.create_error(number, "date", cause)
        return 7
    if any(gap == 1 for _, gap in gaps):
        return 1
    days = sorted(map(get_ordinal, {row.day for series in index.series for row in series}))
    day_gaps = {later - earlier for earlier, later in pairwise(days)}
    if 7 in day_gaps and not any(gap % 7 for gap in day_gaps):
        return 7
    raise InputError(
        f"The dates in {table.file.path} do not show whether a row is a day's sales or a week's. "
        "Give --period day or --period week."
    )
