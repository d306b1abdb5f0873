"""The base spider of search sources: request pages to the depth, and resolve /goto links."""

from collections.abc import AsyncIterator, Iterator
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler

from rankdrift.core.urls import is_loopback
from rankdrift.crawler.items import ObservationItem
from rankdrift.crawler.parsers.goto_links import is_link_refused
from rankdrift.crawler.planning.plan import Job
from rankdrift.crawler.search_requests import (
    LINK_DELAY_SECONDS,
    LINKS_REFUSED,
    LinkCircuitBreaker,
    LinkRequest,
    PageRequest,
    SearchPlanner,
)
from rankdrift.crawler.spiders.site import SiteSpider
from rankdrift.db.storage.records import Fetch
from rankdrift.errors import InputError
from rankdrift.presentation.text import format_count
from rankdrift.terminal import print_notice

_LINK_SLOT = "links"
# Links go to Google whatever the source, so the source's retries and pauses do not apply.
_LINK_META = {
    "download_slot": _LINK_SLOT,
    "dont_redirect": True,
    "dont_retry": True,
    "dont_pause": True,
}


class SearchSpider(SiteSpider):
    """A subclass implements `iter_page_requests`."""

    # The study's author chose the source, and an API's robots.txt does not apply to its clients.
    custom_settings = {"ROBOTSTXT_OBEY": False}  # noqa: RUF012

    _last_page_fetch: Fetch

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._link_breaker = LinkCircuitBreaker(self.are_links_refused)
        self._unresolved_link_count = self._repeated_search_count = 0

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        is_live = not is_loopback(spider.study.endpoints.google)
        delay = is_live * LINK_DELAY_SECONDS * spider.session.options.shard.count
        crawler.settings.set("DOWNLOAD_SLOTS", {_LINK_SLOT: {"delay": delay}}, priority="spider")
        return spider

    def iter_page_requests(self, query: str, page: PageRequest) -> Iterator[Request]:
        """Yield the requests for one result page of `query`."""
        raise NotImplementedError

    async def iter_start_output(self) -> AsyncIterator[Request | ObservationItem]:
        if (selected_name := self.study.search.source) != self.name:
            raise InputError(f'search.source is "{selected_name}", not "{self.name}".')
        async for output in super().iter_start_output():
            yield output
        if self._unresolved_link_count:
            print_notice(
                f"{self.name}: {format_count(self._unresolved_link_count, '/goto link')} could be "
                "neither identified nor resolved, which may leave a rank unknown."
            )
        if self._repeated_search_count:
            searches = format_count(self._repeated_search_count, "search", "searches")
            print_notice(
                f"{self.name}: repeated {searches} whose hosts were mostly new for the query. "
                "Both result lists are stored."
            )

    def plan_jobs(self) -> list[Job]:
        """Skip a query that has failed in this crawl, even if it is now due for another goal."""
        failed_queries = {query for query, _ in self.session.source_stats[self.name].errors}
        return [job for job in super().plan_jobs() if job.subject not in failed_queries]

    @property
    def last_site_fetch(self) -> Fetch:
        return self._last_page_fetch

    @property
    def are_links_refused(self) -> bool:
        errors = self.session.source_stats[self.name].errors
        return any(detail == LINKS_REFUSED for _, detail in errors)

    def iter_requests(self, job: Job) -> Iterator[Request]:
        planner = SearchPlanner(self.observation, self.study.wikipedia_host, self._link_breaker)
        for planned in planner.iter_requests():
            if isinstance(planned, LinkRequest):
                url = self.study.endpoints.google + planned.goto
                yield self.build_request(planned.step, url, meta=_LINK_META)
                if is_link_refused(self.last_fetch):
                    self.session.source_stats[self.name].errors.append((job.subject, LINKS_REFUSED))
            else:
                yield from self.iter_page_requests(job.subject, planned)
                self._last_page_fetch = self.last_fetch
        self._unresolved_link_count += planner.unresolved_count
        self._repeated_search_count += job.context["is_repeat"]
