"""Google's result pages, loaded in Chromium."""

from collections.abc import Iterator

from scrapy import Request

from rankdrift.core import clock
from rankdrift.crawler.paging import build_search_url
from rankdrift.crawler.search_requests import LINKS_REFUSED, PageRequest
from rankdrift.crawler.spiders.search import SearchSpider
from rankdrift.db.storage.records import Fetch, Parse

_ALTERNATIVES = (
    "Alternatives: `--attended`, to solve the challenge in a window; "
    'source = "serpapi" or "serper" under [search]; or `rankdrift import serp`, with pages saved '
    "from your own browser"
)
_BROWSER_META = {"download_handler": "browser", "dont_redirect": True, "dont_retry": True}


class BrowserSpider(SearchSpider):
    name = "browser"
    custom_settings = {  # noqa: RUF012
        **SearchSpider.custom_settings,
        "DOWNLOAD_HANDLERS_BY_NAME": {
            "browser": "rankdrift.crawler.browser.handler.BrowserDownloadHandler"
        },
    }

    fatal_error: str | None = None
    """Set by the download handler if it can load no further page."""

    def iter_page_requests(self, query: str, page: PageRequest) -> Iterator[Request]:
        url = build_search_url(self.study, query, page.number)
        if self.are_links_refused:
            error = f"not requested: {LINKS_REFUSED}"
            self.observation.fetches.append(
                Fetch(url, clock.get_timestamp(), error=error, step=page.step)
            )
            return
        self.session.commit_observations()  # an attended page load has no deadline
        yield self.build_request(page.step, url, meta=_BROWSER_META)
        # DOWNLOAD_DELAY counts from the start of a page load; this counts from its end.
        self.pause_requests(self.delay_seconds)

    def get_stop_reason(self, parse: Parse) -> str | None:
        if parse.outcome == "blocked" or self.are_links_refused:
            cause = parse.detail if parse.outcome == "blocked" else LINKS_REFUSED
            return f"blocked ({cause}). {_ALTERNATIVES}."
        return self.fatal_error or super().get_stop_reason(parse)
