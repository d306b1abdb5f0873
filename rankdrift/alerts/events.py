"""Select the events that need an alert."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import Any, NamedTuple

import pandas as pd

from rankdrift.db.queries.health import SourceHealth
from rankdrift.db.storage.alerts import Alert
from rankdrift.presentation.alerts import format_exit_alert, format_shift_alert
from rankdrift.results import Results

_MIN_DAILY_IMPRESSIONS = 5
_MIN_WINDOW_DAYS = 21
_WINDOW_SEARCH_COUNT = 6
_MAX_AGE_IN_WINDOWS = 4


class RankEvent(NamedTuple):
    """A shift or an exit."""

    alert: Alert
    window: timedelta
    """The time that its series usually needs to confirm a shift."""
    is_current: bool = True
    """False for an exit if the target has ranked since."""


def iter_rank_events(results: Results) -> Iterator[RankEvent]:
    """Yield the lasting shifts and confirmed exits. Neither rests on gaps or suspect lists."""
    drift, performance = results.drift, results.performance
    if drift is not None:
        shifts = performance.tracked_shifts if performance else None
        yield from _iter_shift_events(drift.shifts if shifts is None else shifts, drift.series)
        exits = drift.crossings.query("event == 'exit' and is_confirmed")
        for row, history in _join_series(exits, drift.series):
            alert = Alert("exit", row.series_key, row.date.date(), format_exit_alert(row))
            yield RankEvent(alert, _compute_window(history), history.last_ranked < row.date)
    if performance is not None and not performance.shifts.empty:
        series = performance.series
        is_reliable = series["impressions"] >= _MIN_DAILY_IMPRESSIONS * series["days_ranked"]
        shifts = performance.shifts[performance.shifts["series"].isin(series.index[is_reliable])]
        yield from _iter_shift_events(shifts, series)


def _join_series(events: pd.DataFrame, series: pd.DataFrame) -> Iterator[tuple[Any, Any]]:
    return zip(events.itertuples(), series.take(events["series"]).itertuples(), strict=True)


def _iter_shift_events(shifts: pd.DataFrame, all_series: pd.DataFrame) -> Iterator[RankEvent]:
    for row, series in _join_series(shifts, all_series):
        kind = "fall" if row.change > 0 else "climb"
        alert = Alert(kind, row.series_key, row.date.date(), format_shift_alert(row))
        yield RankEvent(alert, _compute_window(series))


def _compute_window(series: Any) -> timedelta:
    search_count = series.days_ranked + series.days_absent
    interval_days = (series.last_date - series.first_date).days / max(search_count - 1, 1)
    return timedelta(max(_MIN_WINDOW_DAYS, round(_WINDOW_SEARCH_COUNT * interval_days)))


def select_new_alerts(
    events: Sequence[RankEvent], stored: Sequence[Alert], start_date: date, today: date
) -> list[Alert]:
    """Return the alerts of the recent `events` that are not in `stored`, oldest first.

    Later searches can move a shift's estimated date, so a stored alert accounts for the nearest
    event of its series and kind. An event more than a window before `start_date` is history.
    """
    events_by_key = defaultdict(list)
    for event in events:
        events_by_key[event.alert.kind, event.alert.subject].append(event)
    for alert in stored:
        candidates = events_by_key[alert.kind, alert.subject]
        distances = [abs(event.alert.event_date - alert.event_date) for event in candidates]
        if distances:
            index = distances.index(min(distances))
            if distances[index] <= candidates[index].window:
                del candidates[index]
    alerts = [
        alert
        for candidates in events_by_key.values()
        for alert, window, is_current in candidates
        if is_current
        and alert.event_date >= max(start_date - window, today - _MAX_AGE_IN_WINDOWS * window)
    ]
    return sorted(alerts, key=lambda alert: alert.event_date)


def describe_outage(health: SourceHealth, isolated_subjects: set[str]) -> str | None:
    """Return why the source's last crawl counts as an outage, or None.

    A crawl that only retries `isolated_subjects`, which failed while the source worked, does not.
    """
    if health.has_collapsed:
        return "it returns less than half of its usual results"
    failures = [problem for problem in health.problems if problem.outcome != "misdated"]
    is_retry = isolated_subjects.issuperset(problem.subject for problem in failures)
    if len(failures) >= health.observations and not is_retry:
        return failures[0].detail or failures[0].outcome
    return None
