"""Articles whose move log is due: once for each title, from the first week of its works."""

from datetime import date

from rankdrift.crawler.planning.plan import Job, Plan
from rankdrift.db.queries.crawl_history import read_attempts
from rankdrift.db.storage.decisions import read_decisions
from rankdrift.db.study.titles import clean_query, is_valid_title

MAX_HISTORY_PAGES = 20  # of 500 revisions each
MAX_FORMER_TITLES = 10


def plan_move_jobs(plan: Plan) -> list[Job]:
    """Return the due `moves` jobs. A later move changes the title, which makes a new job due."""
    articles, windows = read_decisions(plan.connection, "article"), plan.read_windows()
    attempts = read_attempts(plan.connection, "moves")
    first_days: dict[str, date] = {}
    for title, work in plan.read_works().items():
        if (article := work["article"]) and windows[title][0] < plan.today:
            first_days[article] = min(windows[title][0], first_days.get(article, date.max))
    jobs = []
    for article, first_day in first_days.items():
        if any(
            attempt.succeeded and attempt.context["first_day"] <= str(first_day)
            for attempt in attempts[article]
        ):
            continue
        titles, name = articles[article]["titles"], clean_query(article)
        context = {
            "first_day": str(first_day),
            "titles": titles,
            "likely_titles": [name] if name not in titles and is_valid_title(name) else [],
        }
        jobs.append(Job("moves", article, context))
    return jobs
