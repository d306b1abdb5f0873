"""Derive each work's article, query, volume and weeks from the study and the data.

The decisions depend only on the lower layers, not on the clock, so an update is idempotent.
"""

import sqlite3
from datetime import timedelta

from rankdrift import __version__
from rankdrift.core.json_codec import decode_json
from rankdrift.db.reading import get_high_water_mark
from rankdrift.db.storage.decisions import read_decisions, replace_decisions
from rankdrift.db.storage.writer import to_json
lazy from rankdrift.db.study.articles import ArticleEvidence, Page, choose_article
lazy from rankdrift.db.study.duplicates import find_duplicate_works
lazy from rankdrift.db.study.model import Study, Work
lazy from rankdrift.db.study.pageviews import WeeklyViews
lazy from rankdrift.db.study.renames import find_lost_title_dates
lazy from rankdrift.db.study.settings import list_queries, list_works, read_stored_study
lazy from rankdrift.db.study.titles import clean_query
lazy from rankdrift.db.study.weeks import build_week_rows, read_work_searches
lazy from rankdrift.db.study.work_sales import compute_work_sales


def update_derived_state(connection: sqlite3.Connection) -> None:
    """Update all derived decisions.

    Args:
        connection: A connection in the transaction that changed the data.
    """
    changed_kinds = _list_changed_kinds(connection)
    if changed_kinds is None or changed_kinds - _list_irrelevant_kinds(connection):
        study = read_stored_study(connection)
        queries = [query.model_dump() for query in list_queries(connection, study)]
        replace_decisions(
            connection, "query", {to_json(list(query.values())): query for query in queries}
        )
        if changed_kinds != {"queries"}:
            works = list_works(connection, study)
            _update_articles(connection, study, works)
            replace_decisions(connection, "lost_title", find_lost_title_dates(connection))
            _update_weeks(connection, study, [work for work in works if not work.exclude])
    state = to_json([__version__, *get_high_water_mark(connection)])
    if _read_settled_state(connection) != state:
        connection.execute("replace into settled (only_row, state) values (1, ?)", [state])


def _read_settled_state(connection: sqlite3.Connection) -> str:
    """Return the version and high-water mark of the last update, or those of an empty database."""
    row = connection.execute("select state from settled").fetchone()
    return str(row[0]) if row else to_json([__version__, 0, 0, 0])


def _list_changed_kinds(connection: sqlite3.Connection) -> set[str] | None:
    """Return the kinds parsed since the last update, or None if more than that has changed."""
    version, _, parse_id, decision_id = decode_json(_read_settled_state(connection))
    current = get_high_water_mark(connection)
    if version != __version__ or decision_id != current.decision_id or parse_id > current.parse_id:
        return None
    query = """select distinct o.kind from parses p
        cross join observations o on o.id = p.observation_id where p.id > ?"""
    return {kind for (kind,) in connection.execute(query, [parse_id])}


def _list_irrelevant_kinds(connection: sqlite3.Connection) -> set[str]:
    """Return the observation kinds on which no derived decision depends."""
    kinds = {"clicks", "impressions", "items", "panel"}
    has_works = connection.execute("select 1 from decisions where kind = 'work'").fetchone()
    return kinds if has_works else {*kinds, "sales", "ranks"}


def update_article_decisions(connection: sqlite3.Connection) -> None:
    """Update only the `work` and `article` decisions, which a crawl needs between stages.

    Args:
        connection: A connection in a transaction.
    """
    study = read_stored_study(connection)
    _update_articles(connection, study, list_works(connection, study))


def _update_articles(connection: sqlite3.Connection, study: Study, works: list[Work]) -> None:
    evidence = ArticleEvidence(connection, study)
    work_decisions: dict[str, object] = {}
    pages: list[Page] = []
    for work in works:
        if work.exclude:
            work_decisions[work.title] = {"start": work.start, "excluded": True}
            continue
        choice = choose_article(work, evidence)
        query = work.query
        if choice.article and (page := evidence.get_page(choice.lookups[0])):
            pages.append(page)
            query = query or clean_query(evidence.get_original_title(choice.lookups[0]))
        work_decisions[work.title] = {
            "start": work.start,
            "excluded": False,
            "query": query,
            **vars(choice),
        }
    articles = {
        page.article: {
            "host": study.wikipedia_host,
            "titles": [page.article, *page.redirects],
            "created_on": page.created_on,
        }
        for page in sorted(pages, key=lambda page: page.observed_at)
    }
    replace_decisions(connection, "work", work_decisions)
    replace_decisions(connection, "article", articles)


def _update_weeks(connection: sqlite3.Connection, study: Study, works: list[Work]) -> None:
    volumes: dict[str, object] = {}
    weeks: dict[str, object] = {}
    duplicates: dict[str, dict[str, str]] = {}
    source_choice = None
    if works:
        articles = {
            key: work.get("article") for key, work in read_decisions(connection, "work").items()
        }
        views = WeeklyViews(connection)
        searches = read_work_searches(connection, study)
        sales_by_work, source_choice = compute_work_sales(connection, study, works, articles)
        duplicates = find_duplicate_works(
            works, articles, {title: sales.volume for title, sales in sales_by_work.items()}
        )
        for title, (origin, volume, starts, sales) in sales_by_work.items():
            volumes[title] = {
                "origin": origin,
                "state": volume.state,
                "reason": volume.reason,
                "titles": " + ".join(dict.fromkeys(book.title for book in volume.listings)) or None,
                "candidates": [[book.title, book.isbn] for book in volume.candidates],
                "first_day": starts[0],
                "last_day": starts[-1] + timedelta(6),
            }
            if title not in duplicates:
                weeks[title] = build_week_rows(
                    starts,
                    sales,
                    [views.sum_week(articles[title], start) for start in starts],
                    searches.get(title, []),
                    study.max_search_gap,
                )
    replace_decisions(connection, "volume", volumes)
    replace_decisions(connection, "duplicate", duplicates)
    replace_decisions(connection, "sales_source", {"choice": source_choice})
    replace_decisions(connection, "weeks", weeks)
