"""The `rankdrift drift` command."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from rankdrift.analysis.drift.settings import DEFAULT_ROW_LIMIT, DriftSettings
from rankdrift.commands.options import DEFAULT_DB, Csv, Db, Json, SnapshotName
from rankdrift.commands.publish import publish_result
from rankdrift.commands.target_option import Target, parse_target_option
from rankdrift.db.reading import reading
from rankdrift.errors import InputError
from rankdrift.output_paths import check_output_paths
lazy from rankdrift.analysis.drift import drift as analyze_drift
lazy from rankdrift.analysis.drift.performance import analyze_performance
lazy from rankdrift.analysis.drift.performance_result import CombinedDrift, PerformanceDrift
lazy from rankdrift.db.search_console.reads import read_search_performance
lazy from rankdrift.db.searches import SearchHistory, read_search_history
lazy from rankdrift.presentation.search_console import NO_CURVE
lazy from rankdrift.spreadsheet import write_csv

Queries = Annotated[
    list[str] | None,
    typer.Option("--query", metavar="TEXT", help="Only this query. May be repeated."),
]
Since = Annotated[
    datetime | None,
    typer.Option("--since", formats=["%Y-%m-%d"], metavar="DATE", help="The first day (UTC)."),
]
Until = Annotated[
    datetime | None,
    typer.Option("--until", formats=["%Y-%m-%d"], metavar="DATE", help="The last day (UTC)."),
]
Top = Annotated[int, typer.Option("--top", min=1, metavar="N", help="Rows to show in each table.")]
SaveCurve = Annotated[
    Path | None,
    typer.Option(
        "--save-curve",
        metavar="FILE",
        help="Write the site's click-through curve from Search Console, for `regress --ctr`.",
    ),
]


def run_drift(
    target: Target = None,
    queries: Queries = None,
    since: Since = None,
    until: Until = None,
    top: Top = DEFAULT_ROW_LIMIT,
    save_curve: SaveCurve = None,
    db: Db = DEFAULT_DB,
    snapshot: SnapshotName = None,
    as_json: Json = False,
    csv: Csv = None,
) -> None:
    """Show how ranks change over time.

    For each query: the target's position and snippet length, its moves, entries and exits, lasting
    shifts, and how much the result list changes. Also each domain's share of visibility. A blocked
    or failed search is a gap, never a drop. So is a suspect list: one that deviates from its
    history, until later searches confirm it.

    Search Console's mean positions are separate series, with the clicks that each shift changed.
    """
    settings = _parse_settings(target, queries, since, until)
    check_output_paths(db, csv, save_curve)
    with reading(db, snapshot) as data:
        history = read_search_history(
            data,
            queries=settings.queries,
            since=settings.since,
            until=settings.until,
            with_context=True,
        )
        rows = read_search_performance(data)
        tracked = None
        if not history.searches["is_context"].all():
            tracked = replace(analyze_drift(*history, target=settings.target), row_limit=top)
        performance = None if rows.empty else analyze_performance(rows, settings, tracked)
        _require_data(history, performance, settings, has_performance=not rows.empty)
        if save_curve:
            _save_curve(performance, save_curve)
        result = (
            CombinedDrift(tracked, replace(performance, row_limit=top)) if performance else tracked
        )
        assert result is not None
        publish_result(data, "drift", result, settings=settings.to_dict(), as_json=as_json, csv=csv)


def _save_curve(performance: PerformanceDrift | None, path: Path) -> None:
    if performance is None:
        raise InputError(
            "--save-curve needs Search Console's rows: `rankdrift import search-console`."
        )
    if not performance.curves:
        raise InputError(NO_CURVE)
    if len(performance.curves) > 1:
        sites = ", ".join(curve.site for curve in performance.curves)
        raise InputError(f"--save-curve applies to one site. Select it with --target: {sites}.")
    write_csv(performance.curves[0].rates[["position", "ctr"]], path)


def _parse_settings(
    target: str | None, queries: list[str] | None, since: datetime | None, until: datetime | None
) -> DriftSettings:
    target = parse_target_option(target)
    first_date, last_date = (bound.date() if bound else None for bound in (since, until))
    if first_date and last_date and first_date > last_date:
        raise InputError(f"--since {first_date} is after --until {last_date}.")
    return DriftSettings(target, tuple(sorted(set(queries or ()))), first_date, last_date)


def _require_data(
    history: SearchHistory,
    performance: PerformanceDrift | None,
    settings: DriftSettings,
    *,
    has_performance: bool,
) -> None:
    """Raise InputError if `settings` selects no data, or none for one of `settings.queries`."""
    searches = history.searches[~history.searches["is_context"]]
    period = " in that period" if settings.since or settings.until else ""
    if searches.empty and has_performance and performance is None:
        raise InputError("No search or Search Console row matches the target, queries and dates.")
    queries = {*searches["query"].unique(), *(performance.series["query"] if performance else ())}
    if missing_queries := set(settings.queries) - queries:
        raise InputError(f"There is no search for {min(missing_queries)!r}{period}.")
    if searches.empty and performance is None:
        raise InputError(
            f"There are no searches{period}. Collect some with `rankdrift run`, "
            "or import a file with `rankdrift import ranks`."
        )
