import gzip
import json
import re
import time
from datetime import date, timedelta
from urllib.parse import quote, unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdrift.crawler.sources import PARSERS
from rankdrift.db.storage.records import Fetch, Observation
from rankdrift.demo.server import NOT_FOUND, MockResponse


def build_json_response(value):
    return MockResponse(json.dumps(value).encode(), "application/json")


def build_article_response(request, created="2010-01-01"):
    if request.query.get("list") == "logevents":
        return build_json_response({"query": {"logevents": []}})
    page = {"ns": 0, "title": request.query["titles"], "revisions": [{"timestamp": created}]}
    return build_json_response({"query": {"pages": [page]}})


def get_requested_title(request):
    match = re.search("/user/([^/]+)/daily/", request.path)
    return match and unquote(match[1]).replace("_", " ")


def test_captured_responses_are_stored_by_the_spider(shared_data, project, sites):
    recorded = {}
    for path in (shared_data / "wikimedia").glob("aqs_200_*.json"):
        items = json.loads(path.read_bytes())["items"]
        first = date.fromisoformat(path.stem.split("_")[-2])
        recorded[items[0]["article"].replace("_", " ")] = (path.read_bytes(), items, first)
    sites.override = lambda request: (
        MockResponse(recorded[title][0], "application/json")
        if (title := get_requested_title(request))
        else build_article_response(request)
    )
    works = [
        {"title": t, "article": t, "start": str(first)} for t, (_, _, first) in recorded.items()
    ]
    project.write_study(works, language="en", weeks=8)
    project.run_command("crawl")

    assert any("/user/HIV%2FAIDS/daily/" in request.path for request in sites.requests)
    for title, (_, items, _) in recorded.items():
        stored = dict(
            project.select_rows("select day, views from daily_views where article = ?", title)
        )
        served_views = {
            str(date.fromisoformat(item["timestamp"][:8])): item["views"] for item in items
        }
        assert stored == dict.fromkeys(stored, 0) | served_views


@pytest.mark.parametrize("title", ["A/B 100% ?", "作品＃4", "Ampersand & +plus"])
def test_title_is_encoded_as_one_path_segment(project, sites, title):
    sites.override = lambda request: (
        NOT_FOUND if get_requested_title(request) else build_article_response(request)
    )
    project.write_study([{"title": title, "article": title, "start": "2020-01-06"}])
    project.run_command("crawl", status=1)
    assert get_requested_title(sites.requests[-1]) == title
    assert quote("＃") in sites.requests[-1].path or "＃" not in title


def delay_response(request):
    time.sleep(1)


@pytest.mark.parametrize(
    "handle_request",
    [
        lambda request: NOT_FOUND,
        lambda request: MockResponse(b"Too many requests", "text/plain", 429),
        lambda request: MockResponse(b"", status=500),
        lambda request: MockResponse(b"<html>Maintenance</html>"),
        lambda request: build_json_response({"items": []}),
        lambda request: build_json_response(
            {"items": [{"article": get_requested_title(request), "count": 3}]}
        ),
        delay_response,
    ],
    ids=["404", "429", "500", "html", "no items", "new keys", "timeout"],
)
def test_failed_request_gives_null_views_until_the_next_crawl(project, sites, handle_request):
    broken = sites.dataset.works[1]
    sites.override = lambda request: (
        handle_request(request) if get_requested_title(request) == broken.article else None
    )
    project.write_study(timeout=0.7 if handle_request is delay_response else 30)
    assert broken.article in project.run_command("crawl", status=1).stderr
    assert project.select_rows("select distinct work from panel where views is null") == [
        (broken.title,)
    ]
    assert project.select_rows("select * from daily_views where article = ?", broken.article) == []
    failed = "select distinct subject from crawl_log where outcome in ('failed', 'blocked')"
    assert project.select_rows(failed) == [(broken.article,)]

    sites.override = lambda request: None
    project.write_study()
    project.run_command("crawl")
    views = project.select_rows(
        "select views from panel where work = ? order by week", broken.title
    )
    assert views == [(broken.get_weekly_views(week),) for week in broken.weeks]


