"""Retry transient failures with exponential backoff. Scrapy's middleware ignores Retry-After."""

import asyncio

from scrapy import Request
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from rankdrift.crawler.backoff import MAX_PAUSE_SECONDS, compute_backoff, parse_retry_after
from rankdrift.crawler.middlewares.base import SiteMiddleware

_SHUTDOWN_POLL_SECONDS = 1


class BackoffRetryMiddleware(SiteMiddleware):
    """A backoff pauses the source, so the last failure of a job also delays the next job.

    Request meta: `dont_retry` disables retries, and `dont_pause` exempts a request from pauses.
    """

    async def process_request(self, request: Request) -> None:
        spider = self.spider
        if spider.remaining_pause_seconds <= 0 or request.meta.get("dont_pause"):
            return
        try:
            spider.session.commit_observations()
        except Exception as error:
            spider.abort_crawl(error)  # otherwise it would be recorded as a download error
        while spider.is_job_active and (seconds := spider.remaining_pause_seconds) > 0:
            await asyncio.sleep(min(seconds, _SHUTDOWN_POLL_SECONDS))
        if not spider.is_job_active:
            raise IgnoreRequest("the spider is closing")

    def process_response(self, request: Request, response: Response) -> Request | Response:
        return self._build_retry(request, f"HTTP {response.status}") or response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if isinstance(exception, IgnoreRequest):
            return None
        return self._build_retry(request, exception)

    def _build_retry(self, request: Request, reason: str | Exception) -> Request | None:
        spider, meta = self.spider, request.meta
        if "step" not in meta or meta.get("dont_retry") or not spider.is_job_active:
            return None
        if not spider.is_transient(spider.last_fetch):
            return None
        backoff = spider.scale_delay(compute_backoff(meta.get("retry_times", 0)))
        retry_after = parse_retry_after(spider.last_fetch)
        spider.pause_requests(max(retry_after, min(backoff, MAX_PAUSE_SECONDS)))
        if retry_after > MAX_PAUSE_SECONDS:
            return None
        return get_retry_request(request, spider=spider, reason=reason)
