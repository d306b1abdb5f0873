"""The style that all figures share.

The figure width fits a phone screen or a journal column, so figures are never scaled down.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

WIDTH_INCHES = 4.8
INK, GREY, FAINT = "#1f2933", "#66707a", "#e3e6e9"
# The Okabe-Ito colorblind-safe palette. Marker shapes encode the same distinction.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9"),
)
MARKERS = ("o", "s", "^", "D", "v", "P")

LATIN_FONT = "DejaVu Sans"
# This font has a glyph for every code point, so layout does not depend on installed fonts.
MEASURING_FONT = "Last Resort High-Efficiency"

_RC_PARAMS: dict[Any, Any] = {
    "font.family": [LATIN_FONT, MEASURING_FONT],
    "font.size": 11,
    "text.parse_math": False,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "figure.constrained_layout.hspace": 0.05,
    "grid.color": FAINT,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.labelsize": 10.5,
    "ytick.labelsize": 10.5,
    "lines.linewidth": 1.6,
    "lines.solid_capstyle": "butt",
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "legend.fontsize": 10.5,
    "legend.title_fontsize": 10.5,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.2,
    "legend.labelspacing": 0.3,
    "legend.borderaxespad": 0.1,
    "timezone": "UTC",
    "svg.fonttype": "none",
    "svg.hashsalt": "rankdrift",
}
_style_lock = threading.RLock()


@contextmanager
def use_chart_style() -> Iterator[None]:
    """Apply the shared style while a figure is built or saved.

    Matplotlib's rcParams are global, so a lock serializes threads.
    """
    with _style_lock, matplotlib.style.context("default"), matplotlib.rc_context(_RC_PARAMS):
        yield


def create_figure(description: str, height_inches: float = 3.2) -> Figure:
    """Create a figure of the standard width.

    Args:
        description: The accessible name, for screen readers.
        height_inches: The figure height.

    Returns:
        An empty figure with constrained layout.
    """
    figure = Figure(figsize=(WIDTH_INCHES, height_inches), dpi=72, layout="constrained")
    figure.set_label(description)
    return figure


def create_legend_handle(
    name: str, color: str, marker: str = "", line: Any = "none", **style: Any
) -> Line2D:
    """Create a legend handle.

    Args:
        name: The label.
        color: The line and marker color.
        marker: A Matplotlib marker, or "" for none.
        line: A Matplotlib line style.
        **style: Further `Line2D` properties.

    Returns:
        A line without data.
    """
    return Line2D([], [], label=name, color=color, marker=marker, linestyle=line, **style)


def add_legend(
    figure: Figure, handles: Sequence[Artist], columns: int = 2, title: str | None = None
) -> None:
    """Add a legend below the axes, and increase the figure height by the legend's height.

    Args:
        figure: The figure to modify.
        handles: The labelled legend handles. If empty, no legend is added.
        columns: The number of legend columns.
        title: The legend title.
    """
    if not handles:
        return
    row_count = -(-len(handles) // columns) + bool(title)
    figure.set_figheight(figure.get_figheight() + 0.21 * row_count + 0.1)
    labels = [str(handle.get_label()) for handle in handles]
    figure.legend(
        handles, labels, loc="outside lower left", ncols=columns, title=title, alignment="left"
    )


def draw_empty_message(axes: Axes, message: str) -> None:
    """Draw a message in place of data.

    Args:
        axes: The empty axes.
        message: The text to center in `axes`.
    """
    axes.set_yticks([])
    axes.text(0.5, 0.5, message, transform=axes.transAxes, ha="center", va="center", color=GREY)
