"""`scrapy crawl`: feeds, stats and exit statuses."""

import json
from collections import Counter
from datetime import timedelta

import pytest
from test_search_console_source import build_row, write_study
from test_shoseki import INDEX_PATH, render_entry, render_index, serve_pages

from rankdrift.crawler.sources import SOURCES
from rankdrift.demo.server import MockResponse
from support.search_console import MockSearchConsole
from support.search_sites import KEY, KEYS, create_service_handler

ENV = {
    **KEYS,
    "GOOGLE_APPLICATION_CREDENTIALS": "key.json",
    "SCRAPY_SETTINGS_MODULE": "rankdrift.crawler.settings",
}
TABLE = "<table><tr><th>rank<th>title<th>sales<tr><td>1<td>A<td>5</table>"
EXPECTED_COLUMNS = {
    **dict.fromkeys(("oricon", "shoseki", "table"), ("chart_rows", "sales")),
    **dict.fromkeys(("serpapi", "serper", "dataforseo", "browser"), ("hit_rows", "url")),
    "wikipedia": ("article_rows", "article"),
    "pageviews": ("view_rows", "views"),
    "clickstream": ("referral_rows", "search_referrals"),
    "search-console": ("performance_rows", "clicks"),
}


def export_items(project, spider_name):
    """Return the feed's items and the log."""
    log = project.run_command(
        "crawl", spider_name, "-O", "x.jsonl", module="scrapy", env=ENV
    ).stderr
    feed = (project.directory / "x.jsonl").read_text(encoding="utf-8")
    assert KEY not in feed + log and "<html" not in feed and "WARNING" not in log
    return [json.loads(line) for line in feed.splitlines()], log


@pytest.mark.parametrize("name", SOURCES)
def test_spider_exports_parsed_rows(project, sites, name):
    work, stage = sites.dataset.works[0], SOURCES[name].stage
    sections = {"charts": {"chart": {"source": name}}, "search": {"search": {"source": name}}}
    if name == "table":
        sections[stage]["chart"]["url"] = sites.origin + "/{week_start}"
        sites.override = lambda request: MockResponse(TABLE.encode())
    elif name == "shoseki":
        week = work.start - timedelta(work.start.weekday())
        pages = {INDEX_PATH: render_index([week]), f"/blog-entry-{week}.html": render_entry(week)}
        serve_pages(sites, pages)
    elif name == "clickstream":
        sections[stage] = {"clickstream": True}
    elif name == "search-console":
        sites.override = api = MockSearchConsole()
        api.write_key(project.directory / "key.json", sites.origin)
        api.rows = [build_row(sites.dataset.today - timedelta(5), "lamp", 3)]
    elif SOURCES[name].key_variables:
        sites.override = create_service_handler(name, sites.mock_sites.build_search_results)
    works = [{"title": work.title, "start": str(work.start)}]
    project.write_study(works, weeks=1, **sections.get(stage, {}))
    if name == "search-console":
        write_study(project, "example.org")
    if name in ("pageviews", "clickstream"):
        project.run_command("crawl", "--only", "wikipedia")

    items, _ = export_items(project, name)
    stored = project.select_rows(
        "select subject from observations where source = ? order by id", name
    )
    assert [(item["subject"],) for item in items] == stored
    table, column = EXPECTED_COLUMNS[name]
    assert any(row[column] for item in items for row in item["rows"].get(table, ()))


def test_study_spider_exports_the_items_and_stats_of_every_stage(project, sites):
    sites.override = create_service_handler("serpapi", sites.mock_sites.build_search_results)
    project.write_study(chart={"source": "oricon"}, search={"source": "serpapi"}, weeks=1)
    items, log = export_items(project, "study")
    counts = dict(project.select_rows("select source, count(*) from observations group by 1"))
    assert len(counts) == 4 and Counter(item["source"] for item in items) == counts
    assert f"'item_scraped_count': {len(items)}," in log
    assert f"'observations/pageviews/ok': {counts['pageviews']}," in log


@pytest.mark.parametrize(
    "method", ["spiders.wikipedia:WikipediaSpider.parse", "pipelines:StoragePipeline.process_item"]
)
def test_exception_in_callback_or_pipeline_fails_the_crawl(project, method):
    module, attribute = method.split(":")
    (project.directory / "launcher.py").write_text(
        "from rankdrift.cli import main\n"
        f"import rankdrift.crawler.{module} as module\n"
        f"module.{attribute} = lambda self, item: 1 / 0\n"
        "main()"
    )
    project.write_study()
    process = project.start_command("crawl", module="launcher")
    assert "ZeroDivisionError" in process.communicate(timeout=120)[1]
    assert process.returncode == 1
    assert project.select_rows("select count(*) from observations") == [(0,)]


def test_browser_starts_no_subprocess_on_the_scrapy_event_loop(project):
    """Windows' selector loop, which Scrapy requires, does not support subprocesses."""
    (project.directory / "launcher.py").write_text(
        "import asyncio, threading\n"
        "from rankdrift.cli import main\n"
        "start_process = asyncio.BaseEventLoop.subprocess_exec\n"
        "def check_thread(*args, **kwargs):\n"
        "    assert threading.current_thread() is not threading.main_thread()\n"
        "    return start_process(*args, **kwargs)\n"
        "asyncio.BaseEventLoop.subprocess_exec = check_thread\n"
        "main()"
    )
    project.write_study([], search={"source": "browser", "depth": 5}, queries=[{"text": "q"}])
    project.run_command("crawl", module="launcher")
    assert project.select_rows("select count(*) from search_results") == [(5,)]
