"""An input file that can be read repeatedly, even if it is a pipe."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from hashlib import file_digest
from pathlib import Path
from typing import IO, cast

from rankdrift.errors import InputError

MAX_FILE_BYTES = 2 * 1024**3


class InputFile:
    """A file to import. The content of a pipe is buffered in memory.

    Args:
        path: A regular file or a pipe.

    Raises:
        InputError: `path` is missing, is a directory, or exceeds MAX_FILE_BYTES.
    """

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise InputError(f"There is no file {path}.")
        if path.is_dir():
            raise InputError(f"{path} is a directory. Specify the files in it.")
        self.path = path
        self.name = path.name.encode(errors="replace").decode()
        self._pipe_content = None
        if not path.is_file():
            with path.open("rb") as pipe:
                self._pipe_content = pipe.read(MAX_FILE_BYTES + 1)
        self.size = path.stat().st_size if self._pipe_content is None else len(self._pipe_content)
        self.check_size(self.size)

    def check_size(self, size: int, limit: int = MAX_FILE_BYTES) -> None:
        """Raise InputError if `size` exceeds `limit`, both in bytes."""
        if size > limit:
            raise InputError(
                f"{self.path} exceeds the size limit of {limit // 1024**2:,} MiB. "
                "Split it into several files."
            )

    def open(self) -> io.BufferedReader | io.BytesIO:
        """Open the raw bytes from offset 0."""
        return (
            self.path.open("rb") if self._pipe_content is None else io.BytesIO(self._pipe_content)
        )

    @contextmanager
    def open_decompressed(self) -> Iterator[IO[bytes]]:
        """Open the content, decompressing it if it is gzip data."""
        with self.open() as stream:
            is_gzip = stream.read(2) == b"\x1f\x8b"
            stream.seek(0)
            try:
                yield cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if is_gzip else stream
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                raise InputError(f"{self.path} is a damaged gzip file: {error}.") from error

    @cached_property
    def sha256(self) -> str:
        with self.open() as stream:
            return file_digest(stream, "sha256").hexdigest()
