"""Figures of views and of visits from search."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rankdrift.analysis.charts.labels import truncate_label
from rankdrift.analysis.charts.marks import create_labelled_rows
from rankdrift.analysis.charts.scales import set_number_ticks, set_percent_ticks
from rankdrift.analysis.charts.style import (
    BLUE,
    FAINT,
    GREY,
    INK,
    VERMILION,
    add_legend,
    create_figure,
    create_legend_handle,
    use_chart_style,
)
from rankdrift.analysis.referrals.attention import Attention
from rankdrift.analysis.referrals.result import ReferralRegression
from rankdrift.core.months import add_months, to_month_number
from rankdrift.presentation.referrals import FEATURE_LABELS

_CURVE_HEIGHT = 0.62  # of a row; the label takes the rest
_REFERRER_STYLES = {
    "search_referrals": ("from search", BLUE, "o"),
    "link_referrals": ("from links in Wikipedia", VERMILION, "s"),
    "other_referrals": ("other", GREY, "^"),
}


@use_chart_style()
def draw_referral_effects(result: ReferralRegression) -> Figure:
    """Plot each estimated effect of `result` with its 95% interval."""
    estimates = {name: item for name, item in result.evidence.items() if item.design}
    names = [f"{FEATURE_LABELS[name]}, {item.design} articles" for name, item in estimates.items()]
    figure, axes = create_labelled_rows("Effects on visits from search", names)
    for row, item in enumerate(estimates.values()):
        low, effect, high = np.array([item.low, item.effect, item.high])
        axes.plot([low, high], [row, row], color=BLUE, linewidth=2.6)
        axes.plot(effect, row, "o", color=BLUE, markersize=8)
        axes.vlines(0, row - 0.18, row + 0.28, INK, linewidth=1)
    axes.set_xlabel("Effect on log visits (the upright line is none)")
    set_number_ticks(axes.xaxis, 6)
    return figure


@use_chart_style()
def draw_referrals_by_rank(result: ReferralRegression) -> Figure:
    """Plot the referral ratio against position, net of the month and article effects."""
    rows, evidence = result.used_rows, result.evidence["rank"]
    logs = pd.DataFrame(
        {
            "x": np.log1p(rows["search_rank"]),
            "y": np.log(rows["search_referrals"] / rows["link_referrals"]),
        }
    )
    is_within = evidence.design == "within"
    centered = logs - logs.groupby(rows["article"]).transform("mean") if is_within else logs.copy()
    centered["y"] -= centered["y"].groupby(rows["month"]).transform("mean") - centered["y"].mean()
    figure = create_figure("Search referrals per link referral against position")
    axes = figure.subplots()
    axes.plot(*np.exp(centered.to_numpy()).T, "o", color=BLUE, alpha=0.45, markeredgewidth=0)
    if evidence.effect is not None:
        ends = np.array([centered["x"].min(), centered["x"].max()])
        line = centered["y"].mean() + evidence.effect * (ends - centered["x"].mean())
        axes.plot(np.exp(ends), np.exp(line), color=VERMILION)
    axes.set(xscale="log", yscale="log")
    axes.set_xlabel(
        "Position, relative to the article's mean" if is_within else "Position (1 is the top)"
    )
    axes.set_title("Search referrals per link referral" + (", relative" if is_within else ""))
    set_number_ticks(axes.xaxis, 6)
    set_number_ticks(axes.yaxis, 6)
    return figure


@use_chart_style()
def draw_view_curves(result: Attention, works: pd.DataFrame) -> Figure:
    """Plot the daily views of `works` (rows of `result.works`), each scaled to its own peak."""
    figure = create_figure("Daily views around each work's start", 0.6 + 0.62 * len(works))
    axes = figure.subplots()
    offsets = result.daily_views["days_from_start"]
    days = np.arange(min(offsets.min(), -1), max(offsets.max(), 1) + 1)
    curves = result.daily_views.set_index("days_from_start").groupby("work")["views"]
    label: dict[str, Any] = {
        "transform": axes.get_yaxis_transform(),
        "size": 10.5,
        "in_layout": False,
    }
    for row, (work, peak) in enumerate(zip(works["work"], works["peak_views"], strict=True)):
        heights = _CURVE_HEIGHT * curves.get_group(work).reindex(days).to_numpy() / max(peak, 1)
        axes.fill_between(days, -row, heights - row, color=BLUE, alpha=0.15, linewidth=0)
        axes.plot(days, heights - row, color=BLUE, linewidth=1.2)
        axes.text(0, 0.68 - row, truncate_label(work, 21), **label)
        axes.text(1, 0.68 - row, f"peak {peak:,}", ha="right", color=GREY, **label)
    baselines = -np.arange(len(works))
    axes.hlines(baselines, days[0], days[-1], FAINT, linewidth=0.8)
    axes.vlines(np.zeros(len(works)), baselines, baselines + _CURVE_HEIGHT, INK, linewidth=0.8)
    axes.set(xlim=(days[0], days[-1]), ylim=(0.9 - len(works), 0.95), yticks=[])
    axes.set_xlabel("Days from the start")
    axes.spines["left"].set_visible(False)
    set_number_ticks(axes.xaxis, 6, integer=True)
    return figure


@use_chart_style()
def draw_search_shares(result: Attention) -> Figure:
    """Plot each work's share of visits from search against its views."""
    works = result.works.dropna(subset="search_share")
    figure = create_figure("Share of visits from search against views")
    axes = figure.subplots()
    axes.plot(works["views"] / works["day_count"], works["search_share"], "o", color=BLUE)
    axes.set(title="Share of visits from search", xlabel="Mean views a day", ylim=(0, 1))
    axes.set_xlim(left=0)
    set_number_ticks(axes.xaxis)
    set_percent_ticks(axes.yaxis)
    return figure


@use_chart_style()
def draw_monthly_referrals(referrals: pd.DataFrame) -> Figure:
    """Plot one article's rows of `monthly_referrals`. A month without a count is a gap."""
    first = referrals["month"].min()
    offsets = referrals["month"].map(to_month_number) - to_month_number(first)
    counts = referrals.set_index(offsets).reindex(range(offsets.max() + 1))
    figure = create_figure("Visits a month, by referrer", 2.8)
    axes = figure.subplots()
    handles = []
    for column, (name, color, marker) in _REFERRER_STYLES.items():
        axes.plot(counts.index, counts[column], color=color, marker=marker)
        handles.append(create_legend_handle(name, color, marker, "-"))
    ticks = range(0, len(counts), -(-len(counts) // 4))
    axes.set_xticks(ticks, [add_months(first, tick) for tick in ticks])
    axes.set(title="Visits a month", xlim=(-0.5, len(counts) - 0.5))
    axes.set_ylim(0, axes.get_ylim()[1] * 1.1)
    set_number_ticks(axes.yaxis, 4, integer=True)
    add_legend(figure, handles)
    return figure
