"""Validation of the numeric columns of a caller's DataFrame."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankdrift.analysis.frames import is_blank, to_floats
from rankdrift.core.ranks import MAX_POSITION
from rankdrift.errors import InputError

BoolArray = NDArray[np.bool_]
FloatArray = NDArray[np.float64]
IndexArray = NDArray[np.intp]


class ValueRange(NamedTuple):
    low: float
    high: float
    is_integer: bool = False


# Search features have no practical limit here, because a stored panel may predate those of imports.
_RANGES = {
    "week": ValueRange(-100_000, 100_000, is_integer=True),
    "sales": ValueRange(-1e18, 1e18),
    "views": ValueRange(0, 1e18),
    "cutoff": ValueRange(-1e18, 1e18),
    "search_rank": ValueRange(0, 1e18, is_integer=True),
    "search_position": ValueRange(1, 1e18, is_integer=True),
    "snippet_chars": ValueRange(0, 1e18),
    "search_gap_days": ValueRange(-1e6, 1e6),
    "position": ValueRange(1, MAX_POSITION, is_integer=True),
    "ctr": ValueRange(1e-9, 1),
    "ctr_percent": ValueRange(1e-7, 100),
}


def read_numeric_column(frame: pd.DataFrame, name: str, *, required: bool = False) -> FloatArray:
    """Return column `name` as floats, with NaN for blank cells or an absent column.

    Raises:
        InputError: A value is outside the column's range, or is blank although `required`.
    """
    if name not in frame:
        return np.full(len(frame), np.nan)
    cells = frame[name]
    low, high, is_integer = _RANGES[name.removeprefix("weekly_")]
    values = to_floats(cells)
    is_valid = (values >= low) & (values <= high)
    if is_integer:
        is_valid &= values == np.floor(values)
    if not (required or is_valid.all()):
        is_valid |= is_blank(cells)
    if not is_valid.all():
        index = int(is_valid.argmin())
        expected = "an integer" if is_integer else "a number"
        actual = "none" if is_blank(cells)[index] else cells.iloc[index]
        raise InputError(
            f"{name} must be {expected} from {low:g} to {high:g}, "
            f"but row {frame.index[index]} has {actual}."
        )
    return values


def read_search_ranks(frame: pd.DataFrame) -> FloatArray:
    """Return 0-based ranks from search_rank, search_position or position."""
    if "search_rank" not in frame and "search_position" not in frame:
        if "position" in frame:
            return read_numeric_column(frame, "position") - 1
        if "rank" in frame:
            raise InputError(
                "The column rank is ambiguous. Name it search_rank if the top result is 0, "
                "or search_position if it is 1."
            )
    ranks, from_positions = (
        read_numeric_column(frame, "search_rank"),
        read_numeric_column(frame, "search_position") - 1,
    )
    if (np.abs(ranks - from_positions) > 0).any():
        raise InputError("search_rank (from 0) and search_position (from 1) disagree. Give one.")
    return np.where(np.isnan(ranks), from_positions, ranks)
