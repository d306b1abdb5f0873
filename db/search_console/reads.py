"""Read Search Console's stored rows."""

import sqlite3
from datetime import date

lazy import pandas as pd

from rankdrift.db.reading import Reading


def list_collected_ranges(
    connection: sqlite3.Connection, site: str, today: date
) -> list[tuple[date, date]]:
    """Return the first and last days of the API's tables that are final or from `today`."""
    rows = connection.execute(
        """select t.first_date, t.last_date
        from performance_tables t cross join live_parses p on p.parse_id = t.parse_id
        where p.crawl_id is not null and t.site = ? and (t.is_final or date(p.observed_at) = ?)""",
        [site, str(today)],
    )
    return [(date.fromisoformat(first), date.fromisoformat(last)) for first, last in rows]


def read_search_performance(reading: Reading) -> pd.DataFrame:
    """Read the view `search_performance`, without the days that Google was still processing.

    Args:
        reading: The open database or snapshot.

    Returns:
        The view's rows. Totals of different dimensions or periods overlap.
    """
    return reading.read_frame("select * from search_performance where is_final")
