"""Wikipedia titles that are due: new ones, and known ones that a rename could still affect."""

from rankdrift.crawler.planning.moves import MAX_FORMER_TITLES, MAX_HISTORY_PAGES, plan_move_jobs
from rankdrift.crawler.planning.plan import Job, Lookahead, Plan, RequestCounts
from rankdrift.crawler.sources import Source
from rankdrift.db.clickstream.searches import read_article_searches
from rankdrift.db.queries.crawl_history import read_attempts
from rankdrift.db.study.titles import is_valid_title

# The search's hit and a namesake, each with its first revision, and Wikipedia's own search.
_MAX_REQUESTS_PER_WORK = 5


def plan_wikipedia_jobs(plan: Plan) -> list[Job]:
    windows, unsearchable = plan.read_windows(), set(plan.list_unsearchable_works())
    history = {kind: read_attempts(plan.connection, kind) for kind in ("article", "proposals")}
    period_start = plan.period_start.isoformat()
    month_start = plan.today.replace(day=1).isoformat()
    required: list[tuple[str, str, str]] = []
    for title, work in plan.read_works().items():
        if (plan.study.search.source != "none" and title not in unsearchable) or work[
            "state"
        ] != "found":
            valid_since = period_start
        else:
            # Once its weeks are over, a new title or redirect adds no views to them.
            valid_since = min(period_start, windows[title][1].isoformat())
            if plan.study.clickstream:  # Each dump uses the titles of its month.
                valid_since = max(valid_since, month_start)
        required += [
            ("article", name, valid_since) for name in work["lookups"] if is_valid_title(name)
        ]
        if work["proposal_query"]:
            # A matched article stays matched, so articles created later are irrelevant.
            since = "" if work["state"] == "found" else period_start
            required.append(("proposals", work["proposal_query"], since))
    if plan.study.clickstream:
        searches = read_article_searches(plan.connection, with_works=False)
        required += [
            ("article", name, month_start)
            for name in sorted({search.article for search in searches})
            if is_valid_title(name)
        ]
    jobs = {
        (kind, subject): Job(kind, subject, {"language": plan.study.language})
        for kind, subject, since in required
        if not any(
            attempt.succeeded and attempt.observed_at >= since for attempt in history[kind][subject]
        )
    }
    return [*jobs.values(), *plan_move_jobs(plan)]


def estimate_wikipedia_requests(source: Source, plan: Plan, lookahead: Lookahead) -> RequestCounts:
    jobs = plan_wikipedia_jobs(plan)
    due_count = sum(
        2 if job.kind == "article" else 1 + len(job.context.get("likely_titles", ()))
        for job in jobs
    )
    # A search hit replaces both the lookup of the title and Wikipedia's own search.
    minimum = max(len(jobs) - 2 * lookahead.unsearched_count, 0)
    maximum = due_count + lookahead.undecided_count * _MAX_REQUESTS_PER_WORK
    # Each article needs its edit summaries, and the move log of any former titles.
    move_count = sum(job.kind == "moves" for job in jobs) + lookahead.undecided_count
    maximum += move_count * (MAX_HISTORY_PAGES + MAX_FORMER_TITLES)
    likely = due_count - lookahead.unsearched_count + lookahead.undecided_count
    return RequestCounts(minimum, max(likely, minimum), maximum)
