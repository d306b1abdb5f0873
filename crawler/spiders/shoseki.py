"""Shoseki's weekly charts. A week's URL is known only from the category pages."""

from collections.abc import Iterator
from datetime import date
from typing import Any

from scrapy import Request

from rankdrift.crawler.parsers.responses import ParseError
from rankdrift.crawler.planning.plan import Job
from rankdrift.crawler.spiders.charts import ChartSpider
from rankdrift.db.storage.records import Fetch
lazy from rankdrift.crawler.parsers.shoseki import read_index_page


class ShosekiSpider(ChartSpider):
    """Requests each category page at most once in a crawl, and only as far back as needed."""

    name = "shoseki"

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._index_fetches: list[Fetch] = []
        self._entry_urls: dict[date, list[str]] = {}
        self._next_index_url: str | None = None

    def iter_requests(self, job: Job) -> Iterator[Request]:
        week = date.fromisoformat(job.context["week_start"])
        earlier_fetches = list(self._index_fetches)
        if not earlier_fetches:
            self._next_index_url = job.context["url"]
        while self._next_index_url and week < min(self._entry_urls, default=date.max):
            yield self.build_request(f"index {len(self._index_fetches) + 1}", self._next_index_url)
            self._add_index_page(self.last_fetch)
        match self._entry_urls.get(week):
            case [url]:
                yield self.build_request("page 1", url)
            case _:
                self.observation.fetches[:0] = earlier_fetches  # the parser reports the cause

    def _add_index_page(self, fetch: Fetch) -> None:
        self._index_fetches.append(fetch)
        self._next_index_url = None
        try:
            page = read_index_page(fetch, len(self._index_fetches))
        except ParseError, ValueError:
            return
        if page.entry_urls.keys() - self._entry_urls.keys():  # otherwise the pages repeat
            self._next_index_url = page.next_url
        self._entry_urls = page.entry_urls | self._entry_urls