def test_retry_waits_for_retry_after_and_succeeds(project, sites):
    times = []

    def respond_429_once(request):
        if get_requested_title(request):
            times.append(time.monotonic())
            if len(times) == 1:
                return MockResponse(b"Slow down", "text/plain", 429, {"Retry-After": "1"})
        return None

    sites.override = respond_429_once
    project.write_study()
    project.run_command("crawl")
    assert times[1] - times[0] >= 1
    assert project.select_rows("select outcome from crawl_log where status = 429") == [("ok",)]


def test_long_retry_after_stops_the_source(project, sites):
    response = MockResponse(b"", status=503, headers={"Retry-After": "86400"})
    sites.override = lambda request: response if get_requested_title(request) else None
    project.write_study()
    assert "asked for a wait" in project.run_command("crawl", status=1).stderr
    assert sum(bool(get_requested_title(request)) for request in sites.requests) == 1


def test_unused_redirect_counts_zero_and_failed_redirect_gives_null(project, sites):
    unused, failing = sites.dataset.works[:2]
    responses = {unused.redirect: NOT_FOUND, failing.redirect: MockResponse(b"", status=500)}
    sites.override = lambda request: responses.get(get_requested_title(request))
    project.write_study()
    project.run_command("crawl", status=1)
    assert project.select_rows("select distinct work from panel where views is null") == [
        (failing.title,)
    ]
    (views,) = project.select_rows(
        "select views from panel where work = ? and week = 1", unused.title
    )
    days = [unused.weeks[0] + timedelta(offset) for offset in range(7)]
    assert views == (sum(unused.get_views(unused.article, day) for day in days),)


def test_days_before_article_creation_are_null(project, sites):
    work = sites.dataset.works[0]
    created = str(work.weeks[1] + timedelta(2))
    sites.override = lambda request: (
        None if get_requested_title(request) else build_article_response(request, created)
    )
    project.write_study([{"title": work.title, "article": work.article, "start": str(work.start)}])
    project.run_command("crawl")
    assert project.select_rows("select week from panel where views is null") == [(1,), (2,)]
    assert "did not exist yet" in project.run_command("status").stdout


def test_oversized_response_is_rejected(project, sites):
    oversized_response = MockResponse(
        gzip.compress(b" " * 40_000_000), headers={"Content-Encoding": "gzip"}
    )
    sites.override = lambda request: oversized_response if get_requested_title(request) else None
    work = sites.dataset.works[0]
    project.write_study([{"title": work.title, "start": str(work.start)}])
    project.run_command("crawl", status=1)
    assert project.select_rows("select max(size_bytes) < 10000 from bodies") == [(1,)]


@given(st.dictionaries(st.integers(0, 29), st.integers(0, 10**6), min_size=1), st.integers(0, 12))
def test_missing_days_are_zero_only_within_the_loaded_range(served, days_later):
    days = [date(2024, 2, 10) + timedelta(offset) for offset in range(30)]
    items = [
        {"article": "A_b", "timestamp": f"{days[n]:%Y%m%d}00", "views": v}
        for n, v in served.items()
    ]
    fetch = Fetch("", "", 200, body=json.dumps({"items": items}).encode(), step="range")
    context = {"first_day": str(days[0]), "last_day": str(days[-1]), "is_redirect": False}
    observed_at = f"{days[-1] + timedelta(days_later)}T03:00:00Z"
    parse = PARSERS["pageviews"].parse_observation(
        Observation("pageviews", "", "A b", context, observed_at, [fetch])
    )
    known = range(min(30, 1 + max(*served, 29 + days_later - 7)))
    assert parse.rows["view_rows"] == [(str(days[n]), served.get(n, 0)) for n in known]
