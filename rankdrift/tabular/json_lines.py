"""Read JSON Lines, or one JSON array of objects."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any

from rankdrift.core.json_codec import decode_json
from rankdrift.errors import InputError
from rankdrift.tabular.decoding import TextFile
from rankdrift.tabular.grid import Batch, ColumnSpec
from rankdrift.tabular.records import RecordBlock, RecordFields

_BLOCK_CHARS = 2 * 1024**2
_MAX_ARRAY_BYTES = 64 * 1024**2


class JsonGrid:
    def __init__(self, text: TextFile, *, is_array: bool) -> None:
        self.description = text.describe("JSON" if is_array else "JSON Lines")
        self._text = text
        self._is_array = is_array
        # A key may first appear on any line.
        self._fields = RecordFields(text.file)
        for _, records in self._iter_record_blocks():
            if {dict, list}.isdisjoint(map(type, chain.from_iterable(map(dict.values, records)))):
                self._fields.add_keys(dict.fromkeys(chain.from_iterable(records)))
            else:
                self._fields.add_records(records)
        self.head = [[".".join(path) for path in self._fields.list_paths()]]

    def iter_batches(
        self, header_index: int, specs: Mapping[int, ColumnSpec], *, allow_arrow: bool
    ) -> Iterator[Batch[int]]:
        return self._fields.create_batches(self._iter_record_blocks(), specs)

    def _iter_record_blocks(self) -> Iterator[RecordBlock]:
        row_number = 1
        for records in [self._read_array()] if self._is_array else self._iter_parsed_lines():
            if set(map(type, records)) - {dict}:
                index = next(
                    index for index, value in enumerate(records) if type(value) is not dict
                )
                raise InputError(
                    f"{self._text.file.path}, row {row_number + index}: it is not a JSON object. "
                    "JSON Lines has one complete object on each line."
                )
            yield range(row_number, row_number + len(records)), records
            row_number += len(records)

    def _iter_parsed_lines(self) -> Iterator[list[Any]]:
        for block in self._text.iter_blocks(_BLOCK_CHARS):
            lines = block.split("\n")[:-1]
            try:
                records = list(map(decode_json, lines))
            except ValueError:
                records = list(map(_parse_line, lines))
            yield records

    def _read_array(self) -> list[Any]:
        file = self._text.file
        with file.open_decompressed() as stream:
            content = stream.read(_MAX_ARRAY_BYTES + 1)
        file.check_size(len(content), _MAX_ARRAY_BYTES)
        try:
            return list(decode_json(content.decode(self._text.encoding).removeprefix("\ufeff")))
        except ValueError as error:
            raise InputError(f"{file.path} is not valid JSON: {error}.") from error


def _parse_line(line: str) -> Any:
    """Return the value of `line`: an empty object if it is blank, None if it is invalid."""
    with suppress(ValueError):
        return decode_json(line) if line.strip() else {}
    return None
