"""The health of each source, from the outcomes and yields of its recent crawls."""

import sqlite3
from dataclasses import dataclass
from statistics import median

from rankdrift.core import clock

_BASELINE_CRAWL_COUNT = 10
_COLLAPSE_RATIO = 0.5
# The yield of an observation, in units that are stable while its source works.
_YIELD_SQL = """case p.kind
    when 'chart' then (select count(*) from chart_rows r where r.parse_id = p.parse_id)
    when 'search' then (
        select min(result_count, 10) from search_rows r where r.parse_id = p.parse_id)
    when 'pageviews' then p.outcome in ('ok', 'empty') and (
        json_extract(p.context, '$.is_redirect')
        or coalesce((select max(views) from view_rows r where r.parse_id = p.parse_id), 1) > 0)
    else p.outcome in ('ok', 'empty') end"""


@dataclass(frozen=True)
class Problem:
    subject: str
    outcome: str
    detail: str | None


@dataclass(frozen=True)
class SourceHealth:
    source: str
    last_crawl: str
    last_success: str | None
    observations: int
    """This count and `problems` describe the last crawl with observations of the source."""
    problems: list[Problem]
    given_up: int
    latest_yield: float | None
    usual_yield: float | None

    @property
    def has_collapsed(self) -> bool:
        """Whether the source still responds, but with under half of its usual yield."""
        if self.latest_yield is None or self.usual_yield is None:
            return False
        return self.latest_yield < _COLLAPSE_RATIO * self.usual_yield

    @property
    def state(self) -> str:
        outcomes = {problem.outcome for problem in self.problems}
        if "blocked" in outcomes:
            return "blocked"
        if self.has_collapsed:
            return "collapsed"
        if outcomes - {"misdated"}:
            return "failing"
        return "misdated" if outcomes else "healthy"


def read_source_health(connection: sqlite3.Connection) -> list[SourceHealth]:
    """Read the health of every crawled source.

    Args:
        connection: An open database.

    Returns:
        One item per source, ordered by name.
    """
    crawls: dict[str, list[tuple[int, str]]] = {}
    for source, crawl_id, started_at in connection.execute(
        """select spider, id, started_at from crawls c
        where exists (select 1 from live_parses p where p.crawl_id = c.id)
        order by spider, started_at desc, id desc"""
    ):
        crawls.setdefault(source, []).append((crawl_id, started_at))
    return [
        _read_health(connection, source, newest_first) for source, newest_first in crawls.items()
    ]


def _read_health(
    connection: sqlite3.Connection, source: str, crawls: list[tuple[int, str]]
) -> SourceHealth:
    def select_parses(crawl_id: int, columns: str, condition: str) -> sqlite3.Cursor:
        query = f"select {columns} from live_parses p where crawl_id = ? and {condition}"
        return connection.execute(query, [crawl_id])

    limit = clock.get_max_plausible_timestamp()
    future_times = [started_at for _, started_at in crawls if started_at > limit]
    detail = "this is in the future, so the system clock was wrong then or is wrong now"
    clock_problems = [Problem(f"the crawl of {time}", "misdated", detail) for time in future_times]
    crawls = crawls[len(future_times) :] or crawls
    latest_crawl_id, started_at = crawls[0]
    yields = [
        select_parses(crawl_id, f"avg({_YIELD_SQL})", "not permanent").fetchone()[0]
        for crawl_id, _ in crawls[: 1 + _BASELINE_CRAWL_COUNT]
    ]
    if not select_parses(
        latest_crawl_id, "1", "outcome not in ('blocked', 'failed') and not permanent"
    ).fetchone():
        yields[0] = None  # Every observation failed, which `problems` explains.
    earlier_yields = [amount for amount in yields[1:] if amount]
    successes = (
        select_parses(crawl_id, "max(observed_at)", "outcome in ('ok', 'empty')").fetchone()[0]
        for crawl_id, _ in crawls
    )
    problems = select_parses(
        latest_crawl_id,
        "subject, outcome, detail",
        "outcome in ('blocked', 'failed') and not permanent order by subject",
    )
    (expired_count,) = connection.execute(
        """select count(*) from (
            select 1 from live_parses where kind = 'chart' and source = ?
            group by subject having max(permanent) and not max(outcome = 'ok'))""",
        [source],
    ).fetchone()
    return SourceHealth(
        source,
        started_at,
        next(filter(None, successes), None),
        select_parses(latest_crawl_id, "count(*)", "true").fetchone()[0],
        [*clock_problems[:1], *(Problem(*row) for row in problems)],
        expired_count,
        yields[0],
        median(earlier_yields) if earlier_yields else None,
    )
