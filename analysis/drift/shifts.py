"""Change-point detection: lasting shifts in a rank series with autocorrelated noise.

Binary segmentation proposes an excess of boundaries. The weakest is then removed and the noise
re-estimated, until every remaining boundary is significant, large, and more likely than persistent
noise (see `noise`).
"""

import math
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from rankdrift.analysis.drift import noise
from rankdrift.analysis.drift.columns import FloatArray, IntArray
from rankdrift.analysis.drift.history import RANKED, flag_run_ends

MIN_DAYS = 7
MIN_SEARCHES = 4
# These constants were tuned by simulation. benchmarks/drift_shifts.py measures their effect.
_PROPOSAL_GAIN = 12.0  # in variances of the day-to-day noise
_BASE_Z_SQUARED = 2.0
_MULTIPLE_SHIFT_Z_SQUARED = 10.0  # a segment with two free ends overfits more easily
_BASE_EVIDENCE = 6.0  # twice the log-likelihood ratio
_MIN_SHIFT_SIZE = 1.7  # in standard deviations of the noise
_CERTAIN_SHIFT_SIZE = 3.2  # in standard deviations of the noise
_OUTLIER_THRESHOLD = 4.0  # in standard deviations of the noise
_MIN_CORRELATION = 0.5  # a short series can underestimate the correlation by this much
_MAX_CORRELATION = 0.9
_DATE_TOLERANCE = 3  # in median intervals between searches
_EXACT_DATE_WEIGHT = 0.03  # breaks ties between dates within the tolerance
_MIN_DATE_LIKELIHOOD = 1e-6  # relative to the most likely date
_ROUNDING_VARIANCE = 1 / 12
_WINDOW_WIDTHS = np.array([[1], [2], [4], [16], [1_000_000]])  # in minimum segment lengths


class _Segmentation(NamedTuple):
    ranks: FloatArray
    """The ranks with outliers clipped."""
    steps: FloatArray
    """The interval before each rank, in median intervals."""
    boundaries: list[int]
    """Each segment's start index, and the last one's end."""


def estimate_noise_prior(points: pd.DataFrame, series_ids: Collection[int]) -> FloatArray:
    """Return the probability of each of `noise.CORRELATIONS`, estimated from `series_ids`."""
    log_likelihoods = []
    for _, days, ranks in _iterate_series(points[points["series"].isin(series_ids)]):
        segmentation = _segment_series(days, ranks, prior=None)
        # A series that changes only at its boundaries has no noise to measure.
        if segmentation and np.count_nonzero(np.diff(ranks)) > len(segmentation.boundaries):
            log_likelihoods.append(noise.compute_log_likelihoods(*segmentation, is_restricted=True))
    return noise.estimate_prior(log_likelihoods)


def find_shifts(points: pd.DataFrame, prior: FloatArray) -> tuple[pd.DataFrame, list[int]]:
    """Return the shifts in `points`, and the ids of the series that are long enough to test.

    A shift has series, previous_day, day (the first at the new level), rank_before and rank_after.
    `prior` is a result of `estimate_noise_prior`.
    """
    rows, tested_series = [], []
    for series_id, series_days, series_ranks in _iterate_series(points):
        if (segmentation := _segment_series(series_days, series_ranks, prior)) is None:
            continue
        tested_series.append(series_id)
        boundaries = segmentation.boundaries
        for previous, boundary, following in zip(
            boundaries, boundaries[1:], boundaries[2:], strict=False
        ):
            before, after = (
                _compute_median(series_ranks[previous:boundary]),
                _compute_median(series_ranks[boundary:following]),
            )
            if abs(after - before) >= 1:
                rows.append(
                    (series_id, series_days[boundary - 1], series_days[boundary], before, after)
                )
    dtypes = dict.fromkeys(("series", "previous_day", "day"), "int64")
    dtypes |= dict.fromkeys(("rank_before", "rank_after"), "float64")
    return pd.DataFrame(rows, columns=list(dtypes)).astype(dtypes), tested_series


def _iterate_series(points: pd.DataFrame) -> Iterator[tuple[int, IntArray, FloatArray]]:
    """Yield the id of each series, with the days and ranks of its ranked points."""
    is_ranked = points["state"].to_numpy() == RANKED
    series, days, ranks = (points[name].to_numpy()[is_ranked] for name in ("series", "day", "rank"))
    for start, end in pairwise([0, *np.flatnonzero(flag_run_ends(series)) + 1]):
        yield series[start], days[start:end], ranks[start:end]


