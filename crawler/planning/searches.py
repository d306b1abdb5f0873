"""Searches that are due: works' titles, works' queries and tracked queries."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rankdrift.core import clock
from rankdrift.core.list_anomaly import HISTORY_LENGTH, is_foreign_list
from rankdrift.crawler.paging import build_search_url, get_max_page_count, get_min_page_count
from rankdrift.crawler.planning.plan import Job, Lookahead, Plan, RequestCounts
from rankdrift.crawler.search_requests import Goal, is_goal_met
from rankdrift.crawler.sources import Source
from rankdrift.db.queries.search_history import (
    CompletedSearch,
    get_unidentified_search_time,
    is_title_searched,
    read_completed_searches,
    read_host_lists,
    read_saved_searches,
)
from rankdrift.db.storage.decisions import read_decisions
from rankdrift.db.study.model import Study
from rankdrift.db.study.settings import list_works
from rankdrift.db.study.weeks import read_work_searches


class SearchLink(NamedTuple):
    work: str
    query: str
    page: int
    url: str


def plan_search_jobs(plan: Plan) -> list[Job]:
    """Return the due searches. Each ends at the goals in `until`, or at the depth if none."""
    study = plan.study
    if study.search.source == "none":
        return []
    goals_by_query: dict[str, list[Goal | None]] = defaultdict(list)
    work_goals: dict[str, list[Goal | None]] = defaultdict(list)
    for title in list_unsearched_titles(plan):
        goals_by_query[title].append([])
        work_goals[title].append([])
    work_queries, tracked_queries = list(_iter_work_queries(plan)), _get_tracked_queries(plan)
    for query, goal in work_queries:
        work_goals[query].append(goal)

    completed = read_completed_searches(plan.connection, study, plan.period_start.isoformat())
    periodic = [*work_queries, *tracked_queries.items()]
    repeats = {query for query in dict(periodic) if _needs_repeat(plan, query, completed[query])}
    for query, goal in periodic:
        is_done = any(
            _is_conclusive(search, goal, study.search.depth) for search in completed[query]
        )
        if goal not in goals_by_query.get(query, ()) and (query in repeats or not is_done):
            goals_by_query[query].append(goal)
    context = {
        "language": study.language,
        "country": study.country,
        "device": study.search.device,
        "depth": study.search.depth,
        **({"location": study.search.location} if study.search.location else {}),
    }
    return [
        Job(
            "search",
            query,
            {
                **context,
                "until": [] if None in goals else goals,
                # A tracked query can turn out to be a work's, once its article is looked up.
                "work_goals": work_goals[query] or [None],
                "is_tracked": query in tracked_queries,
                "is_repeat": query in repeats,
            },
        )
        for query, goals in goals_by_query.items()
    ]


def _needs_repeat(plan: Plan, query: str, period_searches: list[CompletedSearch]) -> bool:
    """Return whether this period's last list is anomalous and has not been repeated."""
    if not period_searches or any(search.context.get("is_repeat") for search in period_searches):
        return False
    host_lists = read_host_lists(plan.connection, plan.study, query, HISTORY_LENGTH + 1)
    return bool(host_lists) and is_foreign_list(host_lists[-1], host_lists[:-1])


def list_unsearched_titles(plan: Plan) -> list[str]:
    """Return the titles of works that need a title search to find their article."""
    shard_works = plan.read_searchable_works()
    return [
        work.title
        for work in list_works(plan.connection, plan.study)
        if work.title in shard_works
        and not work.article
        and not is_title_searched(plan.connection, plan.study, work.title)
    ]


def _iter_work_queries(plan: Plan) -> Iterator[tuple[str, Goal | None]]:
    """Yield each work's query with its goal, or with None if it is read to the depth."""
    articles = read_decisions(plan.connection, "article")
    for work in plan.read_searchable_works().values():
        if work["article"]:
            yield work["query"], articles[work["article"]]["titles"]
        elif work["query"]:
            # Today's ranks cannot be collected later, once the article is decided.
            yield work["query"], None


