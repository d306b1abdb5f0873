"""Chart weeks that are due: the works' weeks, and every week published since the first crawl."""

from collections.abc import Iterator
from datetime import date, timedelta

from rankdrift.crawler.parsers.charts import DAYS_ONLINE, DAYS_TO_PUBLICATION
from rankdrift.crawler.planning.plan import Job, Lookahead, Plan, RequestCounts
from rankdrift.crawler.sources import SOURCES, Source, load_object
from rankdrift.db.queries.crawl_history import Attempt, get_first_crawl_date, read_attempts
from rankdrift.db.study.model import Chart, Study
from rankdrift.db.study.weeks import list_week_starts
lazy from rankdrift.db.study.coverage import WorkCoverage


def build_chart_url(study: Study, week_start: date, page_number: int) -> str:
    """Return the URL of a page of the study's chart. `page_number` counts from 1."""
    url_builder = SOURCES[study.chart.source].url_builder
    assert url_builder is not None
    return load_object(url_builder)(study, week_start, page_number)


def build_table_url(study: Study, week_start: date, page_number: int) -> str:
    return study.chart.format_table_url(week_start, page_number)


def build_oricon_url(study: Study, week_start: date, page_number: int) -> str:
    publication_date = week_start + timedelta(DAYS_TO_PUBLICATION)
    first_page = f"{study.endpoints.oricon}/rank/{study.chart.name}/w/{publication_date}/"
    return first_page if page_number == 1 else f"{first_page}p/{page_number}/"


def plan_chart_jobs(plan: Plan) -> list[Job]:
    chart = plan.study.chart
    # A chart covers all works, so only the first shard collects it.
    if chart.source == "none" or plan.shard.number != 1:
        return []
    history = read_attempts(plan.connection, "chart")
    jobs = []
    # Newest first: old weeks are the most likely to have expired.
    for week in sorted(_get_required_weeks(plan), reverse=True):
        subject, url = f"{chart.key} {week}", build_chart_url(plan.study, week, 1)
        is_expired = any(
            attempt.permanent and attempt.context["url"] == url and not plan.retry_permanent
            for attempt in history[subject]
        )
        if not is_expired and not _is_collected(history[subject], chart, url):
            context = {
                "chart": chart.key,
                "week_start": str(week),
                "url": url,
                "pages": chart.pages,
            }
            jobs.append(Job("chart", subject, context))
    return jobs


def _is_collected(history: list[Attempt], chart: Chart, url: str) -> bool:
    """Check the last complete observation. A changed `chart.url` may be another chart."""
    last_context = next(
        (attempt.context for attempt in reversed(history) if attempt.succeeded), None
    )
    if last_context is None or last_context["pages"] < chart.pages:
        return False
    return chart.url is None or last_context["url"] == url


def _get_required_weeks(plan: Plan) -> set[date]:
    weekday, windows = plan.study.chart.first_weekday, plan.read_windows()
    weeks = {
        week
        for first, _ in windows.values()
        for week in list_week_starts(first, weekday, plan.study.weeks)
    }
    if not windows or not SOURCES[plan.study.chart.source].has_archive:
        weeks.update(_list_tracked_weeks(plan, has_works=bool(windows)))
    return {week for week in weeks if (plan.today - week).days >= DAYS_TO_PUBLICATION}


def _list_tracked_weeks(plan: Plan, *, has_works: bool) -> list[date]:
    """Weeks expire, so collect them for works added later. Without works, take all still online."""
    since = (get_first_crawl_date(plan.connection) or plan.today) - timedelta(DAYS_TO_PUBLICATION)
    if not has_works:
        since -= timedelta(DAYS_ONLINE - 7)
    week_count = (plan.today - since).days // 7 + 2
    weeks = list_week_starts(since, plan.study.chart.first_weekday, week_count)
    return [week for week in weeks if week > since]


def estimate_chart_requests(source: Source, plan: Plan, lookahead: Lookahead) -> RequestCounts:
    week_count = len(plan_chart_jobs(plan))
    robots_txt_count = min(week_count, 1)
    maximum = robots_txt_count + week_count * (source.max_page_count or plan.study.chart.pages)
    return RequestCounts(robots_txt_count + week_count, maximum, maximum)


def iter_chart_advice(study: Study, works: list[WorkCoverage]) -> Iterator[str]:
    if {work.sales_origin for work in works if work.weeks_with_sales} == {"import"}:
        yield "Sales come from your imports. Only weekly top-N files are joined with the chart."
