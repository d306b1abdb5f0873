"""Schema migrations. Each file in schema/ is one migration; never edit a released one."""

import logging
import sqlite3
from pathlib import Path

from rankdrift.core import clock
from rankdrift.db.storage.results import DICTIONARY_TABLES, encode_hits
from rankdrift.errors import InputError

SCHEMA_SCRIPTS = {
    path.stem: path for path in sorted(Path(__file__).with_name("schema").glob("*.sql"))
}
_MIGRATION_SET = "rankdrift"
_LAYER_TABLES = ("crawls", "imports", "observations", "fetches", "parses", "decisions", "snapshots")
# The `user_version` between a migration and its vacuum, which cannot share a transaction.
_VACUUM_PENDING = 1

logger = logging.getLogger(__name__)


def list_row_tables(connection: sqlite3.Connection) -> list[str]:
    """List the tables whose rows belong to a parse.

    Args:
        connection: An open connection.

    Returns:
        The sorted names of the tables whose first column is `parse_id`.
    """
    rows = connection.execute(
        """select t.name from main.sqlite_master t, pragma_table_info(t.name, 'main') c
        where t.type = 'table' and c.cid = 0 and c.name = 'parse_id' order by t.name"""
    )
    return [name for (name,) in rows]


def needs_migration(connection: sqlite3.Connection, path: Path) -> bool:
    """Check the schema version of a database.

    Args:
        connection: An open connection.
        path: The database file, for error messages.

    Returns:
        Whether any migration is pending.

    Raises:
        InputError: Another program or a later version of rankdrift wrote the database.
    """
    tables = {name for (name,) in connection.execute("select name from sqlite_master")}
    applied = _read_applied_names(connection) if "_sqlite_migrations" in tables else set()
    if not applied and any("_sqlite_migrations" not in name for name in tables):
        raise InputError(f"{path} is not a rankdrift database. Specify another file with --db.")
    if applied - SCHEMA_SCRIPTS.keys():
        raise InputError(f"{path} was written by a later rankdrift. Upgrade to open it.")
    return applied != SCHEMA_SCRIPTS.keys()


def apply_migrations(connection: sqlite3.Connection) -> None:
    """Apply the pending migrations and add append-only triggers, in the caller's transaction."""
    # This is the table of sqlite-utils. That library is not used, because it imports pandas.
    connection.execute(
        """create table if not exists _sqlite_migrations (
            id integer primary key, migration_set text, name text, applied_at text)"""
    )
    applied = _read_applied_names(connection)
    for name, script in SCHEMA_SCRIPTS.items():
        if name not in applied:
            _run_script(connection, script)
            if name == "010_results":
                _convert_hit_rows(connection)
            connection.execute(
                "insert into _sqlite_migrations (migration_set, name, applied_at) values (?, ?, ?)",
                [_MIGRATION_SET, name, clock.get_timestamp()],
            )
    for table in (*_LAYER_TABLES, *DICTIONARY_TABLES, *list_row_tables(connection)):
        for action in ("update", "delete"):
            connection.execute(
                f"""create trigger if not exists {table}_no_{action} before {action} on {table}
                begin select raise(abort, '{table} is append-only'); end"""
            )


def _read_applied_names(connection: sqlite3.Connection) -> set[str]:
    query = "select name from _sqlite_migrations where migration_set = ?"
    return {name for (name,) in connection.execute(query, [_MIGRATION_SET])}


def _run_script(connection: sqlite3.Connection, script: Path) -> None:
    # Unlike executescript(), this does not commit the open transaction.
    statement = ""
    for line in script.read_text(encoding="utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            connection.execute(statement)
            statement = ""
    connection.execute(statement)


def _convert_hit_rows(connection: sqlite3.Connection) -> None:
    """Encode the rows of the first format's table `hit_rows`, and request a vacuum."""
    if not connection.execute("select 1 from hit_rows limit 1").fetchone():
        return
    logger.warning("Converting the database to a smaller format. It is safe to interrupt this.")
    hits = connection.execute(
        """select h.parse_id, search_seq, rank, ifnull(s.query, ''), kind, host, article,
            snippet_chars, url, title, snippet
        from hit_rows h left join search_rows s on s.parse_id = h.parse_id and s.seq = search_seq
        order by h.parse_id, search_seq, rank"""
    )
    connection.executemany(
        "insert into hit_list_rows values (?, ?, ?, ?)", encode_hits(connection, hits)
    )
    # Overwriting the dropped table would copy it to the WAL, and the vacuum erases it anyway.
    connection.execute("pragma secure_delete = fast")
    connection.execute(f"pragma user_version = {_VACUUM_PENDING}")


def needs_vacuum(connection: sqlite3.Connection) -> bool:
    """Return whether the file still contains the pages that a migration freed."""
    return connection.execute("pragma user_version").fetchone() == (_VACUUM_PENDING,)


def vacuum_after_migration(connection: sqlite3.Connection) -> None:
    """Shrink the file if `needs_vacuum`, outside a transaction. A failure only logs a warning."""
    if not needs_vacuum(connection):
        return
    try:
        connection.execute("vacuum")
        connection.execute("pragma user_version = 0")
    except sqlite3.OperationalError as error:
        logger.warning("The database could not be shrunk: %s. The next write retries.", error)
