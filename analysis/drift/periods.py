"""Compare periods of a series, so that no result depends on a single day."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankdrift.analysis.drift.columns import IntArray
from rankdrift.analysis.drift.history import ABSENT, RANKED, flag_run_ends

MAX_PERIOD_DAYS = 28
RECENT_PERIOD_DAYS = (7, 30)
MIN_CHANGE = 1
"""The smallest change, in positions, that is a move."""
_PERIOD_FRACTION = 3


def flag_outer_periods(
    days: IntArray, first_days: IntArray, last_days: IntArray
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Return masks of the `days` in the first and in the last third of each row's date range.

    Each period has at least one day, and at most `MAX_PERIOD_DAYS`.
    """
    lengths = ((last_days - first_days + 1) // _PERIOD_FRACTION).clip(1, MAX_PERIOD_DAYS)
    is_in_range = (days >= first_days) & (days <= last_days)
    return is_in_range & (days < first_days + lengths), is_in_range & (days > last_days - lengths)


def compare_periods(points: pd.DataFrame, has_exited: pd.Series) -> pd.DataFrame:
    """Return start_rank, end_rank, period_change, change_7d and change_30d for each series.

    A period's rank is its median. An absence counts as worse than every rank, if its depth
    includes the preceding rank, so a target that is mostly absent has no rank for the period.
    A series for which `has_exited` is true has no change.
    """
    series, days, state = (points[name].to_numpy() for name in ("series", "day", "state"))
    is_ranked = state == RANKED
    previous_ranks = points["rank"].groupby(series).ffill().fillna(0).to_numpy()
    is_outside = (state == ABSENT) & (points["depth"].to_numpy() > previous_ranks)
    ranks = np.where(is_outside, np.inf, points["rank"].to_numpy())

    def compute_medians(is_selected: NDArray[np.bool_]) -> pd.Series:
        rows = is_selected & (is_ranked | is_outside)
        medians = pd.Series(ranks[rows]).groupby(series[rows]).median()
        return medians.where(np.isfinite(medians)).reindex(has_exited.index)

    ranked_days = pd.Series(days[is_ranked]).groupby(series[is_ranked]).agg(["first", "last"])
    first_days, last_days = ranked_days.reindex(has_exited.index, fill_value=0).to_numpy().T
    start_ranks, end_ranks = map(
        compute_medians, flag_outer_periods(days, first_days[series], last_days[series])
    )
    changes = {"period_change": (end_ranks - start_ranks).where(last_days > first_days)}
    last_search_days = days[flag_run_ends(series)]
    ages = last_search_days[series] - days
    for length in RECENT_PERIOD_DAYS:
        previous = compute_medians((ages >= length) & (ages < 2 * length))
        is_current = last_search_days > days.max() - length
        changes[f"change_{length}d"] = (compute_medians(ages < length) - previous).where(is_current)
    return pd.DataFrame(
        {"start_rank": start_ranks, "end_rank": end_ranks}
        | {name: change.mask(has_exited).round(6) for name, change in changes.items()}
    )
