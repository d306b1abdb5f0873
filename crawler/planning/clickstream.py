"""Months of the clickstream that are due."""

from collections.abc import Iterable
from datetime import date, timedelta

from rankdrift.core.months import add_months, list_months
from rankdrift.crawler.planning.plan import Job, Lookahead, Plan, RequestCounts
from rankdrift.crawler.sources import Source
from rankdrift.db.clickstream.coverage import (
    StudyArticle,
    list_dumps,
    list_missing_articles,
    read_study_articles,
)
from rankdrift.db.clickstream.searches import list_wikipedia_queries
from rankdrift.db.queries.crawl_history import get_first_crawl_date, read_attempts
from rankdrift.presentation.text import format_count
lazy from rankdrift.crawler.checks import check_contact
lazy from rankdrift.crawler.session import Session

FIRST_MONTH = "2017-11"
_KIND = "clickstream_dump"
_MAX_FALLBACK_MONTHS = 2
_DUMP_MEGABYTES = {"ja": 90, "en": 470}


def plan_clickstream_jobs(plan: Plan) -> list[Job]:
    """Return a job for each month that lacks one of the study's articles, newest first."""
    if not plan.study.clickstream:
        return []
    articles = read_study_articles(plan.connection)
    context = {
        "language": plan.study.language,
        "titles": sorted(title for article in articles.values() for title in article.titles),
    }
    return [Job(_KIND, month, context) for month in _list_due_months(plan, articles)]


def _list_due_months(plan: Plan, articles: dict[str, StudyArticle]) -> list[str]:
    """Works need their weeks' months. Every article needs the recent months and its searches'."""
    recent_months = _list_recent_months(plan)
    work_months = _list_work_months(plan)
    search_months = [month for article in articles.values() for month in article.search_months]
    due_months = []
    for month in _select_available(plan, [*recent_months, *work_months, *search_months]):
        required = {
            name: article
            for name, article in articles.items()
            if article.is_work or month in recent_months or month in article.search_months
        }
        if list_missing_articles(plan.connection, month, required):
            due_months.append(month)
    return due_months


def _list_work_months(plan: Plan) -> list[str]:
    windows = plan.read_windows()
    return [month for title in plan.read_works() for month in list_months(*windows[title])]


def _list_recent_months(plan: Plan) -> list[str]:
    """Return the months since the last one that was published when the study began."""
    first_day = min(get_first_crawl_date(plan.connection) or date.max, plan.today)
    months = list_months(first_day.replace(day=1) - timedelta(1), plan.today)
    attempts = read_attempts(plan.connection, _KIND)
    for _ in range(_MAX_FALLBACK_MONTHS):
        if not any(attempt.outcome == "empty" for attempt in attempts[months[0]]):
            break
        months.insert(0, add_months(months[0], -1))
    return months


def _select_available(plan: Plan, months: Iterable[str]) -> list[str]:
    """Return the distinct `months` that have ended and can have a dump, newest first."""
    current_month = f"{plan.today:%Y-%m}"
    return sorted({month for month in months if FIRST_MONTH <= month < current_month}, reverse=True)


def check_clickstream_contact(session: Session) -> None:
    """A study without works or Wikipedia queries downloads no dump, so it needs no contact."""
    if session.plan.read_works() or list_wikipedia_queries(session.plan.connection):
        check_contact(session.study)


def estimate_clickstream_requests(
    source: Source, plan: Plan, lookahead: Lookahead
) -> RequestCounts:
    due_months = {job.subject for job in plan_clickstream_jobs(plan)}
    likely_months = set(due_months)
    if lookahead.undecided_count:
        likely_months.update(_list_work_months(plan), _list_recent_months(plan))
    elif (
        "search" in lookahead.stages
        and list_wikipedia_queries(plan.connection)
        and not list_dumps(plan.connection)
    ):
        likely_months.update(_list_recent_months(plan))
    count = len(_select_available(plan, likely_months))
    return RequestCounts(len(due_months), count, count and count + _MAX_FALLBACK_MONTHS)


def describe_download_size(plan: Plan, counts: RequestCounts) -> str:
    """Return the download size, from the latest stored dump or the edition's usual size."""
    sizes = [dump.size_bytes / 1e6 for dump in list_dumps(plan.connection)]
    megabytes = sizes[-1] if sizes else _DUMP_MEGABYTES.get(plan.study.wikipedia_edition)
    bound = "about" if megabytes else "at most about"
    megabytes = megabytes or max(_DUMP_MEGABYTES.values())
    return (
        f"Download size: {bound} {max(counts.likely * megabytes, 1):,.0f} MB for "
        f"{format_count(counts.likely, 'monthly clickstream dump')}. Only the study's articles are "
        "kept."
    )
