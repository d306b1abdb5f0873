"""SerpApi and Serper, mocked by a server on loopback."""

from compression import zstd

import pytest

from rankdrift.demo.server import MockResponse, run_server
from support.search_sites import (
    KEY,
    KEYS,
    build_json_response,
    build_results,
    build_service_body,
    build_wikipedia_result,
    create_service_handler,
    get_search_key,
    list_requested_searches,
)

SOURCES = pytest.mark.parametrize("source", ["serpapi", "serper"])
QUERIES = [{"text": "one"}, {"text": "two"}]


def read_stored_bytes(project):
    bodies = [zstd.decompress(body) for (body,) in project.select_rows("select zstd from bodies")]
    return b"".join([*bodies, *(file.read_bytes() for file in project.directory.iterdir())])


@SOURCES
def test_short_pages_give_the_served_ranks(project, sites, source):
    sites.override = create_service_handler(source, sites.mock_sites.build_search_results, size=8)
    tracked = sites.dataset.works[0].query
    project.write_study(search={"source": source}, queries=[{"text": tracked}])
    project.run_command("crawl", env=KEYS)

    assert sorted(
        project.select_rows(
            "select work, rank, snippet_chars, source from wikipedia_ranks where work is not null"
        )
    ) == sorted((work.title, work.rank, work.snippet_chars, source) for work in sites.dataset.works)
    searches = list_requested_searches(sites)
    assert len(searches) == len(set(searches))
    assert [start for query, start in searches if query == tracked] == [0, 10, 20, 30]
    assert project.select_rows("select query from searches where miss_state = 'absent'") == [
        (tracked,)
    ]
    assert "Nothing is due" in project.run_command("crawl", env=KEYS).stderr


@pytest.mark.parametrize(
    ("source", "response", "message"),
    [
        (
            "serpapi",
            build_json_response({"error": "Your account has run out of searches."}, 429),
            "quota is",
        ),
        (
            "serpapi",
            build_json_response({"error": f"Invalid API key {KEY}"}, 401),
            "refused the API key",
        ),
        ("serper", build_json_response({"message": "Not enough credits"}, 400), "quota is used up"),
    ],
)
def test_quota_or_key_error_stops_the_source(project, sites, source, response, message):
    sites.override = lambda request: response
    project.write_study([], search={"source": source}, queries=QUERIES)
    stderr = project.run_command("crawl", env=KEYS, status=1).stderr
    assert message in stderr and KEY not in stderr
    assert len(sites.requests) == 1
    assert project.select_rows("select state from wikipedia_ranks") == [("blocked",)]
    assert KEY.encode() not in read_stored_bytes(project)


@SOURCES
def test_api_key_reaches_no_log_database_or_other_host(project, sites, source):
    other_requests = []
    with run_server(
        lambda request: other_requests.append(request) or MockResponse(b"")
    ) as other_origin:

        def echo_key(request):
            assert KEY in (request.query.get("api_key"), request.headers.get("X-Api-Key"))
            if get_search_key(request)[0] == "one":
                return build_json_response({}, 307, Location=f"{other_origin}/?api_key={KEY}")
            return build_json_response(
                build_service_body(source, build_results(0, 10), echo=f"?api_key={KEY}")
            )

        sites.override = echo_key
        project.write_study([], search={"source": source, "depth": 10}, queries=QUERIES)
        env = {**KEYS, "SCRAPY_SETTINGS_MODULE": "rankdrift.crawler.settings"}
        run = project.start_command("crawl", source, "-L", "DEBUG", module="scrapy", env=env)
        out, log = run.communicate(timeout=120)
    assert "DEBUG: Crawled (307)" in log and KEY not in out + log
    assert other_requests == []
    assert KEY.encode() not in read_stored_bytes(project)
    assert project.select_rows("select query, miss_state from searches order by 1") == [
        ("one", "failed"),
        ("two", "absent"),
    ]


def test_opaque_links_are_requested_once_until_refused(project, sites):
    first, second, *_ = works = sites.dataset.works[:2]

    def handle_request(request):
        if request.path == "/goto":
            if request.query["url"] == "SECONDWORK":
                return MockResponse(b"", status=302, headers={"Location": "/sorry/index"})
            return MockResponse(
                b"", status=302, headers={"Location": build_wikipedia_result("A")[0]}
            )
        if search_key := get_search_key(request):
            token = "SECONDWORK" if search_key[0] == second.query else "FIRSTWORK"
            body = build_service_body(
                "serpapi", [(f"https://www.google.com/goto?url={token}", "A ...", "")], False
            )
            body["organic_results"][0]["displayed_link"] = "https://ja.wikipedia.org › wiki"
            return build_json_response(body)
        return None

    sites.override = handle_request
    study_works = [{"title": w.query, "start": str(w.start), "article": w.article} for w in works]
    study_works.sort(key=lambda work: work["article"] == second.article)
    project.write_study(study_works[:1], search={"source": "serpapi"})
    project.run_command("crawl", env=KEYS)
    project.write_study(study_works, search={"source": "serpapi"})
    assert "/goto" in project.run_command("crawl", env=KEYS, status=1).stderr

    assert [a.query["url"] for a in sites.requests if a.path == "/goto"] == [
        "FIRSTWORK",
        "SECONDWORK",
    ]
    states = project.select_rows("select work, state from wikipedia_ranks order by parse_id")
    assert states == [(first.query, "absent"), (second.query, "unknown")]
    assert len(project.select_rows("select * from crawl_log where url like '%/goto?%'")) == 2


def test_failed_search_is_not_repeated_in_the_same_crawl(project, sites):
    work = sites.dataset.works[0]
    sites.override = lambda request: (
        get_search_key(request) and build_json_response({"error": "Unsupported"}, 400)
    )
    project.write_study(
        [{"title": work.title, "start": str(work.start)}], search={"source": "serpapi"}
    )
    project.run_command("crawl", env=KEYS, status=1)
    assert project.select_rows("select query from works") == [(work.title,)]
    assert list_requested_searches(sites) == [(work.title, 0)]


@pytest.mark.parametrize(
    ("search", "flags", "message"),
    [
        ({"source": "serper", "device": "mobile"}, [], "desktop results only"),
        ({"source": "serper"}, ["--attended"], 'requires source = "browser"'),
    ],
)
def test_invalid_search_configuration_sends_no_request(project, sites, search, flags, message):
    project.write_study(search=search, chart={"source": "oricon"})
    env = {**KEYS, "SERPAPI_API_KEY": "", "SERPAPI_KEY": ""}
    assert message in project.run_command("crawl", *flags, env=env, status=2).stderr
    assert sites.requests == []
