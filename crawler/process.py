"""Run a study's crawl in this process. Twisted's reactor can start only once per process."""

from collections.abc import Collection

lazy from scrapy.crawler import AsyncCrawlerProcess
lazy from scrapy.settings import Settings

from rankdrift.crawler.session import Session
from rankdrift.crawler.stages import list_active_sources
lazy from rankdrift.crawler.spiders.study import StudySpider

# The command prints its own summary from the session, and has no log, stats dump or feed.
_COMMAND_SETTINGS = {
    "LOG_LEVEL": "CRITICAL",
    "SPIDER_MODULES": [],  # the registry imports only the spiders that have jobs
    "DOWNLOADER_STATS": False,
    "REFERER_ENABLED": False,
    "ITEM_PIPELINES": {"rankdrift.crawler.pipelines.StoragePipeline": 300},
}


def crawl_study(session: Session, only: Collection[str] = ()) -> None:
    """Crawl the jobs that are due. An exception in a spider or pipeline is raised again here.

    Args:
        session: The open session, which receives the outcomes.
        only: The stages to crawl. Empty means all.

    Raises:
        InputError: A source lacks a precondition, such as its API key.
        KeyboardInterrupt: A signal stopped the crawl.
    """
    if not any(map(session.plan_jobs, list_active_sources(session.study, only))):
        return  # avoids importing Scrapy, which takes 0.5 s

    settings = Settings()
    settings.setmodule("rankdrift.crawler.settings", priority="project")
    settings.setdict(_COMMAND_SETTINGS, priority="cmdline")
    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler(StudySpider)
    process.crawl(crawler, session=session, only=only)
    process.start()
    if session.error:
        raise session.error
    if crawler.stats.get_value("finish_reason") != "finished":
        raise KeyboardInterrupt
