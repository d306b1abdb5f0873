"""Deletion of old response bodies. Parsed rows are kept."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from rankdrift.db.storage.bodies import delete_bodies
from rankdrift.db.storage.connection import begin_transaction, connect
from rankdrift.errors import StorageError

_BUSY_TIMEOUT_MILLISECONDS = 30_000
_OLD_BODIES = """from bodies where sha256 in (
    select f.body_sha256 from fetches f join observations o on o.id = f.observation_id
    group by f.body_sha256 having max(f.fetched_at) < ? and count(o.import_id) = 0
) and sha256 not in (select sha256 from imports)"""


@dataclass(frozen=True)
class PruneResult:
    body_count: int
    stored_bytes: int
    file_bytes_before: int
    file_bytes_after: int


def prune_bodies(database: Path, before: str, *, dry_run: bool = False) -> PruneResult:
    """Delete old response bodies and vacuum the database. Imported files are kept.

    Args:
        database: The database file.
        before: A UTC timestamp. Bodies that were last fetched before it are deleted.
        dry_run: Whether to count the bodies without deleting them.

    Returns:
        The count and compressed size of the bodies, and the file size before and after.

    Raises:
        StorageError: The deletion or the vacuum failed.
    """
    with closing(connect(database, read_only=dry_run)) as connection:
        file_bytes = _get_file_size(database)
        size_query = f"select count(*), ifnull(sum(length(zstd)), 0) {_OLD_BODIES}"
        if dry_run:
            body_count, stored_bytes = connection.execute(size_query, [before]).fetchone()
            return PruneResult(body_count, stored_bytes, file_bytes, file_bytes)
        # Overwriting freed pages would copy them all to the log, and the vacuum drops them anyway.
        connection.execute("pragma secure_delete = off")
        with begin_transaction(connection):
            body_count, stored_bytes = connection.execute(size_query, [before]).fetchone()
            rows = connection.execute(f"select sha256 {_OLD_BODIES}", [before])
            delete_bodies(connection, [digest for (digest,) in rows])
        # An interrupted prune also leaves free pages.
        if body_count or connection.execute("pragma freelist_count").fetchone()[0]:
            _vacuum_database(connection)
    return PruneResult(body_count, stored_bytes, file_bytes, _get_file_size(database))


def _vacuum_database(connection: sqlite3.Connection) -> None:
    connection.execute(f"pragma busy_timeout = {_BUSY_TIMEOUT_MILLISECONDS}")
    try:
        connection.execute("vacuum")
        connection.execute("pragma wal_checkpoint(truncate)")
    except sqlite3.OperationalError as error:
        raise StorageError(
            f"The old bodies are deleted and later crawls will reuse their space, but the file "
            f"could not be shrunk: {error}. Prune again to shrink it."
        ) from error


def _get_file_size(database: Path) -> int:
    files = (database, Path(f"{database.resolve()}-wal"))
    return sum(file.stat().st_size for file in files if file.exists())
