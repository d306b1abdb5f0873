"""Validation of output paths before a command starts its work."""

from collections.abc import Iterable
from pathlib import Path

from rankdrift.errors import InputError


def check_output_paths(
    database: Path, *outputs: Path | None, inputs: Iterable[Path | None] = ()
) -> None:
    """Check that writing `outputs` is possible and destroys no other file of the command.

    Args:
        database: The database. Its WAL, shared-memory and journal files are also protected.
        *outputs: The files to write. None is ignored.
        inputs: The files that the command reads. None is ignored.

    Raises:
        InputError: An output is the database, an input, another output or a directory, or its
            parent directory does not exist.
    """
    database_files = [
        Path(f"{database.resolve()}{suffix}") for suffix in ("", "-wal", "-shm", "-journal")
    ]
    used_paths = list(filter(None, inputs))
    for path in filter(None, outputs):
        if any(_is_same_file(path, other) for other in database_files):
            raise InputError(f"Writing {path} would overwrite the database. Specify another file.")
        if any(_is_same_file(path, other) for other in used_paths):
            raise InputError(
                f"{path} is specified twice, and would be overwritten. Specify another file."
            )
        if path.is_dir():
            raise InputError(f"{path} is a directory, not a regular file. Specify a file.")
        if not path.resolve().parent.is_dir():
            raise InputError(f"There is no directory {path.parent} for {path.name}.")
        used_paths.append(path)


def _is_same_file(path: Path, other: Path) -> bool:
    if path.exists() and other.exists():
        return path.samefile(other)
    return path.resolve() == other.resolve()
