"""The Wikipedia articles that a study follows, and their searches."""

import sqlite3
from collections import defaultdict
from datetime import date
from typing import NamedTuple

from rankdrift.core.json_codec import decode_json
from rankdrift.core.list_anomaly import find_suspect_lists
from rankdrift.core.urls import is_in_domain
from rankdrift.db.storage.decisions import read_decisions
from rankdrift.db.storage.writer import to_json
from rankdrift.db.study.model import Study
from rankdrift.db.study.settings import read_stored_study
from rankdrift.db.study.titles import clean_query


class ArticleSearch(NamedTuple):
    """One search that gives an article's rank, or shows that it is absent (`search_rank` None)."""

    article: str
    query: str
    day: str
    search_rank: int | None
    snippet_chars: int | None
    has_ai_overview: int | None


class _Search(NamedTuple):
    day: str
    has_ai_overview: int | None
    hits: list[tuple[int, str, int | None]]
    """The rank, title and snippet length of each result in the study's Wikipedia."""


def read_title_articles(connection: sqlite3.Connection) -> dict[str, str]:
    """Return the current article of each title that Wikipedia has resolved or listed."""
    return dict(connection.execute("select title, article from live_title_articles"))


def read_work_articles(connection: sqlite3.Connection) -> dict[str, str]:
    """Return the current article of each work that has one, by the work's title."""
    articles = read_title_articles(connection)
    return {
        title: articles.get(work["article"], work["article"])
        for title, work in read_decisions(connection, "work").items()
        if work.get("article")
    }


def list_wikipedia_queries(connection: sqlite3.Connection) -> list[str]:
    """Return the tracked or imported queries whose target is Wikipedia, except those of works."""
    rows = connection.execute(
        """select query, target from tracked_queries union
        select s.query, 'wikipedia.org'
        from live_parses p cross join search_rows s on s.parse_id = p.parse_id
        where p.import_id is not null and s.query not in (select query from tracked_queries)"""
    )
    queries = {
        query for query, target in rows if is_in_domain(target.split("/")[0], "wikipedia.org")
    }
    for title, work in read_decisions(connection, "work").items():
        queries -= {title, work.get("query") or clean_query(title)}
    return sorted(queries)


def read_article_searches(
    connection: sqlite3.Connection, *, with_works: bool = True
) -> list[ArticleSearch]:
    """Read the conclusive searches of each article on the study's engine.

    A work has its article. Any other query has each article that has been its first Wikipedia
    result. Suspect, unknown, blocked and failed searches are omitted.

    Args:
        connection: An open database.
        with_works: Whether to include the articles of works.

    Returns:
        The searches. An article may have several queries.
    """
    articles, work_articles = read_title_articles(connection), read_work_articles(connection)
    works = read_decisions(connection, "work")
    targets: dict[str, set[str]] = defaultdict(set)
    for title, article in work_articles.items() if with_works else ():
        targets[works[title]["query"]].add(article)
    queries = list_wikipedia_queries(connection)
    searches = _read_searches(connection, [*targets, *queries])
    # A work's own query takes precedence, provided that it has been searched.
    covered = {article for query in targets if searches[query] for article in targets[query]}
    for query in queries:
        titles = {min(search.hits)[1] for search in searches[query] if search.hits}
        targets[query] = {articles.get(title, title) for title in titles} - covered
    rows = []
    for query, query_articles in sorted(targets.items()):
        for article in sorted(query_articles):
            for search in searches[query]:
                hits = [hit for hit in search.hits if articles.get(hit[1], hit[1]) == article]
                rank, _, snippet_chars = min(hits, default=(None, None, None))
                rows.append(
                    ArticleSearch(
                        article, query, search.day, rank, snippet_chars, search.has_ai_overview
                    )
                )
    return rows


def _read_searches(connection: sqlite3.Connection, queries: list[str]) -> dict[str, list[_Search]]:
    """Return the searches that are neither suspect nor inconclusive, by query."""
    study, has_study = read_stored_study(connection), bool(read_decisions(connection, "study"))
    rows = connection.execute(
        """select s.query, s.language, s.country, s.location, s.device, s.source,
            substr(s.observed_at, 1, 10), s.has_ai_overview,
            (s.parse_id, s.search_seq) in (
                select parse_id, search_seq from wikipedia_ranks
                where query in (select value from json_each(:queries))
                group by parse_id, search_seq having min(state in ('ranked', 'absent'))),
            (select group_concat(host, ' ') from (
                select host from hit_rows h
                where h.parse_id = s.parse_id and h.search_seq = s.search_seq order by h.rank)),
            (select json_group_array(json_array(rank, article, snippet_chars)) from hit_rows h
                where h.parse_id = s.parse_id and h.search_seq = s.search_seq
                    and h.host = :host and h.article is not null)
        from live_searches s
        where s.query in (select value from json_each(:queries)) and s.engine = :engine
            and (not :has_study or (s.language in ('', :language) and s.country in ('', :country)
                and s.device in ('', :device) and s.location in ('', :location)))
        order by s.observed_at, s.parse_id, s.search_seq""",
        {
            "queries": to_json(queries),
            "host": (study if has_study else _infer_study(connection, study)).wikipedia_host,
            "engine": study.search.engine,
            "has_study": has_study,
            "language": study.language,
            "country": study.country,
            "device": study.search.device,
            "location": study.search.location,
        },
    )
    series: dict[tuple[str, ...], list[tuple[_Search, bool, list[str]]]] = defaultdict(list)
    for *key, day, has_ai_overview, is_conclusive, hosts, hits in rows:
        search = _Search(day, has_ai_overview, decode_json(hits))
        series[tuple(key)].append((search, is_conclusive, (hosts or "").split()))
    searches: dict[str, list[_Search]] = defaultdict(list)
    for (query, *_), entries in series.items():
        days = [date.fromisoformat(search.day).toordinal() for search, _, _ in entries]
        suspects = set(find_suspect_lists(days, [hosts for _, _, hosts in entries]))
        searches[query] += [
            search
            for index, (search, is_conclusive, _) in enumerate(entries)
            if is_conclusive and index not in suspects
        ]
    return searches


def _infer_study(connection: sqlite3.Connection, defaults: Study) -> Study:
    """Return `defaults` with the language of the dumps, or else of the searches' commonest host."""
    (language,) = connection.execute(
        """select ifnull((select max(language) from live_dumps where language != ''), (
            select replace(host, '.wikipedia.org', '') from search_results
            where article is not null group by host order by count(*) desc, host limit 1))"""
    ).fetchone()
    return defaults.model_copy(update={"language": language or defaults.language})
