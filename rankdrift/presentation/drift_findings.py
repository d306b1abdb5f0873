"""The findings of the drift analysis, as sentences."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from rankdrift.analysis.drift.periods import RECENT_PERIOD_DAYS
from rankdrift.analysis.drift.shifts import MIN_DAYS, MIN_SEARCHES
from rankdrift.analysis.drift.targets import SERIES_KEYS
from rankdrift.presentation.positions import format_position
from rankdrift.presentation.text import format_count
lazy from rankdrift.analysis.drift.result import Drift

MAX_DESCRIBED_TARGETS = 4
_MAX_NAMED_GAINERS = 3


def format_share_change(change: float) -> str:
    """Format the difference of two shares in percentage points, with its sign."""
    return f"{100 * change:+z.1f}"


def format_findings(result: Drift) -> list[str]:
    """Format the main results of a drift analysis.

    Args:
        result: The result of `drift`.

    Returns:
        One string of one to three sentences per finding. No count combines several targets.
    """
    series = result.series
    lines = [
        f"{format_count(series['query'].nunique(), 'query', 'queries')} in "
        f"{format_count(len(series), 'series', 'series')}, "
        f"from {series['first_date'].min().date()} to {series['last_date'].max().date()}."
    ]
    for target in result.targets.head(MAX_DESCRIBED_TARGETS).itertuples():
        lines += _describe_target(result, target)
    if (other_count := len(result.targets) - MAX_DESCRIBED_TARGETS) > 0:
        lines.append(f"The table of targets has {format_count(other_count, 'more target')}.")
    lines += _describe_visibility(result)
    lines += _describe_data_checks(result)
    if series["days"].max() == 1:
        lines.append("No query has been searched on two days yet, so nothing can be compared.")
    elif not (lists := result.lists).empty:
        overlap, rbo = np.average(lists[["mean_overlap", "mean_rbo"]], 0, lists["comparisons"])
        lines.append(
            f"From one date to the next, lists keep {overlap:.0%} of their results. "
            f"Their rank-biased overlap averages {rbo:.2f}, where 1 is no change."
        )
    return lines


def _describe_target(result: Drift, counts: Any) -> Iterator[str]:
    """Yield the findings for `counts`, a row of `result.targets`."""
    name = counts.target
    inconclusive = counts.series_count - counts.ranked - counts.absent
    yield (
        f"{name} is ranked in {counts.ranked:,} series and absent in {counts.absent:,} at the last "
        "search" + (f"; in {inconclusive:,} that search could not tell." if inconclusive else ".")
    )
    series = result.series[result.series["target"] == name]
    yield from _describe_citations(name, series)
    if series["days"].max() == 1 or not series["days_ranked"].any():
        return
    if moves := _format_moves(counts, ""):
        sentence = f"From its first period to its last, {name} has {moves}."
        for mover in result.movers.query("target == @name").head(1).itertuples():
            sentence += (
                f" The biggest move is for “{make_series_labeler(series)(mover)}”: from position "
                f"{format_position(mover.start_rank)} to {format_position(mover.end_rank)}."
            )
        yield sentence
    for days in RECENT_PERIOD_DAYS:
        if moves := _format_moves(counts, f"_{days}d"):
            yield f"In the last {days} days, against the {days} before, {name} has {moves}."
    crossings = (
        f"{name} has {format_count(counts.entries, 'entry', 'entries')} and "
        f"{format_count(counts.exits, 'exit')}."
    )
    if pd.isna(counts.shifts):
        yield (
            f"{crossings} There are too few searches to tell a lasting shift from noise: each side "
            f"of one needs {MIN_SEARCHES} ranks and {MIN_DAYS} days."
        )
    elif counts.shifts:
        yield (
            f"{crossings} {format_count(counts.shifts, 'lasting shift')} in "
            f"{(series['shifts'] > 0).sum():,} series can be told from noise."
        )
    else:
        yield f"{crossings} No lasting shift can be told from noise."


def _describe_citations(name: str, series: pd.DataFrame) -> Iterator[str]:
    """Yield a finding if any of `series` has had an AI overview with known sources."""
    if overview_count := series["overview_days"].sum():
        is_cited = series["is_cited"]
        sentence = (
            f"An AI overview cites {name} in {is_cited.sum():,} of {is_cited.count():,} series "
            "at the last search"
        )
        if unknown_count := is_cited.isna().sum():
            sentence += f"; in {unknown_count:,} more that is unknown"
        yield (
            f"{sentence}. Over the whole period, it is cited in {series['cited_days'].sum():,} of "
            f"{format_count(int(overview_count), 'overview')}."
        )


def _format_moves(counts: Any, suffix: str) -> str:
    """Return the numbers of series by direction, or "" if none can be compared."""
    climbed, fallen, level = (
        getattr(counts, f"{name}{suffix}") for name in ("climbed", "fallen", "level")
    )
    if not climbed + fallen + level:
        return ""
    return f"climbed in {climbed:,} series, fallen in {fallen:,} and is level in {level:,}"


def _describe_visibility(result: Drift) -> Iterator[str]:
    domains = result.domains
    if domains.empty:
        return
    shares = [
        f"{row.domain} has {row.share:.1%}"
        + ("" if pd.isna(row.change) else f" ({row.start_share:.1%} at first)")
        for row in domains[domains["is_target"] | (domains.index == 0)]
        .head(MAX_DESCRIBED_TARGETS + 1)
        .itertuples()
    ]
    yield f"{domains['domain'].iloc[0]} is the most visible domain. Of all visibility, " + (
        f"{', '.join(shares)}."
    )
    gains = [
        f"{row.domain} ({format_share_change(row.change)})"
        for row in result.gainers.head(_MAX_NAMED_GAINERS).itertuples()
    ]
    if gains:
        yield f"The biggest gains in visibility, in percentage points: {', '.join(gains)}."


def _describe_data_checks(result: Drift) -> Iterator[str]:
    series = result.series
    if gap_count := (series["gaps"] - series["days_suspect"]).sum():
        yield (
            f"Searches that were blocked, failed or not read far enough leave "
            f"{format_count(gap_count, 'gap')} in {series['days'].sum():,} points. "
            "A gap is never a drop."
        )
    if suspect_count := len(result.suspect_lists):
        yield (
            f"{format_count(suspect_count, 'suspect list')} left out: most of the hosts were "
            "new to the query, and later searches have not confirmed them. "
            "A suspect list is never a drop."
        )
    if not (corrections := result.corrected_queries).empty:
        latest = corrections.sort_values("observed_at", kind="stable").iloc[-1]
        yield (
            f"Google corrected the query in "
            f"{format_count(len(corrections), 'search', 'searches')}, "
            f"most recently “{latest['query']}” to “{latest['corrected_query']}”. "
            "Those ranks are for the corrected query."
        )


def make_series_labeler(series: pd.DataFrame) -> Callable[[Any], str]:
    """Create a function that labels a row with its query and the keys that vary between series.

    `article` and `engine` are included only if two series differ in no other key.

    Args:
        series: `Drift.series`.

    Returns:
        A function from a named tuple with `SERIES_KEYS` attributes to a label such as "query (jp)".
    """
    varying_keys = [key for key in SERIES_KEYS[1:] if series[key].nunique() > 1]
    for optional_key in ("article", "engine"):
        if not series.duplicated([key for key in SERIES_KEYS if key != optional_key]).any():
            varying_keys = [key for key in varying_keys if key != optional_key]

    def format_series_label(row: Any) -> str:
        context = ", ".join(filter(None, (getattr(row, key, "") for key in varying_keys)))
        return f"{row.query} ({context})" if context else row.query

    return format_series_label
