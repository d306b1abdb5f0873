"""A Scrapy download handler that loads result pages in Chromium.

scrapy-playwright does not fit: it navigates by itself, and calls user code only afterwards. This
handler must observe a page from its first response, under one deadline, and read a page whose
response is still open at that deadline.
"""

from dataclasses import replace

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadFailedError
from scrapy.http import Response

from rankdrift.core import clock
from rankdrift.crawler.browser.chromium import Browser, BrowserStartError
from rankdrift.crawler.browser.event_loop import EventLoopThread
from rankdrift.crawler.browser.page_load import PageLoad
from rankdrift.crawler.parsers.google import without_account
from rankdrift.crawler.spiders.browser import BrowserSpider
from rankdrift.db.storage.records import Fetch
from rankdrift.terminal import print_notice

_WINDOW_CLOSED = "the window was closed"


class BrowserDownloadHandler(BaseDownloadHandler):
    """Returns the final page, and lists all responses in `request.meta["fetches"]`.

    The private methods run in the browser's thread.
    """

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        assert isinstance(crawler.spider, BrowserSpider)
        self._spider = crawler.spider
        self._timeout = self._spider.study.timeout
        self._is_attended = self._spider.session.options.attended
        self._browser = Browser(self._spider.study, attended=self._is_attended)
        self._thread = EventLoopThread()

    async def download_request(self, request: Request) -> Response:
        fetches = await self._thread.run_coroutine(self._fetch_page(request))
        if self._is_attended:  # the persistent profile may be signed in
            fetches = [replace(f, body=f.body and without_account(f.body)) for f in fetches]
        request.meta["fetches"] = fetches
        final = fetches[-1]
        if final.status is None:
            raise DownloadFailedError(final.error)
        return Response(final.url, final.status, body=final.body or b"", request=request)

    async def close(self) -> None:
        await self._thread.run_coroutine(self._browser.close())
        self._thread.stop_loop()

    async def _fetch_page(self, request: Request) -> list[Fetch]:
        """Return the responses for `request`. After an error, the last item describes it."""
        fetches: list[Fetch] = []
        step = request.meta["step"]
        try:
            if self._is_attended and self._browser.was_closed:
                raise ConnectionError(_WINDOW_CLOSED)
            with PageLoad(await self._browser.acquire_tab(), request.url, step) as page_load:
                fetch, page = await page_load.load_page(self._timeout)
                fetches += [*page_load.redirects, fetch]
                if self._is_attended and page.outcome == "blocked":
                    fetches += await self._wait_for_user(page_load, page.detail)
        except Exception as error:
            message = self._describe_error(error)
            fetches.append(Fetch(request.url, clock.get_timestamp(), error=message, step=step))
            await self._browser.close()
        return fetches

    async def _wait_for_user(self, page_load: PageLoad, block_reason: str) -> list[Fetch]:
        """Return the page after the user solves the challenge, or [] if they close the window."""
        self._browser.is_user_active = True
        print_notice(
            f"{block_reason}. Deal with it in the window, and the crawl goes on; close it to stop."
        )
        try:
            return [await page_load.wait_for_results(self._timeout)]
        except Exception:
            if not self._browser.was_closed:
                raise
            return []
        finally:
            self._browser.is_user_active = False

    def _describe_error(self, error: Exception) -> str:
        if isinstance(error, BrowserStartError):
            self._spider.fatal_error = f"the browser did not start: {error}"
        elif self._is_attended and self._browser.was_closed:
            self._spider.fatal_error = _WINDOW_CLOSED
        if isinstance(error, TimeoutError):
            return f"the page did not load in {self._timeout:g} s"
        return self._spider.fatal_error or str(error).partition("\n")[0].partition(" at http")[0]
