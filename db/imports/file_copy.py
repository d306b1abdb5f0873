"""The compressed copy of an imported file."""

import shutil
import sqlite3
from compression import zstd
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from tempfile import TemporaryFile
from threading import Event
from typing import Self

from rankdrift.errors import InputError
from rankdrift.tabular.files import InputFile

# With zstd's default table sizes, long-distance matching is slower and compresses less.
_LONG_DISTANCE_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.enable_long_distance_matching: 1,
    zstd.CompressionParameter.window_log: 25,
    zstd.CompressionParameter.ldm_hash_rate_log: 6,
    zstd.CompressionParameter.ldm_hash_log: 19,
    zstd.CompressionParameter.ldm_bucket_size_log: 1,
}
_BLOCK_BYTES = 4 * 1024**2
_MAX_STORED_BYTES = 900 * 1024**2  # SQLite limits a value to 1e9 bytes.


class FileCopy:
    """A context manager that hashes and compresses a file in a thread, into a temporary file.

    Args:
        file: The imported file.
        long_distance: Whether to find repeats within 32 MiB, such as the previous day's results.
    """

    def __init__(self, file: InputFile, *, long_distance: bool = False) -> None:
        self._file = file
        self._options: dict[int, int] = {zstd.CompressionParameter.compression_level: 1}
        if long_distance:
            self._options |= _LONG_DISTANCE_OPTIONS
        self._is_cancelled = Event()
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        self._compressed = self._cleanup.enter_context(TemporaryFile())
        pool = self._cleanup.enter_context(ThreadPoolExecutor(1))
        self._compression = pool.submit(self._compress_file)
        return self

    def __exit__(self, *exception: object) -> None:
        self._is_cancelled.set()
        self._cleanup.close()

    def _compress_file(self) -> str | None:
        """Return the file's SHA-256 digest, or None if the compression was cancelled."""
        compressor = zstd.ZstdCompressor(options=self._options)
        compressor.set_pledged_input_size(self._file.size)
        try:
            with self._file.open() as stream:
                while block := stream.read(_BLOCK_BYTES):
                    if self._is_cancelled.is_set():
                        return None
                    self._compressed.write(compressor.compress(block))
            self._compressed.write(compressor.flush())
        except zstd.ZstdError as error:
            raise InputError(f"{self._file.path} changed while it was being read.") from error
        return self._file.sha256

    def save_body(self, connection: sqlite3.Connection) -> None:
        """Wait for the compression, and store the copy in `bodies` unless it is already there."""
        digest = self._compression.result()
        size = self._compressed.tell()
        self._file.check_size(size, _MAX_STORED_BYTES)
        cursor = connection.execute(
            "insert or ignore into bodies values (?, ?, zeroblob(?))",
            [digest, self._file.size, size],
        )
        if cursor.rowcount and cursor.lastrowid:
            self._compressed.seek(0)
            with connection.blobopen("bodies", "zstd", cursor.lastrowid) as blob:
                shutil.copyfileobj(self._compressed, blob)
