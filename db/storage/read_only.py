"""Reading of a database that cannot be written, such as one on a read-only volume."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

# The directories are deleted when the process exits.
_copy_directories: dict[tuple[Path, int], TemporaryDirectory[str]] = {}
_COPY_NAME = "migrated.db"


def is_writable(path: Path) -> bool:
    """Return whether SQLite can write the database `path` and create its journal."""
    return os.access(path.resolve().parent, os.W_OK) and (
        os.access(path, os.W_OK) or not path.exists()
    )


def build_read_only_uri(path: Path) -> str:
    """Return the SQLite URI that reads `path`, or its migrated copy if it has one."""
    if directory := _copy_directories.get(_get_version(path)):
        path = Path(directory.name, _COPY_NAME)
    # To read in WAL mode, SQLite creates two files. Without a WAL, no process has the file open.
    is_immutable = not is_writable(path) and not any(
        Path(f"{path.resolve()}{suffix}").exists() for suffix in ("-wal", "-journal")
    )
    return f"{path.resolve().as_uri()}?mode=ro{'&immutable=1' if is_immutable else ''}"


def create_migrated_copy(path: Path, migrate: Callable[[Path], None]) -> None:
    """Apply `migrate` to a temporary copy of `path`, which this process then reads instead."""
    directory = TemporaryDirectory(prefix="rankdrift-")
    copy_path = Path(directory.name, _COPY_NAME)
    with (
        closing(sqlite3.connect(build_read_only_uri(path), uri=True)) as original,
        closing(sqlite3.connect(copy_path)) as copy,
    ):
        original.backup(copy)
    migrate(copy_path)
    _copy_directories[_get_version(path)] = directory


def _get_version(path: Path) -> tuple[Path, int]:
    return path.resolve(), path.stat().st_mtime_ns if path.exists() else 0
