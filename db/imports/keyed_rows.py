"""Rows with a key: duplicates within a file, and conflicts with earlier imports."""

import sqlite3
from collections.abc import Iterable, Sequence
from datetime import date
from operator import itemgetter
from typing import Any

from rankdrift.db.imports.keyed import create_conflict_error, format_import_label
from rankdrift.db.storage.writer import save_rows
from rankdrift.presentation.text import format_count
from rankdrift.tabular.reader import Table

type Row = dict[str, Any]
"""Values by column name, with dates as YYYY-MM-DD. A file's row has its number under `row`."""


def read_rows(table: Table, names: Sequence[str]) -> list[Row]:
    """Return the columns `names` of `table`, with None where a value or column is missing."""
    keys = ("row", *names)
    return [
        {
            key: value.isoformat() if type(value) is date else value
            for key, value in zip(keys, values, strict=True)
        }
        for values in table.iter_rows(*names)
    ]


def select_rows(connection: sqlite3.Connection, query: str, *parameters: object) -> list[Row]:
    """Return the result of `query`."""
    cursor = connection.execute(query, parameters)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, values, strict=True)) for values in cursor]


def save_columns(
    connection: sqlite3.Connection,
    parse_id: int,
    row_table: str,
    rows: Iterable[Row],
    names: Sequence[str],
) -> None:
    """Insert the columns `names` of `rows` into `row_table`."""
    save_rows(connection, parse_id, row_table, map(itemgetter(*names), rows), names)


def format_value(value: Any) -> str:
    """Format a cell value for an error message."""
    if value is None:
        return "empty"
    return repr(value) if isinstance(value, str) else f"{value:,.15g}"


def drop_duplicate_rows(table: Table, rows: Iterable[Row], key: Sequence[str]) -> list[Row]:
    """Drop exact duplicates. Raise InputError if rows with the same `key` differ."""
    first_rows: dict[object, Row] = {}
    get_key = itemgetter(*key)
    for row in rows:
        first_row = first_rows.setdefault(get_key(row), row)
        for name in row if first_row is not row else ():
            if name != "row" and row[name] != first_row[name]:
                cause = (
                    f"it is {format_value(row[name])}, but row {first_row['row']} has "
                    f"{format_value(first_row[name])} for the same {' and '.join(key)}. Keep one"
                )
                raise table.create_error(row["row"], name, cause)
    return list(first_rows.values())


def count_changed_rows(
    connection: sqlite3.Connection,
    table: Table,
    pairs: Iterable[tuple[Row, Row]],
    names: Sequence[str],
    *,
    replace: bool,
) -> int:
    """Count the (new row, stored row) `pairs` that differ in the columns `names`.

    A stored row has its `parse_id`. Without `replace`, changing anything but a missing value
    raises InputError.
    """
    changed_count = conflict_count = 0
    first_conflict = None
    for row, stored in pairs:
        changed_names = [name for name in names if row[name] != stored[name]]
        changed_count += bool(changed_names)
        if name := next((name for name in changed_names if stored[name] is not None), None):
            conflict_count += 1
            first_conflict = first_conflict or (row, stored, name)
    if first_conflict and not replace:
        row, stored, name = first_conflict
        cause = (
            f"it is {format_value(row[name])}, but "
            f"{format_import_label(connection, stored['parse_id'])} has "
            f"{format_value(stored[name])}"
        )
        count_text = format_count(conflict_count, "row")
        raise create_conflict_error(table, row["row"], name, cause, count_text)
    return changed_count


def pair_rows(
    rows: Iterable[Row], stored_rows: Iterable[Row], key: Sequence[str]
) -> list[tuple[Row, Row]]:
    """Pair each of `rows` with the one of `stored_rows` that has the same `key`, if any."""
    get_key = itemgetter(*key)
    stored = {get_key(row): row for row in stored_rows}
    return [(row, stored[get_key(row)]) for row in rows if get_key(row) in stored]
