"""File format detection from content."""

import re

from rankdrift.tabular.columns import TableOptions
from rankdrift.tabular.decoding import SAMPLE_SIZE, TextFile
from rankdrift.tabular.delimited import DELIMITERS, CsvGrid
from rankdrift.tabular.files import InputFile
from rankdrift.tabular.grid import Grid
lazy from rankdrift.tabular.json_lines import JsonGrid
lazy from rankdrift.tabular.parquet import ParquetGrid
lazy from rankdrift.tabular.workbook import iter_sheets

_ZIP_SIGNATURE, _XLS_SIGNATURE, _PARQUET_SIGNATURE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"


def create_grids(file: InputFile, options: TableOptions) -> list[Grid]:
    """Return the candidate interpretations of `file`: one per sheet or delimiter."""
    with file.open() as stream:
        signature = stream.read(4)
    if signature in (_ZIP_SIGNATURE, _XLS_SIGNATURE):
        return list(iter_sheets(file, options.sheet))
    if signature == _PARQUET_SIGNATURE:
        return [ParquetGrid(file)]
    text = TextFile(file, options.encoding)
    with text.file.open_decompressed() as stream:
        start = stream.read(1024).decode(text.encoding, "replace")
    if match := re.match(r'\ufeff?\s*(\[\s*)?\{\s*"', start):
        return [JsonGrid(text, is_array=bool(match[1]))]
    sample = next(text.iter_blocks(SAMPLE_SIZE), "")
    return [CsvGrid(text, sample, delimiter) for delimiter in DELIMITERS]
