"""A scheduler for spiders that have one request at a time."""

from collections import deque

from scrapy import Request
from scrapy.core.scheduler import BaseScheduler


class FifoScheduler(BaseScheduler):
    """Has no duplicate filter: planners decide what is due, and a search may repeat a URL."""

    supports_skip_dupefilter_once = True

    def __init__(self) -> None:
        self._requests: deque[Request] = deque()

    def __len__(self) -> int:
        return len(self._requests)

    def has_pending_requests(self) -> bool:
        return bool(self._requests)

    def enqueue_request(self, request: Request) -> bool:
        self._requests.append(request)
        return True

    def next_request(self) -> Request | None:
        return self._requests.popleft() if self._requests else None
