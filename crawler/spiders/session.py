"""The base spider: it joins a session or opens one, and reports how the crawl ended."""

import os
from collections.abc import AsyncIterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

from scrapy import Spider
from scrapy.exceptions import CloseSpider

from rankdrift.crawler.planning.plan import Shard
from rankdrift.crawler.session import CrawlOptions, Session, open_session
from rankdrift.crawler.stages import load_crawl_study


class SessionSpider(Spider):
    """Under `scrapy crawl` and scrapyd, the arguments are `study`, `db` and `shard`."""

    def __init__(
        self,
        session: Session | None = None,
        study: str = "study.toml",
        db: str | None = None,
        shard: str = "1/1",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._exit_stack = ExitStack()
        self._owns_session = session is None
        if session is None:
            database = Path(db or os.environ.get("RANKDRIFT_DB") or "rankdrift.db")
            options = CrawlOptions(Shard.parse(shard))
            session = self._exit_stack.enter_context(
                open_session(load_crawl_study(Path(study)), database, options)
            )
        self.session = session
        self.study = session.study

    def __dir__(self) -> list[str]:
        """Omit properties. The feed exporter reads every listed attribute before the first job."""
        return [
            name
            for name in super().__dir__()
            if not isinstance(getattr(type(self), name, None), property | cached_property)
        ]

    def iter_start_output(self) -> AsyncIterator[Any]:
        """Yield the requests and items of `start`, and return when the crawl is complete."""
        raise NotImplementedError

    async def start(self) -> AsyncIterator[Any]:
        try:
            async for output in self.iter_start_output():
                yield output
            self._exit_stack.close()
        except Exception as error:
            self.session.error = error
            if self._owns_session:
                self.logger.exception("The crawl ended early")
        if self._owns_session and self.session.has_failed:
            self._log_errors()
            raise CloseSpider("failed_or_blocked", error=True)
        # With an item in progress, Scrapy would idle until its next heartbeat, up to 5 s later.
        raise CloseSpider("finished")

    async def closed(self, reason: str) -> None:
        self._exit_stack.close()

    def _log_errors(self) -> None:
        for source_name, stats in self.session.source_stats.items():
            for message in (*map(": ".join, stats.errors), *filter(None, [stats.stop_reason])):
                self.logger.error("%s: %s", source_name, message)
