"""Reads of the stored analyses and their tables, for `browse`."""

import sqlite3
from typing import Any

from rankdrift.core.json_codec import decode_json

type Row = dict[str, Any]

# An analysis of the current data used a snapshot's data if their digests are equal.
_COLUMNS = """a.id, a.analysis, a.created_at, a.input_digest, a.settings, a.seed,
    ifnull(a.snapshot, (
        select name from snapshots where digest in (
            a.input_digest,
            (select original_digest from redacted_digests where digest = a.input_digest)
        ) order by id
    )) as snapshot"""


def _fetch_rows(connection: sqlite3.Connection, sql: str, *parameters: object) -> list[Row]:
    cursor = connection.execute(sql, parameters)
    columns = [column[0] for column in cursor.description]
    return [dict(zip(columns, row, strict=True)) for row in cursor]


def _fetch_analyses(connection: sqlite3.Connection, sql: str, *parameters: object) -> list[Row]:
    rows = _fetch_rows(connection, sql, *parameters)
    return [row | {"settings": decode_json(row["settings"])} for row in rows]


def list_analyses(connection: sqlite3.Connection) -> list[Row]:
    """List the analyses without their summaries, newest first, with `settings` decoded."""
    return _fetch_analyses(connection, f"select {_COLUMNS} from analyses a order by id desc")


def read_analysis(connection: sqlite3.Connection, analysis_id: int) -> Row:
    """Read the analysis `analysis_id` as in `list_analyses`, with `summary` and `versions`."""
    sql = f"select {_COLUMNS}, summary, versions from analyses a where id = ?"
    (row,) = _fetch_analyses(connection, sql, analysis_id)
    return row | {"versions": decode_json(row["versions"])}


def list_result_tables(connection: sqlite3.Connection, analysis_id: int) -> list[Row]:
    """List the `name` and `row_count` of each table that is stored for `analysis_id`."""
    sql = "select name, row_count from live_result_tables where analysis_id = ? order by id"
    return _fetch_rows(connection, sql, analysis_id)


def find_scoring_analysis(connection: sqlite3.Connection, log: str) -> Row | None:
    """Return the analysis that scored the items of `log`, as in `list_analyses`, or None."""
    sql = f"""select {_COLUMNS} from analyses a join result_tables t on t.analysis_id = a.id
        where t.name = 'item_scores' and t.subject = ?"""
    return next(iter(_fetch_analyses(connection, sql, log)), None)


def read_item_scores(connection: sqlite3.Connection, log: str) -> dict[str, float]:
    """Return the stored score of each item of `log`."""
    return dict(connection.execute("select item, score from item_scores where log = ?", [log]))


def read_item_measures(connection: sqlite3.Connection, log: str, item: str) -> Row | None:
    """Return the row of `item_measures` for `item` of `log`, or None if it has no score."""
    sql = "select * from item_measures where log = ? and item = ?"
    return next(iter(_fetch_rows(connection, sql, log, item)), None)
