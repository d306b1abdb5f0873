"""A serial HTTP client with the spiders' delay, retry and size rules."""

import time
from collections.abc import Mapping

import httpx

from rankdrift import __version__
from rankdrift.core import clock
from rankdrift.core.urls import is_loopback
from rankdrift.crawler import settings
from rankdrift.crawler.backoff import MAX_PAUSE_SECONDS, compute_backoff, parse_retry_after
from rankdrift.crawler.parsers.responses import ParseError, get_body
from rankdrift.crawler.tls import configure_root_certificates
from rankdrift.db.storage.records import Fetch

DELAY_SECONDS = 2


def open_http_client(contact: str, timeout: float) -> httpx.Client:
    """Return a client whose User-Agent names `contact`. `timeout` is in seconds."""
    configure_root_certificates()
    return httpx.Client(
        headers={"User-Agent": f"rankdrift/{__version__} ({contact}) httpx/{httpx.__version__}"},
        timeout=timeout,
        follow_redirects=True,
        max_redirects=settings.REDIRECT_MAX_TIMES,
    )


class ApiClient:
    """Sends GET requests to `url`, one at a time. A loopback `url` has no delay or backoff."""

    def __init__(self, http_client: httpx.Client, url: str) -> None:
        self.url = url
        self._http_client = http_client
        self._delay_factor = 0 if is_loopback(url) else 1
        self._resume_time = 0.0

    def fetch_body(self, parameters: Mapping[str, str], media_type: str) -> bytes:
        """Request `url`, and retry transient failures.

        Args:
            parameters: The query string's parameters.
            media_type: The value of the Accept header.

        Returns:
            The body of an HTTP 200 response.

        Raises:
            ParseError: The last attempt failed, or Retry-After exceeds `MAX_PAUSE_SECONDS`.
        """
        for retry_count in range(settings.RETRY_TIMES + 1):
            time.sleep(max(0, self._resume_time - time.monotonic()))
            fetch = self._send_request(parameters, media_type)
            self._resume_time = time.monotonic() + DELAY_SECONDS * self._delay_factor
            if fetch.status is not None and fetch.status not in settings.RETRY_HTTP_CODES:
                break
            if (seconds := parse_retry_after(fetch)) > MAX_PAUSE_SECONDS:
                detail = f"the site asked for a wait of {seconds / 60:.0f} minutes (Retry-After)"
                raise ParseError(detail, "blocked")
            backoff = compute_backoff(retry_count) * self._delay_factor
            self._resume_time = time.monotonic() + max(backoff, seconds)
        return get_body(fetch)

    def _send_request(self, parameters: Mapping[str, str], media_type: str) -> Fetch:
        body, timestamp = bytearray(), clock.get_timestamp()
        try:
            with self._http_client.stream(
                "GET", self.url, params=parameters, headers={"Accept": media_type}
            ) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > settings.DOWNLOAD_MAXSIZE:
                        raise ParseError(f"the response exceeds {settings.DOWNLOAD_MAXSIZE} bytes")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            return Fetch(self.url, timestamp, error=f"{type(error).__name__}: {error}")
        return Fetch(self.url, timestamp, response.status_code, response.headers, bytes(body))
