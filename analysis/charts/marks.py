"""Plot types that several charts share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure

from rankdrift.analysis.charts.labels import truncate_label
from rankdrift.analysis.charts.scales import FloatArray, set_number_ticks
from rankdrift.analysis.charts.style import (
    BLUE,
    FAINT,
    SKY,
    add_legend,
    create_figure,
    create_legend_handle,
)

MAX_SCATTER_POINTS = 1500
_MAX_BAR_COUNT = 60
_BIN_THRESHOLDS = (1, 5, 25, 125)
_BIN_COLORS = ("#a6d1ec", SKY, BLUE, "#00263d")
_BIN_COLORMAP = ListedColormap(_BIN_COLORS)


def draw_scatter(
    figure: Figure, axes: Axes, x: FloatArray, y: FloatArray, plural_noun: str
) -> None:
    """Draw a scatter plot of `x` and `y`, or a hexbin plot above `MAX_SCATTER_POINTS` points.

    Set the scales and any limits of `axes` first: the hexagons span them. `plural_noun` names the
    points in the legend.
    """
    axes.grid(axis="x")
    if len(x) <= MAX_SCATTER_POINTS:
        axes.plot(x, y, "o", color=BLUE, alpha=0.55, markersize=4, markeredgewidth=0)
        return
    scales: dict[str, Any] = {"xscale": axes.get_xscale(), "yscale": axes.get_yscale()}
    if not axes.get_autoscalex_on():
        limits = [*axes.get_xlim(), *axes.get_ylim()]
        scales["extent"] = np.log10(limits) if axes.get_xscale() == "log" else limits
    cells = axes.hexbin(x, y, gridsize=28, mincnt=1, cmap=_BIN_COLORMAP, linewidths=0.2, **scales)
    cells.set_norm(BoundaryNorm([*_BIN_THRESHOLDS, np.inf], _BIN_COLORMAP.N))
    max_count = np.max(np.asarray(cells.get_array()))
    handles = [
        create_legend_handle(f"{threshold:,}+", color, "h", markersize=9)
        for threshold, color in zip(_BIN_THRESHOLDS, _BIN_COLORS, strict=True)
        if threshold <= max_count
    ]
    add_legend(figure, handles, columns=len(handles), title=f"{plural_noun} in a hexagon")


def draw_histogram(axes: Axes, values: FloatArray, first: int) -> None:
    """Draw a histogram of the integers `values` from `first`, in at most `_MAX_BAR_COUNT` bars."""
    span = int(values.max()) - first + 1
    width = -(-span // _MAX_BAR_COUNT)
    counts = np.bincount((values.astype(int) - first) // width)
    centers = first + np.arange(len(counts)) * width + (width - 1) / 2
    axes.bar(centers[counts > 0], counts[counts > 0], 0.8 * width, color=BLUE)
    axes.set_xlim(first - 0.7 * width, max(centers[-1], first + 4) + 0.7 * width)
    set_number_ticks(axes.xaxis, 7, integer=True)
    set_number_ticks(axes.yaxis, 4, integer=True)


def create_labelled_rows(description: str, names: Sequence[str]) -> tuple[Figure, Axes]:
    """Create a figure with row i at y = i, below the full-width label `names[i]`."""
    figure = create_figure(description, 0.6 + 0.48 * len(names))
    axes = figure.subplots()
    axes.set(ylim=(len(names) - 0.72, -0.72), yticks=[])
    axes.spines["left"].set_visible(False)
    transform = axes.get_yaxis_transform()
    axes.hlines(np.arange(len(names) - 1) + 0.28, 0, 1, FAINT, linewidth=0.8, transform=transform)
    for row, name in enumerate(names):
        axes.text(
            0, row - 0.27, truncate_label(name, 30), transform=transform, size=10.5, in_layout=False
        )
    return figure, axes
