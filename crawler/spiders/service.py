"""The base spider of paid search APIs."""

from typing import Any

from scrapy import Request

from rankdrift.crawler.parsers.search import read_page
from rankdrift.crawler.parsers.services import RATE_LIMIT
from rankdrift.crawler.spiders.search import SearchSpider
from rankdrift.db.storage.records import Fetch, Parse


class ServiceSpider(SearchSpider):
    def build_api_request(self, step: str, url: str, **options: Any) -> Request:
        """Return a request that follows no redirect, which could send the key to another host."""
        return self.build_request(step, url, meta={"dont_redirect": True}, **options)

    def is_transient(self, fetch: Fetch) -> bool:
        """An exhausted quota also has status 429, and a retry cannot succeed."""
        if fetch.status == 429:
            return RATE_LIMIT in read_page(self.name, fetch).detail
        return super().is_transient(fetch)

    def get_stop_reason(self, parse: Parse) -> str | None:
        return parse.detail if parse.outcome == "blocked" else super().get_stop_reason(parse)
