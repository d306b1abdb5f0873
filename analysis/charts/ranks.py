"""Charts of rank over time. Position 1 is at the top; unranked points are in bands below."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from rankdrift.analysis.charts.labels import truncate_label
from rankdrift.analysis.charts.scales import (
    FloatArray,
    set_date_ticks,
    to_day_numbers,
    to_float_array,
)
from rankdrift.analysis.charts.style import (
    COLOURS,
    GREY,
    MARKERS,
    add_legend,
    create_figure,
    create_legend_handle,
    draw_empty_message,
    use_chart_style,
)
from rankdrift.errors import InputError

POSITION_TITLE = "Position (1 is the first result)"
_SERIES_KEYS = (
    "query",
    "target",
    "article",
    "engine",
    "language",
    "country",
    "location",
    "device",
    "source",
)
_MAX_MARKER_COUNT = 45
_MAX_INTERVAL_RATIO = 4


class Track(NamedTuple):
    """One series in time order. `values` is NaN wherever the state is not `ranked`."""

    name: str
    times: FloatArray
    values: FloatArray
    states: NDArray[np.str_]


@use_chart_style()
def rank_over_time(points: pd.DataFrame, shifts: pd.DataFrame | None = None) -> Figure:
    """Plot the rank of up to six series over time.

    A line is interrupted at each point whose state is not "ranked".

    Args:
        points: The rows of `Drift.points` to plot.
        shifts: The rows of `Drift.shifts` for those series, drawn as dotted vertical lines.

    Returns:
        The figure.

    Raises:
        InputError: If `points` has more than six series.

    Example:
        ::

            figure = rank_over_time(result.points[result.points["series"] == 0])
    """
    tracks = build_tracks(points, "date", "rank")
    if len(tracks) > len(COLOURS):
        raise InputError(f"A chart can show {len(COLOURS)} series at most, not {len(tracks)}.")
    figure = create_figure(POSITION_TITLE + " over time", 2.6 if len(tracks) < 3 else 3.4)
    axes = figure.subplots()
    draw_ranks(axes, tracks)
    if not tracks:
        axes.set_xticks([])
        return figure
    times = np.concatenate([track.times for track in tracks])
    set_date_ticks(axes, times.min(), times.max())
    handles = build_legend_handles(tracks)
    if shifts is not None and not shifts.empty:
        for day in to_day_numbers(shifts["date"]):
            axes.axvline(day, color=GREY, linestyle=":", linewidth=1.2, zorder=1)
        handles.append(create_legend_handle("lasting shift", GREY, line=":"))
    add_legend(figure, handles, columns=1)
    return figure


def build_tracks(rows: pd.DataFrame, time_column: str, value_column: str) -> list[Track]:
    """Return one track per series in `rows`, labeled with the keys that distinguish it."""
    varying_keys = [name for name in _SERIES_KEYS if name in rows and rows[name].nunique() > 1]
    other_keys = [name for name in varying_keys if name != "engine"]
    if other_keys and not rows.drop_duplicates(varying_keys).duplicated(other_keys).any():
        varying_keys = other_keys
    if (
        "query" in varying_keys
        and not rows.drop_duplicates(varying_keys)["query"].duplicated().any()
    ):
        varying_keys = ["query"]
    groups: Mapping[tuple[str, ...], pd.DataFrame] = (
        dict(list(rows.groupby(varying_keys, sort=False, dropna=False)))
        if varying_keys
        else {(): rows}
    )
    tracks = []
    for names, group in groups.items():
        if group.empty:
            continue
        times = to_day_numbers(group[time_column])
        order = times.argsort(kind="stable")
        states = group["state"].to_numpy(dtype=str)
        values = np.where(states == "ranked", to_float_array(group[value_column]), np.nan)
        name = truncate_label(", ".join(str(name) for name in names if name) or "not stated")
        tracks.append(Track(name, times[order], values[order], states[order]))
    return tracks


def build_legend_handles(tracks: Sequence[Track]) -> list[Line2D]:
    """Return one legend handle per track, or [] for a single track."""
    if len(tracks) < 2:
        return []
    return [
        create_legend_handle(track.name, *_get_line_style(index), "-")
        for index, track in enumerate(tracks)
    ]


def draw_lines(axes: Axes, tracks: Sequence[Track]) -> None:
    """Draw each of `tracks` as a line, with fewer markers above `_MAX_MARKER_COUNT` points."""
    for index, track in enumerate(tracks):
        color, marker = _get_line_style(index)
        times, values = _insert_line_breaks(track)
        has_value = np.pad(~np.isnan(values), 1)
        is_dense = len(track.times) > _MAX_MARKER_COUNT
        # An isolated point has no line segment, so it always needs a marker.
        has_marker = (
            has_value[1:-1] & ~(has_value[:-2] | has_value[2:]) if is_dense else has_value[1:-1]
        )
        if is_dense and len(tracks) > 1:
            has_marker[:: len(has_marker) // 8] = True
        axes.plot(
            times,
            values,
            color=color,
            marker=marker,
            markevery=has_marker.tolist(),
            markersize=3 if is_dense else 4.5,
            linewidth=1.1 if is_dense else 1.6,
        )


def _insert_line_breaks(track: Track) -> tuple[FloatArray, FloatArray]:
    """Return the times and values of `track`, with NaN in each long interval without a search."""
    intervals = np.diff(track.times)
    median_interval = max(float(np.median(intervals)), 1) if intervals.size else 1
    break_indexes = np.flatnonzero(intervals > _MAX_INTERVAL_RATIO * median_interval) + 1
    return np.insert(track.times, break_indexes, np.nan), np.insert(
        track.values, break_indexes, np.nan
    )


def draw_ranks(axes: Axes, tracks: Sequence[Track], extra_ranks: Sequence[float] = ()) -> None:
    """Draw `tracks` on an inverted axis, labeled in positions, that also includes `extra_ranks`."""
    axes.set_title(POSITION_TITLE)
    ranks = np.concatenate([extra_ranks, *(track.values for track in tracks)])
    if not ranks.size:
        draw_empty_message(axes, "no searches")
        return
    draw_lines(axes, tracks)
    max_rank = max(float(np.nanmax(ranks, initial=0)), 3)
    locator = MaxNLocator(5, steps=[1, 2, 5, 10], integer=True)
    ticks = [float(position) - 1 for position in locator.tick_values(1, max_rank + 1)]
    ticks = [0.0, *(tick for tick in ticks if 0.11 * max_rank < tick <= max_rank)]
    tick_labels = [f"{tick + 1:.0f}" for tick in ticks]

    band_height = max_rank * max(0.19, 0.07 * len(tracks))
    bottom = bands_top = max_rank * 1.08
    bands = {
        "absent": [track.states == "absent" for track in tracks],
        "no data": [~np.isin(track.states, ["ranked", "absent"]) for track in tracks],
    }
    for band, masks in bands.items():
        if not any(mask.any() for mask in masks):
            continue
        for index, (track, mask) in enumerate(zip(tracks, masks, strict=True)):
            color, marker = _get_line_style(index)
            axes.plot(
                track.times[mask],
                np.full(mask.sum(), bottom + band_height * (index + 0.5) / len(tracks)),
                linestyle="none",
                color=color,
                marker=marker if band == "absent" else "x",
                markerfacecolor="white",
            )
        ticks.append(bottom + band_height / 2)
        tick_labels.append(band)
        bottom += band_height
    if bottom > bands_top:
        axes.axhspan(bands_top, bottom, color="#f1f3f4", linewidth=0, zorder=0)
    axes.set_yticks(ticks, tick_labels)
    axes.set_ylim(bottom, -max_rank * 0.08)
    for tick, line in zip(ticks, axes.get_ygridlines(), strict=True):
        line.set_visible(tick < bands_top)


def _get_line_style(index: int) -> tuple[str, str]:
    """Return the color and marker of the track at `index`."""
    return COLOURS[index % len(COLOURS)], MARKERS[index % len(MARKERS)]
