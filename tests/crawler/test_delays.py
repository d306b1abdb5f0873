"""The intervals between requests, measured at the server on a fake clock."""

from itertools import pairwise

import pytest

from rankdrift.demo.server import MockResponse
from support.fake_clock import CLOCK_VARIABLE, FakeClock
from support.paths import ROOT
from support.search_sites import (
    KEYS,
    build_json_response,
    build_results,
    build_service_body,
    render_page,
)

GOTO_RESULTS = [(f"/goto?url=TOKENNUMBER{index}", "Cut ...", "words") for index in range(3)]
REDIRECT = MockResponse(b"", status=302, headers={"Location": "https://a.example/"})


@pytest.fixture
def clock(tmp_path):
    clock = FakeClock(tmp_path / "clock")
    clock.set_time(1000)
    return clock


@pytest.fixture
def measure_intervals(project, sites, clock):
    """Return a function that runs a command, and returns the seconds between requests to `path`."""

    def measure_intervals(path, handle_request, *arguments, status=0):
        times = []

        def record_request(request):
            if request.path.startswith(path):
                times.append(clock.get_time())
            return handle_request(request)

        sites.override = record_request
        env = {**KEYS, CLOCK_VARIABLE: str(clock.path), "PYTHONPATH": str(ROOT / "tests")}
        env["no_proxy"] = "127.0.0.1"
        project.run_command(*arguments, module="support.fake_clock", env=env, status=status)
        return [round(later - earlier, 3) for earlier, later in pairwise(times)]

    return measure_intervals


def write_search_study(project, source, queries="a"):
    search = {"source": source, "depth": 3}
    project.write_study([], search=search, queries=[{"text": text} for text in queries])


def test_browser_pauses_after_each_page_has_loaded(project, clock, measure_intervals):
    def serve_slowly(request):
        if request.path == "/search":
            clock.advance_time(7)
        return MockResponse(render_page(build_results(0, 10)))

    write_search_study(project, "browser", "abc")
    assert measure_intervals("/search", serve_slowly, "crawl") == [7 + 20] * 2


def test_retry_backoff_doubles_and_delays_the_next_job(project, measure_intervals):
    write_search_study(project, "serper", "ab")
    error = MockResponse(b"", status=503)
    assert measure_intervals("/search", lambda _: error, "crawl", status=1) == [5, 10, 20, 5, 10]


@pytest.mark.parametrize(("retry_after", "expected"), [("120", 120), ("2", 5), ("soon", 5)])
def test_retry_after_extends_the_backoff(project, measure_intervals, retry_after, expected):
    responses = [
        MockResponse(b"", status=503, headers={"Retry-After": retry_after}),
        build_json_response(build_service_body("serper", build_results(0, 3))),
    ]
    write_search_study(project, "serper")
    assert measure_intervals("/search", lambda _: responses.pop(0), "crawl") == [expected]


@pytest.mark.parametrize(("shard", "expected"), [("1/1", 2), ("2/2", 4)])
def test_crawl_spaces_link_requests(project, measure_intervals, shard, expected):
    results = build_json_response(build_service_body("serpapi", GOTO_RESULTS))
    write_search_study(project, "serpapi")
    intervals = measure_intervals(
        "/goto",
        lambda request: REDIRECT if request.path == "/goto" else results,
        *("crawl", "--shard", shard),
    )
    assert intervals == [expected] * 2


def test_import_spaces_link_requests(project, measure_intervals):
    project.write_study([])
    (project.directory / "1.html").write_bytes(render_page(GOTO_RESULTS))
    arguments = ("import", "serp", "1.html", "--resolve-links")
    assert measure_intervals("/goto", lambda _: REDIRECT, *arguments) == [2, 2]


@pytest.mark.parametrize(("robots_txt", "expected"), [(b"", 6), (b"Crawl-delay: 9", 9)])
def test_chart_requests_obey_crawl_delay(project, measure_intervals, robots_txt, expected):
    robots = MockResponse(b"User-agent: *\n" + robots_txt, "text/plain")
    project.write_study(chart={"source": "oricon"}, weeks=1)
    intervals = measure_intervals(
        "/rank/",
        lambda request: robots if request.path == "/robots.txt" else None,
        *("crawl", "--only", "charts"),
    )
    assert set(intervals) == {expected}
