"""Wikipedia's clickstream through the real spider, against the mock dump host."""

import gzip
from collections import Counter
from hashlib import sha256

import pytest

from rankdrift.core.months import add_months
from rankdrift.demo.mock_sites.base import build_json_response
from rankdrift.demo.mock_sites.clickstream import build_range_response
from rankdrift.demo.server import NOT_FOUND, MockResponse

CRAWL = ("crawl", "--only=wikipedia", "--only=clickstream")


def get_month(sites, offset):
    return add_months(f"{sites.dataset.today:%Y-%m}", offset)


def list_dump_requests(sites):
    return [request for request in sites.requests if "/clickstream/" in request.path]


def write_recent_study(project, work_count=1, **settings):
    """Write a study whose works start today, so that only the last month is due."""
    start = str(project.sites.dataset.today)
    works = [
        {"title": work.title, "start": start, "article": work.article}
        for work in project.sites.dataset.works[:work_count]
    ]
    project.write_study(works, **{"clickstream": True} | settings)


def serve_dump(sites, build_response):
    sites.override = lambda request: "/clickstream/" in request.path and build_response(request)


def build_dump(work):
    return gzip.compress(
        (
            f"other-search\t{work.article}\texternal\t100\nA\tB\tlink\t999\n"
            f"A\t{work.article}\tlink\t20\nB\t{work.redirect}\tlink\t11\n"
            f"other-search\t{work.redirect}\texternal\t10\n"
        ).encode()
    )


def test_crawl_keeps_every_title_and_checksum(project, sites):
    work = sites.dataset.works[0]
    dump = build_dump(work)
    serve_dump(sites, lambda request: MockResponse(dump))
    write_recent_study(project, 2)
    project.run_command(*CRAWL)
    month = get_month(sites, -1)
    assert set(project.select_rows("select * from monthly_referrals")) == {
        (work.article, month, 110, 31, None),
        (sites.dataset.works[1].article, month, None, None, None),
    }
    assert project.select_rows("select sha256 from dump_rows") == [(sha256(dump).hexdigest(),)]
    (request,) = list_dump_requests(sites)
    assert "tests@example.org" in request.headers["User-Agent"]
    assert not list(project.directory.glob("*-downloads"))
    project.run_command("reparse")
    assert project.select_rows("select count(*) from dump_rows") == [(1,)]
    project.run_command(*CRAWL)
    assert len(list_dump_requests(sites)) == 1


def test_later_work_gets_the_stored_months(project, sites):
    first, second = ({"title": w.title, "start": str(w.start)} for w in sites.dataset.works[:2])
    project.write_study([first], clickstream=True)
    project.run_command(*CRAWL)
    project.write_study([first, second], clickstream=True)
    project.run_command(*CRAWL)
    rows = project.select_rows(
        "select month, count(search_referrals) from monthly_referrals group by 1"
    )
    assert dict(rows).keys() >= {first["start"][:7], get_month(sites, -1)}
    assert {count for _, count in rows} == {2}


def test_unpublished_month_falls_back_and_is_requested_again(project, sites):
    last_month = get_month(sites, -1)
    serve_dump(sites, lambda request: last_month in request.path and NOT_FOUND)
    write_recent_study(project)
    project.run_command(*CRAWL)
    assert project.select_rows("select month from monthly_referrals") == [(get_month(sites, -2),)]
    sites.override = lambda request: None
    project.run_command(*CRAWL)
    assert (last_month,) in project.select_rows("select month from monthly_referrals")


def test_truncated_dump_stores_nothing(project, sites):
    serve_dump(sites, lambda request: MockResponse(build_dump(sites.dataset.works[0])[:-4]))
    write_recent_study(project)
    assert "truncated" in project.run_command(*CRAWL, status=1).stderr
    assert project.select_rows("select * from monthly_referrals") == []


@pytest.mark.parametrize(
    ("partial_content", "ranges"), [(None, ["bytes=30-"]), (b"x" * 30, ["bytes=30-", None])]
)
def test_download_resumes_unless_the_dump_changed(project, sites, partial_content, ranges):
    dump = build_dump(sites.dataset.works[0])
    serve_dump(sites, lambda request: build_range_response(request, dump))
    directory = project.directory / "rankdrift.db-downloads"
    directory.mkdir()
    path = directory / f"clickstream-jawiki-{get_month(sites, -1)}.tsv.gz.part"
    path.write_bytes(partial_content or dump[:30])
    write_recent_study(project)
    project.run_command(*CRAWL)
    assert [request.headers.get("Range") for request in list_dump_requests(sites)] == ranges
    assert project.select_rows("select search_referrals from monthly_referrals") == [(110,)]


def test_robots_txt_is_obeyed(project, sites):
    rules = MockResponse(b"User-agent: *\nDisallow: /other/", "text/plain")
    sites.override = lambda request: request.path == "/robots.txt" and rules
    write_recent_study(project)
    assert "robots.txt" in project.run_command(*CRAWL, status=1).stderr
    assert list_dump_requests(sites) == []


def test_dry_run_states_the_size_only_with_the_key(project, sites, cli):
    write_recent_study(project)
    assert "about 90 MB for 1 monthly clickstream dump" in cli("crawl", "--dry-run").out
    project.write_study()
    assert "clickstream" not in cli("crawl", "--dry-run").out
    assert sites.requests == []


def test_real_sample_gives_its_rows(project, sites, shared_data):
    dump = (shared_data / "clickstream/enwiki-2024-10-sample.tsv.gz").read_bytes()

    def handle_request(request):
        if "/clickstream/" in request.path:
            return MockResponse(dump) if "enwiki-2024-10" in request.path else NOT_FOUND
        if title := request.query.get("titles"):
            page = {"ns": 0, "title": title, "revisions": [{"timestamp": "2005-01-01T00:00:00Z"}]}
            return build_json_response({"query": {"pages": [page]}})
        return None

    sites.override = handle_request
    titles = ['"Fast" Eddie Clarke', 'Charles "Chuck" Harrison', "Zachary Quinto"]
    works = [{"title": title, "article": title, "start": "2024-10-07"} for title in titles]
    project.write_study(works, clickstream=True, language="en")
    project.run_command(*CRAWL)
    assert Counter(project.select_rows("select * from monthly_referrals")) == {
        (titles[0], "2024-10", None, 2151, None): 1,
        (titles[1], "2024-10", None, None, 19): 1,
        (titles[2], "2024-10", 110695, 11, None): 1,
    }
