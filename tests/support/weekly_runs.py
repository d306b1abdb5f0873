"""Two years of weekly crawls on a fake clock, in one process. Run by test_weekly_runs.py."""

import json
import os
import random
import re
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import time_machine
from scrapy.crawler import AsyncCrawlerRunner
from scrapy.settings import Settings
from scrapy.utils.defer import deferred_from_coro
from scrapy.utils.reactor import install_reactor
from twisted.internet.task import react

from rankdrift.core import clock
from rankdrift.crawler.session import CrawlOptions, open_session
from rankdrift.db.study.file import load_study
from rankdrift.demo.dataset import TRACKED_QUERIES
from rankdrift.demo.server import NOT_FOUND, MockResponse, run_server
from support.project import MockServer, Project

FIRST_WEDNESDAY = datetime(2023, 1, 4, 12, tzinfo=UTC)
DATASET_DATE = date(2023, 9, 1)
RUN_COUNT = 104


def handle_request(sites, request):
    """Charts expire, the last two days of views are not loaded, and searches are Serper's."""
    today = clock.get_utc_date()
    if match := re.match(r"/rank/obb/w/([\d-]+)/", request.path):
        return None if 0 <= (today - date.fromisoformat(match[1])).days <= 60 else NOT_FOUND
    if "/daily/" in request.path:
        last = min(request.path[-8:], f"{today - timedelta(3):%Y%m%d}")
        return sites.mock_sites(request._replace(path=request.path[:-8] + last))
    if request.path == "/search":
        results = sites.mock_sites.build_search_results(json.loads(request.body)["q"])[:10]
        organic = [dict(zip(("link", "title", "snippet"), row, strict=True)) for row in results]
        return MockResponse(json.dumps({"organic": organic}).encode(), "application/json")
    return None


async def run_weekly_crawls(project):
    settings = Settings()
    settings.setmodule("rankdrift.crawler.settings", priority="project")
    jitter = random.Random(104)
    for number in range(RUN_COUNT):
        run_time = FIRST_WEDNESDAY + timedelta(weeks=number, hours=jitter.uniform(-59, 100))
        with time_machine.travel(run_time):
            study = load_study(project.directory / "study.toml")
            with open_session(study, project.db, CrawlOptions()) as session:
                await AsyncCrawlerRunner(settings).crawl("study", session=session)
            assert not session.has_failed, (run_time, session.error, session.source_stats)


def main():
    os.environ["SERPER_API_KEY"] = "mock-key"
    sites = MockServer(1, DATASET_DATE)
    sites.override = lambda request: handle_request(sites, request)
    with run_server(sites) as sites.origin:
        project = Project(Path.cwd(), sites)
        project.write_study(
            chart={"source": "oricon"},
            search={"source": "serper", "depth": 10},
            queries=[{"text": TRACKED_QUERIES[0]}],
        )
        install_reactor("twisted.internet.asyncioreactor.AsyncioSelectorReactor")
        react(lambda reactor: deferred_from_coro(run_weekly_crawls(project)))


if __name__ == "__main__":
    main()
