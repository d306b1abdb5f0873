"""The exception to the append-only rule, for erasing data that must not be kept."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def suspend_append_only(connection: sqlite3.Connection) -> Iterator[None]:
    """Allow updates and deletions in the block.

    Args:
        connection: A connection in a transaction, whose rollback restores the triggers after an
            error.
    """
    triggers = connection.execute(
        """select name, sql from main.sqlite_master
        where type = 'trigger' and (name glob '*_no_update' or name glob '*_no_delete')"""
    ).fetchall()
    for name, _ in triggers:
        connection.execute(f"drop trigger main.{name}")
    yield
    for _, sql in triggers:
        connection.execute(sql)
