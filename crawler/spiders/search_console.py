"""Clicks, impressions and mean positions from Google Search Console."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any
from urllib.parse import quote

from scrapy import Request

from rankdrift.core import clock
from rankdrift.core.json_codec import encode_json
from rankdrift.core.search_console import SOURCE_NAME
from rankdrift.crawler.middlewares.redaction import KeyRedactor
from rankdrift.crawler.parsers.responses import ParseError
from rankdrift.crawler.parsers.search_console import TOKEN_STEP, read_page
from rankdrift.crawler.planning.plan import Job
from rankdrift.crawler.service_account import TokenError, get_access_token, load_credentials
from rankdrift.crawler.spiders.site import SiteSpider
from rankdrift.db.storage.records import Fetch, Parse

_MAX_PAGE_COUNT = 100


class SearchConsoleSpider(SiteSpider):
    name = SOURCE_NAME

    @cached_property
    def _credentials(self) -> Any:
        return load_credentials()

    def iter_requests(self, job: Job) -> Iterator[Request]:
        """Request pages until one is empty, which is the API's documented end of the rows."""
        site = quote(job.context["site"], safe="")
        url = f"{self.origin}/webmasters/v3/sites/{site}/searchAnalytics/query"
        fetches, start_row = self.observation.fetches, 0
        for page_number in range(1, _MAX_PAGE_COUNT + 1):
            try:
                # The token request bypasses Scrapy, which would record its response.
                token = get_access_token(self._credentials, self.study.timeout)
            except TokenError as error:
                fetches.append(Fetch(url, clock.get_timestamp(), error=str(error), step=TOKEN_STEP))
                return
            fetch_count = len(fetches)
            yield self.build_request(
                f"page {page_number}",
                url,
                method="POST",
                headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
                body=encode_json(job.context["request"] | {"startRow": start_row}),
                meta={"dont_redirect": True},
            )
            fetches = self.observation.fetches
            fetches[fetch_count:] = map(KeyRedactor(token).redact_fetch, fetches[fetch_count:])
            try:
                rows = read_page(self.last_fetch).get("rows")
            except ParseError:
                return
            if not rows or not isinstance(rows, list):
                return
            start_row += len(rows)

    def get_stop_reason(self, parse: Parse) -> str | None:
        """An invalid site or an exhausted quota would fail every remaining job."""
        if self.last_fetch.status in (400, 404, 429):
            return parse.detail
        return super().get_stop_reason(parse)
