"""A pageview crawl on loopback, beside Scrapy storing nothing and Scrapy with sqlite-utils.

    python benchmarks/pageview_crawl.py [ARTICLES] [REPEATS]

Generated data. Each command runs as a separate process, start-up included, and fetches 84 days
for each article from one server. rankdrift also stores the bodies and builds the weekly panel.
"""

import json
import os
import shutil
import sys
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import RANKDRIFT, measure_command

from rankdrift.demo.server import MockRequest, MockResponse, run_server

START = date(2024, 1, 1)
ITEMS = [
    {
        "project": "ja.wikipedia",
        "article": "TITLE",
        "granularity": "daily",
        "timestamp": f"{START + timedelta(offset):%Y%m%d}00",
        "access": "all-access",
        "agent": "user",
        "views": 1000 + offset,
    }
    for offset in range(84)
]
VIEWS = json.dumps({"items": ITEMS}, separators=(",", ":"))

PEER = """
import sys, scrapy
from scrapy.crawler import AsyncCrawlerProcess
origin, count, concurrency, store = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]

class Store:
    def open_spider(self):
        import sqlite_utils
        self.db = sqlite_utils.Database("peer.db")
        self.db.enable_wal()
    def process_item(self, item):
        self.db["views"].insert(item, pk=("article", "timestamp"))
        return item

class Views(scrapy.Spider):
    name = "views"
    async def start(self):
        for number in range(count):
            yield scrapy.Request(f"{origin}/user/Work_{number}/daily/20240101/20240324")
    def parse(self, response):
        items = response.json()["items"]
        return items if store == "rows" else None

process = AsyncCrawlerProcess({
    "LOG_LEVEL": "ERROR", "TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False,
    "CONCURRENT_REQUESTS_PER_DOMAIN": concurrency,
    "ITEM_PIPELINES": {Store: 1} if store == "rows" else {},
})
process.crawl(Views)
process.start()
"""


def handle_request(request: MockRequest) -> MockResponse:
    if title := request.query.get("titles"):
        page = {"ns": 0, "title": title, "revisions": [{"timestamp": "2010-01-01"}]}
        return MockResponse(json.dumps({"query": {"pages": [page]}}).encode(), "application/json")
    return MockResponse(
        VIEWS.replace("TITLE", request.path.split("/")[-4]).encode(), "application/json"
    )


def build_study_toml(origin: str, count: int) -> str:
    works = (f'{{title = "Work {n}", article = "Work {n}", start = {START}}}' for n in range(count))
    return (
        f'contact = "benchmark@example.org"\nworks = [{", ".join(works)}]\n'
        f'[search]\nsource = "none"\n[endpoints]\nwikipedia = "{origin}"\npageviews = "{origin}"\n'
    )


def main(count: int = 2000, repeats: int = 5) -> None:
    with run_server(handle_request) as origin, TemporaryDirectory() as directory:
        os.chdir(directory)
        Path("study.toml").write_text(build_study_toml(origin, count))
        crawl = [*RANKDRIFT, "crawl", "--db"]
        measure_command([*crawl, "titles.db", "--only", "wikipedia"])
        peer = [sys.executable, "-c", PEER, origin, str(count)]
        commands = {
            "rankdrift, one request at a time": [*crawl, "ours.db", "--only", "pageviews"],
            "Scrapy storing nothing, one at a time": [*peer, "1", "nothing"],
            "Scrapy storing nothing, eight at a time": [*peer, "8", "nothing"],
            "Scrapy with a commit for each row, eight at a time": [*peer, "8", "rows"],
        }
        best: dict[str, float] = {}
        for _ in range(repeats):
            shutil.copy("titles.db", "ours.db")
            for name, command in commands.items():
                if command[-1] == "rows" and name in best:
                    continue  # too slow to repeat
                best[name] = min(best.get(name, 1e9), measure_command(command).seconds)
    own_seconds = next(iter(best.values()))
    print(f"{count:,} articles x 84 days, best of {repeats}")
    for name, seconds in best.items():
        print(f"{name:52} {seconds:7.2f} s  {seconds / own_seconds:5.2f}x rankdrift's time")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
