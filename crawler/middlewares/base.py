"""The base class of this project's downloader middlewares."""

from typing import Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from rankdrift.crawler.spiders.site import SiteSpider


class SiteMiddleware:
    """Enabled only for a `SiteSpider`. The `study` spider sends no requests itself."""

    def __init__(self, spider: SiteSpider) -> None:
        self.spider = spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not isinstance(crawler.spider, SiteSpider):
            raise NotConfigured
        return cls(crawler.spider)
