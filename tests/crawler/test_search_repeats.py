"""Doubtful service responses and swapped lists are requested again. The responses are synthetic."""

import json
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from hypothesis import given
from hypothesis import strategies as st

from rankdrift.core import clock
from rankdrift.crawler.parsers.search import parse_search, read_page
from rankdrift.crawler.planning.searches import plan_search_jobs
from rankdrift.crawler.search_requests import LinkCircuitBreaker, SearchPlanner
from rankdrift.crawler.session import CrawlOptions, open_session
from rankdrift.db.storage.records import Fetch, Observation
from rankdrift.db.study.file import load_study
from support.search_sites import (
    KEYS,
    build_json_response,
    build_results,
    build_service_body,
    build_wikipedia_result,
    get_search_key,
)

CONTEXT = {"language": "ja", "country": "jp", "device": "desktop", "depth": 3, "until": []}
FULL = build_service_body("serpapi", build_results(0, 3))
EMPTY = build_service_body("serpapi", [])
ERROR = {"error": "Internal error"}
QUOTA = {"error": "Your account has run out of searches."}
OTHER_QUERY = {**FULL, "serpapi_pagination": {"next": "https://serpapi.example/?q=desk&start=10"}}
CORRECTED = {**OTHER_QUERY, "search_information": {"showing_results_for": "desk"}}


def build_fetch(body, step="page 1"):
    return Fetch("", clock.get_timestamp(), 200, {}, json.dumps(body).encode(), step=step)


def run_search(bodies, source="serpapi"):
    """Serve `bodies` in order, and return each request's `bypass_cache` and the parse."""
    context = {**CONTEXT, "work_goals": [], "is_tracked": True, "is_repeat": False}
    observation = Observation("search", source, "desk lamp", context, clock.get_timestamp())
    planner = SearchPlanner(observation, "ja.wikipedia.org", LinkCircuitBreaker())
    cache_flags = []
    for request, body in zip(planner.iter_requests(), bodies, strict=True):
        cache_flags.append(request.bypass_cache)
        observation.fetches.append(build_fetch(body, request.step))
    return cache_flags, parse_search(observation)


@pytest.mark.parametrize(
    ("first", "second", "miss_state", "result_count", "corrections"),
    [
        (EMPTY, FULL, "absent", 3, []),
        (EMPTY, EMPTY, "absent", 0, []),
        (EMPTY, ERROR, "failed", 0, []),
        (EMPTY, QUOTA, "blocked", 0, []),
        (ERROR, EMPTY, "failed", 0, []),
        (ERROR, FULL, "absent", 3, []),
        (OTHER_QUERY, FULL, "absent", 3, []),
        (OTHER_QUERY, OTHER_QUERY, "failed", 0, []),
        (CORRECTED, CORRECTED, "absent", 3, [(0, "desk")]),
        (CORRECTED, FULL, "absent", 3, []),
        (CORRECTED, EMPTY, "failed", 3, [(0, "desk")]),
        (CORRECTED, QUOTA, "blocked", 3, [(0, "desk")]),
    ],
)
def test_doubtful_page_is_requested_again(first, second, miss_state, result_count, corrections):
    cache_flags, parse = run_search([first, second])
    (row,) = parse.rows["search_rows"]
    assert cache_flags == [False, True]
    assert (row.miss_state, row.result_count) == (miss_state, result_count)
    assert parse.rows["correction_rows"] == corrections


@given(st.sampled_from([EMPTY, ERROR, OTHER_QUERY, CORRECTED]), st.integers(0, 2))
def test_one_doubtful_response_is_never_absent(body, preceding_count):
    bodies = [
        build_service_body("serpapi", build_results(50 + n, 1)) for n in range(preceding_count)
    ]
    fetches = [build_fetch(item, f"page {n}") for n, item in enumerate([*bodies, body], 1)]
    parse = parse_search(Observation("search", "serpapi", "desk lamp", CONTEXT, "", fetches))
    assert parse.rows["search_rows"][0].miss_state == "failed"


@pytest.mark.parametrize(
    "body",
    [
        {"organic": [], "message": "Try later", "statusCode": 503},
        build_service_body("serper", build_results(0, 3), searchParameters={"q": "desk"}),
    ],
)
def test_serper_error_or_other_query_is_failed(body):
    assert run_search([body, body], "serper")[1].outcome == "failed"


def test_suggestion_and_query_case_need_no_repeat():
    state = "Showing results for exact spelling despite spelling suggestion"
    body = {
        **FULL,
        "search_information": {"organic_results_state": state, "spelling_fix": "desk lump"},
        "serpapi_pagination": {"next": "https://serpapi.example/?q=Desk+Lamp"},
    }
    assert run_search([body])[1].rows["correction_rows"] == []


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, False),
        ({"ai_overview": {"page_token": "x", "serpapi_link": "y"}}, None),
        ({"ai_overview": {"text_blocks": [{"snippet": "words"}]}}, True),
    ],
)
def test_unloaded_ai_overview_is_null(fields, expected):
    assert read_page("serpapi", build_fetch({**FULL, **fields})).has_ai_overview is expected


