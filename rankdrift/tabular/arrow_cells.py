"""Trim and convert columns of Arrow strings: vectorized if possible, else value by value."""

from collections.abc import Mapping
from contextlib import suppress
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankdrift.core.unix_time import infer_unix_unit
from rankdrift.tabular.arrow import build_array, build_scalar
from rankdrift.tabular.cells import MAX_MAGNITUDE, CellParser, InvalidCellError
from rankdrift.tabular.columns import Column
from rankdrift.tabular.grid import Batch

_TIMESTAMP = pa.timestamp("us")
_ARROW_TYPES = {
    **dict.fromkeys(("text", "id", "isbn", "partial_date"), pa.string()),
    **dict.fromkeys(("date", "time", "dated_time"), _TIMESTAMP),
    **{"number": pa.float64(), "integer": pa.int64(), "boolean": pa.bool_()},
}


def trim_arrow_batch(batch: Batch[str], headers: Mapping[str, str]) -> pa.RecordBatch:
    """Return `row` and the trimmed cells, null if empty, without empty and header rows."""
    cells = {name: _trim_cells(texts) for name, texts in batch.cells.items()}
    is_skipped = reduce(pc.and_, (texts.is_null() for texts in cells.values()))
    if len(cells) > 1:
        matches = (
            pc.equal(cells[name], build_scalar(headers[name], pa.string())) for name in cells
        )
        is_header = reduce(pc.and_, matches).fill_null(build_scalar(False, pa.bool_()))
        is_skipped = pc.or_(is_skipped, is_header)
    rows = batch.rows
    cells["row"] = (
        pa.arange(rows.start, rows.stop)
        if isinstance(rows, range)
        else build_array(rows, pa.int64())
    )
    trimmed = pa.RecordBatch.from_arrays(list(cells.values()), list(cells))
    return trimmed.filter(pc.invert(is_skipped)) if is_skipped.true_count else trimmed


def _trim_cells(texts: pa.Array | list[str]) -> pa.Array:
    if not isinstance(texts, pa.Array):
        texts = build_array(texts, pa.string())
    texts = pc.utf8_trim_whitespace(texts)
    is_empty = pc.equal(pc.binary_length(texts), build_scalar(0, pa.int32()))
    if is_empty.true_count:
        return pc.if_else(is_empty, build_scalar(None, pa.string()), texts)
    return texts


def convert_arrow_cells(cells: pa.Array, parser: CellParser) -> pa.Array:
    """Convert `cells` (trimmed, null if empty) to their kind, or raise InvalidCellError."""
    with suppress(pa.ArrowInvalid):
        values = _convert_vectorized(cells, parser.column)
        if values is not None and _meets_constraints(values, parser.column):
            return values
    encoded = cells.dictionary_encode(null_encoding="encode")
    try:
        distinct = parser.parse_cells([text or "" for text in encoded.dictionary.to_pylist()])
    except InvalidCellError as error:
        error.index = encoded.indices.to_pylist().index(error.index)
        raise
    return build_array(distinct, _ARROW_TYPES[parser.column.kind]).take(encoded.indices)


def _meets_constraints(values: pa.Array, column: Column) -> bool:
    if values.null_count and not column.blank:
        return False
    if values.null_count == len(values) or (column.minimum is None and column.maximum is None):
        return True
    return all(column.is_in_range(extreme.as_py()) for extreme in pc.min_max(values).values())


def _convert_vectorized(cells: pa.Array, column: Column) -> pa.Array | None:
    """Convert `cells` with an Arrow cast, or return None if they need to be parsed in Python."""
    if column.normalizer is not None:
        return None
    if column.kind in ("text", "id"):
        may_be_rounded = column.kind == "id" and _contains_byte(cells, b"+")
        return None if may_be_rounded or column.null_values else cells
    if column.kind == "boolean":
        return cells.cast(pa.bool_())
    if column.kind in ("number", "integer") and _is_all_digits(cells):
        numbers = cells.cast(pa.int64())
        # A null value such as "0" or "999" would otherwise be read as a number.
        if pc.max(numbers).as_py() >= MAX_MAGNITUDE or any(map(str.isdigit, column.null_values)):
            return None
        return numbers.cast(_ARROW_TYPES[column.kind])
    if column.kind == "time" and _is_all_digits(cells):
        numbers = cells.cast(pa.int64())
        minimum, maximum = (extreme.as_py() for extreme in pc.min_max(numbers).values())
        if (unit := infer_unix_unit(minimum)) and unit == infer_unix_unit(maximum):
            return numbers.cast(pa.timestamp(unit)).cast(_TIMESTAMP, safe=False)
    elif column.kind == "time":
        # Cast one cell first, because a failing cast of the full column is slow.
        for iso_type in (_TIMESTAMP, pa.timestamp("us", "UTC")):
            with suppress(pa.ArrowInvalid):
                cells.drop_null()[:1].cast(iso_type)
                return cells.cast(iso_type).cast(_TIMESTAMP)
    return None


def _contains_byte(cells: pa.Array, character: bytes) -> bool:
    data = cells.buffers()[2]
    return data is not None and bool((np.frombuffer(data, np.uint8) == ord(character)).any())


def _is_all_digits(cells: pa.Array) -> bool:
    return bool(pc.all(pc.ascii_is_decimal(cells)).as_py())
