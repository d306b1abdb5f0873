"""SQL for the Datasette plugin: file detection, schema introspection and snapshot filtering."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

from rankdrift.db.reading import HighWaterMark
from rankdrift.db.storage.connection import build_file_uri
from rankdrift.db.storage.migrations import SCHEMA_SCRIPTS, list_row_tables, needs_migration
from rankdrift.db.storage.results import find_last_ids
from rankdrift.db.storage.views import VIEW_DIRECTORY, shadow_views
from rankdrift.errors import InputError

_NO_LIMIT = HighWaterMark(*[2**63 - 1] * 3)
_CREATE_TABLE = re.compile(r"^create table (?:if not exists )?(\w+)", re.MULTILINE)
_DROP_TABLE = re.compile(r"^drop table (\w+)", re.MULTILINE)
_COMMENTED_VIEW = re.compile(r"((?:^--.*\n)+)create view (\w+) as$", re.MULTILINE)


def is_current_database(path: Path) -> bool:
    """Check a file's format without writing to it.

    Args:
        path: Any file.

    Returns:
        Whether `path` is a rankdrift database that needs no migration.
    """
    try:
        with closing(sqlite3.connect(build_file_uri(path), uri=True)) as connection:
            return not needs_migration(connection, path)
    except InputError, sqlite3.DatabaseError:
        return False


def list_table_names() -> tuple[str, ...]:
    """Return the name of every table that the migrations create and do not drop."""
    schema = "".join(script.read_text(encoding="utf-8") for script in SCHEMA_SCRIPTS.values())
    dropped_names = _DROP_TABLE.findall(schema)
    names = [name for name in _CREATE_TABLE.findall(schema) if name not in dropped_names]
    return ("_sqlite_migrations", *names)


def read_view_comments() -> dict[str, list[str]]:
    """Return the comment lines directly above each `create view`, without `--`, by view name."""
    return {
        name: [line.removeprefix("--") for line in comment.splitlines()]
        for path in VIEW_DIRECTORY.glob("*.sql")
        for comment, name in _COMMENTED_VIEW.findall(path.read_text(encoding="utf-8"))
    }


def install_views(connection: sqlite3.Connection, snapshot: str | None) -> None:
    """Shadow the stored views with this version's definitions.

    Args:
        connection: The only connection that is affected.
        snapshot: The snapshot to select, or None to include rows as they are committed.
    """
    if snapshot is None:
        shadow_views(connection, _NO_LIMIT)
    else:
        shadow_views(connection, _read_snapshot_bounds(connection, snapshot)[1])
        shadow_tables(connection, snapshot)


def _read_snapshot_bounds(connection: sqlite3.Connection, name: str) -> tuple[int, HighWaterMark]:
    snapshot_id, *ids = connection.execute(
        "select id, observation_id, parse_id, decision_id from snapshots where name = ?", [name]
    ).fetchone()
    return snapshot_id, HighWaterMark(*ids)


def shadow_tables(connection: sqlite3.Connection, snapshot: str) -> None:
    """Shadow each table with a temporary view that excludes rows stored after a snapshot.

    Args:
        connection: The only connection that is affected.
        snapshot: The name of an existing snapshot.
    """
    snapshot_id, mark = _read_snapshot_bounds(connection, snapshot)
    last_result_id, last_text_id = find_last_ids(connection, mark.parse_id)
    # Unary + stops SQLite from preferring an index on these columns to a more selective one.
    conditions = {
        **dict.fromkeys(list_row_tables(connection), f"+parse_id <= {mark.parse_id}"),
        "parses": f"+id <= {mark.parse_id}",
        "decisions": f"+id <= {mark.decision_id}",
        "observations": f"+id <= {mark.observation_id}",
        "fetches": f"+observation_id <= {mark.observation_id}",
        "crawls": "exists (select 1 from observations o where o.crawl_id = t.id)",
        "imports": "exists (select 1 from observations o where o.import_id = t.id)",
        "bodies": "sha256 in (select body_sha256 from fetches union select sha256 from imports)",
        "body_prefixes": "sha256 in (select sha256 from bodies)",
        "snapshots": f"id <= {snapshot_id}",
        "analyses": f"input_digest = (select digest from snapshots where id = {snapshot_id})",
        "result_tables": "analysis_id in (select id from analyses)",
        **{
            name: "table_id in (select id from result_tables)"
            for name in list_table_names()
            if name.startswith("result_") and name != "result_tables"
        },
        "settled": "false",
        "results": f"+id <= {last_result_id}",
        "texts": f"+id <= {last_text_id}",
    }
    # These bounds are redundant, but let a descending index scan skip rows after the snapshot.
    for table, time_column in (("search_rows", "observed_at"), ("fetches", "fetched_at")):
        (newest,) = connection.execute(
            f"select quote(max({time_column})) from {table} where {conditions[table]}"
        ).fetchone()
        conditions[table] += f" and {time_column} <= {newest}"
    for table, condition in conditions.items():
        connection.execute(
            f"create temp view {table} as select * from main.{table} t where {condition}"
        )


def build_offset_probe_sql(table: str, conditions: list[str], row_limit: int) -> str:
    """Build a query that tests a row count without counting every row.

    Args:
        table: The quoted name of a table or view.
        conditions: SQL conditions that must all hold.
        row_limit: The row count to compare with.

    Returns:
        SQL that yields a row only if more than `row_limit` rows match.
    """
    where = " and ".join(conditions) or "true"
    return f"select 1 from {table} where {where} limit 1 offset {row_limit}"


def build_count_sql(sql: str) -> str:
    """Build a query for the row count of the select statement `sql`."""
    return f"select count(*) from (\n{sql.rstrip().removesuffix(';')}\n)"


def build_newest_row_sql(table: str, column: str) -> str:
    """Build a query for the latest timestamp.

    Args:
        table: The name of a table or view.
        column: Its indexed timestamp column.

    Returns:
        SQL that yields the highest value of `column`, or no row if `table` is empty.
    """
    return f"select {column} from {table} order by {column} desc limit 1"
