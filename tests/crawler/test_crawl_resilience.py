"""Crawls with a wrong clock or a missing API key, and a killed `reparse`."""

import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from rankdrift.demo.server import MockResponse

RUN_A_YEAR_AHEAD = """import datetime, time_machine
from rankdrift.cli import main
with time_machine.travel(datetime.datetime.now(datetime.UTC) + datetime.timedelta(365)):
    main(["crawl", "--db", "rankdrift.db"])"""
KILL_DURING_REPARSE = """import os, pathlib
from rankdrift.crawler import reparse
with reparse._parse_batches(pathlib.Path("rankdrift.db"), [[]] * 8) as results:
    list(results)
    os.kill(os.getpid(), 9)"""


def test_crawl_with_clock_ahead_does_not_stop_tracking(project, sites, monkeypatch):
    today = datetime.now(UTC).date()
    organic = [
        {"link": f"https://a.example/{n}", "title": "A", "position": n} for n in range(1, 11)
    ]
    response = MockResponse(json.dumps({"organic": organic}).encode(), "application/json")

    def handle_request(request):
        if "/daily/" in request.path:
            last_day = min(request.path[-8:], f"{today - timedelta(1):%Y%m%d}")
            return sites.mock_sites(request._replace(path=request.path[:-8] + last_day))
        return response if request.path == "/search" else None

    sites.override = handle_request
    monkeypatch.setenv("SERPER_API_KEY", "key")
    work = {"title": sites.dataset.works[0].title, "start": str(today - timedelta(14))}
    project.write_study([work], search={"source": "serper", "depth": 10}, queries=[{"text": "q"}])
    subprocess.run([sys.executable, "-c", RUN_A_YEAR_AHEAD], cwd=project.directory)
    assert project.select_rows("select max(day) < ? from daily_views", str(today)) == [(1,)]
    sources = json.loads(project.run_command("status", "--json").stdout)["sources"]
    assert {source["state"] for source in sources} == {"misdated"}

    project.run_command("crawl")
    query = "select count(*) from searches where query = 'q' and date(observed_at) <= date('now')"
    assert project.select_rows(query) == [(1,)]
    assert "Nothing is due" in project.run_command("crawl", "--only", "search").stderr


@pytest.mark.parametrize(
    ("source", "variable"), [("serper", "SERPER_API_KEY"), ("browser", "RANKDRIFT_BROWSER")]
)
def test_unavailable_search_source_does_not_stop_chart(project, sites, source, variable):
    work = sites.dataset.works[0]
    works = [{"title": work.title, "start": str(work.start)}]
    project.write_study(works, chart={"source": "oricon"}, search={"source": source}, weeks=1)
    env = {"SERPER_API_KEY": "", "RANKDRIFT_BROWSER": "no-such-browser"}
    assert variable in project.run_command("crawl", env=env, status=1).stderr
    for view in ("chart_entries", "daily_views"):
        assert project.select_rows(f"select count(*) > 0 from {view}") == [(1,)]
    assert variable in project.run_command("crawl", env=env, status=2).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_killed_reparse_leaves_no_workers(tmp_path):
    (tmp_path / "rankdrift.db").touch()
    # The workers inherit the pipes, which therefore close only when all of them have exited.
    process = subprocess.run(
        [sys.executable, "-c", KILL_DURING_REPARSE], cwd=tmp_path, capture_output=True, timeout=120
    )
    assert process.returncode == -9, process.stderr
