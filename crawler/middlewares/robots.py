"""Scrapy's robots.txt filter, extended with the Crawl-delay directive."""

from scrapy import Request
from scrapy.downloadermiddlewares.robotstxt import RobotsTxtMiddleware
from scrapy.robotstxt import RobotParser

from rankdrift.crawler.spiders.site import SiteSpider


class CrawlDelayRobotsMiddleware(RobotsTxtMiddleware):
    def process_request_2(self, rp: RobotParser | None, request: Request) -> None:
        super().process_request_2(rp, request)
        spider, downloader = self.crawler.spider, self.crawler.engine.downloader
        crawl_delay = rp and rp.crawl_delay(self.crawler.settings["USER_AGENT"])
        if crawl_delay and isinstance(spider, SiteSpider):
            slot_key = downloader.get_slot_key(request)
            delay = max(spider.delay_seconds, spider.scale_delay(crawl_delay))
            downloader.per_slot_settings[slot_key] = {"delay": delay}
            if slot_key in downloader.slots:
                downloader.slots[slot_key].delay = delay
