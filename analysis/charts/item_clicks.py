"""The chart of one item's clicks by position."""

import pandas as pd
from matplotlib.figure import Figure

from rankdrift.analysis.charts.scales import set_number_ticks, to_float_array
from rankdrift.analysis.charts.style import (
    BLUE,
    VERMILION,
    add_legend,
    create_figure,
    use_chart_style,
)


@use_chart_style()
def plot_item_clicks(rows: pd.DataFrame) -> Figure:
    """Plot an item's clicks and expected clicks at each position.

    Args:
        rows: Columns position, clicks and expected_clicks, with at least one row.

    Returns:
        The figure.
    """
    figure = create_figure("Clicks and expected clicks by position")
    axes = figure.subplots()
    positions, clicks, expected = (
        to_float_array(rows[name]) for name in ("position", "clicks", "expected_clicks")
    )
    bars = axes.bar(positions, clicks, color=BLUE, label="Clicks")
    (markers,) = axes.plot(positions, expected, "D", color=VERMILION, label="Expected")
    axes.set_xlim(0.3, max(positions.max(), 3) + 0.7)
    axes.set_ylim(0, 1.08 * max(clicks.max(), expected.max(), 1))
    axes.set_title("Clicks")
    axes.set_xlabel("Position")
    set_number_ticks(axes.xaxis, integer=True)
    set_number_ticks(axes.yaxis, integer=True)
    add_legend(figure, [bars, markers])  # type: ignore[list-item]
    return figure
