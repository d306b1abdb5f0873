"""Which /goto links are requested, and what the responses resolve to. The pages are synthetic."""

import os

import pytest

from rankdrift.crawler.parsers.goto_links import get_link_step, resolve_link
from rankdrift.crawler.saved_links import LinkResolver
from rankdrift.crawler.search_requests import LinkCircuitBreaker, iter_link_requests
from rankdrift.db.storage.records import Fetch
from rankdrift.db.study.model import Study
from rankdrift.demo.server import MockResponse
from support.search_sites import CHALLENGE, KEYS, build_json_response, get_search_key, render_page

GOTO = "/goto?url=FIRSTTOKEN"
URL = "https://a.example/?x=1&y=2"


def build_refresh(url):
    return f'<html><head><meta http-equiv="Refresh" content="0; URL={url}"></head></html>'.encode()


def build_redirect(url):
    return MockResponse(b"", status=302, headers={"Location": url})


def get_requested_tokens(sites):
    return [request.query["url"] for request in sites.requests if request.path == "/goto"]


def write_work_study(project, **settings):
    work = project.sites.dataset.works[0]
    works = [{"title": work.query, "start": str(work.start), "article": work.article}]
    project.write_study(works, **settings)
    return work


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (build_refresh("/goto?url=SECONDTOKEN"), URL),
        (build_refresh("'https://www.google.com/goto?url=SECONDTOKEN'"), URL),
        (build_refresh(URL.replace("&", "&amp;")), URL),
        (build_refresh(GOTO), None),
        (build_refresh("https://www.google.com/sorry/index"), None),
        (build_refresh("https://www.google.com/httpservice/retry/enablejs"), None),
        (CHALLENGE, None),
    ],
)
def test_meta_refresh_is_followed(body, expected):
    responses = {
        get_link_step(GOTO): Fetch("", "", 200, {}, body),
        get_link_step("/goto?url=SECONDTOKEN"): Fetch("", "", 302, {"Location": URL}, b""),
    }
    assert resolve_link(GOTO, responses) == (expected, None)


def test_refresh_chain_is_bounded():
    fetches = []
    for index, request in enumerate(iter_link_requests(GOTO, fetches, LinkCircuitBreaker())):
        body = build_refresh(f"/goto?url=NEXTTOKEN{index}")
        fetches.append(Fetch("", "", 200, {}, body, step=request.step))
    assert len(fetches) == 3


@pytest.mark.parametrize(
    ("is_tracked", "expected_tokens"),
    [
        (False, ["BLANKCARD", "WIKIPEDIA", "REFRESHED"]),
        (True, ["NAMEDCARD", "BLANKCARD", "WIKIPEDIA", "REFRESHED", "LOWERCARD"]),
    ],
)
def test_crawl_requests_only_needed_links(project, sites, cli, is_tracked, expected_tokens):
    work = sites.dataset.works[0]
    cards = {
        "OTHERHOST": {"displayed_link": "https://a.example › b"},
        "NAMEDCARD": {"source": "Some Forum"},
        "BLANKCARD": {"source": "Wikipedia"},
        "ENGLISHWIKI": {"displayed_link": "https://en.wikipedia.org › wiki"},
        "IDENTIFIED": {
            "displayed_link": "https://ja.wikipedia.org › wiki › 旅",
            "title": "旅 - Wikipedia",
        },
        "WIKIPEDIA": {"displayed_link": "https://ja.wikipedia.org › wiki"},
        "LOWERCARD": {},
    }
    rows = [{"link": f"/goto?url={token}", "title": "Cut ...", **cards[token]} for token in cards]
    responses = {
        "WIKIPEDIA": MockResponse(build_refresh("/goto?url=REFRESHED")),
        "REFRESHED": build_redirect(
            sites.mock_sites.build_search_results(work.query)[work.rank][0]
        ),
    }

    def handle_request(request):
        if request.path == "/goto":
            return responses.get(request.query["url"], build_redirect(URL))
        return get_search_key(request) and build_json_response(
            {"organic_results": rows, "pagination": {}}
        )

    sites.override = handle_request
    queries = [{"text": work.query}] * is_tracked
    write_work_study(project, search={"source": "serpapi"}, queries=queries)
    assert "/goto" not in project.run_command("crawl", env=KEYS).stderr
    assert get_requested_tokens(sites) == expected_tokens
    assert project.select_rows("select state, rank from wikipedia_ranks") == [("ranked", 5)]
    assert project.select_rows("select article, url from search_results where rank = 4") == [
        ("旅", None)
    ]
    assert project.select_rows("select site_name from card_rows where rank = 1") == (
        [] if is_tracked else [("Some Forum",)]
    )


def test_identified_saved_page_needs_nothing_more(project, sites, cli):
    work = write_work_study(project)
    project.run_command("crawl")
    results = [
        (GOTO, f"{work.article} - Wikipedia", "words"),
        ("/goto?url=LOWERCARD", "Cut ...", ""),
    ]
    (project.directory / "1.html").write_bytes(render_page(results, work.query))
    assert cli("import", "serp", "1.html").err == ""
    assert project.select_rows("select state, rank, url from wikipedia_ranks") == [
        ("ranked", 0, None)
    ]
    status = cli("status", "--json").json()
    assert status["search_links"] == [] and "--resolve-links" not in str(status["next_steps"])
    assert get_requested_tokens(sites) == []


def test_imported_page_is_resolved_on_request(project, sites, cli):
    work = write_work_study(project)
    project.run_command("crawl")
    results = [(f"/goto?url=TOKENNUMBER{index}", "Cut ...", "words") for index in range(3)]
    path = project.directory / "1.html"
    path.write_bytes(render_page(results, work.query))
    assert "--resolve-links" in cli("import", "serp", path).err
    status = cli("status", "--json").json()
    assert status["search_links"] == [] and "--resolve-links" in str(status["next_steps"])

    os.utime(path, (1e9, 1e9))
    responses = iter([build_redirect(URL), MockResponse(CHALLENGE, status=429)])
    sites.override = lambda request: next(responses)
    refused = cli("import", "serp", path, "--resolve-links")
    assert refused.status == 1 and "2 links could not be resolved (Google refused" in refused.err

    sites.override = lambda request: build_redirect(
        sites.mock_sites.build_search_results(work.query)[work.rank][0]
    )
    assert cli("import", "serp", path, "--resolve-links").status == 0
    assert "already imported" in cli("import", "serp", path, "--resolve-links").out
    assert [token[-1] for token in get_requested_tokens(sites)] == ["0", "1", "1", "2"]
    assert cli("reparse").status == 0
    assert project.select_rows("select count(*) from live_parses where kind = 'search'") == [(3,)]
    assert project.select_rows("select state, rank from wikipedia_ranks") == [("ranked", 1)]


def test_resolved_page_joins_later_pages(project, sites, cli):
    project.write_study([])
    sites.override = lambda request: build_redirect(URL)
    for number in (1, 2, 3):
        results = [(f"/goto?url=TOKENNUMBER{number}", f"Cut {number} ...", "words")]
        (project.directory / f"{number}.html").write_bytes(
            render_page(results, start=10 * (number - 1))
        )
    assert cli("import", "serp", "1.html", "--resolve-links").status == 0
    assert cli("import", "serp", "3.html").status == 1
    assert cli("import", "serp", "2.html").status == 0
    assert project.select_rows("select url from search_results order by rank") == [(URL,), (None,)]


def test_live_link_requests_are_spaced():
    assert LinkResolver(Study.model_validate({"search": {"source": "none"}})).delay_seconds == 2
