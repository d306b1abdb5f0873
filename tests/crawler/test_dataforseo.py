"""DataForSEO, and `search.location` for every source, mocked by a server on loopback."""

import json
from base64 import b64encode
from compression import zstd

import pytest

from rankdrift.crawler.parsers.search import parse_search
from rankdrift.db.storage.records import Fetch, Observation
from support.search_sites import (
    KEY,
    KEYS,
    build_json_response,
    build_results,
    create_service_handler,
)

LOGIN = "tester@example.org"
CREDENTIALS = {"DATAFORSEO_LOGIN": LOGIN, "DATAFORSEO_PASSWORD": KEY}
TOKEN = b64encode(f"{LOGIN}:{KEY}".encode()).decode()


def build_items(count):
    return [
        {"type": "organic", "rank_group": number, "url": url, "title": title}
        for number, (url, title, _) in enumerate(build_results(0, count), 1)
    ]


def build_body(code=20000, items=None, **fields):
    result = {"keyword": "c++", "items": items, **fields}
    task = {"status_code": code, "status_message": "Text.", "data": {"depth": 20}}
    return {"status_code": 20000, "tasks": [{**task, "result": [result]}]}


def test_one_request_gives_ranks_and_citations_and_stores_no_credentials(project, sites):
    overview = {"type": "ai_overview", "items": [{"references": [{"url": "https://a.example/"}]}]}
    items = [overview, {"type": "paid", "url": "https://ad.example/"}, *build_items(12)]
    body = {**build_body(items=items, keyword="c%2B%2B"), "echo": [LOGIN, KEY, TOKEN]}
    sites.override = lambda request: build_json_response(body)
    search = {"source": "dataforseo", "depth": 10}
    project.write_study([], search=search, queries=[{"text": "c++"}])
    project.run_command("crawl", env=CREDENTIALS)

    [request] = sites.requests
    [task] = json.loads(request.body)
    assert request.headers["Authorization"] == f"Basic {TOKEN}"
    assert (task["keyword"], task["location_code"], task["depth"]) == ("c%2B%2B", 2392, 20)
    assert project.select_rows("select rank, host from search_results") == [
        (rank, f"s{rank}.example") for rank in range(10)
    ]
    assert project.select_rows("select state from wikipedia_ranks") == [("absent",)]
    assert project.select_rows("select host from ai_overview_citations") == [("a.example",)]
    bodies = [zstd.decompress(body) for (body,) in project.select_rows("select zstd from bodies")]
    stored = b"".join([*bodies, *(file.read_bytes() for file in project.directory.iterdir())])
    assert not any(secret.encode() in stored for secret in (LOGIN, KEY, TOKEN))


@pytest.mark.parametrize(
    ("body", "expected_state"),
    [
        (build_body(40101), "failed"),
        (build_body(40102), "failed"),
        (build_body(40106, build_items(10)), "failed"),
        (build_body(40210), "blocked"),
        ({"status_code": 40100, "tasks": None}, "blocked"),
        ({"status_code": 20000, "tasks": []}, "failed"),
        (build_body(items=build_items(10), keyword="java"), "failed"),
        (build_body(items=build_items(10), check_url="https://g.example/?q=java"), "failed"),
        (build_body(items=build_items(12)[2:]), "failed"),
        (build_body(items=build_items(9), pages_count=2), "unknown"),
        (build_body(items=build_items(9), pages_count=1), "absent"),
    ],
)
def test_only_a_complete_response_for_the_query_gives_absent(body, expected_state):
    context = {"language": "en", "country": "us", "device": "desktop", "depth": 10}
    fetches = [
        Fetch("", "", 200, body=json.dumps(body).encode(), step=step)
        for step in ("page 1", "page 1 repeat")
    ]
    parse = parse_search(Observation("search", "dataforseo", "c++", context, "", fetches))
    assert parse.rows["search_rows"][0].miss_state == expected_state


@pytest.mark.parametrize("source", ["serpapi", "serper"])
def test_each_location_is_due_and_stored_separately(project, sites, source):
    sites.override = create_service_handler(source, lambda query: build_results(0, 10))
    for location in ("Kyoto", "Osaka", "Kyoto"):
        search = {"source": source, "depth": 10, "location": location}
        project.write_study([], search=search, queries=[{"text": "lamp"}])
        project.run_command("crawl", env=KEYS)
    parameters = [request.query or json.loads(request.body) for request in sites.requests]
    assert [values["location"] for values in parameters] == ["Kyoto", "Osaka"]
    assert project.select_rows("select location from search_settings order by 1") == [
        ("Kyoto",),
        ("Osaka",),
    ]


def test_browser_refuses_a_location(project, sites):
    search = {"source": "browser", "location": "Kyoto"}
    project.write_study([], search=search, queries=[{"text": "lamp"}])
    assert "search.location" in project.run_command("crawl", "--dry-run", status=2).stderr


def test_panel_uses_only_the_study_location_or_none(project, sites):
    work = sites.dataset.works[0]
    sites.override = create_service_handler("serpapi", sites.mock_sites.build_search_results)
    works = [{"title": work.title, "start": str(work.start)}]
    project.write_study(works, search={"source": "serpapi", "location": "Kyoto"})
    project.run_command("crawl", env=KEYS)
    query = "select distinct search_rank from panel"
    assert project.select_rows(query) == [(work.rank,)]
    project.write_study(works, search={"source": "none", "location": "Osaka"})
    project.run_command("crawl")
    assert project.select_rows(query) == [(None,)]
