"""The attempts and outcomes of earlier crawls."""

import sqlite3
from collections import defaultdict
from datetime import date
from typing import Any, NamedTuple

from rankdrift.core import clock
from rankdrift.core.json_codec import decode_json


class Attempt(NamedTuple):
    observed_at: str
    source: str
    outcome: str
    permanent: bool
    detail: str | None
    context: dict[str, Any]

    @property
    def succeeded(self) -> bool:
        return self.outcome in ("ok", "empty")


def read_attempts(
    connection: sqlite3.Connection, kind: str, since: str = ""
) -> dict[str, list[Attempt]]:
    """Read the crawled observations of one kind, except those dated in the future.

    Args:
        connection: An open database.
        kind: The observation kind, such as `chart`.
        since: The minimum `observed_at`.

    Returns:
        The attempts by subject, oldest first. A missing subject gives [].
    """
    attempts: dict[str, list[Attempt]] = defaultdict(list)
    for subject, observed_at, source, outcome, permanent, detail, context in connection.execute(
        """select subject, observed_at, source, outcome, permanent, detail, context
        from live_parses where kind = ? and observed_at between ? and ? and crawl_id is not null
        order by observed_at, observation_id""",
        [kind, since, clock.get_max_plausible_timestamp()],
    ):
        attempts[subject].append(
            Attempt(observed_at, source, outcome, permanent, detail, decode_json(context))
        )
    return attempts


def get_last_attempt_time(connection: sqlite3.Connection, kind: str, subject: str) -> str:
    """Look up when a subject was last observed.

    Args:
        connection: An open database.
        kind: The observation kind.
        subject: The observation's subject.

    Returns:
        The latest `observed_at`, or ''.
    """
    query = """select max(observed_at) from observations
        where kind = ? and subject = ? and observed_at <= ?"""
    parameters = [kind, subject, clock.get_max_plausible_timestamp()]
    return connection.execute(query, parameters).fetchone()[0] or ""


def get_first_crawl_date(connection: sqlite3.Connection) -> date | None:
    """Look up the date of the study's first crawl.

    Args:
        connection: An open database.

    Returns:
        The UTC date, or None if no study is stored.
    """
    # If the clock was ahead when the study was stored, a later crawl has an earlier date.
    query = """select min(decided_at, ifnull((select min(started_at) from crawls), ?1), ?1)
        from (select min(decided_at) as decided_at from decisions where kind = 'study')"""
    (timestamp,) = connection.execute(query, [clock.get_timestamp()]).fetchone()
    return timestamp and date.fromisoformat(timestamp[:10])


def read_pageview_spans(connection: sqlite3.Connection) -> dict[str, list[tuple[date, date]]]:
    """Read the date ranges whose pageviews are stored.

    Args:
        connection: An open database.

    Returns:
        The first and last day of each range, by title.
    """
    spans: dict[str, list[tuple[date, date]]] = defaultdict(list)
    for title, first, last in connection.execute(
        """select subject, (select min(day) from view_rows v where v.parse_id = p.parse_id),
            (select max(day) from view_rows v where v.parse_id = p.parse_id)
        from live_parses p where kind = 'pageviews'"""
    ):
        if first is not None:
            spans[title].append((date.fromisoformat(first), date.fromisoformat(last)))
    return spans
