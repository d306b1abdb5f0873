"""Weekly sales charts."""

from collections.abc import Iterator
from datetime import date
from functools import cached_property
from itertools import count

from scrapy import Request

from rankdrift.crawler.planning.charts import build_chart_url
from rankdrift.crawler.planning.plan import Job
from rankdrift.crawler.spiders.site import SiteSpider
lazy from rankdrift.crawler.parsers.chart_week import read_chart_page


class ChartSpider(SiteSpider):
    @cached_property
    def origin(self) -> str:
        if self.study.chart.source != self.name:
            return ""  # it has no jobs
        return build_chart_url(self.study, self.session.plan.today, 1)

    def plan_jobs(self) -> list[Job]:
        return super().plan_jobs() if self.study.chart.source == self.name else []

    def iter_requests(self, job: Job) -> Iterator[Request]:
        week_start = date.fromisoformat(job.context["week_start"])
        for page_number in count(1):
            url = build_chart_url(self.study, week_start, page_number)
            yield self.build_request(f"page {page_number}", url)
            if not self._has_next_page(page_number):
                break

    def _has_next_page(self, page_number: int) -> bool:
        try:
            return read_chart_page(self.observation, page_number).has_next
        except Exception:
            return False  # the parser reports the error


class OriconSpider(ChartSpider):
    name = "oricon"


class TableSpider(ChartSpider):
    name = "table"
