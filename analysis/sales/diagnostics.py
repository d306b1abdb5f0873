"""Data-quality statistics that accompany a regression."""

import pandas as pd

from rankdrift.analysis.sales.ctr import CtrCurve
from rankdrift.analysis.sales.sample import Sample


def count_rows_past_curve(sample: Sample, curve: CtrCurve) -> int:
    """Count the rows ranked beyond the end of the click-through curve.

    Args:
        sample: The fitted rows.
        curve: The click-through curve.

    Returns:
        The row count; 0 if `sample` does not use ranks.
    """
    is_past_curve = sample.rows["search_rank"] >= len(curve.rates)
    return int(is_past_curve.sum()) if "rank" in sample.features else 0


def summarize_search_gaps(sample: Sample) -> dict[str, float] | None:
    """Summarize the absolute `search_gap_days`.

    Args:
        sample: The fitted rows.

    Returns:
        The "median" and "max" in days, or None if no row has a gap value.
    """
    gaps = sample.rows["search_gap_days"].dropna().abs()
    return {"median": float(gaps.median()), "max": float(gaps.max())} if len(gaps) else None


def compute_error_shares(predictions: pd.DataFrame) -> pd.Series:
    """Compute each work's share of the baseline's squared error.

    Args:
        predictions: The columns work, sales and baseline.

    Returns:
        Fractions indexed by work.
    """
    squares = ((predictions["baseline"] - predictions["sales"]) ** 2).groupby(predictions["work"])
    return (squares.sum() / squares.sum().sum()).fillna(0)
