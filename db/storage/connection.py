"""Database connections and write transactions."""

import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from rankdrift.db.storage.migrations import (
    apply_migrations,
    needs_migration,
    needs_vacuum,
    vacuum_after_migration,
)
from rankdrift.db.storage.read_only import build_read_only_uri, create_migrated_copy, is_writable
from rankdrift.db.storage.views import list_outdated_views, store_views
from rankdrift.errors import InputError, StorageError

LOCK_TIMEOUT_SECONDS = 900.0
# SQLite's busy handler cannot be interrupted, so its timeout is short and the statement is retried.
_BUSY_TIMEOUT_SECONDS = 2.0

logger = logging.getLogger(__name__)


class _CheckpointingConnection(sqlite3.Connection):
    """A connection that leaves every committed row in the main file, so that a copy is complete.

    SQLite does that only when the last connection to close is a writable one.
    """

    path: Path | None = None

    def close(self) -> None:
        super().close()
        path, self.path = self.path, None
        if path and Path(f"{path}-wal").exists() and is_writable(path):
            _checkpoint_database(path)


def _checkpoint_database(path: Path) -> None:
    """Copy the WAL into `path`. A connection that prevents this repeats it when it closes."""
    try:
        with closing(_open_connection(path, "rw")) as connection:
            connection.path = None
            checkpoint = connection.execute("pragma wal_checkpoint(passive)")
            is_busy, frame_count, copied_count = checkpoint.fetchone()
            if is_busy or copied_count < frame_count:  # wait for queries that are in progress
                connection.execute("pragma wal_checkpoint(full)")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            logger.warning(
                "The newest rows are still in %s-wal (%s). Keep that file with the database.",
                path,
                error,
            )


def connect(path: Path, *, create: bool = False, read_only: bool = False) -> sqlite3.Connection:
    """Open a database, and migrate it to the current schema if necessary.

    Args:
        path: The database file.
        create: Whether to create the file if it does not exist.
        read_only: Whether the connection is read-only. Pending migrations are still applied, to a
            temporary copy if `path` is not writable.

    Returns:
        A connection in autocommit mode, which the caller must close.

    Raises:
        InputError: `path` is missing, is not a rankdrift database, or has a newer schema.
        StorageError: `path` or its directory is read-only, and `read_only` is false.
    """
    if not create and not path.exists():
        raise InputError(
            f"There is no database at {path}. Create one with `rankdrift run` or "
            "`rankdrift import`, or specify its path with --db."
        )
    if not read_only and path.resolve().parent.is_dir() and not is_writable(path):
        raise StorageError(f"{path} cannot be written: the file or its directory is read-only.")
    with ExitStack() as cleanup:
        try:
            connection = cleanup.enter_context(
                closing(_open_connection(path, "ro" if read_only else "rwc"))
            )
            is_outdated = needs_migration(connection, path)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CANTOPEN):
                raise InputError(f"{path} cannot be opened as a database: {error}.") from error
            raise
        if is_outdated and not is_writable(path):
            create_migrated_copy(path, _upgrade_database)
            return _open_connection(path, "ro")
        if is_outdated or (
            not read_only and (list_outdated_views(connection) or needs_vacuum(connection))
        ):
            _upgrade_database(path)
        cleanup.pop_all()
    return connection


def _upgrade_database(path: Path) -> None:
    """Apply the pending migrations and store the current views, in one transaction."""
    with closing(_open_connection(path, "rwc")) as connection:
        # An export keeps its rollback journal.
        if not connection.execute("select 1 from sqlite_master").fetchall():
            _execute_when_unlocked(connection, "pragma journal_mode = wal", LOCK_TIMEOUT_SECONDS)
        with begin_transaction(connection):
            if needs_migration(connection, path):
                apply_migrations(connection)
            store_views(connection)
        vacuum_after_migration(connection)


def build_file_uri(path: Path, mode: str = "ro") -> str:
    """Build the SQLite URI of a file.

    Args:
        path: The database file. It may contain `?`, `#` and `%`.
        mode: SQLite's open mode, such as `ro` or `rwc`.

    Returns:
        A percent-encoded `file:` URI.
    """
    return build_read_only_uri(path) if mode == "ro" else f"{path.resolve().as_uri()}?mode={mode}"


def _open_connection(path: Path, mode: str) -> _CheckpointingConnection:
    connection = sqlite3.connect(
        build_file_uri(path, mode),
        uri=True,
        timeout=_BUSY_TIMEOUT_SECONDS,
        isolation_level=None,
        factory=_CheckpointingConnection,
    )
    try:
        connection.execute("pragma foreign_keys = on")
        connection.execute("pragma synchronous = normal")
        if mode != "ro":
            # The index pages for one day of searches fit in 32 MB, but not in the default 2 MB.
            connection.execute("pragma cache_size = -32768")
    except BaseException:
        connection.close()
        raise
    connection.path = path.resolve()
    return connection


def _execute_when_unlocked(
    connection: sqlite3.Connection, statement: str, timeout_seconds: float
) -> None:
    """Execute `statement`, retrying on SQLITE_BUSY for up to `timeout_seconds`."""
    start_time = time.monotonic()
    has_warned = False
    while True:
        try:
            connection.execute(statement)
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
            if time.monotonic() - start_time >= timeout_seconds:
                raise StorageError(
                    "Another process is still writing the database "
                    f"(timeout: {timeout_seconds:g} s)."
                ) from error
            if not has_warned:
                logger.warning("Waiting for another process to finish writing the database.")
                has_warned = True
            time.sleep(0.05)


@contextmanager
def begin_transaction(
    connection: sqlite3.Connection, timeout_seconds: float = LOCK_TIMEOUT_SECONDS
) -> Iterator[sqlite3.Connection]:
    """Run a block in an atomic write transaction, or in the one that is already open.

    Args:
        connection: A connection from `connect`.
        timeout_seconds: How long to wait for the write lock.

    Yields:
        `connection`.

    Raises:
        StorageError: The wait timed out or the write failed.
    """
    if connection.in_transaction:
        yield connection
        return
    try:
        _execute_when_unlocked(connection, "begin immediate", timeout_seconds)
        yield connection
        connection.commit()
    except sqlite3.OperationalError as error:
        raise StorageError(
            f"The database could not be written: {error}. Its previous content is intact."
        ) from error
    finally:
        connection.rollback()


@contextmanager
def open_transaction(path: Path, *, create: bool = True) -> Iterator[sqlite3.Connection]:
    """Open a database for one write transaction.

    Args:
        path: The database file.
        create: Whether to create the file if it does not exist.

    Yields:
        A connection, which is committed and closed when the block ends.
    """
    with closing(connect(path, create=create)) as connection, begin_transaction(connection):
        yield connection
