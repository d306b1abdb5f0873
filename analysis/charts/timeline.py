"""One work's sales, views, rank and snippet length on one time axis."""

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from rankdrift.analysis.charts.ranks import (
    Track,
    build_legend_handles,
    build_tracks,
    draw_lines,
    draw_ranks,
)
from rankdrift.analysis.charts.scales import (
    FloatArray,
    set_date_ticks,
    set_number_ticks,
    to_day_numbers,
    to_float_array,
)
from rankdrift.analysis.charts.style import (
    BLUE,
    GREY,
    VERMILION,
    add_legend,
    create_figure,
    create_legend_handle,
    draw_empty_message,
    use_chart_style,
)
from rankdrift.errors import InputError
from rankdrift.presentation.text import format_count


@use_chart_style()
def work_timeline(
    weeks: pd.DataFrame,
    daily_views: pd.DataFrame | None = None,
    searches: pd.DataFrame | None = None,
) -> Figure:
    """Plot one work's sales, views, search rank and snippet length on a shared time axis.

    The axis extends beyond `weeks` by at most their own duration on each side. If a week has no
    date, the axis shows week numbers and only `weeks` is plotted.

    Args:
        weeks: The work's rows of the view `panel`.
        daily_views: The work's rows of the view `daily_views`.
        searches: The work's rows of the view `wikipedia_ranks`.

    Returns:
        The figure.

    Raises:
        InputError: If `weeks` is empty.

    Example:
        ::

            figure = work_timeline(panel[panel["work"] == "generated-0001"])
    """
    if weeks.empty:
        raise InputError("The work has no weeks to draw: `weeks` is empty.")
    weeks = weeks.sort_values("week")
    is_dated = "week_start" in weeks and bool(weeks["week_start"].notna().all())
    width = 7 if is_dated else 1
    centers = to_day_numbers(weeks["week_start"]) + 3 if is_dated else to_float_array(weeks["week"])
    first, last = centers[0] - width / 2, centers[-1] + width / 2
    time_range = (2 * first - last, 2 * last - first) if is_dated else (np.inf, -np.inf)
    views, _ = _filter_time_range(daily_views, "day", time_range)
    visible_searches, omitted_count = _filter_time_range(searches, "observed_at", time_range)

    figure = create_figure("Sales, views, search rank and snippet length over time", 6.6)
    sales_axes, views_axes, rank_axes, snippet_axes = figure.subplots(
        4, sharex=True, height_ratios=[1.2, 1, 1.3, 0.8]
    )
    handles = _draw_sales(sales_axes, weeks, centers, width)
    if views is None:
        _draw_amounts(
            views_axes, "Wikipedia views a week", [_build_column_track(centers, weeks, "views")]
        )
    else:
        _draw_amounts(views_axes, "Wikipedia views a day (UTC)", [_build_daily_track(views)])

    ranks = (
        [] if visible_searches is None else build_tracks(visible_searches, "observed_at", "rank")
    )
    lengths = (
        []
        if visible_searches is None
        else build_tracks(visible_searches, "observed_at", "snippet_chars")
    )
    panel_ranks = _build_column_track(centers, weeks, "search_rank").values
    panel_lengths = _build_column_track(centers, weeks, "snippet_chars").values
    draw_ranks(rank_axes, ranks, extra_ranks=panel_ranks[~np.isnan(panel_ranks)].tolist())
    _draw_amounts(snippet_axes, "Snippet length (characters)", lengths, extra_values=panel_lengths)
    edges = np.column_stack([centers - width / 2, centers + width / 2]).ravel()
    for axes, panel_values in ((rank_axes, panel_ranks), (snippet_axes, panel_lengths)):
        axes.plot(edges, panel_values.repeat(2), color=GREY, linestyle="--", zorder=1.8)
    if not np.isnan([panel_ranks, panel_lengths]).all():
        handles.append(create_legend_handle("value that the sales models use", GREY, line="--"))

    if is_dated:
        days = [to_day_numbers(views["day"])] if views is not None else []
        times = np.concatenate([[first, last], *days, *(track.times for track in ranks)])
        set_date_ticks(snippet_axes, times.min(), times.max())
    else:
        snippet_axes.set(xlabel="Week", xlim=(first - 0.2, last + 0.2))
        set_number_ticks(snippet_axes.xaxis, 7, integer=True)
    handles += build_legend_handles(ranks)
    if omitted_count:
        handles.append(
            create_legend_handle(
                f"{format_count(omitted_count, 'search', 'searches')} at other times", GREY
            )
        )
    add_legend(figure, handles, columns=1)
    return figure


