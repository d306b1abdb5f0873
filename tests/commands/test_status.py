import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

from rankdrift.db.storage.connection import open_transaction
from rankdrift.db.storage.records import Observation, Parse, SearchRow
from rankdrift.db.storage.writer import save_crawl, save_observation, save_parse
from rankdrift.demo.server import MockResponse
from support.search_sites import create_service_handler

ORICON = {"source": "oricon", "name": "obb"}


def test_status_reports_every_work_and_week(project, sites):
    healthy, broken, excluded, _ = sites.dataset.works
    next_month = datetime.now(UTC).date() + timedelta(30)
    works = [
        {"title": healthy.title, "start": str(healthy.start)},
        {"title": broken.title, "start": str(broken.start)},
        {"title": excluded.title, "start": str(excluded.start), "exclude": True},
        {"title": "K", "start": str(next_month), "query": "K"},
    ]
    failed_week = f"/w/{broken.weeks[1] + timedelta(14)}/"
    sites.override = lambda request: (
        MockResponse(b"", status=500) if failed_week in request.path else None
    )
    project.write_study(works, chart=ORICON)
    project.run_command("crawl", status=1)

    status = json.loads(project.run_command("status", "--json").stdout)
    by_title = {work["work"]: work for work in status["works"]}
    assert by_title.pop(excluded.title)["excluded"]
    for work in by_title.values():
        assert work["weeks_used"] + sum(map(len, work["weeks_missing"].values())) == 12
    assert by_title[broken.title]["weeks_missing"]["chart week failed"] == [2]
    assert by_title["K"]["weeks_missing"] == {"not over yet": list(range(1, 13))}
    states = {source["source"]: source["state"] for source in status["sources"]}
    assert states == {"oricon": "failing", "pageviews": "healthy", "wikipedia": "healthy"}

    stdout = project.run_command("status", "--csv", "status.csv").stdout
    assert (
        "HTTP 500" in stdout
        and "too short or general" in stdout
        and "1-12 (not over yet)" in stdout
    )
    assert len((project.directory / "status.csv").read_text(encoding="utf-8").splitlines()) == 5


def test_ambiguous_volume_prints_resolving_toml_lines(cli, tmp_path):
    (tmp_path / "works.csv").write_text("title,start\n星の本,2020-01-08\n", encoding="utf-8")
    rows = "date,title,sales,isbn\n2020-01-06,星の本,5,9784000000000\n2020-01-06,星の本 1,7,\n"
    (tmp_path / "sales.csv").write_text(rows, encoding="utf-8")
    cli("import", "works", "works.csv")
    cli("import", "sales", "sales.csv", "--period", "week")
    stdout = cli("status").out
    assert 'isbn = "9784000000000"  # 星の本' in stdout and 'volume = "星の本 1"' in stdout


def test_collapsed_yield_is_reported(cli):
    def store_crawl(result_count):
        with open_transaction(Path("rankdrift.db")) as connection:
            search = Observation("search", "serper", "q", {}, "2024-01-01")
            row = SearchRow(0, "q", "ja", "jp", "desktop", "serper", "", 10, result_count, "absent")
            observation_id = save_observation(
                connection, search, crawl_id=save_crawl(connection, "serper")
            )
            save_parse(connection, observation_id, Parse("ok", {"search_rows": [row]}), 1)
        return cli("status", "--json").json()["sources"][0]["state"]

    assert [store_crawl(count) for count in (10, 9, 8, 2)] == ["healthy"] * 3 + ["collapsed"]
    assert "collapsed, to 22% of the usual" in cli("status").out


def test_unused_searches_are_reported_with_the_cause(project, sites):
    work = sites.dataset.works[0]
    works = [{"title": work.title, "start": str(work.start)}]
    project.write_study(works)
    project.run_command("crawl", "--only", "wikipedia")

    def import_search(day, country):
        url = f"https://ja.wikipedia.org/wiki/{work.article}"
        rows = f"date,query,position,url,country\n{day},{work.query},1,{url},{country}\n"
        (project.directory / "ranks.csv").write_text(rows, encoding="utf-8")
        project.run_command("import", "ranks", "ranks.csv")
        return project.run_command("status").stdout

    stdout = import_search(work.start, "us")
    assert f"Searches for {work.title} are stored but not used" in stdout
    assert "us, unstated, and the study's are ja, jp, desktop" in stdout
    assert "max_search_gap" not in stdout and "`rankdrift run` fetches what is missing" in stdout
    assert "raise max_search_gap" in import_search(work.start - timedelta(2000), "jp")
    assert "max_search_gap" not in import_search(work.start, "jp")


def test_source_whose_requests_all_failed_is_failing(cli):
    for parse in (Parse("ok"), Parse("failed", detail="HTTP 500")):
        with open_transaction(Path("rankdrift.db")) as connection:
            lookup = Observation("proposals", "wikipedia", "q", {}, "2024-01-01")
            crawl_id = save_crawl(connection, "wikipedia")
            save_parse(
                connection, save_observation(connection, lookup, crawl_id=crawl_id), parse, 1
            )
    stdout = cli("status").out
    assert "failing" in stdout and "HTTP 500" in stdout and "collapsed" not in stdout


def test_large_study_is_summarized_unless_details_are_requested(cli):
    start = datetime.now(UTC).date() - timedelta(200)
    rows = [f"Work {number} Title,{start}" for number in range(500)]
    Path("works.csv").write_text("\n".join(["title,start", *rows]), encoding="utf-8")
    cli("import", "works", "works.csv")
    summary = cli("status").out
    assert len(summary.splitlines()) < 40 and "6,000 weeks of 500 works" in summary
    assert "and 495 more" in summary
    assert cli("status", "--details").out.count("Work 499 Title") == 3


def test_searches_beyond_max_search_gap_are_not_requested(project, sites, cli):
    old, recent, *_ = sites.dataset.works
    works = [
        {"title": old.title, "start": "2018-01-01"},
        {"title": recent.title, "start": str(recent.start)},
    ]
    notice = f"No search is due for {old.title}"
    env = {"SERPER_API_KEY": "test-serper-key"}
    sites.override = create_service_handler("serper", sites.mock_sites.build_search_results)

    def crawl_searches(**settings):
        project.write_study(works, search={"source": "serper"}, **settings)
        stderr = project.run_command("crawl", "--only", "search", env=env).stderr
        rows = project.select_rows("select subject from observations where kind = 'search'")
        return stderr, {subject for (subject,) in rows}

    stderr, queries = crawl_searches()
    assert stderr.startswith(notice) and queries == {recent.title}
    assert project.run_command("crawl", "--dry-run").stdout.startswith(notice)
    status = cli("status", "--json", "--db", project.db).json()
    assert status["notices"][0].startswith(notice)
    assert old.title not in {link["work"] for link in status["search_links"]}
    stderr, queries = crawl_searches(clickstream=True)
    assert notice not in stderr and old.title in queries
