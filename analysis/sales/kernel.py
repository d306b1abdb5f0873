"""The compiled inner loop: leave-one-work-out errors of every candidate in many trials.

At the paper's sample size the permutation tests evaluate about 1e8 folds. Each innermost loop
iterates over candidates, so that it is vectorized.
"""

from contextlib import suppress

import numpy as np
from numba import njit

from rankdrift.analysis.sales.columns import FloatArray, IndexArray
from rankdrift.analysis.sales.linear_fits import MIN_RELATIVE_VARIANCE


@njit(nogil=True, error_model="numpy")
def accumulate_held_out_errors(
    moments: FloatArray,
    starts: IndexArray,
    works: IndexArray,
    slots: IndexArray,
    levels: IndexArray,
    weights: FloatArray,
    donors: IndexArray,
    errors: FloatArray,
) -> None:
    """Add squared errors to errors[trial, candidate].

    `Segments` and `Family` document the other parameters. In each trial a work takes the levels of
    donors[trial, work], or is excluded if that is -1. A fold's sums are a prefix sum plus a suffix
    sum; subtracting the work from a total would cause catastrophic cancellation.
    """
    candidate_count = weights.shape[1]
    suffix_sums = np.zeros((len(works), 3, candidate_count))
    suffix_count, suffix_y = np.zeros(len(works)), np.zeros(len(works))
    slope, intercept = np.zeros(candidate_count), np.zeros(candidate_count)
    for trial in range(len(donors)):
        for is_forward in (False, True):
            sums = np.zeros((3, candidate_count))  # of x, x² and xy, where x is views * w
            total_count = total_y = 0.0
            for step in range(len(works)):
                index = step if is_forward else len(works) - 1 - step
                donor = donors[trial, works[index]]
                if donor < 0:
                    continue
                if is_forward:
                    inverse_count = 1 / (total_count + suffix_count[index])
                    fold_mean_y = (total_y + suffix_y[index]) * inverse_count
                    for k in range(candidate_count):
                        x = sums[0, k] + suffix_sums[index, 0, k]
                        xx = sums[1, k] + suffix_sums[index, 1, k]
                        xy = sums[2, k] + suffix_sums[index, 2, k]
                        centered_xx = xx - x * x * inverse_count
                        a = (xy - x * fold_mean_y) / centered_xx
                        a = a if centered_xx > MIN_RELATIVE_VARIANCE * xx else 0.0
                        slope[k], intercept[k] = a, fold_mean_y - a * x * inverse_count
                else:
                    suffix_count[index], suffix_y[index] = total_count, total_y
                    for term in range(3):
                        for k in range(candidate_count):
                            suffix_sums[index, term, k] = sums[term, k]

                for segment in range(starts[index], starts[index + 1]):
                    level = levels[donor, slots[segment]]
                    count, y, v = moments[segment, 0], moments[segment, 1], moments[segment, 2]
                    vv, vy = moments[segment, 3], moments[segment, 4]
                    total_count += count
                    total_y += y
                    for k in range(candidate_count):
                        w = weights[level, k]
                        sums[0, k] += w * v
                        sums[1, k] += w * w * vv
                        sums[2, k] += w * vy
                    if not is_forward:
                        continue
                    centered_vv, segment_slope = moments[segment, 5], moments[segment, 6]
                    segment_error, mean_v, mean_y = moments[segment, 7], v / count, y / count
                    for k in range(candidate_count):
                        a = slope[k] * weights[level, k]
                        slope_error, mean_error = (
                            a - segment_slope,
                            a * mean_v + intercept[k] - mean_y,
                        )
                        errors[trial, k] += (
                            segment_error + centered_vv * slope_error**2 + count * mean_error**2
                        )


with suppress(RuntimeError):  # without a writable cache directory, each process recompiles
    accumulate_held_out_errors.enable_caching()
