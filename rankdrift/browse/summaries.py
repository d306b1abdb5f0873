"""Cached computations that several pages share."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from rankdrift.analysis.drift import Drift, drift
from rankdrift.analysis.drift.noise import sample_noise_queries
from rankdrift.analysis.drift.periods import RECENT_PERIOD_DAYS
from rankdrift.browse.sites import Site
from rankdrift.core import clock
from rankdrift.db.imports.targets import list_targets
from rankdrift.db.queries.browsing_pages import Row, get_recent_start_date, read_last_search_times
from rankdrift.db.reading import Reading
from rankdrift.db.searches import SearchHistory, read_search_history
from rankdrift.db.study.coverage import WorkCoverage, compute_study_coverage
from rankdrift.presentation.tables import to_records

_RECENT_SEARCH_COUNT = 14_000
_MAX_TABLE_ROWS = 10
_MAX_DOMAIN_CHOICES = 20


class RecentDrift(NamedTuple):
    """The drift analysis of approximately the latest `_RECENT_SEARCH_COUNT` searches."""

    result: Drift | None = None
    is_full_history: bool = True
    period: str = ""
    query_count: int = 0
    series: Sequence[Row] = ()
    targets: Sequence[Row] = ()
    movers: Sequence[Row] = ()
    crossings: Sequence[Row] = ()
    suspect_count: int = 0
    recent_days: Sequence[int] = ()
    """The members of `RECENT_PERIOD_DAYS` for which both periods were read and can be compared."""
    target_choices: Sequence[str] = ()
    """The queries' own targets, and then the most visible domains."""


def get_recent_drift(site: Site, data: Reading) -> RecentDrift:
    """Return the cached drift analysis of the latest searches, for `site.target`."""
    return site.get_cached(("drift", site.target), data, lambda: _compute_recent_drift(site, data))


def get_noise_prior(site: Site, data: Reading) -> tuple[float, ...]:
    """Return the cached `noise_prior` of the full history, so that shifts match `drift`'s."""

    def compute_prior() -> tuple[float, ...]:
        queries = sample_noise_queries(read_last_search_times(data.connection))
        return drift(*read_search_history(data, queries=queries), target=site.target).noise_prior

    return site.get_cached(("noise", site.target), data, compute_prior)


def _read_recent_history(data: Reading) -> tuple[date | None, SearchHistory]:
    since = get_recent_start_date(data.connection, _RECENT_SEARCH_COUNT)
    return since, read_search_history(data, since=since, with_context=True)


def _compute_recent_drift(site: Site, data: Reading) -> RecentDrift:
    since, history = site.get_cached("history", data, lambda: _read_recent_history(data))
    if history.searches.empty:
        return RecentDrift()
    result = drift(*history, target=site.target)
    crossings = result.crossings.sort_values("date", ascending=False, kind="stable")
    first_date, last_date = result.series["first_date"].min(), result.series["last_date"].max()
    day_count = np.inf if since is None else (last_date.date() - since).days + 1
    choices = [*list_targets(data.connection), *result.domains["domain"][:_MAX_DOMAIN_CHOICES]]
    return RecentDrift(
        result=result,
        is_full_history=since is None,
        period=f"{first_date.date()} to {last_date.date()}",
        query_count=result.series["query"].nunique(),
        series=to_records(result.series),
        targets=to_records(result.targets),
        movers=to_records(result.movers.head(_MAX_TABLE_ROWS)),
        crossings=to_records(crossings.head(_MAX_TABLE_ROWS)),
        suspect_count=len(result.suspect_lists),
        recent_days=[
            days
            for days in RECENT_PERIOD_DAYS
            if 2 * days <= day_count and result.series[f"change_{days}d"].notna().any()
        ],
        target_choices=list(dict.fromkeys(choices)),
    )


def get_work_coverage(site: Site, data: Reading) -> dict[str, WorkCoverage]:
    """Return the cached coverage of the study's works as of today (UTC), by title."""
    today = clock.get_utc_date()
    return site.get_cached(
        ("coverage", today),
        data,
        lambda: {row.work: row for row in compute_study_coverage(data.connection, today)},
    )
