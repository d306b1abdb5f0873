"""The `study` spider, which runs the spider of each active source in turn."""

import asyncio
from collections.abc import AsyncIterator, Collection
from typing import Any

from scrapy import signals
from scrapy.crawler import AsyncCrawlerRunner
from scrapy.settings import Settings

from rankdrift.crawler.checks import check_source
from rankdrift.crawler.items import ResultItem
from rankdrift.crawler.sources import Source, load_object
from rankdrift.crawler.spiders.session import SessionSpider
from rankdrift.crawler.stages import list_active_sources, list_crawl_sequence
from rankdrift.errors import UnavailableSourceError

_SUMMED_STATS = ("observations/", "rows/", "downloader/", "retry/", "response_received_count")


class StudySpider(SessionSpider):
    """Each source has a crawler with its own settings. Their items and stats are collected here."""

    name = "study"

    def __init__(self, *args: Any, only: Collection[str] | str = (), **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._only = only.split(",") if isinstance(only, str) else only
        self._runner: AsyncCrawlerRunner | None = None
        self._items: asyncio.Queue[ResultItem | None] = asyncio.Queue()

    async def iter_start_output(self) -> AsyncIterator[ResultItem]:
        errors: dict[str, UnavailableSourceError] = {}
        for source in list_active_sources(self.study, self._only):
            try:
                check_source(source, self.session)
            except UnavailableSourceError as error:
                error.source_name = source.name
                errors[source.name] = error
        settings = Settings(self.settings)
        del settings["FEEDS"]  # only this spider writes them
        self._runner = AsyncCrawlerRunner(settings)
        for source in list_crawl_sequence(self.study, self._only):
            if self.session.error:
                return
            if source.stage == "pageviews":
                # An article can match a book in weekly sales, whose weeks determine the days.
                self.session.update_derived_state()
            if source.name not in errors and self.session.plan_jobs(source):
                async for item in self._crawl_source(self._runner, source):
                    yield item
        if errors and not self.session.source_stats:
            raise next(iter(errors.values()))
        for name, source_error in errors.items():
            self.session.source_stats[name].stop_reason = str(source_error)

    async def _crawl_source(
        self, runner: AsyncCrawlerRunner, source: Source
    ) -> AsyncIterator[ResultItem]:
        crawler = runner.create_crawler(load_object(source.spider))
        crawler.signals.connect(self._queue_item, signals.item_scraped)
        task = runner.crawl(crawler, session=self.session)
        task.add_done_callback(lambda _: self._items.put_nowait(None))
        while item := await self._items.get():
            yield item
        task.result()
        for key, value in crawler.stats.get_stats().items():
            if key.startswith(_SUMMED_STATS):
                self.crawler.stats.inc_value(key, value)

    def _queue_item(self, item: object) -> None:
        if isinstance(item, ResultItem):
            self._items.put_nowait(item)

    async def closed(self, reason: str) -> None:
        if self._runner is not None:
            await self._runner.stop(mode="fast")
            await self._runner.join()
        await super().closed(reason)
