"""Estimates of sales from chart ranks, and the labels that distinguish them from reported sales."""

from bisect import bisect_left
from collections.abc import Sequence
from math import log
from typing import Any, Literal

SalesBasis = Literal["reported", "interpolated", "extrapolated", "power_law"]
"""`power_law` is relative demand. The other values are in copies."""

POWER_LAW_EXPONENT = 0.86
"""Reported for Amazon's book ranks (Brynjolfsson, Hu and Smith, 2003); second-hand."""
TOP_RANK_DEMAND = 1000


def compute_relative_demand(chart_rank: Any) -> Any:
    """Convert a rank, or an array of ranks, by the power law.

    Args:
        chart_rank: The rank, from 1.

    Returns:
        `TOP_RANK_DEMAND * chart_rank ** -POWER_LAW_EXPONENT`. It is not a number of copies.
    """
    return TOP_RANK_DEMAND * chart_rank**-POWER_LAW_EXPONENT


def interpolate_copies(chart_rank: int, guide: Sequence[tuple[int, int]]) -> tuple[int, SalesBasis]:
    """Estimate the copies at a rank, linearly in log rank and log copies.

    Args:
        chart_rank: The rank, from 1.
        guide: Two or more (rank, copies) points, in ascending order of rank.

    Returns:
        The copies and their basis. Outside `guide`, its nearest segment is extrapolated.
    """
    index = min(max(bisect_left(guide, (chart_rank,)), 1), len(guide) - 1)
    (low_rank, low_copies), (high_rank, high_copies) = guide[index - 1], guide[index]
    slope = log(high_copies / low_copies) / log(high_rank / low_rank)
    copies = max(1, round(low_copies * (chart_rank / low_rank) ** slope))
    return copies, "interpolated" if low_rank <= chart_rank <= high_rank else "extrapolated"