def _filter_time_range(
    rows: pd.DataFrame | None, time_column: str, time_range: tuple[float, float]
) -> tuple[pd.DataFrame | None, int]:
    """Return the `rows` within `time_range` (None if there are none), and the omitted count."""
    if rows is None or rows.empty:
        return None, 0
    days = to_day_numbers(rows[time_column])
    selected = rows[(days >= time_range[0]) & (days <= time_range[1])]
    return None if selected.empty else selected, len(rows) - len(selected)


def _build_column_track(times: FloatArray, rows: pd.DataFrame, column: str) -> Track:
    values = to_float_array(rows[column]) if column in rows else np.full(len(rows), np.nan)
    return Track(column, times, values, np.array([], str))


def _build_daily_track(views: pd.DataFrame) -> Track:
    """Return the track of `views`, with NaN for each missing day."""
    by_day = views.set_index(to_day_numbers(views["day"]))
    days = np.arange(by_day.index.min(), by_day.index.max() + 1)
    return _build_column_track(days, by_day.reindex(days), "views")


def _draw_sales(axes: Axes, weeks: pd.DataFrame, centers: FloatArray, width: int) -> list[Artist]:
    """Draw weekly sales as bars and cutoffs as outlines, and return the legend handles."""
    bases = set(weeks["sales_basis"].dropna()) if "sales_basis" in weeks else set()
    quantity = "relative demand" if "power_law" in bases else "sales"
    axes.set_title(f"Estimated {quantity} a week, from chart ranks" if bases else "Sales a week")
    sales, cutoffs = (
        _build_column_track(centers, weeks, column).values for column in ("sales", "cutoff")
    )
    has_sales = ~np.isnan(sales)
    is_below_cutoff, is_unknown = ~has_sales & ~np.isnan(cutoffs), ~has_sales & np.isnan(cutoffs)
    if is_unknown.all():
        draw_empty_message(axes, "not collected")
        return []
    handles: list[Artist] = []
    axes.bar(centers[has_sales], sales[has_sales], width * 0.8, color=BLUE)
    if is_below_cutoff.any():
        outline = {"facecolor": "none", "edgecolor": VERMILION}
        axes.bar(centers[is_below_cutoff], cutoffs[is_below_cutoff], width * 0.8, **outline)  # type: ignore[arg-type]
        handles.append(Patch(label="off the chart: sales below this cut-off", **outline))  # type: ignore[arg-type]
    if is_unknown.any():
        axes.plot(centers[is_unknown], np.zeros(is_unknown.sum()), "x", color=GREY, clip_on=False)
        handles.append(create_legend_handle("sales not collected", GREY, "x"))
    set_number_ticks(axes.yaxis, 4, integer=True)
    return handles


def _draw_amounts(
    axes: Axes, title: str, tracks: list[Track], extra_values: FloatArray | None = None
) -> None:
    """Draw `tracks` on an axis from 0 whose range also includes `extra_values`."""
    axes.set_title(title)
    values = np.concatenate(
        [[] if extra_values is None else extra_values, *(track.values for track in tracks)]
    )
    if np.isnan(values).all():
        draw_empty_message(axes, "not known")
        return
    draw_lines(axes, tracks)
    axes.set_ylim(0, max(np.nanmax(values), 1) * 1.15)
    set_number_ticks(axes.yaxis, 3, integer=True)