def _get_tracked_queries(plan: Plan) -> dict[str, None]:
    """Return this shard's tracked queries as keys, in order. They have no goal."""
    texts = (tracked["text"] for tracked in read_decisions(plan.connection, "query").values())
    return dict.fromkeys(filter(plan.shard.has_member, texts))


def _is_conclusive(search: CompletedSearch, goal: Goal | None, depth: int) -> bool:
    if goal and is_goal_met(goal, search.articles):
        return True
    # A search with the same goal read as many pages as another would.
    until = search.context["until"]
    return search.depth >= depth and (search.is_complete or not until or goal in until)


def list_search_links(connection: sqlite3.Connection, study: Study) -> list[SearchLink]:
    """List the next page to save for each work that has neither a rank nor a known absence.

    Args:
        connection: An open database.
        study: The study, for its language, country and device.

    Returns:
        At most one link per work.
    """
    day = clock.get_utc_date().isoformat()
    settings = (study.language, study.country, study.search.device)
    links = []
    for title, query in _iter_pending_queries(connection, study):
        if (get_unidentified_search_time(connection, study, query) or "") >= day:
            continue  # today's page needs `--resolve-links`; saving it again would not help
        # Pages join only within a day, so an older partial search starts again.
        same_day = read_saved_searches(connection, query, day, *settings)
        page = same_day[-1].page_count + 1 if same_day and not same_day[-1].is_complete else 1
        links.append(SearchLink(title, query, page, build_search_url(study, query, page)))
    return links


def find_works_needing_resolution(connection: sqlite3.Connection, study: Study) -> list[str]:
    """Return the unranked works whose saved search has a card that may be their article.

    Args:
        connection: An open database.
        study: The study, for its language, country and device.

    Returns:
        The titles of those works.
    """
    return [
        title
        for title, query in _iter_pending_queries(connection, study)
        if get_unidentified_search_time(connection, study, query)
    ]


def _iter_pending_queries(
    connection: sqlite3.Connection, study: Study
) -> Iterator[tuple[str, str]]:
    """Yield the title and next query of each work with neither a rank nor a known absence."""
    plan = Plan(connection, study, clock.get_utc_date())
    searches, unsearched = read_work_searches(connection, study), set(list_unsearched_titles(plan))
    for title, work in plan.read_searchable_works().items():
        if work["article"]:
            has_result = any(search.is_conclusive for search in searches.get(title, ()))
            query = None if has_result else work["query"]
        else:
            query = title if title in unsearched else None
        if query:
            yield title, query


def describe_skipped_searches(plan: Plan) -> str | None:
    """Return a notice about the works without a rank that `max_search_gap` keeps unsearched."""
    weeks = read_decisions(plan.connection, "weeks")
    titles = [
        title
        for title in plan.list_unsearchable_works()
        if weeks[title][0].get("search_state") not in ("ranked", "absent")
    ]
    if not titles:
        return None
    subject = f"{len(titles):,} works, such as {titles[0]}" if titles[1:] else titles[0]
    return (
        f"No search is due for {subject}: a search made today is over "
        f"{plan.study.max_search_gap} months from the work's weeks, and would "
        "not be used. To search anyway, raise max_search_gap in study.toml."
    )


def estimate_search_requests(source: Source, plan: Plan, lookahead: Lookahead) -> RequestCounts:
    depth, jobs = plan.study.search.depth, plan_search_jobs(plan)
    min_page_count = source.max_page_count or get_min_page_count(depth)
    max_page_count = source.max_page_count or get_max_page_count(depth)
    likely = sum(1 if job.context["until"] else min_page_count for job in jobs)
    maximum = (len(jobs) + lookahead.undecided_count) * max_page_count
    return RequestCounts(len(jobs), likely + lookahead.undecided_count, maximum)
