"""Apply the rule of `rankdrift.core.list_anomaly` to every list's searches."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rankdrift.analysis.drift.columns import CodeArray, IntArray
from rankdrift.analysis.drift.history import History
from rankdrift.core.list_anomaly import (
    FOREIGN_PERCENT,
    MIN_HOST_COUNT,
    TOP_HOST_COUNT,
    find_suspect_lists,
)


def flag_suspect_searches(history: History) -> NDArray[np.bool_]:
    """Return, for each row of `history.searches`, whether its list is suspect."""
    list_ids, times, days = (history.searches[key].to_numpy() for key in ("list", "time", "day"))
    hosts = history.hits["host"].to_numpy()
    offsets = np.append(history.searches["first_hit"], len(hosts))
    if len(hostless_rows := np.flatnonzero(hosts < 0)):
        hosts, offsets = hosts[hosts >= 0], offsets - hostless_rows.searchsorted(offsets)
    starts, ends = offsets[:-1], offsets[1:]
    order = np.lexsort((times, list_ids))
    order = order[(ends - starts)[order] >= MIN_HOST_COUNT]

    is_suspect = np.zeros(len(list_ids), bool)
    if not len(order):
        return is_suspect
    has_break = _flag_breaks(hosts, starts, ends, order)
    for span in _iterate_spans(list_ids[order]):
        if has_break[span][1:].any():
            rows = order[span]
            lists = [hosts[starts[row] : ends[row]].tolist() for row in rows.tolist()]
            is_suspect[rows[find_suspect_lists(days[rows].tolist(), lists)]] = True
    return is_suspect


def _iterate_spans(list_ids: IntArray) -> Iterator[slice]:
    boundaries = np.flatnonzero(np.diff(list_ids, prepend=-1, append=-1))
    return (slice(start, end) for start, end in pairwise(boundaries.tolist()))


def _flag_breaks(
    hosts: CodeArray, starts: IntArray, ends: IntArray, order: IntArray
) -> NDArray[np.bool_]:
    """Return whether each search in `order` is foreign to the leading hosts of the previous one.

    This holds for the first of any run of suspect lists, so a series without a break is skipped.
    """
    # Short lists are padded with their last host, which adds no distinct value.
    # `order` is applied last, so that `hosts` is read sequentially.
    last_rows = ends - 1
    current = np.array(
        [hosts[np.minimum(starts + rank, last_rows)][order] for rank in range(TOP_HOST_COUNT)]
    )
    previous = np.roll(current, 1, axis=1)
    distinct_count, new_count = np.zeros((2, len(order)), np.int64)
    for rank, row in enumerate(current):
        is_distinct = (current[:rank] != row).all(axis=0)
        distinct_count += is_distinct
        new_count += is_distinct & (previous != row).all(axis=0)
    return 100 * new_count >= FOREIGN_PERCENT * distinct_count
