"""The settings of every spider, with the URLs of a live study. No request is sent."""

import pytest
from scrapy.crawler import Crawler
from scrapy.settings import Settings
from scrapy.spiderloader import SpiderLoader

from rankdrift.crawler.planning.plan import Shard
from rankdrift.crawler.session import CrawlOptions, open_session
from rankdrift.db.study.model import Study

SETTINGS = Settings()
SETTINGS.setmodule("rankdrift.crawler.settings", priority="project")
SPIDERS = SpiderLoader.from_settings(SETTINGS)
MIN_DELAY_SECONDS = {
    **{"search-console": 0.05, "dataforseo": 0.2, "shoseki": 5},
    **{"clickstream": 1, "oricon": 5, "table": 5, "browser": 10, "serpapi": 0.2, "serper": 0.2},
    **dict.fromkeys(("wikipedia", "pageviews"), 60 / 200),
}


def get_spider_settings(name, directory, shard):
    study = Study.model_validate({"contact": "me@example.org", "search": {"source": "none"}})
    with open_session(study, directory / "study.db", CrawlOptions(shard)) as session:
        crawler = Crawler(SPIDERS.load(name), SETTINGS)
        crawler.spidercls.from_crawler(crawler, session=session)
    return crawler.settings


@pytest.mark.parametrize("name", sorted(set(SPIDERS.list()) - {"study"}))
def test_spider_settings_enforce_delay_user_agent_and_tls(name, tmp_path, monkeypatch):
    monkeypatch.setenv("SERPAPI_API_KEY", "key")
    monkeypatch.setenv("SERPER_API_KEY", "key")
    unsharded = get_spider_settings(name, tmp_path, Shard())
    assert (
        unsharded["DOWNLOAD_DELAY"] >= MIN_DELAY_SECONDS[name]
        and not unsharded["DOWNLOAD_DELAY_JITTER"]
    )
    assert unsharded["USER_AGENT"].startswith("rankdrift/")
    assert unsharded["DOWNLOAD_VERIFY_CERTIFICATES"]
    assert not unsharded["TELNETCONSOLE_ENABLED"] and not unsharded["REMOTE_CONTROL_ENABLED"]
    assert unsharded["ROBOTSTXT_OBEY"] or name not in ("oricon", "shoseki", "table")

    one_of_three = get_spider_settings(name, tmp_path, Shard(1, 3))
    assert one_of_three["DOWNLOAD_DELAY"] == 3 * unsharded["DOWNLOAD_DELAY"]
