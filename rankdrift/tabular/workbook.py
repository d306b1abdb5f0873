"""Read the sheets of a workbook."""

import zipfile
import zlib
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported, SheetTypeEnum

from rankdrift.errors import InputError
from rankdrift.tabular.files import InputFile
from rankdrift.tabular.grid import HEAD_ROWS, Batch, ColumnSpec, create_batches, format_cell
from rankdrift.tabular.workbook_checks import SheetScan, format_reference, scan_workbook


class SheetGrid:
    def __init__(
        self, file: InputFile, workbook: CalamineWorkbook, name: str, scan: SheetScan
    ) -> None:
        scan.check_size(file, name)
        self._file = file
        self._uncached_formulas = scan.uncached_formulas
        self.sheet_name = name
        self.description = f"sheet {name!r}"
        try:
            self._sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
            self._merged_ranges = self._sheet.merged_cell_ranges
        except MergedCellsNotSupported:  # OpenDocument
            self._sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            self._merged_ranges = []
        self.head = [list(map(format_cell, row)) for row in islice(self._iter_rows(), HEAD_ROWS)]

    def _iter_rows(self) -> Iterator[list[Any]]:
        """Iterate over the rows, keeping an error cell as text (#DIV/0!) instead of as empty."""
        return self._sheet.iter_rows(preserve_errors=True) if self._sheet.height else iter(())

    def iter_batches(
        self, header_index: int, specs: Mapping[int, ColumnSpec], *, allow_arrow: bool
    ) -> Iterator[Batch[int]]:
        column_offset = self._sheet.start[1] if self._sheet.start else 0
        for row_index, column_index in self._uncached_formulas:
            if row_index > header_index and column_index - column_offset in specs:
                raise InputError(
                    f"{self._file.path}, row {row_index + 1}, column "
                    f"{self.head[header_index][column_index - column_offset]}: cell "
                    f"{format_reference(row_index, column_index)} is a formula whose result is "
                    "not stored. Recalculate and save the workbook in a spreadsheet program."
                )
        return create_batches(self._iter_unmerged_rows(header_index, specs), specs)

    def _iter_unmerged_rows(
        self, header_index: int, specs: Mapping[int, ColumnSpec]
    ) -> Iterator[tuple[int, list[Any]]]:
        """Yield numbered rows, copying a vertically merged value to each row that it spans.

        A required numeric value may be the sum of those rows, so it is replaced by a string that
        fails number parsing.
        """
        column_offset = self._sheet.start[1] if self._sheet.start else 0
        merge_end_rows = {
            (top, left - column_offset): bottom for (top, left), (bottom, _) in self._merged_ranges
        }
        active_merges: dict[int, tuple[int, object]] = {}
        for row_index, row in islice(enumerate(self._iter_rows()), header_index + 1, None):
            for column_index, spec in specs.items() if merge_end_rows else ():
                if (row_index, column_index) in merge_end_rows:
                    may_be_sum = spec.is_numeric and spec.is_required
                    merged_value = "merged with the cell above" if may_be_sum else row[column_index]
                    active_merges[column_index] = (
                        merge_end_rows[row_index, column_index],
                        merged_value,
                    )
                elif column_index in active_merges and row_index <= active_merges[column_index][0]:
                    row[column_index] = active_merges[column_index][1]
            yield row_index + 1, row


def iter_sheets(file: InputFile, requested_name: str | None) -> Iterator[SheetGrid]:
    """Yield the worksheet `requested_name`, or every worksheet if it is None."""
    try:
        with file.open() as stream:
            is_archive = zipfile.is_zipfile(stream)
            scans = scan_workbook(file, zipfile.ZipFile(stream)) if is_archive else {}
            stream.seek(0)
            workbook = CalamineWorkbook.from_filelike(stream)
        names = [
            sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet
        ]
        if requested_name is not None and requested_name not in names:
            raise InputError(
                f"{file.path} has no sheet {requested_name!r}. It has: {', '.join(names)}."
            )
        for name in names if requested_name is None else [requested_name]:
            yield SheetGrid(file, workbook, name, scans.get(name, SheetScan()))
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, ParseError) as error:
        raise InputError(
            f"{file.path} cannot be read as a workbook: {error}. If it is an archive, unpack it; "
            "if it has a password, save it without."
        ) from error
