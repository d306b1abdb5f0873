"""Build Arrow values from Python values without importing pandas.

`pa.array`, `pa.scalar` and every compute function that gets a Python value import pandas to test
the value's type, which takes longer than a small import does.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

_NUMPY_TYPES = {
    pa.int32(): "i4",
    pa.int64(): "i8",
    pa.float64(): "f8",
    pa.timestamp("us"): "M8[us]",
}


def build_array(values: Any, arrow_type: pa.DataType) -> pa.Array:
    """Return the equivalent of `pa.array(values, arrow_type)`.

    Args:
        values: Python values, with None for null, or a NumPy array of numbers.
        arrow_type: string, bool, int32, int64, float64 or timestamp[us].

    Returns:
        The array.
    """
    validity = None
    if not isinstance(values, np.ndarray | range) and None in values:
        validity = _pack_bits([value is not None for value in values])
        filler = "" if arrow_type == pa.string() else 0
        values = [filler if value is None else value for value in values]
    if arrow_type == pa.string():
        encoded = list(map(str.encode, values))
        offsets = np.zeros(len(encoded) + 1, np.int32)
        np.cumsum(np.fromiter(map(len, encoded), np.int32, len(encoded)), out=offsets[1:])
        buffers = [pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    elif arrow_type == pa.bool_():
        buffers = [_pack_bits(values)]
    else:
        numbers = np.ascontiguousarray(values, _NUMPY_TYPES[arrow_type])
        buffers = [pa.py_buffer(numbers.view(np.uint8))]
    return pa.Array.from_buffers(arrow_type, len(values), [validity, *buffers])


def build_scalar(value: object, arrow_type: pa.DataType) -> pa.Scalar:
    """Return the equivalent of `pa.scalar(value, arrow_type)`, for the types of `build_array`."""
    return build_array([value], arrow_type)[0]


def _pack_bits(flags: Sequence[Any]) -> pa.Buffer:
    return pa.py_buffer(np.packbits(np.asarray(flags, bool), bitorder="little"))
