"""Load one result page in a tab, and detect when it is ready to parse."""

import asyncio
import time
from contextlib import suppress
from http import HTTPStatus
from typing import Self
from urllib.parse import parse_qs, urlsplit

from playwright.async_api import Error, Page, Response

from rankdrift.core import clock
from rankdrift.crawler.browser.chromium import is_main_frame_navigation
from rankdrift.crawler.paging import get_page_step
from rankdrift.crawler.parsers.google import parse_page
from rankdrift.crawler.parsers.google.blocks import JAVASCRIPT_SHELL
from rankdrift.crawler.parsers.serp import ResultPage
from rankdrift.db.storage.records import Fetch

_POLL_SECONDS = 0.1
_SCRIPT_TIMEOUT_SECONDS = 10
# An overview arrives up to 15 s after the results.
_AI_OVERVIEW_TIMEOUT_SECONDS = 20
_AI_OVERVIEW_POLL_SECONDS = 0.25
_PARTIAL_READ_TIMEOUT_SECONDS = 2
_READ_HTML = """async waitUntilParsed => {
    if (waitUntilParsed && document.readyState === "loading")
        await new Promise(done => document.addEventListener("readystatechange", done));
    return (document.doctype ? "<!doctype html>" : "") + document.documentElement.outerHTML;
}"""
_HTML_HEADERS = {"Content-Type": "text/html; charset=utf-8"}


class PageLoad:
    """A context manager that tracks the main-frame responses of `tab`."""

    def __init__(self, tab: Page, url: str, step: str) -> None:
        self._tab = tab
        self._url = url
        self._step = step
        self._document: Response | None = None
        self.redirects: list[Fetch] = []

    def __enter__(self) -> Self:
        self._tab.on("response", self._record_response)
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._tab.remove_listener("response", self._record_response)

    def _record_response(self, response: Response) -> None:
        if (
            not is_main_frame_navigation(response.request)
            or response.status == HTTPStatus.NO_CONTENT
        ):
            return
        self._document = response
        if location := response.headers.get("location"):
            headers = {"Location": location}
            self.redirects.append(
                Fetch(
                    response.url, clock.get_timestamp(), response.status, headers, step=self._step
                )
            )

    async def load_page(self, timeout: float) -> tuple[Fetch, ResultPage]:
        """Load the page, and wait for its AI overview in what remains of `timeout` seconds."""
        deadline = time.monotonic() + timeout
        try:
            fetch, page = await self._load_results(timeout)
        except TimeoutError:
            if partial_page := await self._read_streaming_page():
                return partial_page
            raise
        return await self._wait_for_ai_overview(fetch, page, deadline - time.monotonic())

    async def _load_results(self, timeout: float) -> tuple[Fetch, ResultPage]:
        """Return the page once its scripts have rendered it, or at the script timeout."""
        async with asyncio.timeout(timeout):
            try:
                await self._tab.goto(self._url, wait_until="commit")
            except Error:
                # An error status without a body, or a redirect to an unreachable host, is stored.
                if bodyless_response := self._get_bodyless_response():
                    return bodyless_response
                raise
            deadline = time.monotonic() + min(timeout / 2, _SCRIPT_TIMEOUT_SECONDS)
            previous_page = None
            while True:
                if current := await self._read_page():
                    fetch, page = current
                    if _is_final(fetch, page, previous_page) or time.monotonic() >= deadline:
                        return current
                    previous_page = page
                await asyncio.sleep(_POLL_SECONDS)

    async def wait_for_results(self, timeout: float) -> Fetch:
        """Wait without a deadline for the requested page. `timeout` limits only its overview."""
        previous_page = None
        while True:
            await asyncio.sleep(5 * _POLL_SECONDS)
            if (current := await self._read_page()) and _get_search_parameters(
                current[0].url
            ) == _get_search_parameters(self._url):
                fetch, page = current
                if page.outcome in ("ok", "empty") and _is_final(fetch, page, previous_page):
                    fetch, _ = await self._wait_for_ai_overview(fetch, page, timeout)
                    return fetch
                previous_page = page

    async def _wait_for_ai_overview(
        self, fetch: Fetch, page: ResultPage, timeout: float
    ) -> tuple[Fetch, ResultPage]:
        """Return the page once its overview has loaded. On a timeout or error, return `page`."""
        # Only the first page's overview is stored.
        if not page.is_ai_overview_loading or self._step != get_page_step(1):
            return fetch, page
        document = self._document
        with suppress(TimeoutError, Error):
            async with asyncio.timeout(min(timeout, _AI_OVERVIEW_TIMEOUT_SECONDS)):
                while self._document is document:
                    await asyncio.sleep(_AI_OVERVIEW_POLL_SECONDS)
                    latest = await self._read_page()
                    if latest and self._document is document and _is_loaded(latest[1], page):
                        return latest
        return fetch, page

    async def _read_streaming_page(self) -> tuple[Fetch, ResultPage] | None:
        """Return a page whose response is still open, if only its AI overview is outstanding."""
        with suppress(TimeoutError, Error):
            async with asyncio.timeout(_PARTIAL_READ_TIMEOUT_SECONDS):
                latest = await self._read_page(wait_until_parsed=False)
            # The link to the next page follows the last result, so the list is complete.
            if latest and latest[1].has_next and latest[1].is_ai_overview_loading:
                return latest
        return None

    def _get_bodyless_response(self) -> tuple[Fetch, ResultPage] | None:
        if self._document is None or self._document.ok:
            return None
        url = self._document.headers.get("location", self._document.url)
        page = parse_page(b"", status=self._document.status, url=url)
        return Fetch(
            url, clock.get_timestamp(), self._document.status, {}, b"", step=self._step
        ), page

    async def _read_page(
        self, *, wait_until_parsed: bool = True
    ) -> tuple[Fetch, ResultPage] | None:
        """Return the current DOM and its parse, or None during a navigation."""
        document, html = self._document, None
        with suppress(Error):
            html = await self._tab.evaluate(_READ_HTML, wait_until_parsed)
        if self._tab.is_closed():
            raise Error("the browser was closed")
        if html is None or document is None or document is not self._document:
            return None
        body = html.encode(errors="replace")
        fetch = Fetch(
            document.url,
            clock.get_timestamp(),
            document.status,
            _HTML_HEADERS,
            body,
            step=self._step,
        )
        page = parse_page(body, status=fetch.status, url=fetch.url)
        # Chromium closes the open tags of a truncated page, which then appears complete.
        if document.request.failure and page.outcome != "blocked":
            raise Error(f"the page was truncated ({document.request.failure})")
        return fetch, page


def _is_final(fetch: Fetch, page: ResultPage, previous_page: ResultPage | None) -> bool:
    if page.outcome in ("ok", "empty"):
        # A link to the next page comes after the results. Without one, two polls must agree.
        return bool(page.has_next) or page == previous_page
    return fetch.status != 200 or (page.outcome == "blocked" and page.detail != JAVASCRIPT_SHELL)


def _is_loaded(page: ResultPage, earlier_page: ResultPage) -> bool:
    """Return whether the overview of `page` has finished loading, with no result lost."""
    if page.outcome != earlier_page.outcome or len(page.results) < len(earlier_page.results):
        return False
    return not page.is_ai_overview_loading


def _get_search_parameters(url: str) -> list[list[str]]:
    query = parse_qs(urlsplit(url).query)
    return [query.get(name, ["0"]) for name in ("q", "start", "tbm", "udm")]
