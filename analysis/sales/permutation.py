"""Permutation tests: the paper's best RMSE when a feature is permuted among works."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from rankdrift.analysis.sales.columns import FloatArray, IndexArray
from rankdrift.analysis.sales.grid_search import Segments, Stratum, build_segments
from rankdrift.analysis.sales.models import Family, is_at_most

_BATCH_SIZE = 50
_MAX_THREADS = 8


@dataclass(frozen=True)
class PermutationTest:
    observed: float  # the minimum RMSE over a family's models and every c
    shuffled: FloatArray  # the same statistic for each permutation

    @property
    def p(self) -> float:
        extreme_count = int(is_at_most(self.shuffled, self.observed).sum())
        return (1 + extreme_count) / (1 + len(self.shuffled))


def run_permutation_tests(
    strata: list[Stratum],
    family: Family,
    permutation_count: int,
    seed: int,
    report_progress: Callable[[int], None],
) -> tuple[PermutationTest, PermutationTest | None]:
    """Return the tests of the pooled table and, if there are weekly strata, the weekly table.

    `report_progress` receives the number of permutations in each completed batch.
    """
    stratum_segments = [build_segments(stratum, family) for stratum in strata]
    identity = np.arange(len(family.levels))

    def run_batch(start: int) -> FloatArray:
        # Each batch has its own random stream, so results do not depend on the thread count.
        size = min(_BATCH_SIZE, permutation_count - start)
        donors = np.tile(identity, (size, 1))
        np.random.default_rng([seed, start]).permuted(donors, axis=1, out=donors)
        return _compute_min_errors(stratum_segments, donors)

    observed = _compute_min_errors(stratum_segments, identity.reshape(1, -1))[0]
    batches = []
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
        for errors in pool.map(run_batch, range(0, permutation_count, _BATCH_SIZE)):
            batches.append(errors)
            report_progress(len(errors))
    tests = [
        PermutationTest(float(value), shuffled)
        for value, shuffled in zip(observed, np.concatenate(batches).T, strict=True)
    ]
    return tests[0], tests[1] if len(tests) > 1 else None


def _compute_min_errors(stratum_segments: list[Segments], donors: IndexArray) -> FloatArray:
    """Return each trial's minimum pooled RMSE and, with weekly strata, minimum weekly mean."""
    model_starts = [span.start for span in stratum_segments[0].family.spans.values()]
    pooled, *weekly = (
        np.minimum.reduceat(segments.compute_rmse(donors), model_starts, 1)
        for segments in stratum_segments
    )
    tables = [pooled, np.mean(weekly, axis=0)] if weekly else [pooled]
    return np.min(tables, axis=2).T
