"""Copy rows from a read-only rankdrift database that is attached as `other`."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import batched
from pathlib import Path

from rankdrift.core.json_codec import decode_json
from rankdrift.db.storage.connection import build_file_uri
from rankdrift.db.storage.migrations import list_row_tables
from rankdrift.db.storage.results import (
    DICTIONARY_TABLES,
    NO_HIT,
    RESULTS_PER_BATCH,
    USED_TEXT_IDS_QUERY,
    format_result_ids,
    intern_results,
    read_used_result_ids,
)
from rankdrift.db.storage.writer import list_columns, to_json

_OBSERVATION_PARENTS = (("crawls", "crawl_id"), ("imports", "import_id"))


@contextmanager
def attach_database(connection: sqlite3.Connection, path: Path) -> Iterator[None]:
    """Attach `path` read-only as `other` for the duration of the block."""
    # This query reloads the schema after a migration. Otherwise, a table name that is missing
    # from the cached schema would silently resolve to the attached database.
    connection.execute("select count(*) from main.sqlite_master").fetchone()
    connection.execute("attach ? as other", [build_file_uri(path)])
    # The source satisfies the foreign keys, and checking them disables SQLite's bulk copy.
    (checks_foreign_keys,) = connection.execute("pragma foreign_keys").fetchone()
    connection.execute("pragma foreign_keys = off")
    try:
        yield
    finally:
        connection.execute("detach other")
        connection.execute(f"pragma foreign_keys = {checks_foreign_keys}")


def copy_rows(
    connection: sqlite3.Connection,
    table: str,
    from_clause: str,
    overrides: Mapping[str, str] | None = None,
) -> int:
    """Insert the rows that `from_clause` selects as `r` into `table`, and return the row count.

    `overrides` maps a column name to the SQL expression that replaces its value.
    """
    columns = list_columns(connection, table)
    names = ", ".join(f'"{name}"' for name in columns)
    values = ", ".join((overrides or {}).get(name, f'r."{name}"') for name in columns)
    return connection.execute(
        f"insert into main.{table} ({names}) select {values} {from_clause}"
    ).rowcount


@contextmanager
def _create_id_mapping(connection: sqlite3.Connection, table: str, id_query: str) -> Iterator[int]:
    """Create the table `new_TABLE (old, new)`, and yield its row count.

    It maps the ids that `id_query` selects to the next unused ids of `table`, preserving order.
    """
    connection.execute(f"create temp table new_{table} (old integer primary key, new integer)")
    yield connection.execute(
        f"""insert into new_{table} (old, new)
        select id, row_number() over (order by id) + (select ifnull(max(id), 0) from main.{table})
        from ({id_query})"""
    ).rowcount
    connection.execute(f"drop table new_{table}")


def _is_empty(connection: sqlite3.Connection, *tables: str) -> bool:
    return not any(
        connection.execute(f"select 1 from main.{table} limit 1").fetchone() for table in tables
    )


def _is_complete_selection(connection: sqlite3.Connection, table: str, row_count: int) -> bool:
    return connection.execute(f"select count(*) from other.{table}").fetchone() == (row_count,)


def _transfer_table(connection: sqlite3.Connection, table: str) -> None:
    """Copy all of `table` with its ids. For this form, SQLite copies records and index entries."""
    columns = connection.execute("select name from pragma_table_info(?, 'other')", [table])
    if [name for (name,) in columns] == list_columns(connection, table):
        connection.execute(f"insert into main.{table} select * from other.{table}")
    else:
        copy_rows(connection, table, f"from other.{table} r")


def copy_observations(connection: sqlite3.Connection, id_query: str) -> int:
    """Copy the observations that `id_query` selects, and return their count.

    Their crawls, imports and fetches are copied too.
    """
    with _create_id_mapping(connection, "observations", id_query) as row_count:
        if _is_empty(connection, "observations", "crawls", "imports") and _is_complete_selection(
            connection, "observations", row_count
        ):
            for table, column in _OBSERVATION_PARENTS:
                children = f"select 1 from other.observations where {column} = r.id"
                copy_rows(connection, table, f"from other.{table} r where exists ({children})")
            _transfer_table(connection, "observations")
            _transfer_table(connection, "fetches")
            return row_count
        selection = "from new_observations n cross join other.observations r on r.id = n.old"
        overrides = {"id": "n.new"}
        for table, column in _OBSERVATION_PARENTS:
            copy_rows(
                connection,
                table,
                f"""from other.{table} r where id in (select r.{column} {selection})
                and uid not in (select uid from main.{table}) order by id""",
                {"id": "null"},
            )
            overrides[column] = _build_target_id_expression(table, f"r.{column}")
        copy_rows(connection, "observations", selection, overrides)
        copy_rows(
            connection,
            "fetches",
            """from new_observations n cross join other.fetches r on r.observation_id = n.old
            order by n.old, r.id""",
            {"id": "null", "observation_id": "n.new"},
        )
    return row_count


def copy_parses(connection: sqlite3.Connection, id_query: str) -> int:
    """Copy the parses that `id_query` selects with their rows, and return their count.

    Their observations must already have been copied.
    """
    with _create_id_mapping(connection, "parses", id_query) as row_count:
        if _can_transfer_parses(connection, row_count):
            # A purge deletes unused results and texts, so all of them belong to these parses.
            for table in ("parses", *DICTIONARY_TABLES, *list_row_tables(connection)):
                _transfer_table(connection, table)
            return row_count
        copy_rows(
            connection,
            "parses",
            "from new_parses n cross join other.parses r on r.id = n.old",
            {
                "id": "n.new",
                "observation_id": _build_target_id_expression("observations", "r.observation_id"),
            },
        )
        for table in list_row_tables(connection):
            from_clause = f"from new_parses n cross join other.{table} r on r.parse_id = n.old"
            overrides = {"parse_id": "n.new"}
            if table == "hit_list_rows":
                overrides["result_ids"] = _copy_results(connection, from_clause)
            copy_rows(connection, table, from_clause, overrides)
    return row_count


def _can_transfer_parses(connection: sqlite3.Connection, row_count: int) -> bool:
    """Return whether `row_count` is all of the source's parses, and no id needs translation."""
    renumbered_query = """select 1 from other.observations source
        left join main.observations target using (id) where source.uid is not target.uid"""
    return (
        _is_empty(connection, "parses", *DICTIONARY_TABLES)
        and _is_complete_selection(connection, "parses", row_count)
        and not connection.execute(f"{renumbered_query} limit 1").fetchone()
    )


