"""Google's results through SerpApi."""

from collections.abc import Iterator
from urllib.parse import urlencode

from scrapy import Request

from rankdrift.crawler.paging import build_service_parameters
from rankdrift.crawler.search_requests import PageRequest
from rankdrift.crawler.spiders.service import ServiceSpider


class SerpApiSpider(ServiceSpider):
    name = "serpapi"

    def iter_page_requests(self, query: str, page: PageRequest) -> Iterator[Request]:
        parameters = {
            "engine": self.source.engine,
            **build_service_parameters(self.study, query, page.number),
            "device": self.study.search.device,
            **({"no_cache": "true"} if page.bypass_cache else {}),
            "api_key": self.api_key,
        }
        url = f"{self.origin}/search.json?{urlencode(parameters)}"
        yield self.build_api_request(page.step, url)
