"""CSV and JSON downloads.

A download is written to a temporary file before its response starts. A failure is therefore an
HTTP error, never a truncated file.
"""

import asyncio
import csv
import io
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import batched
from tempfile import TemporaryFile
from typing import IO, Any
from urllib.parse import quote

from datasette import Response

from rankdrift.core.json_codec import encode_json
from rankdrift.errors import InputError
lazy from rankdrift.spreadsheet import escape_formula

type Rows = Iterable[Sequence[Any]]

_ROWS_PER_BATCH = 500
_CHUNK_BYTES = 1 << 18
_CSV_TYPE = "text/csv; charset=utf-8"
_JSON_TYPE = "application/json; charset=utf-8"
_CONTENT_TYPES = {"csv": _CSV_TYPE, "jsonl": "text/plain; charset=utf-8"}


@dataclass(frozen=True)
class DownloadFormat:
    """The encoding of a download. The JSON shapes are those of Datasette's API."""

    shape: str
    """`csv`, `jsonl`, `array` (of objects), or `arrays` or `objects` (inside an envelope)."""
    has_header: bool = True

    @property
    def extension(self) -> str:
        return self.shape if self.shape in _CONTENT_TYPES else "json"


class FileResponse(Response):
    """Streams the temporary file `file` as an attachment, and then closes it."""

    def __init__(self, file: IO[bytes], name: str, extension: str) -> None:
        headers = {
            "content-length": str(file.tell()),
            "content-disposition": f"attachment; filename*=UTF-8''{quote(name, '')}.{extension}",
            "cache-control": "no-cache",
        }
        super().__init__(headers=headers, content_type=_CONTENT_TYPES.get(extension, _JSON_TYPE))
        self._file = file

    async def asgi_send(self, send: Any) -> None:
        headers = {**self.headers, "content-type": self.content_type}
        encoded = [[name.encode(), value.encode()] for name, value in headers.items()]
        with self._file as file:
            file.seek(0)
            await send({"type": "http.response.start", "status": self.status, "headers": encoded})
            while chunk := await asyncio.to_thread(file.read, _CHUNK_BYTES):
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
            await send({"type": "http.response.body", "body": b""})


def build_download(
    name: str, columns: Sequence[str], rows: Rows, encoding: DownloadFormat, max_mb: int = 0
) -> FileResponse:
    """Encode every row into a response.

    Args:
        name: The file name, without an extension.
        columns: The column names.
        rows: The rows, which are consumed once.
        encoding: The file format.
        max_mb: The maximum size in MiB, or 0 for no limit.

    Returns:
        A response that streams the complete file.

    Raises:
        InputError: The file exceeds `max_mb`.
    """
    encode = _encode_csv if encoding.shape == "csv" else _encode_json_rows
    file = TemporaryFile()  # noqa: SIM115  (the response closes it)
    try:
        for chunk in encode(columns, rows, encoding):
            file.write(chunk)
            if max_mb and file.tell() > max_mb << 20:
                raise InputError(f"The download exceeds the limit of {max_mb:,} MB.")
    except BaseException:
        file.close()
        raise
    return FileResponse(file, name, encoding.extension)


def build_records_download(
    name: str, records: Sequence[Mapping[str, Any]], extension: str
) -> FileResponse:
    """Encode a page's `records` as `csv` or `json`. A key that a record lacks is null."""
    columns = list(dict.fromkeys(column for record in records for column in record))
    rows = ([_format_date(record.get(column)) for column in columns] for record in records)
    return build_download(
        name, columns, rows, DownloadFormat("csv" if extension == "csv" else "array")
    )


def _format_date(value: object) -> object:
    return value.date().isoformat() if isinstance(value, datetime) else value


def _encode_csv(columns: Sequence[str], rows: Rows, encoding: DownloadFormat) -> Iterator[bytes]:
    def encode_batch(batch: Rows) -> bytes:
        text = io.StringIO()
        csv.writer(text).writerows(
            [
                escape_formula(b64encode(cell).decode() if isinstance(cell, bytes) else cell)
                for cell in row
            ]
            for row in batch
        )
        return text.getvalue().encode()

    yield "\ufeff".encode()  # Without a BOM, Excel does not decode UTF-8.
    if encoding.has_header:
        yield encode_batch([columns])
    yield from map(encode_batch, batched(rows, _ROWS_PER_BATCH, strict=False))


def _encode_json_rows(
    columns: Sequence[str], rows: Rows, encoding: DownloadFormat
) -> Iterator[bytes]:
    shape = encoding.shape
    if shape != "arrays":
        rows = (dict(zip(columns, row, strict=True)) for row in rows)  # type: ignore[misc]
    if shape == "jsonl":
        yield from (encode_json(row) + b"\n" for row in rows)
        return
    envelope = b'{"ok":true,"truncated":false,"columns":%s,"rows":[' % encode_json(columns)
    yield b"[" if shape == "array" else envelope
    for index, batch in enumerate(batched(rows, _ROWS_PER_BATCH, strict=False)):
        yield b"," * bool(index) + encode_json(batch)[1:-1]
    yield b"]" if shape == "array" else b"]}"
