"""The grid search for c: held-out errors of a family's candidates, pooled or for one week."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rankdrift.analysis.sales.columns import FloatArray, IndexArray
from rankdrift.analysis.sales.models import Family
from rankdrift.analysis.sales.panel import FEATURES
lazy from rankdrift.analysis.sales.kernel import accumulate_held_out_errors

MIN_WEEKLY_WORKS = 4


@dataclass(frozen=True)
class Stratum:
    """Rows that are fitted together, sorted by work."""

    week: int | None  # None for all weeks pooled
    rows: dict[str, FloatArray]  # sales, views, search_rank and snippet_chars
    works: IndexArray  # each row's work index in the full sample
    slots: IndexArray  # each row's week index in the full sample

    @cached_property
    def local_work_indices(self) -> IndexArray:
        """Each row's work index within this stratum."""
        return np.unique(self.works, return_inverse=True)[1]


def build_strata(rows: pd.DataFrame) -> list[Stratum]:
    """Return the pooled stratum, then one for each week with at least `MIN_WEEKLY_WORKS` works."""
    works = pd.factorize(rows["work"])[0]
    weeks, slots, sizes = np.unique(rows["week"], return_inverse=True, return_counts=True)
    columns = {name: rows[name].to_numpy() for name in ("sales", "views", *FEATURES.values())}
    strata = [Stratum(None, columns, works, slots)]
    week_indices = np.split(np.argsort(slots, kind="stable"), sizes.cumsum()[:-1])
    for week, indices in zip(weeks, week_indices, strict=True):
        if len(indices) >= MIN_WEEKLY_WORKS:
            week_columns = {name: values[indices] for name, values in columns.items()}
            strata.append(Stratum(int(week), week_columns, works[indices], slots[indices]))
    return strata


@dataclass(frozen=True)
class Segments:
    """A stratum as runs of rows with the same work and weight, each reduced to its moments.

    With views v and sales y, the moments are: the row count; the sums of y, v, v² and vy; the
    centered sum of squares of v; and the slope and squared error of the run's least-squares line.
    """

    family: Family
    moments: FloatArray  # [segment, moment]
    starts: IndexArray  # each work's first segment index, followed by the segment count
    works: IndexArray  # the works in the stratum
    slots: IndexArray  # [segment]: the column index into `Family.levels`
    row_count: int

    def compute_rmse(self, donors: IndexArray | None = None) -> FloatArray:
        """Return RMSEs as [trial, candidate], giving each work the feature of donors[trial, work].

        A donor of -1 excludes the work; the errors within that trial remain comparable.
        """
        family = self.family
        if donors is None:
            donors = np.arange(len(family.levels)).reshape(1, -1)
        errors = np.zeros((len(donors), len(family.c)))
        layout = self.starts, self.works, self.slots
        accumulate_held_out_errors(
            self.moments, *layout, family.levels, family.weights, donors, errors
        )
        return np.sqrt(errors / self.row_count)


def build_segments(stratum: Stratum, family: Family) -> Segments:
    v, y = stratum.rows["views"], stratum.rows["sales"]
    y = y - np.median(y)
    run = np.arange(len(y)) if family.is_time_varying else stratum.local_work_indices
    count = np.bincount(run)
    sums = [np.bincount(run, values) for values in (y, v, v * v, v * y)]
    y_offset, v_offset = y - (sums[0] / count)[run], v - (sums[1] / count)[run]
    centered_squares = np.bincount(run, v_offset**2)
    slope = np.bincount(run, v_offset * y_offset) / np.where(
        centered_squares > 0, centered_squares, np.inf
    )
    error = np.bincount(run, (y_offset - slope[run] * v_offset) ** 2)
    first_indices = count.cumsum() - count
    slots = stratum.slots[first_indices] if family.is_time_varying else np.zeros_like(first_indices)
    moments = np.column_stack([count, *sums, centered_squares, slope, error])
    works, starts = np.unique(stratum.works[first_indices], return_index=True)
    return Segments(family, moments, np.append(starts, len(first_indices)), works, slots, len(y))
