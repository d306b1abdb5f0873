"""The chart of each domain's share of visibility over time."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rankdrift.analysis.charts.labels import truncate_label
from rankdrift.analysis.charts.ranks import Track, build_legend_handles, draw_lines
from rankdrift.analysis.charts.scales import set_date_ticks, set_percent_ticks, to_day_numbers
from rankdrift.analysis.charts.style import COLOURS, add_legend, create_figure, use_chart_style
from rankdrift.errors import InputError

_MAX_TARGET_LINES = 3
_MAX_UNSMOOTHED_DATES = 45


@use_chart_style()
def plot_visibility(visibility: pd.DataFrame, domains: pd.DataFrame) -> Figure:
    """Plot the share of visibility over time of the targets and the leading domains, six in all.

    Args:
        visibility: `Drift.visibility`.
        domains: `Drift.domains`.

    Returns:
        The figure.

    Raises:
        InputError: If `visibility` is empty.

    Example:
        ::

            result = drift(results)
            figure = plot_visibility(result.visibility, result.domains)
    """
    if visibility.empty:
        raise InputError("There is no visibility to plot: no list's top ten is known.")
    target_names = domains.loc[domains["is_target"], "domain"].head(_MAX_TARGET_LINES)
    names = pd.concat([target_names, domains["domain"]]).drop_duplicates().head(len(COLOURS))
    is_smoothed = visibility["date"].nunique() > _MAX_UNSMOOTHED_DATES
    tracks = []
    for name in names:
        rows = visibility[visibility["domain"] == name]
        times, states = to_day_numbers(rows["date"]), np.full(len(rows), "ranked")
        shares = rows.set_index("date")["share"].rolling("7D" if is_smoothed else "1D").mean()
        tracks.append(Track(truncate_label(name, 24), times, shares.to_numpy(), states))
    figure = create_figure("Share of visibility over time", 3)
    axes = figure.subplots()
    draw_lines(axes, tracks)
    if len(target_names):
        axes.lines[0].set(linewidth=2.4, zorder=3)
    title = "Share of visibility" + (", 7-day moving average" if is_smoothed else "")
    axes.set(title=title, ylim=(0, 1.08 * axes.dataLim.y1))
    set_percent_ticks(axes.yaxis)
    set_date_ticks(axes, tracks[0].times[0], tracks[0].times[-1])
    add_legend(figure, build_legend_handles(tracks))
    return figure
