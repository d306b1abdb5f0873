"""Similarity of result lists between dates: overlap, rank-biased overlap and Kendall's tau."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankdrift.analysis.drift.columns import FloatArray, IntArray
from rankdrift.analysis.drift.history import History, flag_run_ends
from rankdrift.analysis.drift.identity import HitKeys

PERSISTENCE = 0.9  # rank-biased overlap's p: the top 10 ranks have 86% of the weight
MAX_DEPTH = 1000
_CELLS_PER_BLOCK = 200_000  # fits in the CPU cache


def compare_lists(history: History) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the comparisons of consecutive dates, and of each list's first and last dates."""
    daily_searches = select_daily_searches(history.searches)
    is_last = flag_run_ends(history.searches["list"].to_numpy()[daily_searches])
    is_first = np.roll(is_last, 1)
    keys = HitKeys(history)
    successive = _compare_searches(
        history, keys, daily_searches[~is_last], daily_searches[~is_first]
    )
    return successive, _compare_searches(
        history, keys, daily_searches[is_first & ~is_last], daily_searches[is_last & ~is_first]
    )


def select_daily_searches(searches: pd.DataFrame) -> IntArray:
    """Return the index of each list's deepest search per day; the latest breaks a tie."""
    usable = searches[
        (searches["identified_count"] > 0) & ~searches["is_suspect"] & ~searches["is_context"]
    ]
    list_ids, days = usable["list"].to_numpy(), usable["day"].to_numpy()
    order = np.lexsort((usable["time"], usable["identified_count"], days, list_ids))
    return usable.index.to_numpy()[order[flag_run_ends(list_ids[order], days[order])]]


def _compare_searches(
    history: History, keys: HitKeys, before: IntArray, after: IntArray
) -> pd.DataFrame:
    """Compare each search in `before` with its counterpart in `after`, at their common depth."""
    list_ids, days, identified_counts, first_hit = (
        history.searches[column].to_numpy()
        for column in ("list", "day", "identified_count", "first_hit")
    )
    depths = np.minimum(identified_counts[before], identified_counts[after]).clip(max=MAX_DEPTH)
    metrics = np.empty((3, len(depths)))
    for depth in np.unique(depths):
        pairs = np.flatnonzero(depths == depth)
        pairs = pairs[np.argsort(after[pairs])]  # reads the hits sequentially
        ranks = np.arange(depth)[:, None]
        for block in np.array_split(pairs, len(pairs) * depth // _CELLS_PER_BLOCK + 1):
            old_keys, new_keys = keys.get_pair_keys(
                *(first_hit[searches[block]] + ranks for searches in (before, after))
            )
            metrics[:, block] = _compute_similarity(_match_previous_ranks(old_keys, new_keys))
    return pd.DataFrame(
        {
            "list": list_ids[after],
            "previous_day": days[before],
            "day": days[after],
            "depth": depths,
            **dict(zip(("overlap", "rbo", "kendall_tau"), metrics.round(12), strict=True)),
        }
    )


def _match_previous_ranks(old_keys: IntArray, new_keys: IntArray) -> NDArray[np.int16]:
    """Return the rank in `old_keys` of each of `new_keys`, or the depth if it is absent.

    Each column is one list. The nth occurrence of a key is paired with its nth occurrence.
    """
    depth = len(new_keys)
    previous_ranks = np.full(new_keys.shape, depth, np.int16)
    priority = np.arange(depth, 0, -1, dtype=np.int16)[:, None]
    for rank in range(depth):
        best_priority = (((new_keys == old_keys[rank]) & (previous_ranks == depth)) * priority).max(
            axis=0
        )
        columns = np.flatnonzero(best_priority)
        previous_ranks[depth - best_priority[columns], columns] = rank
    return previous_ranks


def _compute_similarity(
    previous_ranks: NDArray[np.int16],
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return each column's overlap, extrapolated rank-biased overlap and Kendall's tau."""
    depth = len(previous_ranks)
    is_shared = previous_ranks < depth
    shared_count = is_shared.sum(axis=0)

    # A shared URL contributes at every depth from the larger of its two ranks onward.
    depths = np.arange(1, depth + 1)
    weights = (1 - PERSISTENCE) * PERSISTENCE ** (depths - 1) / depths
    weights[-1] += PERSISTENCE**depth / depth
    contributions = np.append(np.cumsum(weights[::-1])[::-1], 0)
    rbo = contributions[np.maximum(previous_ranks, depths[:, None] - 1)].sum(axis=0)

    discordant_count = np.zeros(len(shared_count), np.int64)
    for rank in range(depth - 1):
        discordant_count += (previous_ranks[rank + 1 :] < previous_ranks[rank]).sum(
            axis=0, dtype=np.int16
        ) * is_shared[rank]
    pair_count = np.where(shared_count > 1, shared_count * (shared_count - 1) / 2, np.nan)
    return shared_count / depth, rbo, 1 - 2 * discordant_count / pair_count
