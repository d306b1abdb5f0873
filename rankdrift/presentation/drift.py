"""Format the result of the drift analysis as tables."""

import pandas as pd

from rankdrift.analysis.drift.moves import ABSENT_MARK, GAP_MARK
from rankdrift.analysis.drift.periods import MAX_PERIOD_DAYS
from rankdrift.presentation.drift_findings import (
    format_findings,
    format_share_change,
    make_series_labeler,
)
from rankdrift.presentation.positions import format_position
from rankdrift.presentation.tables import DATE_FORMAT, Column, build_table
from rankdrift.presentation.text import format_paragraphs
lazy from rankdrift.analysis.drift.result import Drift

# The public texts and columns are shared with the HTML report and the site.
PERIOD_LEGEND = (
    "A move compares the median positions of two periods: the first and last thirds of a series "
    f"(at most {MAX_PERIOD_DAYS} days each), or the last 7 or 30 days and as many before them."
)
VISIBILITY_LEGEND = (
    "Visibility weights each of the top ten results by its position's click-through rate. "
    "Every list counts equally, and a list whose top ten is not known is left out."
)
_LEGEND = (
    "Position 1 is the first result. A taller bar is a better position or a longer snippet; "
    f"{ABSENT_MARK} is absent, and {GAP_MARK} is a gap. "
    "Volatility is the mean move between searches, in positions."
)


def _format_rank_change(change: float) -> str:
    size = round(abs(change), 1)
    return f"{'up' if change < 0 else 'down'} {size:g}" if size else "same"


TARGETS_TITLE = "Series of each target"
MOVERS_TITLE = "Biggest movers"
DOMAINS_TITLE = "Share of visibility"
GAINERS_TITLE = "Biggest gainers in visibility"
SHIFTS_TITLE = "Lasting shifts, newest first"
CROSSINGS_TITLE = "Entries and exits, newest first"
LISTS_TITLE = "Lists that changed most, first date to last"
SUSPECTS_TITLE = "Suspect lists, newest first"
CORRECTIONS_TITLE = "Corrected queries, newest first"
TARGET_COLUMNS = {"target": Column("target")} | {
    name: Column(name, ",d")
    for name in ("ranked", "absent", "climbed", "fallen", "level", "entries", "exits", "shifts")
}
DOMAIN_COLUMNS = {
    "domain": Column("domain"),
    "start_share": Column("at first", ".1%"),
    "share": Column("now", ".1%"),
    "change": Column("points", format_share_change),
}
RECENT_COLUMNS: dict[str, Column] = {
    "change_7d": Column("7 days", _format_rank_change),
    "change_30d": Column("30 days", _format_rank_change),
}
MOVER_COLUMNS = {
    "start_rank": Column("from", format_position),
    "end_rank": Column("to", format_position),
    "period_change": Column("move", _format_rank_change),
    **RECENT_COLUMNS,
}
SHIFT_COLUMNS = {
    "date": Column("date", DATE_FORMAT),
    "rank_before": Column("from", format_position),
    "rank_after": Column("to", format_position),
    "change": Column("move", _format_rank_change),
}
CROSSING_COLUMNS = {
    "date": Column("date", DATE_FORMAT),
    "event": Column("event", "s"),
    "rank": Column("position", format_position),
    "depth": Column("absent from top", "d"),
}
SUSPECT_COLUMNS = {"date": Column("date", DATE_FORMAT)}
CORRECTION_COLUMNS = {
    "corrected_query": Column("corrected to"),
    "date": Column("last seen", DATE_FORMAT),
}
SERIES_COLUMNS = {
    "now": Column("now", "s", align="r"),
    **RECENT_COLUMNS,
    "best_rank": Column("best", format_position),
    "worst_rank": Column("worst", format_position),
    "volatility": Column("volatility", ".2f"),
    "rank_sparkline": Column("over time", is_marks=True),
}
_SNIPPET_COLUMNS = {
    "last_snippet_chars": Column("snippet", "d"),
    "snippet_sparkline": Column("length over time", is_marks=True),
}
_LIST_COLUMNS = {
    "depth": Column("depth", "d"),
    "overlap": Column("kept", ".0%"),
    "rbo": Column("rank-biased overlap", ".2f"),
    "kendall_tau": Column("Kendall's tau", ".2f"),
    "mean_rbo": Column("mean, date to date", ".2f"),
}


