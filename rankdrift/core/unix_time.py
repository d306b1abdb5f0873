"""The unit of a Unix timestamp, inferred from its magnitude."""

lazy import numpy as np
lazy from numpy.typing import NDArray

UNITS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
# From 1979 to 2128, the units overlap neither each other nor a compact date such as 201710061230.
_MIN_SECONDS, _MAX_SECONDS = 3 * 10**8, 5 * 10**9
_MAX_FALLBACK_SECONDS = 10**11


def infer_unix_unit(value: float) -> str | None:
    """Return the unit in which `value` is a Unix timestamp between 1979 and 2128.

    Args:
        value: The time since 1970 in an unknown unit.

    Returns:
        A key of `UNITS_PER_SECOND`, or None if no unit fits.
    """
    for unit, scale in UNITS_PER_SECOND.items():
        if _MIN_SECONDS * scale <= value < _MAX_SECONDS * scale:
            return unit
    return None


def to_unix_seconds(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Convert a column of Unix timestamps to seconds.

    Each value has the unit that `infer_unix_unit` returns, so a column may mix units. Values that
    fit no unit have the unit of the maximum. If the maximum fits none either, as in a counter
    from 0, the column is divided by 1000 until its maximum is at most 1e11.

    Args:
        values: Finite numbers, or NaN where the time is unknown.

    Returns:
        Seconds since 1970, with NaN preserved.
    """
    maximum = float(np.nanmax(values, initial=0))
    if (unit := infer_unix_unit(maximum)) is None:
        divisor = 1.0
        while maximum / divisor > _MAX_FALLBACK_SECONDS:
            divisor *= 1000
        return values / divisor
    seconds = values / UNITS_PER_SECOND[unit]
    for scale in UNITS_PER_SECOND.values():
        if scale < UNITS_PER_SECOND[unit]:
            has_unit = (values >= _MIN_SECONDS * scale) & (values < _MAX_SECONDS * scale)
            seconds[has_unit] = values[has_unit] / scale
    return seconds
