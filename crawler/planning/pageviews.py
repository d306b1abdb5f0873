"""Days of views that are due, for each article and each of its redirects."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, timedelta

from rankdrift.crawler.planning.plan import Job, Lookahead, Plan, RequestCounts
from rankdrift.crawler.planning.wikipedia import plan_wikipedia_jobs
from rankdrift.crawler.sources import Source
from rankdrift.db.queries.crawl_history import read_attempts, read_pageview_spans
from rankdrift.db.storage.decisions import read_decisions
from rankdrift.db.study.renames import find_logged_renames
from rankdrift.db.study.weeks import FIRST_DAY_OF_VIEWS

Span = tuple[date, date]
_DAY = timedelta(1)


def plan_pageview_jobs(plan: Plan) -> list[Job]:
    articles = read_decisions(plan.connection, "article")
    stored_spans = read_pageview_spans(plan.connection)
    attempts_today = read_attempts(plan.connection, "pageviews", since=plan.today.isoformat())
    windows, renames = plan.read_windows(), find_logged_renames(plan.connection)
    required_spans: dict[str, list[Span]] = defaultdict(list)
    for title, work in plan.read_works().items():
        if article := work["article"]:
            first, last = windows[title]
            created = date.fromisoformat(articles[article]["created_on"])
            first = max(first, created, FIRST_DAY_OF_VIEWS)
            if article in renames:  # the views until that day are under a former title
                first = max(first, date.fromisoformat(renames[article][0]) + _DAY)
            required_spans[article].append((first, min(last, plan.today - _DAY)))

    jobs = []
    for article, spans in required_spans.items():
        # Days that the API had not loaded earlier today are requested again tomorrow.
        requested_spans = [
            (
                date.fromisoformat(attempt.context["first_day"]),
                date.fromisoformat(attempt.context["last_day"]),
            )
            for attempt in attempts_today[article]
            if attempt.succeeded
        ]
        for span in _merge_spans(spans):
            gaps = _subtract_spans(span, stored_spans[article])
            redirects = articles[article]["titles"][1:]
            jobs += [
                _build_job(article, part, is_redirect=False, has_redirects=bool(redirects))
                for gap in gaps
                for part in _subtract_spans(gap, requested_spans)
            ]
            # The article's own days show what is loaded, and so which missing days are 0.
            for redirect in redirects:
                parts = _subtract_spans(span, gaps + stored_spans[redirect])
                jobs += [_build_job(redirect, part, is_redirect=True) for part in parts]
    return jobs


def _build_job(title: str, span: Span, **flags: bool) -> Job:
    return Job("pageviews", title, {"first_day": str(span[0]), "last_day": str(span[1]), **flags})


def _merge_spans(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for first, last in sorted(span for span in spans if span[0] <= span[1]):
        if merged and first <= merged[-1][1] + _DAY:
            merged[-1] = (merged[-1][0], max(last, merged[-1][1]))
        else:
            merged.append((first, last))
    return merged


def _subtract_spans(span: Span, covered: Iterable[Span]) -> list[Span]:
    first, last = span
    parts = []
    for start, end in _merge_spans(covered):
        parts.append((first, min(last, start - _DAY)))
        first = max(first, end + _DAY)
    return [part for part in (*parts, (first, last)) if part[0] <= part[1]]


def estimate_pageview_requests(source: Source, plan: Plan, lookahead: Lookahead) -> RequestCounts:
    jobs, articles = plan_pageview_jobs(plan), read_decisions(plan.connection, "article")
    # An article's days make those of its redirects due, and a 404 takes a second request.
    range_count = sum(
        1 if job.context["is_redirect"] else len(articles[job.subject]["titles"]) for job in jobs
    )
    is_unbounded = lookahead.undecided_count or (
        "wikipedia" in lookahead.stages and plan_wikipedia_jobs(plan)
    )
    maximum = None if is_unbounded else 2 * range_count
    return RequestCounts(len(jobs), range_count + lookahead.undecided_count, maximum)