def test_blank_rows_and_answer_box_copy_are_skipped_and_urls_are_canonical():
    links = [
        "https://a.example/",
        "https://BÜCHER.example/x?srsltid=1",
        "https://translate.google.com/translate?u=https://b.example/y&hl=es",
    ]
    body = {
        "answer_box": {"link": "https://a.example/#:~:text=words", "title": "A"},
        "organic_results": [{"position": 1}, *({"link": link, "title": "A"} for link in links)],
    }
    assert [(hit.host, hit.url) for hit in run_search([body])[1].rows["hit_rows"]] == [
        ("a.example", "https://a.example/"),
        ("xn--bcher-kva.example", "https://xn--bcher-kva.example/x"),
        ("b.example", "https://b.example/y"),
    ]


def test_unconfirmed_search_is_due_again_and_correction_is_shown(project, sites, cli):
    bodies = iter([EMPTY, ERROR, CORRECTED, CORRECTED])
    sites.override = lambda request: build_json_response(next(bodies))
    search = {"source": "serpapi", "depth": 3}
    project.write_study([], search=search, queries=[{"text": "desk lamp"}])
    project.run_command("crawl", env=KEYS, status=1)
    project.run_command("crawl", env=KEYS)
    assert [request.query.get("no_cache") for request in sites.requests] == [None, "true"] * 2
    assert cli("reparse").status == 0
    assert project.select_rows("select count(*) from parses") == [(2,)]
    assert "desk lamp → desk" in cli("status").out


@pytest.mark.parametrize("recovers", [True, False])
def test_swapped_list_is_requested_once_more(project, sites, recovers):
    work = sites.dataset.works[0]
    usual_list = build_service_body(
        "serpapi", [*build_results(0, 9), build_wikipedia_result(work.article)]
    )
    swapped_list = build_service_body("serpapi", build_results(100, 10))
    works = [{"title": work.query, "start": str(work.start), "article": work.article}]
    project.write_study(works, search={"source": "serpapi", "depth": 10})
    project.run_command("crawl", "--only", "wikipedia")
    study = load_study(project.directory / "study.toml")
    with (
        time_machine.travel(datetime.now(UTC) - timedelta(8)),
        open_session(study, project.db, CrawlOptions()) as session,
    ):
        (job,) = plan_search_jobs(session.plan)
        fetches = [build_fetch(usual_list)]
        timestamp = clock.get_timestamp()
        search = Observation("search", "serpapi", work.query, job.context, timestamp, fetches)
        session.add_observation(search, parse_search(search))

    sites.requests.clear()
    sites.override = lambda request: build_json_response(
        usual_list if recovers and "no_cache" in request.query else swapped_list
    )
    assert "repeated 1 search " in project.run_command("crawl", "--only", "search", env=KEYS).stderr
    assert "Nothing is due" in project.run_command("crawl", "--only", "search", env=KEYS).stderr
    assert [request.query.get("no_cache") for request in sites.requests] == [None, "true"]
    assert project.select_rows("select count(*) from searches") == [(3,)]
    if recovers:
        assert project.select_rows("select distinct search_rank from panel") == [(9,)]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("answer-box-twice", [("example.org", 1)]),
        ("blank-service-row", [("example.org", 1)]),
        ("translated-result", [("example.org", 1)]),
        ("spelling-corrected", [("example.org", 0)]),
        ("idn-target", [("xn--bcher-kva.example", 1)] * 2),
        ("passing-empty-page", [("example.org", 1), ("example.org", 4)]),
    ],
)
def test_shared_serpapi_cases(project, sites, shared_data, name, expected):
    case = json.loads((shared_data.parent / f"cases/services/{name}.json").read_bytes())

    def handle_request(request):
        query, start = get_search_key(request)
        pages = case["queries"][query]
        if "no_cache" in request.query:
            pages = [page for page in pages if "organic_results" in page]
        return build_json_response(pages[start // 10] if start // 10 < len(pages) else EMPTY)

    sites.override = handle_request
    search = {"source": case["source"], "depth": min(case["depth"], 6)}
    project.write_study([], search=search, queries=[{"text": text} for text in case["queries"]])
    project.start_command("crawl", env=KEYS).communicate(timeout=120)
    sql = "select host, rank from search_results where host not like 'site%' order by rank"
    assert project.select_rows(sql) == expected
    corrections = project.select_rows("select corrected_query from corrected_queries")
    assert corrections == ([("desk lamp",)] if name == "spelling-corrected" else [])


def test_shared_serper_case(project, sites, shared_data):
    path = shared_data.parent / "cases/services/serper-error-with-200.json"
    sites.override = lambda request: build_json_response(json.loads(path.read_bytes()))
    project.write_study([], search={"source": "serper"}, queries=[{"text": "q"}])
    project.run_command("crawl", env=KEYS, status=1)
    assert project.select_rows("select miss_state from searches") == [("failed",)]


def test_recorded_responses_match_their_queries(shared_data):
    paths = [path for path in (shared_data / "services").glob("serp*") if "spec" not in path.name]
    assert paths
    for path in paths:
        body = json.loads(path.read_bytes())
        query = (body.get("search_parameters") or body["searchParameters"])["q"]
        page = read_page(path.name.split("-")[0], build_fetch(body), [query])
        assert (page.outcome, page.corrected_query) == ("ok", None), path.name
