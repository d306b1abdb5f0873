"""The lock that allows one crawl per database, which prevents duplicate requests."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from rankdrift.db.storage.connection import LOCK_TIMEOUT_SECONDS
from rankdrift.errors import InputError, StorageError

logger = logging.getLogger(__name__)


@contextmanager
def acquire_crawl_lock(database: Path) -> Iterator[None]:
    """Hold the crawl lock. The operating system releases it if the process is killed.

    Args:
        database: The database file.

    Raises:
        InputError: The directory of `database` does not exist.
        StorageError: Another process still holds the lock after `LOCK_TIMEOUT_SECONDS`.
    """
    if not database.resolve().parent.is_dir():
        raise InputError(
            f"There is no directory {database.parent} for the database {database.name}."
        )
    lock = FileLock(f"{database.resolve()}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        logger.warning("Another crawl holds %s. Waiting for it to finish.", database)
        try:
            lock.acquire(timeout=LOCK_TIMEOUT_SECONDS)
        except Timeout as error:
            raise StorageError(f"Another crawl still holds {database}.") from error
    try:
        yield
    finally:
        lock.release()
