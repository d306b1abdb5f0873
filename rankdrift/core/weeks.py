"""Week numbers, which count from 1 at each work's first date."""

from typing import Any

lazy import numpy as np
lazy import pandas as pd
lazy from numpy.typing import NDArray


def to_week_number(day_offset: Any) -> Any:
    """Return the week number that is `day_offset` days, a number or array, after the first date."""
    return day_offset / 7 + 1


def compute_week_numbers(dates: pd.Series, *group_keys: pd.Series) -> NDArray[np.float64]:
    """Return the week number of each of `dates`, counted from the earliest date in its group.

    Args:
        dates: `YYYY-MM-DD` strings or naive datetimes at midnight.
        *group_keys: One or more columns that identify a group, aligned with `dates` by position.

    Returns:
        1.0 for a group's earliest date, 2.0 for 7 days later, and so on. The number is fractional
        if the offset is not a multiple of 7 days, which callers report as an error.
    """
    timestamps = pd.to_datetime(dates, format="%Y-%m-%d")
    first_dates = timestamps.groupby([key.to_numpy() for key in group_keys]).transform("min")
    day_offsets = (timestamps - first_dates.to_numpy()).dt.days.to_numpy(np.float64)
    week_numbers: NDArray[np.float64] = to_week_number(day_offsets)
    return week_numbers