def _compute_median(values: FloatArray | IntArray) -> float:
    ordered = np.sort(values)  # np.median is several times slower on short arrays
    return float(ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


def _segment_series(
    days: IntArray, ranks: FloatArray, prior: FloatArray | None
) -> _Segmentation | None:
    """Return the segments of `ranks`, or None if it is too short. A `prior` adds a further test."""
    rank_count = len(ranks)
    if rank_count < 2 * MIN_SEARCHES:
        return None
    intervals = days[1:] - days[:-1]
    median_interval = _compute_median(intervals)
    min_length = max(MIN_SEARCHES, math.ceil(MIN_DAYS / median_interval))
    if rank_count < 2 * min_length:
        return None
    steps = np.append(np.inf, np.maximum(intervals / median_interval, 1))
    ranks = _clip_outliers(ranks, min_length)
    cumulative_sums = np.append(0, np.cumsum(ranks))
    boundaries = _propose_boundaries(
        cumulative_sums, min_length, _PROPOSAL_GAIN * _estimate_noise_sd(ranks) ** 2
    )

    is_refined = False
    while len(boundaries) > 2:
        lengths = np.diff(boundaries)
        levels = np.diff(cumulative_sums[boundaries]) / lengths
        variance, correlation = _estimate_ar1_noise(
            ranks - np.repeat(levels, lengths), steps, len(levels)
        )
        strength = _score_boundaries(levels, lengths, variance, correlation)
        if is_refined and prior is not None and strength.min() >= 1:
            # A large shift needs no further evidence, which a gradual one would lack.
            strength = np.abs(np.diff(levels)) / (_CERTAIN_SHIFT_SIZE * math.sqrt(variance))
            if strength.min() < 1:
                strength = np.maximum(strength, _score_evidence(ranks, steps, boundaries, prior))
        if strength.min() < 1:
            del boundaries[strength.argmin() + 1]
            is_refined = False
        elif is_refined:
            break
        else:
            is_refined = True
            for index in range(1, len(boundaries) - 1):
                span = slice(boundaries[index - 1], boundaries[index + 1])
                offset = _locate_shift(ranks[span], steps[span], correlation, min_length)
                if offset is None:
                    del boundaries[index]
                    is_refined = False
                    break
                boundaries[index] = span.start + offset
    return _Segmentation(ranks, steps, boundaries)


def _score_evidence(
    ranks: FloatArray, steps: FloatArray, boundaries: list[int], prior: FloatArray
) -> FloatArray:
    """Return each boundary's score, which is at least 1 if persistent noise cannot explain it."""
    evidence = [
        noise.compute_step_evidence(ranks[start:end], steps[start:end], boundary - start, prior)
        for start, boundary, end in zip(boundaries, boundaries[1:], boundaries[2:], strict=False)
    ]
    return np.array(evidence) / (_BASE_EVIDENCE + 2 * math.log(len(ranks)))


def _estimate_noise_sd(ranks: FloatArray) -> float:
    """Estimate the noise's standard deviation from first differences, which is robust to shifts."""
    mean_change = np.abs(ranks[1:] - ranks[:-1]).sum() / (len(ranks) - 1)
    return max(mean_change * math.sqrt(math.pi) / 2, math.sqrt(_ROUNDING_VARIANCE))


def _clip_outliers(ranks: FloatArray, min_length: int) -> FloatArray:
    """Clip `ranks` around their running median, to suppress runs shorter than `min_length`."""
    radius = min_length - 1
    medians = np.sort(sliding_window_view(ranks, 2 * radius + 1))[:, radius]
    medians = np.concatenate([medians[:1].repeat(radius), medians, medians[-1:].repeat(radius)])
    for _ in range(2):  # the outliers inflate the first estimate of the noise
        limit = _OUTLIER_THRESHOLD * _estimate_noise_sd(ranks)
        ranks = np.minimum(np.maximum(ranks, medians - limit), medians + limit)
    return ranks


def _propose_boundaries(cumulative_sums: FloatArray, min_length: int, min_gain: float) -> list[int]:
    """Return boundaries from binary segmentation. Several window widths detect short segments."""
    boundaries = [0, len(cumulative_sums) - 1]
    spans = [(0, len(cumulative_sums) - 1)]
    while spans:
        start, end = spans.pop()
        if end - start < 2 * min_length:
            continue
        splits = np.arange(start + min_length, end - min_length + 1)
        left = np.minimum(_WINDOW_WIDTHS * min_length, splits - start)
        right = np.minimum(_WINDOW_WIDTHS * min_length, end - splits)
        size = (cumulative_sums[splits + right] - cumulative_sums[splits]) / right - (
            cumulative_sums[splits] - cumulative_sums[splits - left]
        ) / left
        gain = (size * size * (left * right) / (left + right)).max(axis=0)
        best = gain.argmax()
        if gain[best] >= min_gain:
            boundaries.append(int(splits[best]))
            spans += [(start, boundaries[-1]), (boundaries[-1], end)]
    return sorted(boundaries)


def _estimate_ar1_noise(
    residuals: FloatArray, steps: FloatArray, level_count: int
) -> tuple[float, float]:
    """Return the variance and lag-one correlation of `residuals` as an AR(1) process."""
    sum_of_squares = float(residuals @ residuals)
    is_adjacent = steps[1:] < 1.5
    autocovariance = float((residuals[1:] * residuals[:-1])[is_adjacent].mean())
    variance = max(sum_of_squares / (len(residuals) - level_count), _ROUNDING_VARIANCE)
    correlation = autocovariance / max(sum_of_squares / len(residuals), _ROUNDING_VARIANCE)
    # Correct the downward bias from fitting the segment means.
    correlation += (1 + correlation) * level_count / len(residuals)
    return variance, min(max(correlation, _MIN_CORRELATION), _MAX_CORRELATION)


def _score_boundaries(
    levels: FloatArray, lengths: IntArray, variance: float, correlation: float
) -> FloatArray:
    """Return each boundary's score, which is at least 1 if its shift is significant and large."""
    rank_count = lengths.sum()
    edge_correction = 2 * correlation * (1 - correlation**lengths) / (lengths * (1 - correlation))
    mean_variances = variance * (1 + correlation - edge_correction) / (1 - correlation) / lengths
    squared_sizes = (levels[1:] - levels[:-1]) ** 2
    residual_df = rank_count - len(levels)
    z_squared = residual_df * np.log1p(
        squared_sizes / (mean_variances[1:] + mean_variances[:-1]) / residual_df
    )
    # The threshold grows with the number of candidate boundaries (multiple testing).
    threshold = (
        _BASE_Z_SQUARED + 2 * math.log(rank_count) + _MULTIPLE_SHIFT_Z_SQUARED * (len(levels) > 2)
    )
    return np.minimum(z_squared / threshold, squared_sizes / (_MIN_SHIFT_SIZE**2 * variance))


def _locate_shift(
    ranks: FloatArray, steps: FloatArray, correlation: float, min_length: int
) -> int | None:
    """Return the index most likely to be within `_DATE_TOLERANCE` of the single shift in `ranks`.

    The likelihood of each index comes from generalized least squares with AR(1) errors. Returns
    None if the best index leaves a level shorter than `min_length`: the change has not lasted.
    """
    decay = np.append(0, correlation ** steps[1:])  # the AR(1) coefficient of each interval
    scale = np.sqrt(1 - decay**2)
    intercept = (1 - decay) / scale
    innovations = (ranks - decay * np.roll(ranks, 1)) / scale
    intercept_norm = intercept @ intercept
    innovations -= intercept * (innovations @ intercept) / intercept_norm

    def sum_suffixes(terms: FloatArray) -> FloatArray:
        return terms.sum() - np.cumsum(terms)

    suffix_norms = sum_suffixes(intercept**2)
    rank_products = (innovations / scale + sum_suffixes(innovations * intercept))[1:]
    intercept_products = (intercept / scale + suffix_norms)[1:]
    gain = rank_products**2 / (
        (1 / scale**2 + suffix_norms)[1:] - intercept_products**2 / intercept_norm
    )
    if not min_length <= gain.argmax() + 1 <= len(ranks) - min_length:
        return None
    candidates = slice(min_length, len(ranks) - min_length + 1)
    gain = gain[candidates.start - 1 : candidates.stop - 1]
    variance = max((innovations @ innovations - gain.max()) / len(ranks), _ROUNDING_VARIANCE)
    likelihood = np.exp((gain - gain.max()) / (2 * variance)) * steps[candidates]
    time = np.cumsum(steps[candidates])
    cumulative_likelihood = np.append(0, np.cumsum(likelihood))
    window_likelihood = cumulative_likelihood[time.searchsorted(time + _DATE_TOLERANCE, "right")]
    window_likelihood -= cumulative_likelihood[time.searchsorted(time - _DATE_TOLERANCE)]
    scores = window_likelihood + _EXACT_DATE_WEIGHT * likelihood
    # Between two likely dates, the best window can be centered on a day without a change.
    scores[likelihood < _MIN_DATE_LIKELIHOOD * likelihood.max()] = 0
    return min_length + int(scores.argmax())
