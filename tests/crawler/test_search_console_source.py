"""Search Console's API through the real spider, with a generated service-account key."""

from compression import zstd
from datetime import timedelta

import pytest

from rankdrift.crawler.planning.plan import Plan
from rankdrift.crawler.planning.search_console import plan_performance_jobs
from rankdrift.crawler.stages import load_crawl_study
from rankdrift.db.reading import reading
from support.search_console import ACCESS_TOKEN, MockSearchConsole

ENVIRONMENT = {"GOOGLE_APPLICATION_CREDENTIALS": "key.json"}


@pytest.fixture
def api(project, sites):
    sites.override = api = MockSearchConsole()
    api.write_key(project.directory / "key.json", sites.origin)
    write_study(project, "example.org")
    return api


def write_study(project, site):
    project.write_study([])
    with (project.directory / "study.toml").open("a") as file:
        file.write(f'[search_console]\nsite = "{site}"\n')


def build_row(day, query, clicks):
    keys = [str(day), query, "https://example.org/", "usa", "MOBILE"]
    return {"keys": keys, "clicks": clicks, "impressions": 10.0, "ctr": 0.1, "position": 2.5}


def assert_no_credentials(project, api, result):
    bodies = [zstd.decompress(body) for (body,) in project.select_rows("select zstd from bodies")]
    files = [path.read_bytes() for path in project.directory.glob("rankdrift.db*")]
    content = b"".join([*bodies, *files, result.stdout.encode(), result.stderr.encode()])
    assert ACCESS_TOKEN.encode() not in content
    assert api.private_key.splitlines()[1].encode() not in content


def test_crawl_pages_and_requests_incomplete_days_again(project, sites, api):
    today = sites.dataset.today
    final_day, recent_day = today - timedelta(30), today - timedelta(2)
    api.rows = [build_row(final_day, f"query {index}", 1) for index in range(5)]
    api.rows += [build_row(recent_day, "partial", 1), build_row(recent_day, "removed", 1)]
    api.first_incomplete_date = str(recent_day)
    result = project.run_command("crawl", env=ENVIRONMENT)
    totals = "select is_final, count(*), sum(clicks) from search_performance group by 1"
    assert project.select_rows(totals) == [(0, 2, 2), (1, 5, 5)]
    assert_no_credentials(project, api, result)
    study = load_crawl_study(project.directory / "study.toml")
    with reading(project.db) as data:
        assert plan_performance_jobs(Plan(data.connection, study, today)) == []

    api.rows, api.first_incomplete_date = [build_row(recent_day, "partial", 4)], None
    api.bodies.clear()
    (project.directory / "tomorrow.py").write_text(
        "import time_machine\nfrom rankdrift.cli import main\n"
        f"with time_machine.travel('{today + timedelta(1)}T12:00:00+00:00'):\n    main()\n"
    )
    project.run_command("crawl", env=ENVIRONMENT, module="tomorrow")
    assert min(body["startDate"] for body in api.bodies) == str(recent_day)
    assert project.select_rows(totals) == [(1, 6, 9)]


def test_refusal_stops_the_source_without_leaking(project, api):
    write_study(project, "https://example.com")
    result = project.run_command("crawl", env=ENVIRONMENT, status=1)
    assert "HTTP 403: Denied" in result.stderr
    api.is_key_revoked = True
    assert "invalid_grant" in project.run_command("crawl", env=ENVIRONMENT, status=1).stderr
    assert project.select_rows("select outcome from parses") == [("blocked",)] * 2
    assert_no_credentials(project, api, result)


def test_key_in_place_of_its_path_is_not_printed(project, api):
    environment = dict.fromkeys(ENVIRONMENT, (project.directory / "key.json").read_text())
    result = project.run_command("crawl", env=environment, status=2)
    assert "not the path of a readable file" in result.stderr
    assert_no_credentials(project, api, result)
