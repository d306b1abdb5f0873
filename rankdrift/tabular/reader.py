"""The table reader of all imports: delimited text, JSON, Parquet and workbooks.

Example:
    columns = [
        Column("user", "id", ("user_id", "ユーザー")),
        Column("position", "integer", optional=True, blank=True, minimum=1),
    ]
    table = Table(InputFile(path), columns, TableOptions(encoding="cp932"))
    for row, user, position in table.iter_rows("user", "position"):
        if user in seen:
            raise table.create_error(row, "user", "duplicate value")

Rows are streamed in one of three forms. `iter_rows` yields tuples, and imports no large library.
`iter_batches` yields Arrow batches, and is the fastest for large files. `iter_chunks` yields
DataFrames, and has to import pandas. Batches and DataFrames have only the columns that the file
has (`"position" in table.headers`), under their canonical names.

    kind            Python     Arrow          value
    text, id, isbn  str        string         trimmed; `007` and `NA` stay; an ISBN has 13 digits
    number          float      float64
    integer         int        int64
    boolean         bool       bool
    date            date       timestamp[us]  the date as written
    partial_date    str        string         YYYY-MM-DD or YYYY-MM
    time            datetime   timestamp[us]  naive, in UTC; from a date, a time or Unix time
    dated_time      datetime   timestamp[us]  as `time`, but clamped to the date as written

Empty cells are missing values if the column allows them. An invalid cell raises an InputError with
the file, row and column; a table without rows also raises one. Messages refer to --column,
--encoding, --date-order, --decimal and --sheet, which `rankdrift.commands.options` and
`rankdrift.commands.table_options` define.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import compress, repeat
from typing import Any

lazy import pandas as pd
lazy import pyarrow as pa

from rankdrift.errors import InputError
from rankdrift.tabular.cells import CellParser, InvalidCellError
from rankdrift.tabular.columns import Column, Layout, TableOptions
from rankdrift.tabular.conventions import FileConventions
from rankdrift.tabular.delimited import CsvGrid
from rankdrift.tabular.files import InputFile
from rankdrift.tabular.grid import Batch, ColumnSpec
from rankdrift.tabular.header import find_header
lazy from rankdrift.tabular.arrow_cells import convert_arrow_cells, trim_arrow_batch

_MAX_LISTED_HEADERS = 20


class Table:
    def __init__(
        self,
        file: InputFile,
        columns: Sequence[Column],
        options: TableOptions | None = None,
        layouts: Sequence[Layout] = (),
    ) -> None:
        """Locate the header of `file`. Rows are read on demand.

        Args:
            file: The file to read.
            columns: The required and optional columns.
            options: The user's header mapping and format options.
            layouts: Other tools' layouts to recognize, in order of precedence.

        Raises:
            InputError: The file is unreadable, or a column is missing or ambiguous.
        """
        self.file = file
        self._options = options or TableOptions()
        self._header = find_header(file, columns, self._options, layouts)
        self.layout = self._header.layout
        indexes, header_row = self._header.column_indexes, self._header.headers
        self.columns = {column.name: column for column in columns if column.name in indexes}
        self.headers = {name: header_row[indexes[name][0]] for name in self.columns}
        """Canonical column name to the file's header, for each matched column."""
        used_indexes = {index for found in indexes.values() for index in found}
        self.unused_headers = [
            text for index, text in enumerate(header_row) if text and index not in used_indexes
        ]
        """The headers that match no column."""

    @property
    def notes(self) -> list[str]:
        """Notices for stderr: the detected format and the unused columns."""
        note = f"Read {self.file.path} as {self._header.grid.description}"
        note += f", in the {self.layout.name} layout." if self.layout else "."
        if unused := self.unused_headers:
            omitted_count = len(unused) - _MAX_LISTED_HEADERS
            note += f" Columns not used: {', '.join(unused[:_MAX_LISTED_HEADERS])}"
            note += f" and {omitted_count:,} more." if omitted_count > 0 else "."
        return [note]

    def ignore_column(self, name: str) -> None:
        """Treat the matched column `name` as unused."""
        del self.columns[name]
        self.unused_headers.append(self.headers.pop(name))

    def create_error(self, row: int, column: str | None, cause: str) -> InputError:
        """Return an InputError for `cause` that names the file, `row` and `column`'s header."""
        location = "" if column is None else f", column {self.headers.get(column, column)}"
        return InputError(f"{self.file.path}, row {row}{location}: {cause}.")

    def iter_rows(self, *names: str) -> Iterator[tuple[Any, ...]]:
        """Yield each row's number and its values for `names`, None where missing or absent."""
        parsers = self._create_parsers()
        for rows, cells in self._require_rows(self._iter_python_batches()):
            values = self._convert_columns(
                rows.__getitem__, cells, parsers, lambda texts, parser: parser.parse_cells(texts)
            )
            yield from zip(rows, *(values.get(name, repeat(None)) for name in names), strict=False)

    def iter_batches(
        self, select_rows: Callable[[pa.RecordBatch], pa.RecordBatch] | None = None
    ) -> Iterator[pa.RecordBatch]:
        """Yield the rows in Arrow batches of bounded size, with their numbers in the column `row`.

        `select_rows` filters each batch of trimmed strings, so the other rows may be invalid.
        """
        parsers = self._create_parsers()
        raw_batches = self._iter_raw_batches(allow_arrow=True)
        trimmed = (trim_arrow_batch(batch, self.headers) for batch in raw_batches)
        for batch in self._require_rows(filter(len, trimmed)):
            if len(texts := select_rows(batch) if select_rows else batch):
                values = self._convert_columns(
                    texts["row"].__getitem__, texts, parsers, convert_arrow_cells
                )
                yield pa.RecordBatch.from_arrays([*values.values(), texts["row"]], [*values, "row"])

    def iter_chunks(self) -> Iterator[pd.DataFrame]:
        """Yield the rows in DataFrames of bounded size, indexed by row number."""
        nullable_types = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
        for batch in self.iter_batches():
            frame = batch.drop_columns("row").to_pandas(
                types_mapper=nullable_types.get, use_threads=False
            )
            yield frame.set_axis(pd.Index(batch["row"].to_numpy(), name="row"))

    def read(self) -> pd.DataFrame:
        """Return all rows as one DataFrame, indexed by row number."""
        return pd.concat(self.iter_chunks())

    def _require_rows[T](self, batches: Iterator[T]) -> Iterator[T]:
        if (first_batch := next(batches, None)) is None:
            raise InputError(f"{self.file.path} has no rows below its header.")
        yield first_batch
        del first_batch
        yield from batches

    def _create_parsers(self) -> dict[str, CellParser]:
        grid = self._header.grid
        is_japanese = re.search("[ぁ-ヿ一-鿿]", "".join(self.headers.values()))
        has_commas = isinstance(grid, CsvGrid) and grid.delimiter == ","
        conventions = FileConventions(
            list(self.columns.values()),
            self._iter_distinct_values,
            self._options,
            groups_with_commas=bool(is_japanese or has_commas),
        )
        return {name: CellParser(column, conventions) for name, column in self.columns.items()}

    def _convert_columns(
        self,
        get_row_number: Callable[[int], Any],
        cells: Mapping[str, Any],
        parsers: Mapping[str, CellParser],
        convert_cells: Callable[[Any, CellParser], Any],
    ) -> dict[str, Any]:
        """Convert each column, or raise InputError for the first row with an invalid cell."""
        values, errors = {}, []
        for name, parser in parsers.items():
            try:
                values[name] = convert_cells(cells[name], parser)
            except InvalidCellError as error:
                errors.append((int(get_row_number(error.index)), name, error.cause))
        if errors:
            raise self.create_error(*min(errors, key=lambda entry: entry[0]))
        return values

    def _iter_distinct_values(self, column: Column) -> Iterator[str]:
        for batch in self._iter_raw_batches(allow_arrow=False):
            yield from filter(None, map(str.strip, set(batch.cells[column.name])))

    def _iter_raw_batches(self, *, allow_arrow: bool) -> Iterator[Batch[str]]:
        indexes = self._header.column_indexes
        specs = {
            index: ColumnSpec(
                column.kind in ("number", "integer"), not column.optional, column.expands_list
            )
            for name, column in self.columns.items()
            for index in indexes[name]
        }
        allow_arrow &= all(len(indexes[name]) == 1 for name in self.columns)
        for rows, cells in self._header.grid.iter_batches(
            self._header.row_index, specs, allow_arrow=allow_arrow
        ):
            columns = {name: [cells[index] for index in indexes[name]] for name in self.columns}
            yield Batch(rows, {name: _coalesce_cells(found) for name, found in columns.items()})

    def _iter_python_batches(self) -> Iterator[Batch[str]]:
        """Yield lists of strings, skipping empty rows and repeated headers."""
        skipped_rows = {("",) * len(self.headers)}
        if len(self.headers) > 1:
            skipped_rows.add(tuple(self.headers.values()))
        first_name, first_header = next(iter(self.headers.items()))
        for rows, cells in self._iter_raw_batches(allow_arrow=False):
            if not {"", first_header}.isdisjoint(map(str.strip, set(cells[first_name]))):
                trimmed = zip(*(map(str.strip, cells[name]) for name in self.headers), strict=True)
                is_kept = [row not in skipped_rows for row in trimmed]
                rows = list(compress(rows, is_kept))
                cells = {name: list(compress(texts, is_kept)) for name, texts in cells.items()}
            if rows:
                yield Batch(rows, cells)


def _coalesce_cells(columns: list[Any]) -> Any:
    """Return the first non-empty cell of `columns` in each row."""
    cells, *fallbacks = columns
    for fallback in fallbacks:
        cells = [
            cell if cell.strip() else other for cell, other in zip(cells, fallback, strict=True)
        ]
    return cells
