"""Checks between the rows of one sales file: duplicates, totals and the size of a chart."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from operator import attrgetter

from rankdrift.db.imports.sales_index import (
    SalesIndex,
    SalesRow,
    get_store_key,
)
from rankdrift.tabular.reader import Table


def merge_duplicates(table: Table, rows: list[SalesRow], repeats: str | None) -> SalesRow:
    """Return the sum of `rows`, which have the same book, store and day."""
    if repeats == "once":
        rows = sorted(
            {(row.sales, row.chart_rank): row for row in reversed(rows)}.values(),
            key=attrgetter("number"),
        )
    # A sale and a return are distinct. Two sales may be separate receipts or a duplicate.
    first_rows: dict[bool, SalesRow] = {}
    for row in rows if repeats != "add" else ():
        if (first_row := first_rows.setdefault(row.sales < 0, row)) is not row:
            is_copy = row.sales == first_row.sales and not repeats
            advice = "--repeats once if it is a copy" if is_copy else "remove the wrong one"
            cause = (
                f"row {first_row.number} already has a figure for {row.title!r} on this date. "
                f"Give --repeats add if they are separate sales, or {advice}"
            )
            raise table.create_error(row.number, "sales", cause)
    if len(rows) == 1:
        return rows[0]
    return rows[0]._replace(
        sales=sum(row.sales for row in rows),
        chart_rank=min((row.chart_rank for row in rows if row.chart_rank), default=None),
        released_on=min((row.released_on for row in rows if row.released_on), default=None),
    )


def reject_total_rows(
    table: Table, rows: list[SalesRow], index: SalesIndex, period_days: int, repeats: str | None
) -> None:
    checks: list[tuple[str, str, Callable[[SalesRow], str]]] = [
        ("store", "store", lambda row: get_store_key(row.store))
    ]
    # Among separate sales, one without an ISBN is another edition, not a total.
    if repeats != "add":
        checks.append(("isbn", "ISBN", attrgetter("isbn")))
    for column, label, get_detail in checks:
        if len({bool(get_detail(series[0])) for series in index.series if series}) < 2:
            continue
        overlaps = (
            (row.number, other.number, other.title)
            for row in rows
            if not get_detail(row)
            for other in index.find_overlaps(row, period_days, period_days)
            if get_detail(other)
        )
        if first_overlap := min(overlaps, default=None):
            number, other_number, title = first_overlap
            cause = (
                f"it may be a total that includes row {other_number}, which has a specific {label} "
                f"for {title!r}. Remove the total, or fill in the {label}"
            )
            raise table.create_error(number, column, cause)


def validate_top_n(table: Table, rows: list[SalesRow], top_n: int) -> None:
    """Raise InputError if any of `rows` ranks below `top_n`."""
    figures = defaultdict(list)
    for row in rows:
        figures[row.day, get_store_key(row.store)].append(row.sales)
    for chart_figures in figures.values():
        chart_figures.sort()

    def get_rank(row: SalesRow) -> int:
        ascending = figures[row.day, get_store_key(row.store)]
        return row.chart_rank or len(ascending) - bisect_right(ascending, row.sales) + 1

    excess_rows = (row for row in rows if get_rank(row) > top_n)
    if first_row := min(excess_rows, key=attrgetter("number"), default=None):
        cause = f"it has rank {get_rank(first_row)} on its date, so the file is not a top {top_n}"
        column = "chart_rank" if "chart_rank" in table.headers else "sales"
        raise table.create_error(first_row.number, column, cause)
