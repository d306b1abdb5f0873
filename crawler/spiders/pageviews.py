"""Daily pageviews by users, on all devices."""

from collections.abc import Iterator
from datetime import date, timedelta
from urllib.parse import quote

from scrapy import Request

from rankdrift.core.text import normalize_text
from rankdrift.crawler.parsers.pageviews import has_no_data
from rankdrift.crawler.planning.plan import Job
from rankdrift.crawler.spiders.site import SiteSpider
from rankdrift.db.study.weeks import FIRST_DAY_OF_VIEWS

_RANGE_MARGIN = timedelta(183)


class PageviewsSpider(SiteSpider):
    name = "pageviews"
    # robots.txt disallows /api/ for crawlers. API clients follow the API policy instead.
    custom_settings = {"ROBOTSTXT_OBEY": False}  # noqa: RUF012

    def iter_requests(self, job: Job) -> Iterator[Request]:
        first, last = (date.fromisoformat(job.context[key]) for key in ("first_day", "last_day"))
        yield self.build_request("range", self._build_url(job.subject, first, last))
        if not has_no_data(self.last_fetch):
            return
        today = self.session.plan.today
        first = max(first - _RANGE_MARGIN, FIRST_DAY_OF_VIEWS)
        last = min(last + _RANGE_MARGIN, today)
        yield self.build_request("wider range", self._build_url(job.subject, first, last))
        if has_no_data(self.last_fetch) and job.context.get("has_redirects") and last < today:
            # If the article was renamed later, the range's views are under a current redirect.
            yield self.build_request("until today", self._build_url(job.subject, first, today))

    def _build_url(self, title: str, first: date, last: date) -> str:
        path_segment = quote(normalize_text(title).replace(" ", "_"), safe="")
        return (
            f"{self.origin}/api/rest_v1/metrics/pageviews/per-article/"
            f"{self.study.wikipedia_edition}.wikipedia/all-access/user/"
            f"{path_segment}/daily/{first:%Y%m%d}/{last:%Y%m%d}"
        )
