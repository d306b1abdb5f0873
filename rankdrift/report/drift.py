"""The report's section on rank over time."""

from collections.abc import Iterator
from functools import partial
from typing import Any, cast

import pandas as pd

from rankdrift.analysis import charts
from rankdrift.analysis.drift import Drift
from rankdrift.analysis.drift.moves import ABSENT_MARK, GAP_MARK
from rankdrift.analysis.drift.targets import SERIES_KEYS
from rankdrift.presentation.drift import (
    CORRECTION_COLUMNS,
    CORRECTIONS_TITLE,
    CROSSING_COLUMNS,
    CROSSINGS_TITLE,
    DOMAIN_COLUMNS,
    DOMAINS_TITLE,
    GAINERS_TITLE,
    LISTS_TITLE,
    MOVER_COLUMNS,
    MOVERS_TITLE,
    PERIOD_LEGEND,
    SERIES_COLUMNS,
    SHIFT_COLUMNS,
    SHIFTS_TITLE,
    SUSPECT_COLUMNS,
    SUSPECTS_TITLE,
    TARGET_COLUMNS,
    TARGETS_TITLE,
    VISIBILITY_LEGEND,
    format_last_positions,
    select_latest_corrections,
    sort_newest_first,
)
from rankdrift.presentation.drift_findings import MAX_DESCRIBED_TARGETS, make_series_labeler
from rankdrift.presentation.tables import Column
from rankdrift.presentation.text import format_count
from rankdrift.report.blocks import (
    Block,
    Chart,
    Charts,
    Heading,
    Section,
    Text,
    build_table_blocks,
)
from rankdrift.results import DRIFT_TITLE

_MAX_SERIES_CHARTS = 9
_MAX_CHART_MOVERS = 8
_MAX_TABLE_ROWS = 10
_PURPOSE = (
    "How has the tracked site moved in search results? A series is its position for one query, "
    "search after search; an entry or exit is its appearing in or leaving the results. Visibility "
    "is a domain's estimated share of the clicks on the top ten results."
)
_INTRODUCTION = (
    "A series follows one target through the results of one query, in one engine, language, "
    "country, location, device and source. Position 1 is the first result."
)
_STATE_LEGEND = (
    "“Absent” means that the results were read to their depth and the target was not there. "
    "“No data” is a search that was blocked, failed, not read far enough or suspect: a gap, "
    "never a drop."
)
_SPARKLINE_LEGEND = (
    f"In “over time”, a taller bar is a better position, {ABSENT_MARK} is absent and {GAP_MARK} is "
    "a gap. Volatility is the mean move between searches, in positions. "
    "`rankdrift drift --csv FILE` writes every point."
)
_LABEL_COLUMN = {"name": Column("query")}
_LIST_COLUMNS = {
    "overlap": Column("results kept", ".0%"),
    "rbo": Column("rank-biased overlap", ".2f"),
    "kendall_tau": Column("Kendall's tau", ".2f"),
}


def build_drift_section(result: Drift) -> Section:
    """Build the report's section on rank over time.

    Args:
        result: The result of `drift`.

    Returns:
        The section, with its findings, charts and tables.
    """
    series, movers = (_add_labels(rows, result) for rows in (result.series, result.movers))
    blocks: list[Block] = [
        Text(f"{_INTRODUCTION} {PERIOD_LEGEND}"),
        Charts(list(_build_overview_charts(result, series, movers))),
    ]
    if len(result.targets) > 1:
        blocks += build_table_blocks(TARGETS_TITLE, result.targets, TARGET_COLUMNS)
    multi_day_series = series[series["days"] > 1]
    if not multi_day_series.empty:
        selected = _select_chart_series(multi_day_series)
        selection_note = (
            f"These are the {len(selected)} of {len(multi_day_series):,} series "
            "that moved furthest. "
            if len(selected) < len(multi_day_series)
            else ""
        )
        series_charts = [
            _build_series_chart(number, row, result)
            for number, row in enumerate(selected.itertuples(), 1)
        ]
        blocks += [
            Heading("Search by search"),
            Text(selection_note + _STATE_LEGEND),
            Charts(series_charts),
        ]
    blocks += [*_build_tables(result, series), Text(_SPARKLINE_LEGEND, is_note=True)]
    blocks += _build_visibility_blocks(result)
    return Section("drift", DRIFT_TITLE, result.findings(), blocks, purpose=_PURPOSE)


