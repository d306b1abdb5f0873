"""Stored searches, for planning. Each query uses an index, so long histories stay fast."""

import sqlite3
from collections import defaultdict
from typing import Any, NamedTuple

from rankdrift.core import clock
from rankdrift.core.json_codec import decode_json
from rankdrift.db.storage.views import build_location_expression
from rankdrift.db.study.model import Study

_LOCATION = build_location_expression("s")


class CompletedSearch(NamedTuple):
    """A search that succeeded."""

    depth: int
    is_complete: bool
    context: dict[str, Any]
    articles: list[str]
    """The hits' article titles on the study's Wikipedia edition."""


def read_completed_searches(
    connection: sqlite3.Connection, study: Study, since: str
) -> dict[str, list[CompletedSearch]]:
    """Read the successful crawled searches that have the study's settings.

    Args:
        connection: An open database.
        study: The study, for its language, country, location, device and search source.
        since: The minimum `observed_at`. Searches dated in the future are excluded.

    Returns:
        The searches by query.
    """
    searches: dict[str, list[CompletedSearch]] = defaultdict(list)
    settings = [study.search.source, study.language, study.country, study.search.device]
    settings.append(study.search.location)
    for query, depth, miss_state, context, articles in connection.execute(
        f"""select s.query, s.depth, s.miss_state, p.context,
            (select json_group_array(article) from hit_rows h
            where h.parse_id = s.parse_id and h.search_seq = s.seq
                and h.host = ? and h.article is not null)
        from search_rows s cross join live_parses p on p.parse_id = s.parse_id
        where s.observed_at between ? and ? and s.miss_state in ('absent', 'unknown')
            and p.crawl_id is not null
            and s.source = ? and s.language = ? and s.country = ? and s.device = ?
            and {_LOCATION} = ?""",
        [study.wikipedia_host, since, clock.get_max_plausible_timestamp(), *settings],
    ):
        searches[query].append(
            CompletedSearch(
                depth, miss_state == "absent", decode_json(context), decode_json(articles)
            )
        )
    return searches


def read_host_lists(
    connection: sqlite3.Connection, study: Study, query: str, list_count: int
) -> list[list[str]]:
    """Read the hosts of the last non-empty result lists of a series.

    Args:
        connection: An open database.
        study: The study, for its language, country, location, device and search source.
        query: The search query.
        list_count: The maximum number of lists.

    Returns:
        The hosts of each list in rank order, oldest list first.
    """
    rows = connection.execute(
        """select (select json_group_array(host) from (
            select host from hit_rows h
            where h.parse_id = s.parse_id and h.search_seq = s.search_seq and host is not null
            order by rank))
        from live_searches s
        where query = ? and source = ? and language = ? and country = ? and device = ?
            and location = ? and result_count > 0 and observed_at <= ?
        order by observed_at desc, parse_id desc limit ?""",
        [
            query,
            study.search.source,
            study.language,
            study.country,
            study.search.device,
            study.search.location,
            clock.get_max_plausible_timestamp(),
            list_count,
        ],
    )
    return [decode_json(hosts) for (hosts,) in rows][::-1]


def is_title_searched(connection: sqlite3.Connection, study: Study, title: str) -> bool:
    """Check whether a title needs no further search.

    Args:
        connection: An open database.
        study: The study, for its Wikipedia host.
        title: The work's title.

    Returns:
        Whether a search from any source listed an article, or was read to its limit.
    """
    cursor = connection.execute(
        """select 1 from search_rows s cross join live_parses p on p.parse_id = s.parse_id
        where s.query = ? and (
            s.miss_state = 'absent' or (s.miss_state = 'unknown' and p.crawl_id is not null)
            or exists (select 1 from hit_rows h
                where h.parse_id = s.parse_id and h.search_seq = s.seq
                    and h.host = ? and h.article is not null)
        ) limit 1""",
        [title, study.wikipedia_host],
    )
    return cursor.fetchone() is not None


class QuerySetting(NamedTuple):
    """A work's query has been searched under this language, country, device and location."""

    work: str
    setting: tuple[str, str, str, str]
    is_imported: bool


def read_query_settings(connection: sqlite3.Connection) -> list[QuerySetting]:
    """Read the settings under which each work's query has been searched.

    Args:
        connection: An open database.

    Returns:
        One item per work and setting.
    """
    rows = connection.execute(
        f"""select w.work, s.language, s.country, s.device, {_LOCATION},
            max(p.import_id is not null)
        from (select work, query from works limit -1) w
        cross join search_rows s on s.query = w.query
        cross join live_parses p on p.parse_id = s.parse_id
        group by 1, 2, 3, 4, 5 order by 1, 2, 3, 4, 5"""
    )
    return [QuerySetting(row[0], row[1:5], bool(row[5])) for row in rows]


class Correction(NamedTuple):
    query: str
    corrected_query: str
    observed_at: str


def read_corrections(connection: sqlite3.Connection) -> list[Correction]:
    """Read Google's spelling corrections.

    Args:
        connection: An open database.

    Returns:
        Each distinct correction of a query, with the time of its latest search.
    """
    rows = connection.execute(
        """select query, corrected_query, max(observed_at) from corrected_queries
        group by 1, 2 order by 1, 2"""
    )
    return [Correction(*row) for row in rows]


def get_unidentified_search_time(
    connection: sqlite3.Connection, study: Study, query: str
) -> str | None:
    """Find the last saved search with a card that may be an unidentified article.

    Args:
        connection: An open database.
        study: The study, for its language, country, device and search source.
        query: The search query.

    Returns:
        Its `observed_at`, or None.
    """
    (observed_at,) = connection.execute(
        """select max(r.observed_at) from search_results r
        left join card_rows c using (parse_id, search_seq, rank)
        where r.query = ? and r.source = 'saved' and r.url is null and r.article is null
            and (r.host = ? or (r.host is null and c.site_name is null))
            and r.language in ('', ?) and r.country in ('', ?) and r.device in ('', ?)""",
        [query, study.wikipedia_host, study.language, study.country, study.search.device],
    ).fetchone()
    return observed_at


class SavedSearch(NamedTuple):
    observation_id: int
    observed_at: str
    page_count: int
    is_complete: bool


def read_saved_searches(
    connection: sqlite3.Connection,
    query: str,
    day: str,
    language: str,
    country: str,
    device: str,
    location: str = "",
    source: str = "saved",
) -> list[SavedSearch]:
    """Read the searches that `import serp` stored for one query and day.

    Args:
        connection: An open database.
        query: The search query.
        day: The UTC date, as YYYY-MM-DD.
        language: The search's language.
        country: The search's country.
        device: The search's device.
        location: The search's location.
        source: `saved` for Google's own pages, or the service whose responses were saved.

    Returns:
        The searches, oldest first.
    """
    rows = connection.execute(
        """select p.observation_id, s.observed_at,
            (select count(*) from fetches f where f.observation_id = p.observation_id
                and f.step like 'page %'),
            s.miss_state = 'absent'
        from live_searches s cross join live_parses p on p.parse_id = s.parse_id
        where s.query = ?1 and s.observed_at between ?2 and ?2 || 'U' and s.source = ?7
            and s.location = ?6 and p.import_id is not null
            and p.kind = 'search' and s.language = ?3 and s.country = ?4 and s.device = ?5
        order by s.observed_at""",
        [query, day, language, country, device, location, source],
    )
    return [SavedSearch(*row) for row in rows]
