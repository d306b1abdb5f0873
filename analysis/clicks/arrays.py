"""Array type aliases and numerical helpers for the click-graph analysis."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.integer]
BoolArray = NDArray[np.bool_]


def divide_or_nan(numerator: ArrayLike, denominator: ArrayLike) -> FloatArray:
    """Return `numerator / denominator`, with NaN where `denominator` is 0."""
    return np.asarray(numerator) / np.where(np.asarray(denominator) != 0, denominator, np.nan)


def sum_by_code(codes: IntArray, values: ArrayLike, min_length: int = 0) -> FloatArray:
    """Return the sum of `values` for each code, in an array of at least `min_length`."""
    return np.bincount(codes, np.asarray(values), min_length).astype(float, copy=False)


def round_significant(values: ArrayLike) -> FloatArray:
    """Round `values` to about nine significant digits, so summation order cannot break ties."""
    mantissa, exponent = np.frexp(np.asarray(values, float))
    return np.ldexp(mantissa.round(9), exponent)
