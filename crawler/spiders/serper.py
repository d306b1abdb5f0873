"""Google's results through Serper."""

from collections.abc import Iterator

from scrapy import Request

from rankdrift.core.json_codec import encode_json
from rankdrift.crawler.paging import build_service_parameters
from rankdrift.crawler.search_requests import PageRequest
from rankdrift.crawler.spiders.service import ServiceSpider


class SerperSpider(ServiceSpider):
    name = "serper"

    def iter_page_requests(self, query: str, page: PageRequest) -> Iterator[Request]:
        parameters = {**build_service_parameters(self.study, query, 1), "page": page.number}
        yield self.build_api_request(
            page.step,
            f"{self.origin}/search",
            method="POST",
            headers={"X-API-KEY": self.api_key, "Content-Type": "application/json"},
            body=encode_json(parameters),
        )
