"""`import serp --resolve-links`: request the /goto links of saved pages."""

import time
from collections.abc import Mapping
from contextlib import closing
from http.client import HTTPException
from typing import Any
from urllib.request import HTTPErrorProcessor, ProxyHandler, Request, build_opener

from rankdrift import __version__
from rankdrift.core import clock
from rankdrift.core.urls import is_loopback
from rankdrift.crawler.parsers.goto_links import resolve_link
from rankdrift.crawler.search_requests import (
    LINK_DELAY_SECONDS,
    LINKS_REFUSED,
    LinkCircuitBreaker,
    LinkRequest,
    iter_link_requests,
)
from rankdrift.crawler.tls import configure_root_certificates
from rankdrift.db.storage.records import Fetch
from rankdrift.db.study.model import Study

_STORED_HEADERS = ("Content-Type", "Location", "Retry-After")
_MAX_BODY_BYTES = 1024**2


class _RawResponseProcessor(HTTPErrorProcessor):
    """Return every response as it is, so that no redirect is followed."""

    def http_response(self, request: Request, response: Any) -> Any:
        return response

    https_response = http_response


class LinkResolver:
    """Requests links from the study's `endpoints.google`, one at a time and without cookies."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._breaker = LinkCircuitBreaker()
        is_local = is_loopback(study.endpoints.google)
        self.delay_seconds = 0 if is_local else LINK_DELAY_SECONDS
        self._next_request_time = 0.0
        configure_root_certificates()
        proxy_handler = ProxyHandler({} if is_local else None)
        self._opener = build_opener(proxy_handler, _RawResponseProcessor())

    @property
    def stop_reason(self) -> str | None:
        if self._breaker.is_refused:
            return LINKS_REFUSED
        return "Google did not respond" if self._breaker.is_open else None

    def fetch_links(self, gotos: list[str], stored_responses: Mapping[str, Fetch]) -> list[Fetch]:
        """Return the responses for each of `gotos` that `stored_responses` does not resolve."""
        fetches: list[Fetch] = []
        for goto in gotos:
            if resolve_link(goto, stored_responses).url is None:
                for request in iter_link_requests(goto, fetches, self._breaker):
                    time.sleep(max(0, self._next_request_time - time.monotonic()))
                    fetches.append(self._download_link(request))
                    self._next_request_time = time.monotonic() + self.delay_seconds
        return fetches

    def _download_link(self, link: LinkRequest) -> Fetch:
        url = self._study.endpoints.google + link.goto
        try:
            request = Request(url, headers={"User-Agent": f"rankdrift/{__version__}"})
            with closing(self._opener.open(request, timeout=self._study.timeout)) as response:
                body = response.read(_MAX_BODY_BYTES)
        except (OSError, HTTPException, ValueError) as error:
            return Fetch(
                url, clock.get_timestamp(), error=f"{type(error).__name__}: {error}", step=link.step
            )
        headers = {name: value for name in _STORED_HEADERS if (value := response.headers[name])}
        return Fetch(url, clock.get_timestamp(), response.status, headers, body, step=link.step)
