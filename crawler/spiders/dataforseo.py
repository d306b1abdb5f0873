"""Google's results through DataForSEO."""

import re
from collections.abc import Iterator

from scrapy import Request

from rankdrift.core.countries import find_country_number
from rankdrift.core.json_codec import encode_json
from rankdrift.crawler.credentials import get_basic_token
from rankdrift.crawler.locales import get_language_tag
from rankdrift.crawler.paging import PAGE_SIZE, get_min_page_count
from rankdrift.crawler.search_requests import PageRequest
from rankdrift.crawler.spiders.service import ServiceSpider

# Google's ID of a country is this plus its ISO 3166-1 numeric code.
_COUNTRY_ID_OFFSET = 2000


class DataForSeoSpider(ServiceSpider):
    name = "dataforseo"

    def iter_page_requests(self, query: str, page: PageRequest) -> Iterator[Request]:
        depth = self.study.search.depth
        task = {
            "keyword": query.replace("%", "%25").replace("+", "%2B"),  # the service decodes it
            "language_code": get_language_tag(self.study),
            **self._build_location_parameter(),
            "device": self.study.search.device,
            # The service counts 10 results for each page, but a page often has fewer.
            "depth": PAGE_SIZE * get_min_page_count(depth + max(depth // 5, 1)),
            "load_async_ai_overview": True,
        }
        yield self.build_api_request(
            page.step,
            f"{self.origin}/v3/serp/google/organic/live/advanced",
            method="POST",
            headers={
                "Authorization": f"Basic {get_basic_token(self.source)}",
                "Content-Type": "application/json",
            },
            body=encode_json([task]),
        )

    def _build_location_parameter(self) -> dict[str, str | int]:
        if not (location := self.study.search.location):
            number = find_country_number(self.study.country)
            assert number is not None  # `check_dataforseo_country` has run
            return {"location_code": _COUNTRY_ID_OFFSET + number}
        if location.isdecimal():
            return {"location_code": int(location)}
        return {"location_name": re.sub(r" *, *", ",", location)}
