"""Read delimited text with the csv module or, for callers that use Arrow anyway, with Arrow.

Neither parser is sufficient alone. With the csv module, a click log of 1,000,000 rows takes 7 to
12 times the CPU time. Arrow rejects short rows and a space before a quoted cell, and reads an
unclosed quote, with all the rows after it, as one cell without raising an error.
"""

import csv
import io
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from operator import itemgetter
from typing import Any

lazy import pyarrow as pa
lazy import pyarrow.compute as pc
lazy from pyarrow import csv as arrow_csv

from rankdrift.errors import InputError
from rankdrift.presentation.text import format_count
from rankdrift.tabular.decoding import MAX_ROW_CHARS, SAMPLE_SIZE, TextFile
from rankdrift.tabular.grid import HEAD_ROWS, Batch, ColumnSpec, create_batches
lazy from rankdrift.tabular.arrow import build_array

DELIMITERS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}


class CsvGrid:
    """A text file split at one delimiter. `sample` is the start of its text."""

    def __init__(self, text: TextFile, sample: str, delimiter: str) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARS))
        self.text = text
        self.delimiter = delimiter
        self.description = text.describe(f"text with {DELIMITERS[delimiter]}")
        self.head: list[list[str]] = []
        self._head_line_numbers: list[int] = []
        reader = csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True)
        try:
            for row in islice(reader, HEAD_ROWS):
                self.head.append(row)
                self._head_line_numbers.append(reader.line_num)
        except csv.Error:
            pass  # iter_batches() reports the error with its row number.

    def iter_batches(
        self, header_index: int, specs: Mapping[int, ColumnSpec], *, allow_arrow: bool
    ) -> Iterator[Batch[int]]:
        column_count = len(self.head[header_index])
        min_cell_count = max(
            (column_index + 1 for column_index, spec in specs.items() if spec.is_required),
            default=0,
        )
        parse_block = self._parse_with_arrow if allow_arrow else self._parse_with_csv
        blocks = self.text.iter_blocks() if allow_arrow else self.text.iter_blocks(SAMPLE_SIZE)
        first_block = next(blocks).split("\n", self._head_line_numbers[header_index])[-1]
        row_number = header_index + 2
        for block in filter(None, chain([first_block], blocks)):
            if cells := parse_block(block, column_count, specs):
                row_count = len(next(iter(cells.values())))
                batches = iter([Batch(range(row_number, row_number + row_count), cells)])
            else:
                rows = self._parse_irregular_block(
                    block, blocks, row_number, min_cell_count, column_count
                )
                batches = create_batches(rows, specs)
            for batch in batches:
                row_number += len(batch.rows)
                yield batch

    def _create_reader(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)

    def _parse_with_csv(
        self, block: str, column_count: int, indexes: Iterable[int]
    ) -> dict[int, Any] | None:
        """Return the columns at `indexes`, or None unless each row of `block` is complete."""
        try:
            rows = list(self._create_reader(io.StringIO(block)))
        except csv.Error:
            return None
        if set(map(len, rows)) != {column_count}:
            return None
        return {index: list(map(itemgetter(index), rows)) for index in indexes}

    def _parse_with_arrow(
        self, block: str, column_count: int, indexes: Iterable[int]
    ) -> dict[int, Any] | None:
        """Return the columns at `indexes`, or None unless each line of `block` is one complete row.

        Quotes are validated first, because Arrow reads the rows after an unclosed one as a cell.
        """
        if '"' in block:
            delimiter = f"\\x{ord(self.delimiter):02x}"
            cell_pattern = f'(?:"(?:[^"\\n]|"")*"| *(?:[^" \\n{delimiter}][^\\n{delimiter}]*)?)'
            if not pc.match_substring_regex(
                build_array([block], pa.string()), f"\\A(?:{cell_pattern}[\\n{delimiter}])*\\z"
            ).true_count:
                return None
        column_names = list(map(str, indexes))
        try:
            table = arrow_csv.read_csv(
                pa.py_buffer(block.encode()),
                arrow_csv.ReadOptions(column_names=list(map(str, range(column_count)))),
                arrow_csv.ParseOptions(delimiter=self.delimiter, ignore_empty_lines=False),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(column_names, pa.string()),
                    include_columns=column_names,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        return {int(name): table[name].combine_chunks() for name in column_names}

    def _parse_irregular_block(
        self,
        block: str,
        later_blocks: Iterator[str],
        row_number: int,
        min_cell_count: int,
        column_count: int,
    ) -> Iterator[tuple[int, list[str]]]:
        """Yield numbered rows from `block`, using the csv module.

        A row may end after `min_cell_count` cells, or have empty cells beyond `column_count`.
        """
        pending_lines = deque(io.StringIO(block))

        def iter_lines() -> Iterator[str]:
            while pending_lines:
                yield pending_lines.popleft()
                if not pending_lines:  # A quoted cell continues in the next block.
                    pending_lines.extend(io.StringIO(next(later_blocks, "")))

        reader = self._create_reader(iter_lines())
        while pending_lines:
            location = f"{self.text.file.path}, row {row_number}"
            try:
                row = next(reader)
            except csv.Error as error:
                raise InputError(
                    f"{location}: a quotation mark is not closed where its cell ends. "
                    'Enclose the entire cell in quotes, and write a quote inside it as "".'
                ) from error
            if "".join(row if len(row) < min_cell_count else row[column_count:]).strip():
                advice = f" Put quotes around a cell that contains {self.delimiter!r}."
                raise InputError(
                    f"{location}: it has {format_count(len(row), 'cell')}, "
                    f"but the header has {column_count}."
                    + (advice if len(row) > column_count else "")
                )
            yield row_number, row + [""] * (column_count - len(row))
            row_number += 1
