"""Compare a sales file with the earlier imports, whose rows are streamed."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from rankdrift.db.imports import keyed, keyed_rows
from rankdrift.db.imports.sales_file import SalesFile
from rankdrift.db.imports.sales_index import SalesRow, get_store_key, shift_day
from rankdrift.presentation.text import format_count
from rankdrift.tabular.reader import Table


@dataclass(frozen=True)
class SalesChanges:
    """What a file changes in the earlier imports."""

    changed_count: int
    """The number of rows that overwrite a figure or a rank."""
    superseded_ids: list[int]
    """The parses that count the same sales under different keys."""
    adds_release_dates: bool


def compare_with_stored_sales(
    connection: sqlite3.Connection, table: Table, sales: SalesFile, *, replace: bool
) -> SalesChanges:
    """Compare `sales`, which was read from `table`, with the live imports.

    Raises:
        InputError: A row conflicts or overlaps and `replace` is false, or `sales` covers only a
            part of an overlapping import.
    """
    overwritten_counts: Counter[int] = Counter()
    overlap_counts: Counter[int] = Counter()
    first_overlaps: dict[int, tuple[SalesRow, SalesRow, int]] = {}
    changes: dict[int, tuple[SalesRow, SalesRow]] = {}
    for stored, period_days in _iter_stored_rows(connection, sales):
        parse_id = stored.number
        matches = list(sales.index.find_overlaps(stored, period_days, sales.period_days))
        same = next((row for row in matches if row[:4] == stored[:4]), None)
        if same and same[4:7] == stored[4:7]:
            changes.pop(same.number, None)
        elif same:
            changes[same.number] = same, stored
        if same and period_days == sales.period_days:
            overwritten_counts[parse_id] += 1
        elif matches:
            overlap_counts[parse_id] += 1
            row = min(matches, key=lambda row: row.number)
            if parse_id not in first_overlaps or row.number < first_overlaps[parse_id][0].number:
                first_overlaps[parse_id] = row, stored, period_days

    for parse_id, (row, stored, period_days) in first_overlaps.items():
        column, difference = _describe_difference(row, sales.period_days, stored, period_days)
        cause = (
            f"{keyed.format_import_label(connection, parse_id)} already counts "
            f"{stored.title!r} for {stored.day} {difference}, "
            "and both together would count it twice"
        )
        (row_count,) = connection.execute(
            "select count(*) from sales_rows where parse_id = ?", [parse_id]
        ).fetchone()
        if uncovered_count := row_count - overlap_counts[parse_id] - overwritten_counts[parse_id]:
            raise table.create_error(
                row.number,
                column,
                f"{cause}. --replace would lose {format_count(uncovered_count, 'other row')} of "
                "that import. Remove the overlap from one file, or retract it with "
                f"`rankdrift import undo {keyed.get_import_number(connection, parse_id)}`",
            )
        if not replace:
            count_text = format_count(overlap_counts[parse_id], "row")
            raise keyed.create_conflict_error(table, row.number, column, cause, count_text)

    pairs = (
        (row._asdict() | {"row": row.number}, stored._asdict() | {"parse_id": stored.number})
        for row, stored in map(changes.__getitem__, sorted(changes))
    )
    return SalesChanges(
        keyed_rows.count_changed_rows(
            connection, table, pairs, ("sales", "chart_rank"), replace=replace
        ),
        list(first_overlaps),
        any(row.released_on and not stored.released_on for row, stored in changes.values()),
    )


def _iter_stored_rows(
    connection: sqlite3.Connection, sales: SalesFile
) -> Iterator[tuple[SalesRow, int]]:
    """Yield the reported rows that may overlap `sales`, with their period, oldest import first."""
    files = connection.execute(
        """select f.parse_id, f.period_days from live_parses p
        cross join sales_file_rows f on f.parse_id = p.parse_id
        where p.kind = 'sales' order by f.parse_id"""
    ).fetchall()
    connection.create_function("has_book", 2, cache(sales.index.has_book))
    for parse_id, period_days in files:
        first_day = shift_day(sales.first_day, 1 - period_days)
        last_day = shift_day(sales.last_day, sales.period_days - 1)
        for values in connection.execute(
            """select title, isbn, day, store, sales, chart_rank, released_on, parse_id
            from sales_rows where parse_id = ? and day between ? and ?
                and sales_basis is null and has_book(title, isbn)""",
            [parse_id, first_day, last_day],
        ):
            yield SalesRow._make(values), period_days
    connection.create_function("has_book", 2, None)


def _describe_difference(
    row: SalesRow, period_days: int, stored: SalesRow, stored_period_days: int
) -> tuple[str, str]:
    """Return the column in which two overlapping rows differ, and a phrase for `stored`."""
    if period_days != stored_period_days:
        return "date", "by the day" if stored_period_days == 1 else "by the week"
    if row.day != stored.day:
        return "date", "in weeks that start on another day"
    if row.store != stored.store:
        is_total = not get_store_key(stored.store)
        return "store", "as a total of all stores" if is_total else f"at {stored.store!r}"
    if row.isbn != stored.isbn:
        return "isbn", f"under ISBN {stored.isbn}" if stored.isbn else "without an ISBN"
    return "title", "under that spelling"
