"""Queries for the pages of `browse`. Each uses an index, so long histories stay fast."""

import sqlite3
from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

lazy import pandas as pd

from rankdrift.core.urls import canonicalize_host, canonicalize_url, parse_url
from rankdrift.db.frames import join_sales_estimates
from rankdrift.db.reading import Reading

Row = dict[str, Any]
LIST_KEYS = ("engine", "language", "country", "location", "device", "source")
"""With the query, the columns that identify a result list. Only its searches are comparable."""
_LIKE_ESCAPES = {ord(char): f"!{char}" for char in "!%_"}

# A loose index scan: seeks to each distinct query instead of reading every search.
DISTINCT_QUERIES_CTE = """with recursive every_query (query) as (
    select min(query) from search_rows
    union all
    select (select min(query) from search_rows s where s.query > q.query)
    from every_query q where q.query is not null
)"""
# The engine of the row `r` of a documented view, which has no such column.
ENGINE_COLUMN = """(select engine from search_settings e
        where e.parse_id = r.parse_id and e.search_seq = r.search_seq) as engine"""


def _fetch_rows(connection: sqlite3.Connection, sql: str, parameters: Any = ()) -> list[Row]:
    cursor = connection.execute(sql, parameters)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor]


def get_available_sections(connection: sqlite3.Connection) -> Row:
    """Check which kinds of data exist.

    Args:
        connection: A connection with the views installed.

    Returns:
        0 or 1 for each of the keys `works`, `searches` and `clicks`.
    """
    return _fetch_rows(
        connection,
        """select exists (select 1 from works) or exists (
                select 1 from live_parses where kind = 'panel') as works,
            exists (select 1 from searches) as searches,
            exists (select 1 from live_parses where kind in ('clicks', 'impressions')) as clicks""",
    )[0]


def read_last_search_times(connection: sqlite3.Connection) -> dict[str, str]:
    """Read when each query was last searched.

    Args:
        connection: A connection with the views installed.

    Returns:
        The latest `observed_at`, by query in sorted order.
    """
    rows = connection.execute(
        f"""{DISTINCT_QUERIES_CTE}
        select query, (select observed_at from searches s where s.query = q.query
            order by observed_at desc limit 1)
        from every_query q"""
    )
    return {query: last_time for query, last_time in rows if last_time}


def get_recent_start_date(connection: sqlite3.Connection, search_count: int) -> date | None:
    """Find the start of a period that covers the latest searches, on at least two days.

    Args:
        connection: A connection with the views installed.
        search_count: The approximate number of searches to cover before the last day.

    Returns:
        The first day, or None if the full history has no more searches than that.
    """
    row = connection.execute(
        """select observed_at from searches where observed_at < (
            select substr(observed_at, 1, 10) from searches order by observed_at desc limit 1
        ) order by observed_at desc limit 1 offset ?""",
        [search_count],
    ).fetchone()
    return date.fromisoformat(row[0][:10]) if row else None


def read_query_searches(connection: sqlite3.Connection, query: str) -> list[Row]:
    """Read a query's searches.

    Args:
        connection: A connection with the views installed.
        query: The query text.

    Returns:
        Rows of `live_searches` with `corrected_query`, oldest first.
    """
    return _fetch_rows(
        connection,
        """select s.*, c.corrected_query
        from live_searches s left join correction_rows c using (parse_id, search_seq)
        where query = ? order by observed_at, parse_id, search_seq""",
        [query],
    )


def read_search_hits(connection: sqlite3.Connection, search: Row) -> list[Row]:
    """Read the results of one search.

    Args:
        connection: A connection with the views installed.
        search: A row with `parse_id` and `search_seq`.

    Returns:
        The results in rank order, with canonical URLs and hosts.
    """
    hits = _fetch_rows(
        connection,
        """select rank, kind, host, article, url, title, snippet, display_url, site_name
        from hit_rows left join card_rows using (parse_id, search_seq, rank)
        where parse_id = :parse_id and search_seq = :search_seq order by rank""",
        search,
    )
    return [_canonicalize_hit(hit) for hit in hits]


def _canonicalize_hit(hit: Row) -> Row:
    """Return `hit` in canonical form, which an earlier version did not store."""
    if hit["url"]:
        host, article = parse_url(hit["url"])
        return {**hit, "url": canonicalize_url(hit["url"]), "host": host, "article": article}
    return {**hit, "host": hit["host"] and canonicalize_host(hit["host"])}


