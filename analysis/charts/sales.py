"""The figures of Sakurai and Tajima, and the figures of the statistical evidence."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rankdrift.analysis.charts.marks import create_labelled_rows, draw_histogram, draw_scatter
from rankdrift.analysis.charts.scales import (
    choose_scale,
    set_number_ticks,
    set_percent_ticks,
    to_float_array,
)
from rankdrift.analysis.charts.style import (
    BLUE,
    COLOURS,
    GREY,
    INK,
    SKY,
    VERMILION,
    add_legend,
    create_figure,
    create_legend_handle,
    use_chart_style,
)
from rankdrift.analysis.sales.models import get_model
from rankdrift.analysis.sales.panel import FEATURE_LABELS
lazy from rankdrift.analysis.sales import Regression

_MAX_MARKED_WEEKS = 26
# The RMSE of a poor c can be orders of magnitude higher, so the y axis is limited.
_Y_LIMIT_FACTOR = 1.5


@use_chart_style()
def weeks_per_work(result: Regression) -> Figure:
    """Plot the number of works by their number of fitted weeks.

    Args:
        result: The result of `regress`.

    Returns:
        A histogram.

    Example:
        >>> figure = weeks_per_work(regress(panel))
    """
    figure = create_figure("Number of works by their weeks in the models", 2.8)
    axes = figure.subplots()
    draw_histogram(axes, to_float_array(result.works["weeks"]), first=1)
    axes.set(title="Works", xlabel="Weeks in the models")
    return figure


@use_chart_style()
def rmse_against_c(result: Regression, feature: str) -> Figure:
    """Plot RMSE against c, with a marker at each model's selected c.

    Args:
        result: The result of `regress`.
        feature: "rank" or "snippet".

    Returns:
        A line chart of the baseline and the models of `feature`.

    Example:
        >>> figure = rmse_against_c(regress(panel), "rank")
    """
    figure = create_figure(f"RMSE against c for the {FEATURE_LABELS[feature]} models", 2.9)
    axes = figure.subplots()
    models = _filter_by_feature(result.models, feature)
    handles, highest = [], models["rmse"].max()
    y_limit = highest * _Y_LIMIT_FACTOR
    for model in models.itertuples():
        curve, line_style = (
            result.c_curves[result.c_curves["model"] == model.model],
            _get_line_style(model.model),
        )
        if curve.empty:
            line_style |= {"marker": "", "linestyle": "--" if model.model == "baseline" else ":"}
            handles.append(axes.axhline(model.rmse, **line_style))
            continue
        is_selected = (curve["c"] == model.c).tolist()
        errors = curve["rmse"].clip(upper=100 * y_limit)
        line_style |= {"markevery": is_selected, "markersize": 8}
        handles += axes.plot(curve["c"], errors, **line_style)
        highest = max(highest, errors.max())
    lowest, highest = models["rmse"].min(), min(highest, y_limit)
    margin = 0.07 * max(highest - lowest, 0.01 * highest) or 1
    axes.set(title="RMSE", xlabel="c", xlim=(0, 4), ylim=(lowest - margin, highest + margin))
    set_number_ticks(axes.xaxis, 4)
    set_number_ticks(axes.yaxis)
    add_legend(figure, handles)
    return figure


@use_chart_style()
def click_through_curve(result: Regression) -> Figure:
    """Plot the click-through curve that the regression used.

    Args:
        result: The result of `regress`.

    Returns:
        A line chart of rate by position.

    Example:
        >>> figure = click_through_curve(regress(panel))
    """
    figure = create_figure("Click-through rate by position", 2.9)
    axes = figure.subplots()
    curve = result.ctr_curve
    axes.plot(curve["position"], curve["ctr"], color=BLUE, marker="o")
    axes.set(title="Click-through rate", xlabel="Position (1 is the first result)")
    axes.set_ylim(0, curve["ctr"].max() * 1.08)
    set_number_ticks(axes.xaxis, 10, integer=True)
    set_percent_ticks(axes.yaxis)
    return figure


@use_chart_style()
def weekly_rmse(result: Regression, feature: str | None) -> Figure:
    """Plot each model's RMSE by week.

    Args:
        result: The result of `regress`.
        feature: "rank" or "snippet", or None for only the baseline.

    Returns:
        A line chart of the baseline and the models of `feature`.

    Example:
        >>> figure = weekly_rmse(regress(panel), "rank")
    """
    figure = create_figure("RMSE of each model in each week", 2.9)
    axes = figure.subplots()
    rows, handles = _filter_by_feature(result.weekly, feature), []
    for model, weeks in rows.groupby("model", sort=False):
        errors = weeks.set_index("week")["rmse"]
        # Insert NaN for missing weeks, so that the line has a gap.
        errors = errors.reindex(errors.index.union(errors.index[:-1] + 1))
        marker_step = -(-len(weeks) // _MAX_MARKED_WEEKS)
        handles += axes.plot(errors.index, errors, markevery=marker_step, **_get_line_style(model))
    axes.set(title="RMSE", xlabel="Week", ylim=(0, rows["rmse"].max() * 1.08 or 1))
    set_number_ticks(axes.xaxis, 7, integer=True)
    set_number_ticks(axes.yaxis)
    add_legend(figure, handles)
    return figure


@use_chart_style()
def predicted_against_actual(result: Regression, model: str, beside: str = "baseline") -> Figure:
    """Plot held-out predictions against actual sales.

    Args:
        result: The result of `regress`.
        model: The name of the model to plot.
        beside: A model whose predictions the axis limits also cover, for comparing two figures.

    Returns:
        A scatter plot with the identity line.

    Example:
        >>> figure = predicted_against_actual(regress(panel), "rank_exp")
    """
    figure = create_figure(f"Sales predicted by {model} against actual sales", 4.0)
    axes = figure.subplots()
    rows = result.predictions
    values = rows[["sales", model, beside]].to_numpy(dtype=float).ravel()
    scale, low, high = choose_scale(values), values.min(), values.max()
    margin = 0.04 * (high - low) or 1
    limits = (low / 1.2, high * 1.2) if scale == "log" else (low - margin, high + margin)
    axes.set(xscale=scale, yscale=scale, xlim=limits, ylim=limits)
    draw_scatter(figure, axes, to_float_array(rows["sales"]), to_float_array(rows[model]), "Weeks")
    axes.plot(limits, limits, color=INK, linestyle="--", linewidth=1)
    suffix = " (log scale)" if scale == "log" else ""
    label = "Sales estimated from chart ranks" if result.sales_estimates else "Actual sales"
    axes.set(title=f"Predicted sales{suffix}", xlabel=f"{label}{suffix}")
    set_number_ticks(axes.xaxis)
    set_number_ticks(axes.yaxis)
    return figure


@use_chart_style()
def permutation_distribution(result: Regression, feature: str) -> Figure:
    """Plot the null distribution of the minimum RMSE, with the observed value.

    Args:
        result: The result of `regress`, with `permutations` above 0.
        feature: "rank" or "snippet".

    Returns:
        One histogram per permutation test.

    Example:
        >>> figure = permutation_distribution(regress(panel), "rank")
    """
    evidence = result.evidence[feature]
    all_tests = {"all weeks pooled": evidence.pooled, "mean of the weeks": evidence.weekly}
    tests = {name: test for name, test in all_tests.items() if test is not None}
    description = f"Best RMSE with each {FEATURE_LABELS[feature]} shuffled among works"
    figure = create_figure(description, 0.6 + 1.55 * len(tests))
    for axes, (name, test) in zip(
        figure.subplots(len(tests), squeeze=False)[:, 0], tests.items(), strict=True
    ):
        low = min(test.observed, test.shuffled.min())
        high = max(test.observed, test.shuffled.max())
        margin = max(0.02 * (high - low), 1e-5 * high) or 1
        counts, edges = np.histogram(test.shuffled, 40, (low - margin, high + margin))
        axes.stairs(counts, edges, fill=True, color=SKY)
        axes.axvline(test.observed, color=VERMILION, linewidth=2)
        axes.set_title(f"Shuffles, {name}: p = {test.p:.3f}")
        set_number_ticks(axes.xaxis, 4)
        set_number_ticks(axes.yaxis, 3, integer=True)
    axes.set_xlabel("Best RMSE of any model and c")
    handles = [
        create_legend_handle("shuffled", SKY, "s", markersize=9),
        create_legend_handle("real data", VERMILION, line="-"),
    ]
    add_legend(figure, handles)
    return figure


@use_chart_style()
def effect_intervals(result: Regression) -> Figure:
    """Plot each effect with its 95% interval, also without each influential work.

    Args:
        result: The result of `regress`.

    Returns:
        A forest plot.

    Example:
        >>> figure = effect_intervals(regress(panel))
    """
    rows = []
    for feature, evidence in result.evidence.items():
        if interval := evidence.estimate.interval:
            estimate_text = f"{interval.effect:.2f} ({interval.low:.2f} to {interval.high:.2f})"
            name = f"{FEATURE_LABELS[feature].capitalize()}: {estimate_text.replace('-', '−')}"
            if evidence.verdict == "inconclusive":
                name += ", inconclusive"
            rows.append((name, interval, True))
            rows += [
                (f"without {work}", refit.interval, False)
                for work, refit in evidence.estimate.drivers
                if refit.interval
            ]
    figure, axes = create_labelled_rows(
        "Effects and their 95% intervals", [name for name, *_ in rows]
    )
    for row, (_, interval, is_full_sample) in enumerate(rows):
        color, width = (BLUE, 2.6) if is_full_sample else (GREY, 1.2)
        axes.plot([interval.low, interval.high], [row, row], color=color, linewidth=width)
        axes.plot(interval.effect, row, "o", color=color, markersize=3 + 2 * width)
        axes.texts[row].set_color(INK if is_full_sample else GREY)
    # Draw the zero line in segments, so that it does not cross the labels.
    heights = np.arange(len(rows))
    axes.vlines(np.zeros(len(rows)), heights - 0.18, heights + 0.28, INK, linewidth=1)
    axes.set_xlabel("Effect on log sales (the upright line is none)")
    set_number_ticks(axes.xaxis, 6)
    return figure


def _filter_by_feature(rows: pd.DataFrame, feature: str | None) -> pd.DataFrame:
    return rows[
        rows["model"].map(lambda name: get_model(name).feature in (None, feature)).astype(bool)
    ]


def _get_line_style(model: str) -> dict[str, Any]:
    """Return the Matplotlib line properties of `model`, from its declared `PlotStyle`."""
    if model == "baseline":
        return {"label": model, "color": INK, "linestyle": "--", "marker": ".", "zorder": 3}
    style = get_model(model).style
    color = COLOURS[style.color_index % len(COLOURS)]
    # Unfilled markers keep models with equal errors visible.
    marker = {"marker": style.marker, "markersize": style.marker_size, "fillstyle": "none"}
    return {"label": model, "color": color, **marker}
