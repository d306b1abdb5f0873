"""Charts of a click log: item scores, click-through rate by position, and a subgraph."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Arc, FancyBboxPatch

from rankdrift.analysis.charts.labels import truncate_label
from rankdrift.analysis.charts.marks import draw_scatter
from rankdrift.analysis.charts.scales import (
    choose_scale,
    set_number_ticks,
    set_percent_ticks,
    to_float_array,
)
from rankdrift.analysis.charts.style import (
    BLUE,
    GREEN,
    GREY,
    PURPLE,
    VERMILION,
    WIDTH_INCHES,
    add_legend,
    create_figure,
    create_legend_handle,
    use_chart_style,
)

MEASURE_TITLES = {"smoothed_ctr": "Smoothed CTR", "ctr": "CTR", "clicks": "Clicks"}
_MAX_POSITION_COUNT = 30

# The left and right x coordinates of each column of nodes, in points.
_COLUMN_BOUNDS = {"user": (26, 106), "item": (200, 314)}
_ROW_HEIGHT_POINTS = 27
_EDGE_STYLES: dict[str, tuple[str, dict[str, Any]]] = {
    "ignored": ("ignored: item to user", {"color": VERMILION, "linestyle": (0, (3, 2))}),
    "clicked": ("clicked: user to item", {"color": BLUE, "linestyle": "-"}),
    "similar": ("similar clicks", {"color": GREEN, "linestyle": "-"}),
    "category": ("same category", {"color": PURPLE, "linestyle": "-"}),
}


@use_chart_style()
def score_against(items: pd.DataFrame, measure: str = "ctr") -> Figure:
    """Plot each item's graph score against another measure.

    Args:
        items: `GraphScores.items`. Rows in which `measure` is missing are omitted.
        measure: The column for the x axis: "ctr", "smoothed_ctr" or "clicks".

    Returns:
        The figure.

    Example:
        ::

            figure = score_against(score_graph(events, items).items, "clicks")
    """
    figure = create_figure(f"Graph score against {MEASURE_TITLES[measure]}", 3.6)
    axes = figure.subplots()
    rows = items.dropna(subset=measure)
    scores = to_float_array(rows["score"])
    axes.set_yscale(scale := choose_scale(scores))
    draw_scatter(figure, axes, to_float_array(rows[measure]), scores, "Items")
    axes.set_title("Graph score" + (" (log scale)" if scale == "log" else ""))
    axes.set_xlabel(MEASURE_TITLES[measure])
    set_number_ticks(axes.yaxis)
    if measure == "clicks":
        set_number_ticks(axes.xaxis, integer=True)
    else:
        set_percent_ticks(axes.xaxis)
    return figure


@use_chart_style()
def clicks_by_position(positions: pd.DataFrame) -> Figure:
    """Plot the click-through rate at each position.

    Args:
        positions: `GraphEvaluation.positions`. Only the first 30 rows are plotted.

    Returns:
        The figure.

    Example:
        ::

            figure = clicks_by_position(evaluate_graph(events, items).positions)
    """
    figure = create_figure("Click-through rate by position", 3.3)
    axes = figure.subplots()
    rows = positions.head(_MAX_POSITION_COUNT)
    style: dict[str, Any] = {"color": GREY, "linestyle": "--", "markerfacecolor": "white"}
    handles = axes.plot(rows["position"], rows["raw_ctr"], label="as logged", marker="s", **style)
    if rows["ctr"].notna().any():
        label = "for an average item"
        handles += axes.plot(rows["position"], rows["ctr"], label=label, color=BLUE, marker="o")
    axes.set(title="Click-through rate", xlabel="Position (1 is the first)")
    axes.set_ylim(bottom=0)
    set_number_ticks(axes.xaxis, 7, integer=True)
    set_percent_ticks(axes.yaxis)
    add_legend(figure, handles)
    return figure


@use_chart_style()
def small_graph(edges: pd.DataFrame) -> Figure:
    """Draw a subgraph, with users on the left and items on the right.

    Args:
        edges: The result of `GraphScores.subgraph()`.

    Returns:
        The figure.

    Example:
        ::

            figure = small_graph(score_graph(events, items).subgraph())
    """
    nodes_by_kind = _order_nodes(edges)
    height = _ROW_HEIGHT_POINTS * max(*map(len, nodes_by_kind.values()), 2)
    figure = create_figure("Some users and items of the click graph", (height + 22) / 72)
    axes = figure.subplots()
    axes.set(xlim=(0, WIDTH_INCHES * 72 - 6), ylim=(height, -18))
    axes.set_axis_off()
    y_by_node = {
        (kind, name): height * (index + 0.5) / len(names)
        for kind, names in nodes_by_kind.items()
        for index, name in enumerate(names)
    }
    for kind, (left, right) in _COLUMN_BOUNDS.items():
        axes.text((left + right) / 2, -6, f"{kind.capitalize()}s", ha="center", color=GREY)
    for (kind, name), y in y_by_node.items():
        _draw_node(axes, kind, name, y)
    for edge in edges.itertuples():
        start, end = (
            y_by_node[edge.source_kind, edge.source],
            y_by_node[edge.target_kind, edge.target],
        )
        style = _EDGE_STYLES[edge.kind][1]
        if edge.source_kind != edge.target_kind:
            ys = (start, end) if edge.source_kind == "user" else (end, start)
            is_click = edge.kind == "clicked"
            xs = (_COLUMN_BOUNDS["user"][1], _COLUMN_BOUNDS["item"][0])
            axes.plot(xs, ys, linewidth=1.5 if is_click else 0.8, zorder=1 + is_click / 2, **style)
        elif start < end:
            arc_width = 14 + 36 * (end - start) / height
            side, angle = (0, 90) if edge.kind == "similar" else (1, 270)
            center = (_COLUMN_BOUNDS[edge.source_kind][side], (start + end) / 2)
            line_width = 0.8 + 2 * edge.weight if edge.kind == "similar" else 1.2
            arc_options = {"theta1": angle, "theta2": angle + 180, "linewidth": line_width}
            axes.add_patch(Arc(center, arc_width, end - start, **arc_options, **style))
    legend_styles = [style for kind, style in _EDGE_STYLES.items() if (edges["kind"] == kind).any()]
    add_legend(
        figure,
        [
            create_legend_handle(name, style["color"], line=style["linestyle"])
            for name, style in legend_styles
        ],
    )
    return figure


def _order_nodes(edges: pd.DataFrame) -> dict[str, list[object]]:
    """Return each kind's node order. Sorting items by their users reduces edge crossings."""
    nodes: dict[str, list[object]] = {}
    for kind in _COLUMN_BOUNDS:
        endpoints = [edges[end][edges[f"{end}_kind"] == kind] for end in ("source", "target")]
        nodes[kind] = sorted(pd.concat(endpoints).unique().tolist(), key=str)
    clicks = edges[edges["kind"] == "clicked"]
    mean_user_indexes = (
        clicks["source"].map(nodes["user"].index).astype(float).groupby(clicks["target"]).mean()
    )
    nodes["item"].sort(key=lambda item: mean_user_indexes.get(item, np.inf))
    return nodes


def _draw_node(axes: Axes, kind: str, name: object, y: float) -> None:
    left, right = _COLUMN_BOUNDS[kind]
    shape = f"round,pad=0,rounding_size={9 if kind == 'user' else 2}"
    box = FancyBboxPatch((left, y - 9.5), right - left, 19, boxstyle=shape, zorder=3)
    box.set(facecolor="#f5f7f8", edgecolor=GREY, linewidth=0.8)
    axes.add_patch(box)
    text = truncate_label(name, (right - left - 8) / 10.5)
    axes.text((left + right) / 2, y + 3.7, text, ha="center", fontsize=10.5, zorder=4)
