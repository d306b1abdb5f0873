"""The sentences and tables of Search Console's mean positions and click-through curves."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from rankdrift.analysis.drift.click_curve import MAX_CURVE_POSITION, MIN_CLICKS
from rankdrift.presentation.drift import (
    MOVER_COLUMNS,
    RECENT_COLUMNS,
    SHIFT_COLUMNS,
    sort_newest_first,
)
from rankdrift.presentation.positions import format_position
from rankdrift.presentation.tables import COUNT_FORMAT, DATE_FORMAT, Column, Table, build_table
from rankdrift.presentation.text import format_count, format_paragraphs
lazy from rankdrift.analysis.drift.performance_result import PerformanceDrift

TITLE = "Search Console"
LEGEND = (
    "Search Console's position is a mean over impressions and counts Google's features, so it is "
    "not an organic rank. A day without a row is a gap. The clicks of a shift are an estimate: "
    "the query's impressions times the change in click-through rate, until the next shift. For "
    "all queries, they are the observed change in clicks a day."
)
NO_CURVE = (
    f"There is no click-through curve: it needs {MIN_CLICKS} clicks by query or page, over a range "
    f"of positions within the top {MAX_CURVE_POSITION}, in a table that is not limited to the most "
    "clicked rows."
)
_COUNT_COLUMNS = {name: Column(name, COUNT_FORMAT) for name in ("clicks", "impressions")}
_SERIES_COLUMNS = {
    **_COUNT_COLUMNS,
    "days_ranked": Column("days", "d"),
    "last_date": Column("last day", DATE_FORMAT),
    "last_rank": Column("position", format_position),
    **RECENT_COLUMNS,
    "rank_sparkline": Column("over time", is_marks=True),
}
_CLICK_COLUMNS = {
    "clicks_per_day": Column("clicks a day", "+,.1f"),
    "click_days": Column("days", ",.0f"),
    "clicks_change": Column("in total", "+,.0f"),
}
_CURVE_COLUMNS = {"position": Column("position", "d"), "ctr": Column("rate", ".2%")}


def format_series_label(row: Any) -> str:
    """Return the query of a series or shift `row`, with its target and its other keys."""
    search_type = getattr(row, "search_type", "web")
    keys = [row.target, row.location, row.country, row.device, search_type * (search_type != "web")]
    keys += [getattr(row, name, "") for name in ("appearance", "filters")]
    return f"{row.query or 'all queries'} ({', '.join(filter(None, keys))})"


def format_click_change(shift: Any) -> str:
    """Return the estimate of `shift`, such as "won about 120 clicks in 30 days"."""
    return (
        f"{'lost' if (shift.clicks_change or -shift.change) < 0 else 'won'} about "
        f"{format_count(round(abs(shift.clicks_change)), 'click')} in "
        f"{format_count(int(shift.click_days), 'day')}"
    )


def format_findings(result: PerformanceDrift) -> list[str]:
    """Return the main results of `result`, as sentences."""
    series, shifts = result.series, result.shifts
    if series.empty:
        findings = ["Search Console's rows have no daily positions, so they form no series."]
    else:
        findings = [
            f"Search Console has {len(series):,} series of mean positions, from "
            f"{series['first_date'].min():%Y-%m-%d} to {series['last_date'].max():%Y-%m-%d}."
        ]
        if tested_count := series["shifts"].notna().sum():
            shift_count = format_count(len(shifts), "lasting shift")
            findings.append(f"The test of {tested_count:,} with enough days found {shift_count}.")
        else:
            findings.append("None has enough days to test for a lasting shift.")
    estimated = [
        shift
        for rows in (shifts, result.tracked_shifts)
        if rows is not None
        for shift in rows.dropna(subset="clicks_change").itertuples()
    ]
    if estimated:
        shift: Any = max(estimated, key=lambda row: abs(row.clicks_change))
        findings.append(
            f"The shift with the largest effect, {format_series_label(shift)} from position "
            f"{format_position(shift.rank_before)} to {format_position(shift.rank_after)} on "
            f"{shift.date:%Y-%m-%d}, {format_click_change(shift)}."
        )
    for curve in result.curves:
        rates = curve.rates
        findings.append(
            f"The click-through curve of {curve.site} is fitted to "
            f"{format_count(int(rates['clicks'].sum()), 'click')} of rows by "
            f"{curve.dimensions.replace(',', ', ')}{curve.period and ', period '}{curve.period}."
        )
    if not result.curves:
        findings.append(NO_CURVE)
    return findings


def iter_tables(result: PerformanceDrift, truncation_hint: str = "") -> Iterator[Table]:
    """Yield each non-empty table of `result`, with at most `result.row_limit` rows of series."""
    series = result.series.sort_values("impressions", ascending=False, kind="stable")
    shift_columns = SHIFT_COLUMNS | _CLICK_COLUMNS
    sections = [
        ("Mean positions, most impressions first", series, _SERIES_COLUMNS),
        ("Movers, most impressions first", result.movers, _COUNT_COLUMNS | MOVER_COLUMNS),
        ("Lasting shifts in mean position", sort_newest_first(result.shifts), shift_columns),
    ]
    if result.tracked_shifts is not None:
        shifts = sort_newest_first(result.tracked_shifts.dropna(subset="clicks_change"))
        sections.append(("Clicks of the lasting shifts in result lists", shifts, shift_columns))
    for title, rows, columns in sections:
        if not rows.empty:
            visible_rows = rows.head(result.row_limit).itertuples()
            labels = pd.Series({row.Index: format_series_label(row) for row in visible_rows})
            yield build_table(
                title,
                rows.assign(label=labels),
                {"label": Column("query"), **columns},
                missing="",
                max_rows=result.row_limit,
                truncation_hint=truncation_hint,
            )
    for curve in result.curves:
        title = f"Click-through curve of {curve.site}"
        yield build_table(title, curve.rates, _CURVE_COLUMNS | _COUNT_COLUMNS)


def format_summary(result: PerformanceDrift) -> str:
    """Return the findings, tables and legend of `result` as plain text."""
    tables = [table.to_text() for table in iter_tables(result, "--top shows more")]
    return "\n\n".join([format_paragraphs(result.findings()), *tables, format_paragraphs([LEGEND])])
