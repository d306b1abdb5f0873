"""The delays between retries."""

import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

from rankdrift.db.storage.records import Fetch

MAX_PAUSE_SECONDS = 300
_INITIAL_BACKOFF_SECONDS = 5


def compute_backoff(retry_count: int) -> float:
    """Return the seconds to wait after a failure that follows `retry_count` retries."""
    return _INITIAL_BACKOFF_SECONDS * 2**retry_count


def parse_retry_after(fetch: Fetch) -> float:
    """Return the seconds that Retry-After requests as a number or an HTTP date, or 0."""
    value = fetch.headers.get("Retry-After", "").strip()
    with suppress(ValueError):
        return float(value)
    with suppress(ValueError):
        return parsedate_to_datetime(value).timestamp() - time.time()
    return 0
