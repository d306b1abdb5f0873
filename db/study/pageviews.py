"""Weekly pageviews of an article, summed over the article and its redirects."""

import sqlite3
from collections import defaultdict
from datetime import date

from rankdrift.core.json_codec import decode_json
from rankdrift.db.storage.decisions import read_decisions
from rankdrift.db.study.weeks import list_week_dates


class WeeklyViews:
    """Weekly sums of `daily_views`, computed without that view, which is five times slower."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._articles = read_decisions(connection, "article")
        self._lost_until = read_decisions(connection, "lost_title")
        self._views_by_title: dict[str, dict[str, int]] = defaultdict(dict)
        for title, days in connection.execute(
            """select subject, (
                select json_group_object(day, views) from view_rows v where v.parse_id = p.parse_id
            ) from live_parses p where kind = 'pageviews' order by subject, observed_at"""
        ):
            self._views_by_title[title].update(decode_json(days))

    def sum_week(self, article: str | None, start: date) -> int | None:
        """Return the views of `article` in the 7 days from `start`, or None if a day is unknown."""
        if article is None:
            return None
        days, decision = list_week_dates(start), self._articles[article]
        if days[0] < decision["created_on"] or days[0] <= self._lost_until.get(article, ""):
            return None
        total = 0
        try:
            for title in decision["titles"]:
                total += sum(map(self._views_by_title[title].__getitem__, days))
        except KeyError:
            return None
        return total
