"""Read a chart that has ranks and no sales, and convert its ranks to relative demand."""

from collections import defaultdict
from dataclasses import replace
from itertools import groupby
from operator import attrgetter

from rankdrift.core.demand import POWER_LAW_EXPONENT, TOP_RANK_DEMAND, compute_relative_demand
from rankdrift.core.text import normalize_text
from rankdrift.db.imports import sales_file
from rankdrift.db.imports.sales_checks import validate_top_n
from rankdrift.db.imports.sales_file import SalesFile, SalesLayout
from rankdrift.db.imports.sales_index import SalesIndex, SalesRow, get_day
from rankdrift.errors import InputError
from rankdrift.presentation.text import format_count
from rankdrift.tabular.columns import Column, TableOptions
from rankdrift.tabular.files import InputFile
from rankdrift.tabular.reader import Table

_LIST_HEADERS = ("list_name", "chart", "chart_name", "ランキング名", "チャート", "リスト", "部門")
_CATEGORY_HEADERS = ("genre", "format", "カテゴリ", "カテゴリー", "ジャンル")
_COLUMNS = (
    *(
        replace(column, optional=column.name == "sales")
        if column.name in ("sales", "chart_rank")
        else column
        for column in sales_file.COLUMNS
    ),
    Column("list", "text", _LIST_HEADERS, optional=True, blank=True, normalizer=normalize_text),
    Column("category", "text", _CATEGORY_HEADERS, optional=True, blank=True),
)
# Two lists in one file repeat half of their ranks. Ties are much rarer.
_MAX_REPEATED_RANK_SHARE = 0.25


def open_rank_table(file: InputFile, options: TableOptions) -> Table | None:
    """Return `file` as a table if it has ranks and no sales figure, else None."""
    try:
        table = Table(file, _COLUMNS, options)
    except InputError:
        return None  # the reader of sales files reports it
    if "sales" in table.headers and any(sales is not None for _, sales in table.iter_rows("sales")):
        return None
    return table


def read_rank_chart(table: Table, layout: SalesLayout) -> SalesFile:
    """Read `table`. Each list's name becomes the `store` of its rows. Raises InputError."""
    coverage, top_n = sales_file.parse_coverage(layout.coverage)
    if coverage == "complete":
        raise InputError(
            f"{table.file.path} has ranks and no sales, so a missing row cannot mean zero sales. "
            "Omit --coverage complete, or give top-N."
        )
    week_ending = sales_file.is_week_ending(table, layout)
    offset_days = layout.lag_days + (6 if week_ending else 0)
    entries = [row for row in sales_file.iter_sales_rows(table, offset_days) if row.chart_rank]
    if not entries:
        raise InputError(f"{table.file.path} has no row with a sales figure or a rank.")
    entries = [
        row._replace(store=name, sales=compute_relative_demand(row.chart_rank))
        for row, name in zip(entries, _build_list_names(table, entries, layout.chart), strict=True)
    ]
    index = SalesIndex(entries)
    period = "week" if week_ending else layout.period
    period_days = sales_file.infer_period_days(table, index, period)
    if top_n is not None:
        validate_top_n(table, entries, top_n)
    rows, repeat_count = [], 0
    for series in index.series:
        for _, group in groupby(series, get_day):
            book_rows = list(group)
            rows.append(min(book_rows, key=attrgetter("chart_rank")))
            repeat_count += len({row.chart_rank for row in book_rows}) - 1
    ranks_by_list: dict[tuple[str, str], list[int]] = defaultdict(list)
    for row in entries:
        ranks_by_list[row.store, row.day].append(row.chart_rank or 0)
    if top_n is None and all(len(ranks) >= max(ranks) for ranks in ranks_by_list.values()):
        coverage, top_n = "top", max(row.chart_rank or 0 for row in rows)

    notes = [
        "The file has no sales figures, so its ranks are converted to estimates of relative "
        f"demand, {TOP_RANK_DEMAND:,} × rank^-{POWER_LAW_EXPONENT}, which are not copies. If it "
        "has a column of copies, name that with --column sales=HEADER."
    ]
    if not (week_ending or layout.lag_days):
        notes.append(
            f"Each date is read as the first day of a {'week' if period_days == 7 else 'day'} of "
            "sales. If it is the chart's publication date, import with --lag DAYS instead."
        )
    if len(names := dict.fromkeys(store for store, _ in ranks_by_list)) > 1:
        notes.append(f"Each list is a separate chart: {', '.join(names)}.")
    if repeat_count:
        notes.append(
            f"Kept the best rank of a title that a list has twice on one date: "
            f"{format_count(repeat_count, 'row')} excluded."
        )
    if coverage == "listed":
        notes.append(
            "The lists skip ranks, so a title without a row is unknown on that date. Import "
            "again with --coverage top-N if it was below rank N."
        )
    return SalesFile(sorted(rows), index, period_days, coverage, top_n, week_ending, notes)


def _build_list_names(table: Table, rows: list[SalesRow], chart: str | None) -> list[str]:
    """Name each row's list. The suffix keeps the name distinct from a store's, in every view."""
    labels = {number: cells for number, *cells in table.iter_rows("store", "list", "category")}

    def join_labels(cells: list[str | None]) -> str:
        name = " / ".join(filter(None, [normalize_text(chart or ""), *cells])).strip(" /")
        return f"{name} (estimated from ranks)".strip()

    # A category may be an attribute of the books in one list, so it is the last resort.
    for label_count in (2, 3):
        names = [join_labels(labels[row.number][:label_count]) for row in rows]
        row_numbers: dict[object, dict[str, int]] = defaultdict(dict)
        for row, name in zip(rows, names, strict=True):
            row_numbers[name, row.day, row.chart_rank].setdefault(row.title, row.number)
        repeats = [number for titles in row_numbers.values() for number in [*titles.values()][1:]]
        if len(repeats) <= max(1, _MAX_REPEATED_RANK_SHARE * (len(row_numbers) + len(repeats))):
            return names
    raise table.create_error(
        min(repeats),
        "chart_rank",
        "another title has this rank on this date, as in a file of several lists. Name the column "
        "that distinguishes them with --column list=HEADER",
    )
