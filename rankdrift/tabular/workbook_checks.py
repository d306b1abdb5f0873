"""Scan a workbook's XML for what calamine would read wrongly, or with too much memory.

calamine loads a sheet as a dense matrix, and reads a formula without a stored result as empty.
"""

import html
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import IO
from xml.etree import ElementTree

from rankdrift.errors import InputError
from rankdrift.tabular.files import InputFile

MAX_WORKBOOK_BYTES = 1024**3
# A matrix cell takes 32 bytes. Above the first limit, the matrix must be in proportion to the data.
_MAX_SPARSE_CELLS = 2_000_000
_MAX_CELLS_PER_VALUE = 20
_BLOCK_BYTES = 1024**2
_XLSX_CELL = re.compile(rb'<(?:\w+:)?c\b[^>]*? r="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>\s*<(?!/)')
_XLSX_FORMULA = re.compile(
    rb'<(?:\w+:)?c\b(?=[^>]*? r="([A-Z]{1,3})(\d+)")([^>]*)>'
    rb"\s*<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*<[^>]*>)"
    rb"\s*(?:<(?:\w+:)?(v|is)\b[^>]*>([^<]*))?"
)
_ODS_ELEMENT = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(?=[\s/>])([^>]*)>")
_ODS_REPEAT_COUNT = re.compile(rb'-repeated="(\d{1,9})"')
_ODS_VERTICAL_MERGE = re.compile(rb'number-rows-spanned="(?!1")')


@dataclass
class SheetScan:
    """The extent of a sheet's values, and its formulas without a result. Indexes count from 0."""

    value_count: int = 0
    last_row_cell: tuple[int, int] = (0, 0)
    """The row and column index of the last value in the last row."""
    last_column_index: int = 0
    uncached_formulas: list[tuple[int, int]] = field(default_factory=list)

    def check_size(self, file: InputFile, name: str) -> None:
        """Raise InputError if the matrix of the sheet `name` is out of proportion to its values."""
        last_row_index = self.last_row_cell[0]
        cell_count = (last_row_index + 1) * (self.last_column_index + 1)
        if cell_count > max(_MAX_SPARSE_CELLS, _MAX_CELLS_PER_VALUE * self.value_count):
            raise InputError(
                f"{file.path}: the sheet {name!r} reaches "
                f"{format_reference(last_row_index, self.last_column_index)}, but is almost empty. "
                f"Delete stray cells (the last is {format_reference(*self.last_row_cell)}), "
                "choose another sheet with --sheet, or save the table as CSV."
            )


def format_reference(row_index: int, column_index: int) -> str:
    """Return a cell's name, such as C3."""
    letters = ""
    while column_index >= 0:
        letters = chr(ord("A") + column_index % 26) + letters
        column_index = column_index // 26 - 1
    return f"{letters}{row_index + 1}"


@cache
def _parse_column_index(letters: bytes) -> int:
    return sum((letter - 64) * 26**exponent for exponent, letter in enumerate(letters[::-1])) - 1


def scan_workbook(file: InputFile, archive: zipfile.ZipFile) -> dict[str, SheetScan]:
    """Scan each sheet of an xlsx or ods `archive`, by sheet name. Raises InputError."""
    file.check_size(sum(member.file_size for member in archive.infolist()), MAX_WORKBOOK_BYTES)
    members = set(archive.namelist())
    if "content.xml" in members:
        with archive.open("content.xml") as stream:
            return _scan_ods_sheets(file, stream)
    if not {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= members:
        return {}
    workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    targets = {
        link.get("Id"): "xl/" + link.get("Target", "").removeprefix("/").removeprefix("xl/")
        for link in ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    }
    is_stale = any(
        element.get("fullCalcOnLoad") in ("1", "true") for element in workbook.iterfind("{*}calcPr")
    )
    scans = {}
    for sheet in workbook.iterfind(".//{*}sheet"):
        link_id = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        if targets.get(link_id) in members:
            with archive.open(targets[link_id]) as stream:
                scans[sheet.get("name", "")] = _scan_xlsx_sheet(stream, is_stale=is_stale)
    return scans


def _iter_xml_blocks(stream: IO[bytes], row_end: bytes) -> Iterator[bytes]:
    """Yield the content of `stream` in blocks that end with `row_end`, so that no cell is split."""
    pending: list[bytes] = []
    while block := stream.read(_BLOCK_BYTES):
        complete, separator, rest = block.rpartition(row_end)
        if separator:
            yield b"".join([*pending, complete, separator])
            pending.clear()
        pending.append(rest)
    yield b"".join(pending)


def _scan_xlsx_sheet(stream: IO[bytes], *, is_stale: bool) -> SheetScan:
    """Scan one sheet. If `is_stale`, a result of 0 is a placeholder, as XlsxWriter stores it."""
    scan = SheetScan()
    for block in _iter_xml_blocks(stream, b"row>"):
        cells = [(int(row) - 1, _parse_column_index(key)) for key, row in _XLSX_CELL.findall(block)]
        scan.value_count += len(cells)
        scan.last_row_cell = max([scan.last_row_cell, *cells])
        scan.last_column_index = max([scan.last_column_index, *(index for _, index in cells)])
        has_formula = b"<f" in block or b":f" in block
        for key, row, attributes, tag, result in (
            _XLSX_FORMULA.findall(block) if has_formula else ()
        ):
            is_text = tag == b"is" or (tag and b't="str"' in attributes)
            if not is_text and (not result.strip() or (is_stale and result == b"0")):
                scan.uncached_formulas.append((int(row) - 1, _parse_column_index(key)))
    return scan


def _scan_ods_sheets(file: InputFile, stream: IO[bytes]) -> dict[str, SheetScan]:
    scans: dict[str, SheetScan] = {}
    scan, row_count, column_count = SheetScan(), 0, 0
    for block in _iter_xml_blocks(stream, b"</table:table-row>"):
        if _ODS_VERTICAL_MERGE.search(block):
            raise InputError(
                f"{file.path} has vertically merged cells, which cannot be read from an "
                "OpenDocument file. Save it as xlsx."
            )
        for tag, attributes in _ODS_ELEMENT.findall(block):
            repeat_count = int(match[1]) if (match := _ODS_REPEAT_COUNT.search(attributes)) else 1
            if tag == b"table":
                scan, row_count = SheetScan(), 0
                if name := re.search(rb'table:name="([^"]*)"', attributes):
                    scans[html.unescape(name[1].decode(errors="replace"))] = scan
            elif tag == b"table-row":
                row_count, column_count = row_count + repeat_count, 0
            else:
                column_count += repeat_count
                if b"office:value-type" in attributes:
                    scan.value_count += 1
                    scan.last_row_cell = (row_count - 1, column_count - 1)
                    scan.last_column_index = max(scan.last_column_index, column_count - 1)
                elif b"table:formula" in attributes and attributes.endswith(b"/"):
                    scan.uncached_formulas.append((row_count - 1, column_count - 1))
    return scans