def describe_drift_points(result: Drift) -> Iterator[str]:
    """Yield one bullet point for each leading target of `result`, with its points by state."""
    totals = result.series.groupby("target")[["days", "days_ranked", "days_absent", "gaps"]].sum()
    for row in totals.loc[result.targets["target"][:MAX_DESCRIBED_TARGETS]].itertuples():
        points = format_count(cast(int, row.days), "point")
        gaps = f"; for {row.gaps:,} the search was blocked, failed or not read far enough"
        yield (
            f"{DRIFT_TITLE}. Of {points} (a series on a day), {row.Index} is ranked in "
            f"{row.days_ranked:,} and absent in {row.days_absent:,}{gaps if row.gaps else ''}."
        )


def _add_labels(rows: pd.DataFrame, result: Drift) -> pd.DataFrame:
    """Return `rows` with each row's series label in the column `name`."""
    format_label = make_series_labeler(result.series)
    return rows.assign(name=[format_label(row) for row in rows.filter(SERIES_KEYS).itertuples()])


def _build_tables(result: Drift, series: pd.DataFrame) -> Iterator[Block]:
    """Yield the non-empty tables of `result`, ending with that of the labeled `series`."""
    for title, rows, columns in (
        (MOVERS_TITLE, result.movers, MOVER_COLUMNS),
        (SHIFTS_TITLE, sort_newest_first(result.shifts), SHIFT_COLUMNS),
        (CROSSINGS_TITLE, sort_newest_first(result.crossings), CROSSING_COLUMNS),
        (LISTS_TITLE, result.lists.sort_values("rbo", kind="stable"), _LIST_COLUMNS),
        (SUSPECTS_TITLE, sort_newest_first(result.suspect_lists), SUSPECT_COLUMNS),
        (CORRECTIONS_TITLE, select_latest_corrections(result), CORRECTION_COLUMNS),
    ):
        labeled_rows = _add_labels(rows, result)
        yield from build_table_blocks(
            title, labeled_rows, _LABEL_COLUMN | columns, max_rows=_MAX_TABLE_ROWS
        )
    yield from build_table_blocks(
        "Each series",
        series.assign(now=format_last_positions(series)),
        _LABEL_COLUMN | SERIES_COLUMNS,
        is_collapsed=len(series) > _MAX_TABLE_ROWS,
    )


def _build_visibility_blocks(result: Drift) -> Iterator[Block]:
    domains = result.domains
    if domains.empty:
        return
    yield Heading("Who else is there")
    yield Text(VISIBILITY_LEGEND)
    if domains["change"].notna().any():
        draw = partial(charts.plot_visibility, result.visibility, domains)
        caption = (
            "The targets and the leading domains. A date counts only the lists searched in the "
            "week up to it, so its shares can differ from the table's, which count every list."
        )
        yield Charts([Chart("visibility", "Visibility over time", caption, draw)])
    for title, rows in ((DOMAINS_TITLE, domains), (GAINERS_TITLE, result.gainers)):
        yield from build_table_blocks(title, rows, DOMAIN_COLUMNS, max_rows=_MAX_TABLE_ROWS)


def _build_overview_charts(
    result: Drift, series: pd.DataFrame, movers: pd.DataFrame
) -> Iterator[Chart]:
    for number, counts in enumerate(result.targets[:MAX_DESCRIBED_TARGETS].itertuples(), 1):
        if counts.ranked > 1:
            yield Chart(
                "last-ranks" if number == 1 else f"last-ranks-{number}",
                f"Where {counts.target} stands",
                f"The {counts.ranked:,} of {counts.series_count:,} series in which it was ranked "
                "at the last search.",
                partial(charts.last_ranks, series[series["target"] == counts.target]),
            )
    if not movers.empty:
        top_movers = movers.head(_MAX_CHART_MOVERS)
        yield Chart(
            "movers",
            MOVERS_TITLE,
            "From the median position of the first period to that of the last.",
            partial(charts.biggest_movers, top_movers, top_movers["name"].tolist()),
        )


def _select_chart_series(series: pd.DataFrame) -> pd.DataFrame:
    """Return the top `series` by absolute change, then entries and exits, gaps and days."""
    scored = series.assign(
        move=series["period_change"].abs().fillna(0), crossings=series["entries"] + series["exits"]
    )
    sort_keys = ["move", "crossings", "gaps", "days"]
    return scored.sort_values(sort_keys, ascending=False, kind="stable").head(_MAX_SERIES_CHARTS)


def _build_series_chart(number: int, row: Any, result: Drift) -> Chart:
    points, shifts = (rows[rows["series"] == row.series] for rows in (result.points, result.shifts))
    caption = f"{row.article or row.target}, on {format_count(row.days, 'day')} with a search."
    return Chart(
        f"rank-{number}", row.name, caption, partial(charts.rank_over_time, points, shifts)
    )
