"""The common interface of all file formats: numbered rows of string cells."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from decimal import Decimal
from itertools import batched
from typing import Any, NamedTuple, Protocol

HEAD_ROWS = 100
BATCH_ROWS = 50_000
MAX_COLUMNS = 16_384


class Batch[Key](NamedTuple):
    rows: Sequence[int]
    """Row numbers, from 1, as a spreadsheet shows them."""
    cells: dict[Key, Any]
    """A sequence or Arrow array of strings for each column index or name."""


class ColumnSpec(NamedTuple):
    """The properties of a requested column that affect how its cells are read."""

    is_numeric: bool
    is_required: bool
    expands_list: bool = False
    """Whether a record yields one row per element of the list that contains this column."""


class Grid(Protocol):
    """One interpretation of a file: a sheet, or text split at one delimiter."""

    description: str
    head: list[list[str]]
    """The first rows, which include the header."""

    def iter_batches(
        self, header_index: int, specs: Mapping[int, ColumnSpec], *, allow_arrow: bool
    ) -> Iterator[Batch[int]]:
        """Yield the rows after `head[header_index]`. `specs` selects columns by index."""


def format_cell(cell: object, is_numeric: bool = False) -> str:
    """Convert a typed workbook or JSON value to a string that parses unambiguously."""
    if isinstance(cell, str):
        return cell
    if cell is None:
        return ""
    if isinstance(cell, Decimal):
        cell = int(cell) if cell == cell.to_integral_value() else float(cell)
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, float):
        if math.isnan(cell):
            return ""
        if abs(cell) >= 1e15:  # Spreadsheets keep 15 digits, so a longer ID is rounded.
            return f"{cell:.16E}"
        if cell.is_integer():
            return str(int(cell))
        return f"{cell:.16e}" if is_numeric else repr(cell)
    return cell.isoformat() if isinstance(cell, date) else str(cell)


def create_batches(
    rows: Iterable[tuple[int, Sequence[object]]], specs: Mapping[int, ColumnSpec]
) -> Iterator[Batch[int]]:
    """Group numbered `rows` into batches. Each row must have every index in `specs`."""
    selected = ((number, *(row[index] for index in specs)) for number, row in rows)
    for batch in batched(selected, BATCH_ROWS, strict=False):
        row_numbers, *columns = zip(*batch, strict=True)
        cells = {
            index: format_cells(column, spec.is_numeric)
            for (index, spec), column in zip(specs.items(), columns, strict=True)
        }
        yield Batch(row_numbers, cells)


def format_cells(cells: Iterable[object], is_numeric: bool) -> list[str]:
    """Apply `format_cell` to each of `cells`."""
    return [cell if type(cell) is str else format_cell(cell, is_numeric) for cell in cells]