def _copy_results(connection: sqlite3.Connection, from_clause: str) -> str:
    """Copy only the results and texts that the hit lists in `from_clause` refer to.

    Returns:
        The SQL expression that translates `r.result_ids` to the ids in the main database.
    """
    used_ids = sorted(read_used_result_ids(connection, from_clause))
    if _is_empty(connection, *DICTIONARY_TABLES):
        connection.execute(
            """insert into main.results
            select r.* from json_each(?) k cross join other.results r on r.id = k.value""",
            [to_json(used_ids)],
        )
        copy_rows(connection, "texts", f"from other.texts r where id in ({USED_TEXT_IDS_QUERY})")
        return "r.result_ids"
    new_ids = {NO_HIT: NO_HIT}
    for batch in batched(used_ids, RESULTS_PER_BATCH, strict=False):
        results = connection.execute(
            """select query, kind, host, article, snippet_chars,
                (select text from other.texts where id = r.url_id),
                (select text from other.texts where id = r.title_id),
                (select text from other.texts where id = r.snippet_id)
            from json_each(?) k cross join other.results r on r.id = k.value order by k.rowid""",
            [to_json(batch)],
        ).fetchall()
        new_ids.update(zip(batch, intern_results(connection, results), strict=True))
    connection.create_function(
        "translate_result_ids",
        1,
        lambda text: format_result_ids([new_ids[old_id] for old_id in decode_json(text)]),
    )
    return "translate_result_ids(r.result_ids)"


def _build_target_id_expression(table: str, source_id: str) -> str:
    source_uid = f"select uid from other.{table} where id = {source_id}"
    return f"(select id from main.{table} where uid = ({source_uid}))"
