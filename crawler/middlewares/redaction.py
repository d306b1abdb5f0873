"""Redact a source's API key from recorded responses and from log records."""

import json
import logging
import re
from dataclasses import replace
from functools import cache
from typing import Any
from urllib.parse import quote

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from rankdrift.crawler.credentials import list_secrets
from rankdrift.crawler.middlewares.base import SiteMiddleware
from rankdrift.crawler.spiders.site import SiteSpider
from rankdrift.db.storage.records import Fetch
from rankdrift.errors import InputError

_REPLACEMENT = "REDACTED"
# A shorter key could be part of a word in a snippet, so it matches only between delimiters.
_MIN_UNAMBIGUOUS_KEY_LENGTH = 12


def _build_key_pattern(key: str) -> str:
    in_url, in_json = quote(key, safe=""), json.dumps(key)[1:-1]
    encodings = (quote(in_url), in_url, quote(key), in_json.replace("/", r"\/"), in_json, key)
    pattern = "|".join(map(re.escape, encodings))
    if len(key) < _MIN_UNAMBIGUOUS_KEY_LENGTH:
        return f"(?:(?<=%3D)|(?<![A-Za-z0-9]))(?:{pattern})(?![A-Za-z0-9])"
    return pattern


class KeyRedactor:
    """Replaces keys in their plain, URL-encoded and JSON-encoded forms."""

    def __init__(self, *keys: str) -> None:
        self._pattern = re.compile("|".join(map(_build_key_pattern, keys)))

    def redact_text(self, text: str) -> str:
        return self._pattern.sub(_REPLACEMENT, text)

    def redact_fetch(self, fetch: Fetch) -> Fetch:
        return replace(
            fetch,
            url=self.redact_text(fetch.url),
            headers={name: self.redact_text(value) for name, value in fetch.headers.items()},
            body=fetch.body and self.redact_text(fetch.body.decode("latin-1")).encode("latin-1"),
            error=fetch.error and self.redact_text(fetch.error),
        )


class RedactionMiddleware(SiteMiddleware):
    """Runs after the recorders. Enabled for a source that has `key_variables`."""

    def __init__(self, spider: SiteSpider) -> None:
        super().__init__(spider)
        if not spider.source.key_variables:
            raise NotConfigured
        try:
            keys = list_secrets(spider.source)
        except InputError:
            raise NotConfigured from None  # the spider reports it, and sends no request
        self._redactor = KeyRedactor(*keys)
        self._fetches: list[Fetch] = []
        self._redacted_count = 0
        _install_log_redaction(*keys)

    def process_response(self, request: Request, response: Response) -> Response:
        self._redact_new_fetches()
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._redact_new_fetches()

    def _redact_new_fetches(self) -> None:
        """There can be several, because a redirect does not reach this middleware."""
        fetches = self.spider.observation.fetches
        start = self._redacted_count if fetches is self._fetches else 0
        fetches[start:] = map(self._redactor.redact_fetch, fetches[start:])
        self._fetches, self._redacted_count = fetches, len(fetches)


@cache
def _install_log_redaction(*keys: str) -> None:
    """Wrap the record factory, because Scrapy logs URLs from many loggers to changing handlers."""
    redactor, create_record = KeyRedactor(*keys), logging.getLogRecordFactory()

    def create_redacted_record(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = create_record(*args, **kwargs)
        text = logging.Formatter().format(record)
        if (redacted := redactor.redact_text(text)) != text:
            record.msg, record.args, record.exc_info, record.exc_text = redacted, None, None, None
        return record

    logging.setLogRecordFactory(create_redacted_record)
