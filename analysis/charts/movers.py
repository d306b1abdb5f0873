"""Charts of the latest ranks and the largest rank changes."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from rankdrift.analysis.charts.marks import create_labelled_rows, draw_histogram
from rankdrift.analysis.charts.ranks import POSITION_TITLE
from rankdrift.analysis.charts.scales import set_number_ticks, to_float_array
from rankdrift.analysis.charts.style import (
    BLUE,
    GREY,
    VERMILION,
    add_legend,
    create_figure,
    create_legend_handle,
    use_chart_style,
)


@use_chart_style()
def last_ranks(series: pd.DataFrame) -> Figure:
    """Plot a histogram of the positions at each series' last search.

    Args:
        series: `Drift.series`. Rows whose `last_state` is not "ranked" are omitted.

    Returns:
        The figure.

    Example:
        ::

            figure = last_ranks(drift(results).series)
    """
    figure = create_figure("Number of series at each position", 2.6)
    axes = figure.subplots()
    draw_histogram(
        axes, to_float_array(series["last_rank"][series["last_state"] == "ranked"]) + 1, first=1
    )
    axes.set(title="Series", xlabel=POSITION_TITLE)
    return figure


@use_chart_style()
def biggest_movers(movers: pd.DataFrame, names: Sequence[str] | None = None) -> Figure:
    """Plot an arrow from each series' position in its first period to that in its last.

    Args:
        movers: The rows of `Drift.movers` to plot.
        names: One label per row; by default its query.

    Returns:
        The figure.

    Example:
        ::

            figure = biggest_movers(drift(results).movers.head(8))
    """
    figure, axes = create_labelled_rows(
        "The biggest moves in rank", names or movers["query"].tolist()
    )
    starts, ends = (to_float_array(movers[name]) + 1 for name in ("start_rank", "end_rank"))
    for row, (first, last) in enumerate(zip(starts, ends, strict=True)):
        color, arrowhead = (BLUE, "<") if last < first else (VERMILION, ">")
        axes.plot([first, last], [row, row], color=color, linewidth=2)
        axes.plot(first, row, "o", color=GREY, markerfacecolor="white", markersize=5.5)
        axes.plot(last, row, arrowhead, color=color, markersize=7)
    span = max(*starts, *ends, 4) - 1
    axes.set(xlim=(1 - 0.03 * span, 1 + 1.03 * span), xlabel=POSITION_TITLE)
    set_number_ticks(axes.xaxis, 7, integer=True)
    handles = [
        create_legend_handle("at first", GREY, "o", markerfacecolor="white", markersize=5.5),
        create_legend_handle("climbed to", BLUE, "<", markersize=7),
        create_legend_handle("fell to", VERMILION, ">", markersize=7),
    ]
    add_legend(figure, handles, columns=3)
    return figure
