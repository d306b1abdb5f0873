"""The weekly rows of a work: sales, views and search ranks."""

import sqlite3
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from functools import lru_cache
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from rankdrift.core.list_anomaly import find_suspect_lists
from rankdrift.db.storage.views import build_engine_expression, build_location_expression
from rankdrift.db.study.model import Study

FIRST_DAY_OF_VIEWS = date(2015, 7, 1)
_DAYS_PER_MONTH = 365.25 / 12


class WeekSales(NamedTuple):
    state: Literal["on_chart", "below_cutoff", "not_collected"]
    sales: float | None = None
    cutoff: float | None = None
    basis: str | None = None
    """How `sales` and `cutoff` were estimated from ranks, or None if they were reported."""
    chart: str | None = None
    """The chart of an estimate."""


NOT_COLLECTED = WeekSales("not_collected")


class WorkSearch(NamedTuple):
    day: date
    source: str
    state: str
    rank: int | None
    snippet_chars: int | None

    @property
    def is_conclusive(self) -> bool:
        return self.state in ("ranked", "absent")


def list_week_starts(start: date, first_weekday: int, weeks: int) -> list[date]:
    """List the first day of each week of a work.

    Args:
        start: A date in week 1.
        first_weekday: The weekday on which weeks start; Monday is 0.
        weeks: The number of weeks.

    Returns:
        The dates in ascending order.
    """
    first = start - timedelta((start.weekday() - first_weekday) % 7)
    return [first + timedelta(weeks=number) for number in range(weeks)]


@lru_cache(maxsize=4096)
def list_week_dates(start: date) -> tuple[str, ...]:
    """List the days of a week.

    Args:
        start: The first day.

    Returns:
        Seven ISO 8601 dates.
    """
    return tuple((start + timedelta(offset)).isoformat() for offset in range(7))


def is_search_day_usable(day: date, first_day: date, last_day: date, max_gap_months: int) -> bool:
    """Check whether `build_week_rows` can use a search that is made on `day`.

    Args:
        day: The date of the search.
        first_day: The first day of the work's weeks.
        last_day: The last day of the work's weeks.
        max_gap_months: The study's `max_search_gap`.

    Returns:
        Whether the search can give the work's rank, or that of one of its weeks.
    """
    max_gap_days = max_gap_months * _DAYS_PER_MONTH
    midpoint = first_day + timedelta(((last_day - first_day).days + 1) // 2)
    return abs((day - midpoint).days) <= max_gap_days or (
        day <= last_day and (first_day - day).days + 6 <= max_gap_days
    )


def read_work_searches(connection: sqlite3.Connection, study: Study) -> dict[str, list[WorkSearch]]:
    """Read the searches for each work's query on the study's engine.

    Args:
        connection: An open connection.
        study: Selects the language, country, location and device. An unstated one also matches.

    Returns:
        The searches by work, oldest first. A search with a suspect list has the state `unknown`.
    """
    searches: dict[str, list[WorkSearch]] = {}
    series: dict[tuple[str, ...], dict[int, str | None]] = defaultdict(dict)
    for (
        work,
        observed_at,
        source,
        state,
        rank,
        snippet_chars,
        hosts,
        *settings,
    ) in connection.execute(
        f"""select work, observed_at, source, state, rank, snippet_chars,
            (select group_concat(host, ' ') from (
                select host from hit_rows h
                where h.parse_id = r.parse_id and h.search_seq = r.search_seq order by h.rank
            )), language, country, device,
            (select {build_location_expression("s")} from search_rows s
                where s.parse_id = r.parse_id and s.seq = r.search_seq) as location
        from wikipedia_ranks r
        where query in (select query from works) and work is not null
            and language in ('', ?) and country in ('', ?) and device in ('', ?)
            and (select {build_engine_expression("s")} from search_rows s
                where s.parse_id = r.parse_id and s.seq = r.search_seq) = ?
            and location in ('', ?)
        order by observed_at, source, parse_id, search_seq""",
        [
            study.language,
            study.country,
            study.search.device,
            study.search.engine,
            study.search.location,
        ],
    ):
        rows = searches.setdefault(work, [])
        series[work, source, *settings][len(rows)] = hosts
        day = date.fromisoformat(observed_at[:10])
        rows.append(WorkSearch(day, source, state, rank, snippet_chars))
    for (work, *_), hosts_by_index in series.items():
        lists = [(hosts or "").split() for hosts in hosts_by_index.values()]
        _mask_suspect_searches(searches[work], list(hosts_by_index), lists)
    return searches


def _mask_suspect_searches(
    searches: list[WorkSearch], indexes: Sequence[int], lists: Sequence[Sequence[str]]
) -> None:
    """Set suspect `searches` to `unknown`. `indexes` selects one series, with hosts `lists`."""
    days = [searches[index].day.toordinal() for index in indexes]
    for suspect in find_suspect_lists(days, lists):
        index = indexes[suspect]
        searches[index] = searches[index]._replace(state="unknown", rank=None, snippet_chars=None)


def build_week_rows(
    starts: list[date],
    sales: list[WeekSales],
    views: list[int | None],
    searches: list[WorkSearch],
    max_gap_months: int,
) -> list[dict[str, Any]]:
    """Build one work's rows of the `panel` view.

    Args:
        starts: The first day of each week.
        sales: The sales in each week.
        views: The pageviews in each week, or None if unknown.
        searches: The work's searches, oldest first.
        max_gap_months: The maximum time between a search and the date that it is used for.

    Returns:
        One dictionary per week, without keys for unknown values.
    """
    max_gap_days = max_gap_months * _DAYS_PER_MONTH
    midpoint = starts[0] + timedelta(7 * len(starts) // 2)
    candidates = [
        search for search in searches if abs((search.day - midpoint).days) <= max_gap_days
    ]
    selected = min(
        candidates,
        key=lambda search: (not search.is_conclusive, abs(search.day - midpoint)),
        default=None,
    )
    # Use one source, so that a change of source is not mistaken for a change of rank.
    series = [
        search
        for search in searches
        if selected and search.is_conclusive and search.source == selected.source
    ]
    constant_columns = _build_search_columns("", selected, midpoint) if selected else {}

    rows = []
    for number, (start, week_sales, week_views) in enumerate(
        zip(starts, sales, views, strict=True), 1
    ):
        days, end = list_week_dates(start), start + timedelta(6)
        row: dict[str, Any] = {
            "week": number,
            "week_start": days[0],
            "sales_state": week_sales.state,
        }
        if week_sales.sales is not None:
            row["sales"] = week_sales.sales
        if week_sales.cutoff is not None:
            row["cutoff"] = week_sales.cutoff
        if week_sales.basis is not None:
            row.update(sales_basis=week_sales.basis, sales_chart=week_sales.chart)
        if week_views is not None:
            row["views"] = week_views
        row.update(constant_columns)
        preceding_count = bisect_right(series, end, key=attrgetter("day"))
        if preceding_count and (end - series[preceding_count - 1].day).days <= max_gap_days:
            row.update(_build_search_columns("weekly_", series[preceding_count - 1], end))
        rows.append(row)
    return rows


def _build_search_columns(prefix: str, search: WorkSearch, day: date) -> dict[str, object]:
    columns = {
        f"{prefix}search_state": search.state,
        f"{prefix}search_rank": search.rank,
        f"{prefix}snippet_chars": search.snippet_chars,
        f"{prefix}search_gap_days": abs((search.day - day).days),
    }
    return {column: value for column, value in columns.items() if value is not None}
