"""Figures of labelled estimates with intervals: predicted sales and CTR differences."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rankdrift.analysis.charts.marks import create_labelled_rows
from rankdrift.analysis.charts.scales import set_number_ticks
from rankdrift.analysis.charts.style import BLUE, INK, use_chart_style
from rankdrift.presentation.tables import to_records


@use_chart_style()
def plot_predictions(rows: pd.DataFrame) -> Figure:
    """Plot each of `rows`, which are rows of `Prediction.rows`, with its interval."""
    labels = [
        (row.get("work") or f"row {number}")
        + ("" if row.get("week") is None else f", week {row['week']}")
        for number, row in enumerate(to_records(rows), 1)
    ]
    figure, axes = _plot_intervals("Predicted sales", labels, rows[["low", "predicted", "high"]])
    axes.set_xlabel("Weekly sales")
    return figure


@use_chart_style()
def plot_ctr_differences(items: pd.DataFrame) -> Figure:
    """Plot the CTR difference of `items`, which are rows of `LogComparison.items`."""
    estimates = 100 * items[["ctr_difference_low", "ctr_difference", "ctr_difference_high"]]
    figure, axes = _plot_intervals("CTR differences", list(map(str, items["item"])), estimates)
    for row in range(len(items)):
        axes.vlines(0, row - 0.18, row + 0.28, INK, linewidth=1)
    axes.set_xlabel("CTR in B minus CTR in A, percentage points")
    return figure


def _plot_intervals(
    description: str, labels: Sequence[str], estimates: pd.DataFrame
) -> tuple[Figure, Axes]:
    """Plot one row per label. The columns of `estimates` are the low, point and high values."""
    figure, axes = create_labelled_rows(description, labels)
    for row, (low, estimate, high) in enumerate(estimates.to_numpy(float)):
        axes.plot([low, high], [row, row], color=BLUE, linewidth=2.6)
        axes.plot(estimate, row, "o", color=BLUE, markersize=8)
    set_number_ticks(axes.xaxis, 5)
    return figure, axes
