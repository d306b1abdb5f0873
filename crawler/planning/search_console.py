"""Plan the days to request from Search Console."""

from datetime import date, timedelta
from itertools import groupby

from rankdrift.core.search_console import DOMAIN_PREFIX, SOURCE_NAME
from rankdrift.crawler.planning.plan import Job, Lookahead, Plan, RequestCounts
from rankdrift.crawler.sources import Source
from rankdrift.db.search_console.reads import list_collected_ranges

_RETENTION_DAYS = 486  # 16 months
_DIMENSIONS = ["date", "query", "page", "country", "device"]
_ROW_LIMIT = 25_000


def plan_performance_jobs(plan: Plan) -> list[Job]:
    """Return a job per calendar week, newest first, for the days before today that are not final.

    A day that was requested successfully today is not due until tomorrow.
    """
    settings = plan.study.search_console
    if settings is None or not plan.shard.has_member(SOURCE_NAME):
        return []
    site = settings.site if "/" in settings.site or ":" in settings.site else None
    site = site or f"{DOMAIN_PREFIX}{settings.site}"
    collected_days = {
        first_day + timedelta(offset)
        for first_day, last_day in list_collected_ranges(plan.connection, site, plan.today)
        for offset in range((last_day - first_day).days + 1)
    }

    def get_group_key(day: date) -> tuple[bool, date]:
        return day not in collected_days, day - timedelta(day.weekday())

    jobs = []
    days = [plan.today - timedelta(age) for age in range(1, _RETENTION_DAYS + 1)]
    for (is_due, _), group in groupby(days, get_group_key):
        if is_due:
            due_days = list(group)
            request = {
                "startDate": str(due_days[-1]),
                "endDate": str(due_days[0]),
                "dimensions": _DIMENSIONS,
                "type": "web",
                "dataState": "all",
                "rowLimit": _ROW_LIMIT,
            }
            subject = f"{due_days[-1]}..{due_days[0]}"
            jobs.append(Job("performance", subject, {"site": site, "request": request}))
    return jobs


def estimate_performance_requests(
    source: Source, plan: Plan, lookahead: Lookahead
) -> RequestCounts:
    """Paging ends with an empty page. Google returns at most 50,000 rows per day."""
    job_count = len(plan_performance_jobs(plan))
    return RequestCounts(job_count, 2 * job_count, (7 * 50_000 // _ROW_LIMIT + 1) * job_count)