def format_summary(result: Drift) -> str:
    """Format a drift analysis for the terminal.

    Args:
        result: The result of `drift`.

    Returns:
        The findings, each non-empty table with at most `result.row_limit` rows, and a legend.
    """
    label_series = make_series_labeler(result.series)

    def format_section(title: str, rows: pd.DataFrame, columns: dict[str, Column]) -> str:
        if rows.empty:
            return ""
        if "query" in rows:
            labels = {row.Index: label_series(row) for row in rows[: result.row_limit].itertuples()}
            rows = rows.assign(label=pd.Series(labels))
        return build_table(
            title,
            rows,
            {"label": Column("query"), **columns},
            missing="",
            max_rows=result.row_limit,
            truncation_hint="--top shows more",
        ).to_text()

    series = result.series.sort_values("days_ranked", key=lambda days: days == 0, kind="stable")
    series = series.assign(
        now=format_last_positions(series),
        snippet_sparkline=series["snippet_sparkline"].where(series["last_snippet_chars"].notna()),
    )
    lists = result.lists.sort_values("rbo", kind="stable")
    legends = [_LEGEND, PERIOD_LEGEND] + [VISIBILITY_LEGEND] * (not result.domains.empty)
    sections = [
        "\n".join(format_findings(result)),
        format_section(TARGETS_TITLE, result.targets, TARGET_COLUMNS) * (len(result.targets) > 1),
        format_section("Positions", series, SERIES_COLUMNS | _SNIPPET_COLUMNS),
        format_section(MOVERS_TITLE, result.movers, MOVER_COLUMNS),
        format_section(SHIFTS_TITLE, sort_newest_first(result.shifts), SHIFT_COLUMNS),
        format_section(CROSSINGS_TITLE, sort_newest_first(result.crossings), CROSSING_COLUMNS),
        format_section(DOMAINS_TITLE, result.domains, DOMAIN_COLUMNS),
        format_section(GAINERS_TITLE, result.gainers, DOMAIN_COLUMNS),
        format_section(LISTS_TITLE, lists, _LIST_COLUMNS),
        format_section(SUSPECTS_TITLE, sort_newest_first(result.suspect_lists), SUSPECT_COLUMNS),
        format_section(CORRECTIONS_TITLE, select_latest_corrections(result), CORRECTION_COLUMNS),
        format_paragraphs(legends),
    ]
    return "\n\n".join(filter(None, sections))


def format_last_positions(series: pd.DataFrame) -> pd.Series:
    """Format the outcome of each series' last search.

    Args:
        series: Rows of `Drift.series`.

    Returns:
        The position if the target was ranked, and otherwise its state.
    """
    positions = series["last_rank"].astype(float).map(format_position)
    return positions.where(series["last_state"] == "ranked", series["last_state"])


def sort_newest_first(rows: pd.DataFrame) -> pd.DataFrame:
    """Sort rows by descending date.

    Args:
        rows: A frame with a `date` column.

    Returns:
        The sorted frame. Rows with equal dates keep their order.
    """
    return rows.sort_values("date", ascending=False, kind="stable")


def select_latest_corrections(result: Drift) -> pd.DataFrame:
    """Select the most recent occurrence of each query correction.

    Args:
        result: The result of `drift`.

    Returns:
        One row of `result.corrected_queries` per list and corrected query, newest first.
    """
    return sort_newest_first(result.corrected_queries).drop_duplicates(["list", "corrected_query"])
