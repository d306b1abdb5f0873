"""Cross-validated simple linear regression, computed from sums instead of refits."""

import numpy as np

from rankdrift.analysis.sales.columns import FloatArray, IndexArray

MIN_RELATIVE_VARIANCE = 1e-13  # below this ratio of centered to raw squares, the slope is 0
_MAX_SINGLE_FOLDS = 200
_GROUPED_FOLD_COUNT = 10


def assign_outer_folds(work_count: int) -> IndexArray:
    """Return each work's fold: one per work up to 200 works, otherwise 10 folds round-robin."""
    return np.arange(work_count) % (
        work_count if work_count <= _MAX_SINGLE_FOLDS else _GROUPED_FOLD_COUNT
    )


def sum_by_group(group: IndexArray, values: FloatArray) -> FloatArray:
    """Sum `values` along axis 0 for the groups 0, 1, ..., none of which may be empty."""
    order = np.argsort(group, kind="stable")
    starts = np.flatnonzero(np.diff(group[order], prepend=-1))
    return np.add.reduceat(values[order], starts)


def sum_other_parts(parts: FloatArray) -> FloatArray:
    """Return, for each part along axis 0, the sum of all other parts.

    Subtracting a part from the total would cause catastrophic cancellation if it dominates.
    """
    others = np.zeros_like(parts)
    others[1:] = np.cumsum(parts[:-1], axis=0)
    others[:-1] += np.cumsum(parts[:0:-1], axis=0)[::-1]
    return others


def fit_lines(x: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the least-squares slope and intercept for each column of `x`."""
    return _solve_normal_equations(*(term.sum(axis=0) for term in _compute_moment_terms(x, y)))


def predict_out_of_fold(x: FloatArray, y: FloatArray, fold: IndexArray) -> FloatArray:
    """Predict each row's `y` from a fit on the other folds, for each column of `x`."""
    slope, intercept = _solve_normal_equations(
        *(sum_other_parts(sum_by_group(fold, term)) for term in _compute_moment_terms(x, y))
    )
    return slope[fold] * x + intercept[fold]


def predict_mean_out_of_fold(y: FloatArray, fold: IndexArray) -> FloatArray:
    """Predict each row's `y` as the mean of the other folds."""
    sums, counts = np.bincount(fold, y), np.bincount(fold).astype(float)
    return (sum_other_parts(sums) / sum_other_parts(counts))[fold]


def compute_rmse(predicted: FloatArray, actual: FloatArray) -> float:
    return float(np.sqrt(np.mean((predicted - actual) ** 2)))


def _compute_moment_terms(x: FloatArray, y: FloatArray) -> tuple[FloatArray, ...]:
    y = y[:, None]
    return np.ones_like(y), x, y, x * x, x * y


def _solve_normal_equations(*sums: FloatArray) -> tuple[FloatArray, FloatArray]:
    count, x, y, xx, xy = sums
    centered_xx = xx - x * x / count
    slope = np.divide(
        xy - x * y / count,
        centered_xx,
        out=np.zeros_like(x),
        where=centered_xx > MIN_RELATIVE_VARIANCE * xx,
    )
    return slope, (y - slope * x) / count
