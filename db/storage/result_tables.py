"""The stored tables of analyses. Each view keeps one table for each log or panel: the latest."""

import sqlite3
from collections.abc import Iterable
from typing import Any, NamedTuple

lazy import pandas as pd

from rankdrift.db.reading import compute_selection_digest
from rankdrift.db.storage.writer import list_columns

_ROWS_PER_BATCH = 50_000
_KEY_COLUMNS = ("table_id", "seq")


class ResultTable(NamedTuple):
    """The rows of the view `name` for `subject`, which is a log, a panel or ''."""

    name: str
    subject: str
    rows: Any
    """A DataFrame. A column that the view lacks is ignored, and one that it lacks is null."""


def save_result_tables(
    connection: sqlite3.Connection, analysis_id: int, tables: Iterable[ResultTable]
) -> None:
    """Store `tables`, and delete the earlier tables with the same name and subject.

    Args:
        connection: A writable connection in a transaction, with foreign keys enforced.
        analysis_id: The row of `analyses` that the tables belong to.
        tables: The tables. One that is already stored for `analysis_id` is not rewritten.
    """
    for name, subject, rows in tables:
        connection.execute(
            "delete from result_tables where name = ? and subject = ? and analysis_id != ?",
            [name, subject, analysis_id],
        )
        inserted = connection.execute(
            """insert or ignore into result_tables (name, subject, analysis_id, row_count)
            values (?, ?, ?, ?) returning id""",
            [name, subject, analysis_id, len(rows)],
        ).fetchall()
        if inserted:
            _insert_rows(connection, f"result_{name}", inserted[0][0], rows)


def _insert_rows(
    connection: sqlite3.Connection, table: str, table_id: int, rows: pd.DataFrame
) -> None:
    columns = [name for name in list_columns(connection, table) if name in rows]
    sql = f"""insert into {table} ({", ".join([*_KEY_COLUMNS, *columns])})
        values ({table_id}, ?{", ?" * len(columns)})"""
    for start in range(0, len(rows), _ROWS_PER_BATCH):
        batch = rows.iloc[start : start + _ROWS_PER_BATCH]
        values = (_to_sql_values(batch[name]) for name in columns)
        connection.executemany(sql, zip(range(start, start + len(batch)), *values, strict=True))


def _to_sql_values(column: pd.Series) -> list[Any]:
    if column.dtype.kind == "M":
        column = column.dt.strftime("%Y-%m-%d")
    if column.dtype.kind == "b" and not column.hasnans:
        column = column.astype(int)  # sqlite3 binds a bool through its slow adapter lookup
    if column.dtype == float or not column.hasnans:
        return column.tolist()  # SQLite stores NaN as null
    return column.astype(object).where(column.notna(), None).tolist()


def delete_unreproducible_tables(connection: sqlite3.Connection) -> None:
    """Delete the tables whose input is neither the current data nor that of a snapshot."""
    connection.execute(
        """delete from result_tables where analysis_id not in (
            select id from analyses
            where input_digest = ? or input_digest in (select digest from snapshots))""",
        [compute_selection_digest(connection)],
    )
