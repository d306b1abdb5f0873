"""Detection of periods in which an article had a title that now belongs to another page."""

import sqlite3
from collections import defaultdict
from datetime import date
from itertools import pairwise

from rankdrift.db.storage.decisions import read_decisions
from rankdrift.db.storage.writer import to_json
from rankdrift.db.study.titles import clean_query

_MIN_ZERO_VIEW_DAYS = 7


def find_logged_renames(connection: sqlite3.Connection) -> dict[str, tuple[str, str]]:
    """Find the articles that were moved from a title that does not redirect to them.

    Args:
        connection: An open connection.

    Returns:
        By article: the day of the last such move in Wikipedia's move log, and the former title.
    """
    moves: dict[str, list[tuple[str, str, str]]] = defaultdict(list)
    for article, moved_at, source, target in connection.execute(
        """select distinct p.subject, r.moved_at, r.source_title, r.target_title
        from live_parses p cross join move_rows r on r.parse_id = p.parse_id
        where p.kind = 'moves' order by r.moved_at desc, r.source_title"""
    ):
        moves[article].append((moved_at[:10], source, target))
    renames = {}
    for article, decision in read_decisions(connection, "article").items():
        # The moves of this page, newest first. The log also has moves of other pages.
        chain: list[tuple[str, str]] = []
        for day, source, target in moves[article]:
            if target == (chain[-1][1] if chain else article):
                chain.append((day, source))
        for (day, title), (previous_day, _) in pairwise([*chain, ("", "")]):
            # A swap of two titles uses a temporary one, which has no views.
            if title not in decision["titles"] and day != previous_day:
                renames[article] = (day, title)
                break
    return renames


def find_lost_title_dates(connection: sqlite3.Connection) -> dict[str, str]:
    """Return the last day of that period, by article. Views until then are unknown, not zero.

    When X is renamed to "X (novel)" and X becomes a disambiguation page, no redirect has the
    earlier views. The move log shows this, as does a week or more of zero views before the
    first view.
    """
    end_dates = {article: day for article, (day, _) in find_logged_renames(connection).items()}
    for article, decision in read_decisions(connection, "article").items():
        titles, name = decision["titles"], clean_query(article)
        if article.endswith(")") and name not in titles:
            # Its other redirects predate the rename, so their views are no evidence.
            titles = [title for title in titles if clean_query(title) == name]
        elif len(titles) == 1:
            continue
        first_day, first_viewed_day, last_day = connection.execute(
            """select min(v.day), min(v.day) filter (where v.views > 0), max(v.day)
            from json_each(?) t
            cross join live_parses p on p.kind = 'pageviews' and p.subject = t.value
            cross join view_rows v on v.parse_id = p.parse_id and v.day >= ?""",
            [to_json(titles), decision["created_on"]],
        ).fetchone()
        end_date = first_viewed_day or last_day
        if (
            first_day
            and (date.fromisoformat(end_date) - date.fromisoformat(first_day)).days
            >= _MIN_ZERO_VIEW_DAYS
        ):
            end_dates[article] = max(end_date, end_dates.get(article, ""))
    return end_dates
