"""Append every response and download error to the spider's current observation.

A download handler that sees several responses for one request, as the browser does, lists them
in `request.meta["fetches"]`, and those are recorded instead.
"""

from scrapy import Request
from scrapy.http import Response

from rankdrift.core import clock
from rankdrift.crawler.middlewares.base import SiteMiddleware
from rankdrift.db.storage.records import Fetch

_STORED_HEADERS = ("Content-Type", "Date", "Location", "Retry-After")


class ResponseRecorderMiddleware(SiteMiddleware):
    """Runs before RedirectMiddleware, so it records redirects, and robots.txt too."""

    def process_response(self, request: Request, response: Response) -> Response:
        self.spider.observation.fetches += request.meta.get("fetches") or [
            _to_fetch(response, request.meta.get("step", "robots.txt"))
        ]
        return response


class ErrorRecorderMiddleware(SiteMiddleware):
    """Runs after RedirectMiddleware, so it also records an exceeded redirect limit."""

    def process_exception(self, request: Request, exception: Exception) -> None:
        if step := request.meta.get("step"):
            error = f"{type(exception).__name__}: {exception}"
            self.spider.observation.fetches += request.meta.get("fetches") or [
                Fetch(request.url, clock.get_timestamp(), error=error, step=step)
            ]


def _to_fetch(response: Response, step: str) -> Fetch:
    headers = {
        name: value.decode("latin-1")
        for name in _STORED_HEADERS
        if (value := response.headers.get(name))
    }
    timestamp = clock.get_timestamp()
    return Fetch(response.url, timestamp, response.status, headers, response.body, step=step)
