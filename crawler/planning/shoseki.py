"""The category page of a Shoseki chart, and the requests that its archive needs."""

from datetime import date
from urllib.parse import urlsplit

from rankdrift.crawler.planning.charts import plan_chart_jobs
from rankdrift.crawler.planning.plan import Lookahead, Plan, RequestCounts
from rankdrift.crawler.sources import SOURCES, Source
from rankdrift.db.study.model import Study

_WEEKLY_CATEGORY = "blog-category-6.html"
_WEEKS_PER_INDEX_PAGE = 50


def build_index_url(study: Study, week_start: date, page_number: int) -> str:
    """Return the first category page, which is the same for every week."""
    source = SOURCES["shoseki"]
    url = study.chart.url or study.endpoints.get_origin(source.endpoint, source.default_origin)
    parts = urlsplit(url)
    has_page = parts.path.strip("/") or parts.query
    return url if has_page else f"{url.rstrip('/')}/{_WEEKLY_CATEGORY}"


def estimate_shoseki_requests(source: Source, plan: Plan, lookahead: Lookahead) -> RequestCounts:
    weeks = [date.fromisoformat(job.context["week_start"]) for job in plan_chart_jobs(plan)]
    if not weeks:
        return RequestCounts(0, 0, 0)
    index_page_count = (plan.today - min(weeks)).days // 7 // _WEEKS_PER_INDEX_PAGE + 1
    count = 1 + index_page_count + len(weeks)  # with robots.txt
    return RequestCounts(2, count, count + 1)
