"""The base spider of a source. It runs the due jobs serially, one request at a time.

`start` yields a job's first request. Each callback yields the next request, or the job's item.
The next job starts when the pipelines have processed that item.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from functools import cached_property
from typing import Any, Self

import scrapy
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.python.failure import Failure

from rankdrift import __version__
from rankdrift.core.urls import is_loopback
from rankdrift.crawler.backoff import MAX_PAUSE_SECONDS
from rankdrift.crawler.checks import check_source
from rankdrift.crawler.credentials import get_api_key
from rankdrift.crawler.items import ObservationItem
from rankdrift.crawler.planning.plan import Job
from rankdrift.crawler.sources import SOURCES
from rankdrift.crawler.spiders.session import SessionSpider
from rankdrift.crawler.tls import configure_root_certificates
from rankdrift.db.storage.records import Fetch, Observation, Parse

_MAX_CONSECUTIVE_RATE_LIMITS = 3
_MAX_CONSECUTIVE_CONNECTION_ERRORS = 5


class SiteSpider(SessionSpider):
    """A subclass sets `name` to that of its registry entry, and implements `iter_requests`."""

    observation: Observation
    """The current job's observation. The recorder middlewares append its responses."""
    _requests: Iterator[Request]
    _parse_result: Parse
    _job_done: asyncio.Future[None]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.source = SOURCES[self.name]
        self._rate_limit_count = self._connection_error_count = 0
        self._resume_time = 0.0

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        configure_root_certificates()
        contact = f" ({spider.study.contact})" if spider.study.contact else ""
        settings = {
            "USER_AGENT": f"rankdrift/{__version__}{contact} Scrapy/{scrapy.__version__}",
            "DEFAULT_REQUEST_HEADERS": {"Accept": "*/*", "Accept-Language": spider.study.language},
            "DOWNLOAD_DELAY": spider.delay_seconds,
            "DOWNLOAD_TIMEOUT": spider.study.timeout,
        }
        crawler.settings.setdict(settings, priority="spider")
        crawler.signals.connect(spider._finish_job, signals.item_scraped)
        crawler.signals.connect(spider._finish_job, signals.item_dropped)
        crawler.signals.connect(spider._handle_failure, signals.item_error)
        crawler.signals.connect(spider._handle_failure, signals.spider_error)
        return spider

    def iter_requests(self, job: Job) -> Iterator[Request]:
        """Yield the requests of `job`, made with `build_request`.

        After each `yield`, `last_fetch` is the response or error that remained after redirects
        and retries.
        """
        raise NotImplementedError

    def build_request(self, step: str, url: str, **options: Any) -> Request:
        """Return a request whose response is stored as `step`. `options` go to `Request`."""
        meta = {**options.pop("meta", {}), "step": step}
        return Request(
            url, self.parse, errback=self.parse_error, meta=meta, dont_filter=True, **options
        )

    @cached_property
    def origin(self) -> str:
        return self.study.endpoints.get_origin(self.source.endpoint, self.source.default_origin)

    @cached_property
    def api_key(self) -> str:
        return get_api_key(self.source)

    @property
    def last_fetch(self) -> Fetch:
        return self.observation.fetches[-1]

    @property
    def last_site_fetch(self) -> Fetch:
        """The fetch whose status counts towards the stop rules."""
        return self.last_fetch

    @property
    def is_job_active(self) -> bool:
        """False after a shutdown or an error, when the current observation is discarded."""
        return self.crawler.engine.running and not self._job_done.done()

    async def iter_start_output(self) -> AsyncIterator[Request | ObservationItem]:
        check_source(self.source, self.session)
        stats = self.session.source_stats[self.name]
        if stats.last_request_time is not None:
            self._resume_time = stats.last_request_time + self.delay_seconds
        done_count = 0
        with self.session.options.open_progress(self.name) as report_progress:
            # Responses can make more jobs due: a proposed article, or an article's redirects.
            while not stats.stop_reason and (jobs := self.plan_jobs()):
                total_count = done_count + len(jobs)
                for job in jobs:
                    report_progress(done_count, total_count)
                    self.observation = self.session.start_job(job, self.source)
                    self._requests = self.iter_requests(job)
                    self._job_done = asyncio.get_running_loop().create_future()
                    yield self._get_next_output()
                    await self._job_done
                    done_count += 1
                    stats.last_request_time = time.monotonic()
                    stats.stop_reason = self.get_stop_reason(self._parse_result)
                    if stats.stop_reason:
                        break

    def parse(self, response: Response) -> Iterator[Request | ObservationItem]:
        if self.is_job_active:
            yield self._get_next_output()

    def parse_error(self, failure: Failure) -> Iterator[Request | ObservationItem]:
        """Continue the job after a download error, which is recorded like a response."""
        if self.is_job_active:
            yield self._get_next_output()

    def _get_next_output(self) -> Request | ObservationItem:
        if request := next(self._requests, None):
            return request
        parser = self.source.parsers[self.observation.kind]
        self._parse_result = parser.parse_observation(self.observation)
        return ObservationItem(self.observation, self._parse_result)

    def _finish_job(self) -> None:
        if not self._job_done.done():
            self._job_done.set_result(None)

    def _handle_failure(self, failure: Failure) -> None:
        assert failure.value is not None
        self.abort_crawl(failure.value)

    def abort_crawl(self, error: BaseException) -> None:
        """Discard the current observation, and raise `error` in `start`."""
        if not self._job_done.done():
            self._job_done.set_exception(error)

    def plan_jobs(self) -> list[Job]:
        return self.session.plan_jobs(self.source)

    def is_transient(self, fetch: Fetch) -> bool:
        """Return whether a retry could give a better response than `fetch`."""
        return fetch.status is None or fetch.status in self._retry_statuses

    @cached_property
    def _retry_statuses(self) -> set[int]:
        return set(map(int, self.settings.getlist("RETRY_HTTP_CODES")))

    def get_stop_reason(self, parse: Parse) -> str | None:
        """Return why no further job should run after the one that gave `parse`, or None."""
        status = self.last_site_fetch.status
        self._rate_limit_count = self._rate_limit_count + 1 if status == 429 else 0
        self._connection_error_count = self._connection_error_count + 1 if status is None else 0
        if (seconds := self.remaining_pause_seconds) > MAX_PAUSE_SECONDS:
            return f"the site asked for a wait of {seconds / 60:.0f} minutes (Retry-After)"
        if self._rate_limit_count >= _MAX_CONSECUTIVE_RATE_LIMITS:
            return f"HTTP 429 for {self._rate_limit_count} consecutive jobs"
        if parse.outcome == "blocked" and status != 429:
            return f"blocked ({parse.detail})"
        if self._connection_error_count >= _MAX_CONSECUTIVE_CONNECTION_ERRORS:
            return (
                f"no response for {self._connection_error_count} consecutive jobs ({parse.detail})"
            )
        return None

    @property
    def delay_seconds(self) -> float:
        return self.scale_delay(self.source.delay_seconds)

    def scale_delay(self, seconds: float) -> float:
        """Return `seconds` times the shard count, so that all shards together meet the limit.

        A loopback origin has no delay.
        """
        return 0 if is_loopback(self.origin) else seconds * self.session.options.shard.count

    def pause_requests(self, seconds: float) -> None:
        """Delay the next request until `seconds` from now. BackoffRetryMiddleware enforces it."""
        self._resume_time = time.monotonic() + seconds

    @property
    def remaining_pause_seconds(self) -> float:
        return self._resume_time - time.monotonic()
