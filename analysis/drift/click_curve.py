"""Fit a site's click-through curve to its clicks, impressions and mean positions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy from scipy.optimize import minimize

from rankdrift.analysis.drift.columns import FloatArray

MIN_CLICKS = 20
MAX_CURVE_POSITION = 20
_MIN_POSITION_RATIO = 2
_SLOPE_CHANGE_SD = 0.5  # between adjacent positions, in log-odds per log position
_EXPORT_ROW_LIMIT = 999
_MIN_TRUNCATED_ROWS = 25
_MIN_STABLE_CLICKS = 10
_TABLE_KEYS = ["dimensions", "period", "table"]


@dataclass(frozen=True, eq=False)
class ClickCurve:
    """One site's click-through rates."""

    site: str
    dimensions: str
    """The dimensions of the rows that it was fitted to."""
    period: str
    """The period of those rows, or "" if they are daily."""
    rates: pd.DataFrame
    """position (from 1), ctr, and the clicks and impressions nearest to that position."""

    def get_rates(self, positions: FloatArray) -> FloatArray:
        """Return the interpolated rate at `positions`, or the last rate beyond the curve."""
        return np.interp(positions, self.rates["position"], self.rates["ctr"])


def fit_site_curve(site: str, rows: pd.DataFrame) -> ClickCurve | None:
    """Fit the curve to one table of `rows`, because different tables count the same clicks.

    Tables by query precede those by page, daily rows precede totals, and then more impressions
    precede fewer. Returns None if no table has `MIN_CLICKS` over a wide enough range of positions.
    """
    has_query = rows["dimensions"].str.contains("query")
    is_specific = (rows["query"] != "") | (~has_query & (rows["page"] != ""))
    is_usable = rows["clicks"].notna() & (rows["position"] <= MAX_CURVE_POSITION)
    rows = rows.assign(is_usable=is_usable)[is_specific & (rows["filters"] == "")]
    # Periods of unknown dates can differ although their labels are equal.
    rows = rows.assign(table=rows["import_id"].where(rows["last_date"].isna()).fillna(0))
    candidates = []
    for (dimensions, period, _), all_rows in rows.groupby(_TABLE_KEYS):
        table = all_rows[all_rows["is_usable"]]
        is_sufficient = table["clicks"].sum() >= MIN_CLICKS and _has_position_range(table)
        if is_sufficient and not (period and _is_selected_by_clicks(all_rows)):
            priority = ("query" in str(dimensions), not period, table["impressions"].sum())
            candidates.append((priority, str(dimensions), str(period), table))
    if not candidates:
        return None
    _, dimensions, period, table = max(candidates, key=lambda candidate: candidate[0])
    return ClickCurve(site, dimensions, period, fit_rates(table))


def _is_selected_by_clicks(rows: pd.DataFrame) -> bool:
    """Return whether `rows` were truncated before those without clicks, which inflates rates."""
    min_clicks = rows["clicks"].min()
    is_cut_by_chance = len(rows) >= _MIN_TRUNCATED_ROWS and min_clicks < _MIN_STABLE_CLICKS
    return bool(min_clicks > 0 and (is_cut_by_chance or len(rows) >= _EXPORT_ROW_LIMIT))


def _has_position_range(rows: pd.DataFrame) -> bool:
    low, high = np.quantile(
        rows["position"], [0.01, 0.99], weights=rows["impressions"], method="inverted_cdf"
    )
    return bool(high >= _MIN_POSITION_RATIO * low)


def fit_rates(rows: pd.DataFrame) -> pd.DataFrame:
    """Return non-increasing rates that maximize the penalized binomial likelihood of `rows`.

    A fractional position has the linear interpolation of its neighbours' rates. The penalty is on
    changes of slope, so the curve continues as a power law where there are few impressions.
    """
    counts = rows[["clicks", "impressions"]].astype(float)
    counts["clicks"] = counts["clicks"].clip(upper=counts["impressions"])
    bins = counts.groupby(rows["position"].round(2)).sum()
    clicks, impressions = bins.to_numpy().T
    positions = np.arange(1, int(np.ceil(bins.index.max())) + 1)
    weights = np.maximum(1 - np.abs(bins.index.to_numpy()[:, None] - positions), 0)
    # The parameters are the log-odds at position 1, then the downward slope of each interval.
    design = np.tril(np.tile(np.append(1, -np.diff(np.log(positions))), (len(positions), 1)))

    def compute_rates(parameters: FloatArray) -> FloatArray:
        return 1 / (1 + np.exp(-np.clip(design @ parameters, -20, 20)))

    def compute_loss(parameters: FloatArray) -> tuple[float, FloatArray]:
        rates = compute_rates(parameters)
        fitted, misses = weights @ rates, impressions - clicks
        changes = np.diff(parameters[1:]) / _SLOPE_CHANGE_SD
        loss = changes @ changes / 2 - clicks @ np.log(fitted) - misses @ np.log1p(-fitted)
        residuals = misses / (1 - fitted) - clicks / fitted
        gradient = design.T @ (rates * (1 - rates) * (weights.T @ residuals))
        gradient[1:] -= np.diff(changes, prepend=0, append=0) / _SLOPE_CHANGE_SD
        return loss, gradient

    solution = minimize(
        compute_loss,
        np.append(-1.0, np.ones(len(positions) - 1)),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-10, 10), *[(0, 10)] * (len(positions) - 1)],
        options={"ftol": 1e-13, "maxiter": 2000},
    )
    totals = bins.groupby(np.floor(bins.index + 0.5).astype(int)).sum()
    curve = pd.DataFrame({"position": positions, "ctr": compute_rates(solution.x)})
    curve["ctr"] = [float(f"{rate:.4g}") for rate in curve["ctr"]]
    return curve.join(totals.reindex(positions, fill_value=0).astype(int), on="position")
