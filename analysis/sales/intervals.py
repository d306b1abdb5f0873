"""Prediction intervals calibrated on a model's errors on held-out works.

Errors are ratios of actual to predicted sales, so bounds are never negative. Each prediction uses
the ratios of predictions of similar size in nearby weeks, because relative errors depend on both.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import log_ndtr, ndtri, stdtrit
lazy from scipy.stats import truncnorm

from rankdrift.analysis.sales.columns import FloatArray, IndexArray

MAX_LOG_VALUE = 100  # keeps an unstable fit on few works finite
_KNOT_COUNT = 11
_WORKS_PER_WINDOW = 20
_MIN_WINDOW_FRACTION = 0.15
_MIN_WINDOW_ROWS = 60
_MIN_NEARBY_ROWS = 120
_FLOOR_QUANTILE = 0.05
_MIN_SIGMA = 1e-6


@dataclass(frozen=True)
class Calibration:
    """The distribution of the ratios at several prediction sizes."""

    level: float
    floor: float  # lower limit for predictions, since a ratio needs a positive denominator
    log_sizes: FloatArray
    low: FloatArray
    high: FloatArray
    log_mean: FloatArray
    log_sigma: FloatArray

    def compute_interval(self, predicted: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the non-negative prediction, the lower bound and the upper bound."""
        size, predicted = np.maximum(predicted, self.floor), np.maximum(predicted, 0)
        low, high = (size * self._interpolate(size, ratios) for ratios in (self.low, self.high))
        return predicted, np.minimum(low, predicted), high

    def compute_truncated_interval(
        self, predicted: FloatArray, cutoff: FloatArray
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the mean and bounds of a log-normal distribution truncated above at `cutoff`."""
        size = np.maximum(predicted, self.floor)
        center, sigma = (
            np.log(size) + self._interpolate(size, self.log_mean),
            self._interpolate(size, self.log_sigma),
        )
        upper_z = (np.log(np.maximum(cutoff, np.finfo(float).tiny)) - center) / sigma
        low, high = (
            np.minimum(
                np.exp(center + sigma * truncnorm.ppf(fraction, -np.inf, upper_z)),
                np.maximum(cutoff, 0),
            )
            for fraction in ((1 - self.level) / 2, (1 + self.level) / 2)
        )
        log_mean = center + sigma**2 / 2 + log_ndtr(upper_z - sigma) - log_ndtr(upper_z)
        return np.clip(np.exp(log_mean), low, high), low, high

    def _interpolate(self, size: FloatArray, values: FloatArray) -> FloatArray:
        return np.interp(np.log(size), self.log_sizes, values)


def compute_weekly_intervals(rows: pd.DataFrame, targets: pd.DataFrame, level: float) -> FloatArray:
    """Compute intervals, calibrating each week on the training rows of the nearest weeks.

    Args:
        rows: The training rows, with work, week, sales and the held-out value `predicted`.
        targets: The rows to predict, with week (or NaN), cutoff (or NaN) and `predicted`.
        level: The coverage of the intervals.

    Returns:
        The prediction, the lower bound and the upper bound, with shape [3, target].
    """
    held_out, sales, weeks = (rows[name].to_numpy() for name in ("predicted", "sales", "week"))
    work = pd.factorize(rows["work"])[0]
    predicted, cutoff = targets["predicted"].to_numpy(), targets["cutoff"].to_numpy()
    bounds = np.empty((3, len(targets)))
    for week, indices in targets.groupby("week", dropna=False).indices.items():
        distance = np.nan_to_num(np.abs(weeks - week))
        is_nearby = distance <= np.sort(distance[sales > 0])[:_MIN_NEARBY_ROWS][-1]
        nearby_work = pd.factorize(work[is_nearby])[0]
        calibration = calibrate_intervals(held_out[is_nearby], sales[is_nearby], nearby_work, level)
        bounds[:, indices] = calibration.compute_interval(predicted[indices])
        if len(censored := indices[~np.isnan(cutoff[indices])]):
            bounds[:, censored] = calibration.compute_truncated_interval(
                predicted[censored], cutoff[censored]
            )
    return bounds


def calibrate_intervals(
    held_out: FloatArray, sales: FloatArray, work: IndexArray, level: float
) -> Calibration:
    """Calibrate intervals with coverage `level`.

    `held_out` is each row's prediction by a fit without its work. At least one value of `sales`
    must be positive.
    """
    floor = float(np.quantile(sales[sales > 0], _FLOOR_QUANTILE))
    size = np.maximum(held_out, floor)
    order = np.argsort(size, kind="stable")
    fraction = np.clip(_WORKS_PER_WINDOW / (work.max() + 1), _MIN_WINDOW_FRACTION, 1)
    width = min(max(int(np.ceil(fraction * len(order))), _MIN_WINDOW_ROWS), len(order))
    knots = []
    for start in np.unique(np.linspace(0, len(order) - width, _KNOT_COUNT).astype(int)):
        window = order[start : start + width]
        ratios = np.maximum(sales[window], 0) / size[window]
        statistics = _compute_ratio_statistics(ratios, len(np.unique(work[window])), level)
        knots.append((np.log(np.median(size[window])), *statistics))
    return Calibration(level, floor, *np.array(knots).T)


def _compute_ratio_statistics(
    ratios: FloatArray, work_count: int, level: float
) -> tuple[float, float, float, float]:
    # Errors are correlated within a work, so `work_count` is the effective sample size. The
    # quantiles are scaled by the ratio of Student's t to the normal interval (3 fitted parameters).
    upper = (1 + level) / 2
    inflation = stdtrit(max(work_count - 3, 1), upper) / ndtri(upper) * np.sqrt(1 + 1 / work_count)
    low, high = np.quantile(ratios, [1 - upper, upper], method="median_unbiased")
    logs = np.log(ratios[ratios > 0]) if ratios.any() else np.zeros(1)
    sigma = max(logs.std() * inflation, _MIN_SIGMA)
    high = np.exp(min(np.log(max(high, 1)) * inflation, MAX_LOG_VALUE))
    return min(low, 1) ** inflation, high, logs.mean(), sigma
