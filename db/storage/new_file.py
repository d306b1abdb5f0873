"""Atomic creation of a database file that opens without a write-ahead log."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rankdrift.core.output_files import build_partial_path, create_write_error, open_output
from rankdrift.db.storage.connection import build_file_uri
from rankdrift.db.storage.migrations import apply_migrations
from rankdrift.db.storage.views import store_views

_BLOCK_BYTES = 2**17


@contextmanager
def create_database_file(path: Path) -> Iterator[sqlite3.Connection]:
    """Build a database that becomes `path` once the block has ended and the file is verified.

    SQLite can open only a named file. Except on Windows, that name is removed at once, so a kill
    leaves nothing behind.

    Args:
        path: The new file.

    Yields:
        A connection in autocommit mode to an empty rankdrift database. It cannot roll back.

    Raises:
        FileExistsError: `path` exists.
        StorageError: The file could not be written completely.
    """
    partial_path = build_partial_path(path)
    try:
        with open_output(path, overwrite=False) as output, partial_path.open("xb+", 0) as partial:
            uri = build_file_uri(partial_path, "rw")
            with closing(sqlite3.connect(uri, uri=True, isolation_level=None)) as connection:
                for setting in ("journal_mode = off", "synchronous = off", "cache_size = -32768"):
                    connection.execute(f"pragma {setting}")
                with suppress(PermissionError):
                    partial_path.unlink()
                connection.execute("begin")
                apply_migrations(connection)
                store_views(connection)
                connection.commit()
                yield connection
                _verify_database(connection, os.fstat(partial.fileno()).st_size)
            _move_content(partial, output)
    except sqlite3.DatabaseError as error:
        # Without a journal, the statements that clean up after a failed write also fail.
        first_error = error
        while isinstance(first_error.__context__, sqlite3.DatabaseError):
            first_error = first_error.__context__
        raise create_write_error(path, first_error) from error
    finally:
        with suppress(OSError):
            partial_path.unlink()


def _verify_database(connection: sqlite3.Connection, file_bytes: int) -> None:
    connection.execute("pragma shrink_memory")  # so that the check reads the file, not the cache
    result, expected_bytes = connection.execute(
        """select quick_check, page_count * page_size
        from pragma_quick_check, pragma_page_count, pragma_page_size"""
    ).fetchone()
    if result != "ok" or file_bytes != expected_bytes:
        raise sqlite3.DatabaseError("the written data is incomplete")


def _move_content(source: BinaryIO, target: BinaryIO) -> None:
    """Copy from the end while truncating `source`, so that space for one copy is sufficient."""
    for offset in reversed(range(0, source.seek(0, os.SEEK_END), _BLOCK_BYTES)):
        source.seek(offset)
        target.seek(offset)
        target.write(source.read())
        source.truncate(offset)
