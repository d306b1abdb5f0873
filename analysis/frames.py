"""Validation and conversion of a caller's DataFrame, for any dtype."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankdrift.errors import InputError


def require_columns(frame: pd.DataFrame, names: Iterable[str], description: str) -> None:
    """Validate the columns of a DataFrame.

    Args:
        frame: The caller's argument.
        names: The required column names.
        description: A singular noun for `frame` in error messages, such as "panel".

    Raises:
        InputError: `frame` is not a DataFrame, or has a duplicate or missing column.
    """
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"The {description} must be a DataFrame, not {type(frame).__name__}.")
    if frame.columns.has_duplicates:
        duplicate = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"The {description} has two columns named {duplicate}.")
    if missing := [name for name in names if name not in frame]:
        plural = "s" if len(missing) > 1 else ""
        raise InputError(f"The {description} lacks the column{plural} {', '.join(missing)}.")


def to_floats(cells: pd.Series) -> NDArray[np.float64]:
    """Convert a column to floats.

    Args:
        cells: A column of any dtype.

    Returns:
        The values, with NaN for blank and non-numeric cells.
    """
    if not pd.api.types.is_numeric_dtype(cells):
        # Without the cast to object, dates and periods would convert to integer offsets.
        cells = pd.to_numeric(cells.astype(object), errors="coerce")
    return cells.to_numpy(float, na_value=np.nan)


def is_blank(cells: pd.Series) -> NDArray[np.bool_]:
    """Detect blank cells.

    Args:
        cells: A column of any dtype.

    Returns:
        True for missing values, and for the empty strings of `keep_default_na=False`.
    """
    blank = cells.isna().to_numpy()
    may_hold_text = cells.dtype.kind in "OU"
    return blank | cells.isin([""]).to_numpy() if may_hold_text else blank