def list_query_works(connection: sqlite3.Connection, query: str) -> list[str]:
    """List the study's works that use a query.

    Args:
        connection: A connection with the views installed.
        query: The query text.

    Returns:
        The sorted titles.
    """
    rows = connection.execute("select work from works where query = ? order by work", [query])
    return [work for (work,) in rows]


def list_imported_works(connection: sqlite3.Connection) -> list[Row]:
    """List the works of every imported panel.

    Args:
        connection: A connection with the views installed.

    Returns:
        One row per panel and work, with `weeks`, `weeks_with_sales` and `weeks_with_views`.
    """
    return _fetch_rows(
        connection,
        """select panel, work, count(*) as weeks, count(sales) as weeks_with_sales,
            count(views) as weeks_with_views
        from imported_panel group by panel, work order by panel, work""",
    )


def list_work_panels(connection: sqlite3.Connection, work: str) -> list[str]:
    """List the imported panels that contain a work.

    Args:
        connection: A connection with the views installed.
        work: The work's title.

    Returns:
        The sorted panel names.
    """
    sql = "select distinct panel from imported_panel where work = ? order by panel"
    return [name for (name,) in connection.execute(sql, [work])]


def read_work_weeks(reading: Reading, panel: str, work: str) -> pd.DataFrame:
    """Read one work's weeks.

    Args:
        reading: The data to read.
        panel: The panel name.
        work: The work's title.

    Returns:
        Rows of `panel`, ordered by week, with the labels of any estimated sales.
    """
    sql = "select * from panel where panel = ? and work = ? order by week"
    return join_sales_estimates(reading, panel, reading.read_frame(sql, [panel, work]))


def read_article_views(reading: Reading, article: str) -> pd.DataFrame:
    """Read one article's pageviews.

    Args:
        reading: The data to read.
        article: The article's title.

    Returns:
        Rows of `daily_views`, ordered by day.
    """
    return reading.read_frame("select * from daily_views where article = ? order by day", [article])


def read_work_ranks(reading: Reading, work: str, query: str) -> pd.DataFrame:
    """Read the ranks of one work's article.

    Args:
        reading: The data to read.
        work: The work's title.
        query: The work's query.

    Returns:
        Rows of `wikipedia_ranks` with `engine`, oldest first.
    """
    return reading.read_frame(
        f"""select *, {ENGINE_COLUMN} from wikipedia_ranks r
        where query = ? and work = ? order by observed_at""",
        [query, work],
    )


class QueryMatches(NamedTuple):
    query: str
    results: list[Row]
    """The distinct results of each list, ordered by `last_seen` descending."""


def find_text(
    connection: sqlite3.Connection, words: Sequence[str], after: str, query_limit: int
) -> list[QueryMatches]:
    """Search result titles and snippets.

    Args:
        connection: A connection with the views installed.
        words: Substrings that must each occur in the title or the snippet.
        after: Only queries that sort after this one are searched.
        query_limit: The maximum number of queries to return.

    Returns:
        The matching results, grouped by query in sorted order.
    """
    patterns = [f"%{word.translate(_LIKE_ESCAPES)}%" for word in words]
    word_condition = " and ".join(
        f"(title like ?{number} escape '!' or snippet like ?{number} escape '!')"
        for number in range(2, len(words) + 2)
    )
    # One sequential scan of `texts` for each word is faster than two lookups for each result.
    numbers = range(2, len(words) + 2)
    match_tables = ", ".join(
        f"m{number} as materialized (select id from texts where text like ?{number} escape '!')"
        for number in numbers
    )
    match_condition = " and ".join(
        f"(+title_id in m{number} or +snippet_id in m{number})" for number in numbers
    )
    list_columns = ", ".join(LIST_KEYS)
    matches: list[QueryMatches] = []
    for (query,) in connection.execute(
        # `results` includes withdrawn results, so a match only selects a query to search.
        f"""with {match_tables} select distinct query from results
        where query > ?1 and {match_condition} order by query""",
        [after, *patterns],
    ):
        results = _fetch_rows(
            connection,
            f"""select url, host, title, snippet, {list_columns},
                min(observed_at) as first_seen, max(observed_at) as last_seen,
                min(rank) as best_rank
            from live_searches s
            cross join hit_rows h on h.parse_id = s.parse_id and h.search_seq = s.search_seq
            where query = ?1 and {word_condition}
            group by url, host, title, snippet, {list_columns}
            order by last_seen desc, best_rank, url""",
            [query, *patterns],
        )
        if results:
            matches.append(QueryMatches(query, [_canonicalize_hit(hit) for hit in results]))
        if len(matches) == query_limit:
            break
    return matches
