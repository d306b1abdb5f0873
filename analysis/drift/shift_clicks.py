"""Estimate the clicks that lasting shifts won or lost."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rankdrift.analysis.drift.click_curve import ClickCurve
from rankdrift.analysis.drift.shifts import MIN_SEARCHES

CLICK_COLUMNS = ["clicks_per_day", "clicks_change", "click_days"]
_FIRST_PAGE_SIZE = 10
_PRIOR_CLICKS = 5  # shrinks a series' own click-through rate towards the site's curve

type RowLookup = Callable[[Any], tuple[pd.DataFrame, ClickCurve | None]]
"""From a shift to its daily rows (date, clicks, impressions, position) and its site's curve."""


def add_click_estimates(shifts: pd.DataFrame, get_rows: RowLookup) -> pd.DataFrame:
    """Return `shifts` with `CLICK_COLUMNS`, which are missing where there is too little data.

    `shifts` is sorted by series and date. An estimate covers the days with a row from the shift
    until the series' next one.
    """
    dates = shifts.groupby("series")["date"]
    spans = shifts.assign(
        start_date=dates.shift(1),
        end_date=dates.shift(-1),
    )
    estimates = [_estimate_clicks(shift, *get_rows(shift)) for shift in spans.itertuples()]
    frame = pd.DataFrame(estimates, shifts.index, CLICK_COLUMNS, float)
    return shifts.join(frame.round(2).astype({"click_days": "Int64"}))


def _estimate_clicks(
    shift: Any, rows: pd.DataFrame, curve: ClickCurve | None
) -> tuple[float, float, float]:
    unknown = (np.nan, np.nan, np.nan)
    rows = rows[~((rows["date"] < shift.start_date) | (rows["date"] >= shift.end_date))]
    rows = rows.dropna(subset=["clicks", "position"])
    before, after = rows[rows["date"] < shift.date], rows[rows["date"] >= shift.date]
    day_count = after["date"].nunique()
    if not shift.query and day_count:
        # The mean position of several queries also changes with their mix, so no curve applies.
        daily_change = after["clicks"].mean() - before["clicks"].mean()
        return daily_change, daily_change * day_count, day_count
    positions = np.array([shift.rank_before, shift.rank_after]) + 1
    if curve is None or positions.min() > len(curve.rates):
        return unknown
    # A result beyond the first page gets few impressions, so they understate the demand.
    demand = before if positions[1] > max(positions[0], _FIRST_PAGE_SIZE) else after
    if demand["date"].nunique() < MIN_SEARCHES or after.empty:
        return unknown
    expected_clicks = rows["impressions"] @ curve.get_rates(rows["position"].to_numpy())
    scale = (rows["clicks"].sum() + _PRIOR_CLICKS) / (expected_clicks + _PRIOR_CLICKS)
    rate_before, rate_after = np.minimum(scale * curve.get_rates(positions), 1)
    daily_change = (rate_after - rate_before) * demand.groupby("date")["impressions"].sum().mean()
    return daily_change, daily_change * day_count, day_count
