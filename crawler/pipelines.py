"""Item pipelines: store each observation, then convert it for feeds."""

from functools import cache, partial
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from rankdrift.crawler.items import ObservationItem, ResultItem
from rankdrift.crawler.spiders.site import SiteSpider
from rankdrift.db.queries.inventory import read_row_columns


class _SitePipeline:
    """Disabled for the `study` spider, whose items have passed a stage's pipelines."""

    def __init__(self, spider: SiteSpider) -> None:
        self._session = spider.session
        self._stats = spider.crawler.stats

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not isinstance(crawler.spider, SiteSpider):
            raise NotConfigured
        return cls(crawler.spider)


class StoragePipeline(_SitePipeline):
    """Stores observations, and counts them in the stats `observations/*` and `rows/*`."""

    def process_item(self, item: ObservationItem) -> ObservationItem:
        self._session.add_observation(item.observation, item.parse)
        self._stats.inc_value(f"observations/{item.observation.source}/{item.parse.outcome}")
        for table, rows in item.parse.rows.items():
            self._stats.inc_value(f"rows/{table}", len(rows))
        return item


class FeedPipeline(_SitePipeline):
    """Drops the raw responses, and names the columns of the parsed rows."""

    def __init__(self, spider: SiteSpider) -> None:
        super().__init__(spider)
        self._get_columns = cache(partial(read_row_columns, self._session.plan.connection))

    def process_item(self, item: ObservationItem) -> ResultItem:
        observation, parse = item.observation, item.parse
        return ResultItem(
            observation.kind,
            observation.source,
            observation.subject,
            observation.observed_at,
            parse.outcome,
            parse.detail,
            {
                table: [self._to_record(table, row) for row in rows]
                for table, rows in parse.rows.items()
            },
        )

    def _to_record(self, table: str, row: tuple[Any, ...]) -> dict[str, Any]:
        """Name the values as `save_rows` does. A row may omit the table's last columns."""
        columns = getattr(row, "_fields", None) or self._get_columns(table)[: len(row)]
        return dict(zip(columns, row, strict=True))
