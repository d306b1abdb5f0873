"""Atomic file output. Each file that rankdrift writes is either complete or unchanged."""

import errno
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rankdrift.errors import StorageError

_DESCRIPTOR_DIRECTORY = Path("/proc/self/fd")
_DEVICE_DIRECTORIES = (Path("/dev"), Path("/dev/fd"), _DESCRIPTOR_DIRECTORY)
_WRITE_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)


def write_file(path: Path, content: bytes | str, *, overwrite: bool = True) -> None:
    """Write a file atomically, as `open_output` does.

    Args:
        path: The output file.
        content: The content. A string is encoded as UTF-8.
        overwrite: Whether to replace an existing file.
    """
    with open_output(path, overwrite=overwrite) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def open_output(path: Path, *, overwrite: bool = True) -> Iterator[BinaryIO]:
    """Open a temporary file that becomes `path` once the block has ended and the data is on disk.

    After an error or a kill, `path` is unchanged. On Linux the temporary file has no name, so a
    kill leaves nothing. Elsewhere it has a visible name that ends in `.partial`. A device or a pipe
    cannot be replaced, and is written directly.

    Args:
        path: The output file. A symbolic link is followed.
        overwrite: Whether to replace an existing file, whose permissions are then kept.

    Yields:
        A binary file, which the block must not close.

    Raises:
        FileExistsError: `path` exists and `overwrite` is false.
        StorageError: The disk is full or failed.
    """
    if not overwrite and os.path.lexists(path):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path))
    if path.exists() and (not path.is_file() or path.absolute().parent in _DEVICE_DIRECTORIES):
        with path.open("ab") as stream:
            yield stream
        return
    target = path.resolve()
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    partial_path = build_partial_path(target)
    try:
        unnamed_file = _open_unnamed_file(target.parent)
        with unnamed_file or partial_path.open("xb") as file:
            with suppress(OSError):  # `target` is new, or the file system has no permissions
                os.fchmod(file.fileno(), stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())  # reports the write errors that the kernel had deferred
            if unnamed_file:
                descriptor_path = _DESCRIPTOR_DIRECTORY / str(file.fileno())
                os.link(descriptor_path, partial_path, follow_symlinks=True)
        if not overwrite:
            _link_or_reserve(partial_path, target)
        partial_path.replace(target)
    except OSError as error:
        if error.errno in _WRITE_ERRNOS:
            raise create_write_error(path, error.strerror) from error
        if error.filename == str(partial_path):
            error.filename = str(path)
        raise
    finally:
        with suppress(OSError):
            partial_path.unlink()


def build_partial_path(path: Path) -> Path:
    """Return an unused, visible name beside `path` for an incomplete version of it."""
    return path.with_name(f"{path.name[:50]}.{secrets.token_hex(4)}.partial")


def create_write_error(path: Path, cause: object) -> StorageError:
    """Return the error for a write to `path` that failed with `cause` and changed nothing."""
    state = "The earlier file is unchanged" if path.exists() else "No file was created"
    return StorageError(f"{path} could not be written: {cause}. {state}.")


def _open_unnamed_file(directory: Path) -> BinaryIO | None:
    """Return a file without a directory entry, or None if the system cannot create one."""
    if hasattr(os, "O_TMPFILE") and _DESCRIPTOR_DIRECTORY.is_dir():
        with suppress(OSError):
            return os.fdopen(os.open(directory, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


def _link_or_reserve(source: Path, target: Path) -> None:
    """Create `target`, or raise FileExistsError if another process has created it."""
    try:
        target.hardlink_to(source)
    except OSError:  # `target` exists, or the file system has no hard links
        target.touch(exist_ok=False)
