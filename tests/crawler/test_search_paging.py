"""From stored responses to a search's row and hits. The pages are synthetic."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdrift.crawler.parsers.search import parse_search
from rankdrift.db.storage.records import Fetch, Observation
from support.search_sites import (
    CHALLENGE,
    build_results,
    build_service_body,
    build_wikipedia_result,
    render_page,
)

NOW = "2026-01-05T00:00:00Z"


def parse_pages(pages, source="browser", depth=30, links=()):
    fetches = []
    for number, response in enumerate(pages, 1):
        status, body = response if isinstance(response, tuple) else (200, response)
        body = json.dumps(body).encode() if isinstance(body, dict) else body
        fetches.append(Fetch("", NOW, status, {}, body, step=f"page {number}"))
    context = {"language": "ja", "country": "jp", "device": "desktop", "depth": depth}
    parse = parse_search(Observation("search", source, "q", context, NOW, [*fetches, *links]))
    (row,) = parse.rows["search_rows"]
    return parse, row, parse.rows["hit_rows"]


def test_ranks_continue_across_short_pages():
    second = render_page([*build_results(8, 2), build_wikipedia_result("A")], start=10)
    parse, row, hits = parse_pages([render_page(build_results(0, 8)), second])
    assert [hit.rank for hit in hits] == list(range(11))
    assert (hits[10].host, hits[10].article, hits[10].snippet_chars) == ("ja.wikipedia.org", "A", 4)
    assert (parse.outcome, row.miss_state) == ("ok", "unknown")


@pytest.mark.parametrize(
    ("second", "outcome"),
    [
        ((500, b""), "failed"),
        ((429, CHALLENGE), "blocked"),
        (b"<html><body>New layout</body></html>", "failed"),
        (render_page(build_results(0, 10), start=10, has_next=False), "failed"),
    ],
)
def test_failed_or_repeated_page_keeps_preceding_hits(second, outcome):
    parse, row, hits = parse_pages([render_page(build_results(0, 10)), second])
    assert (parse.outcome, row.miss_state, len(hits)) == (outcome, outcome, 10)
    assert parse.detail.startswith("page 2: ")


@given(
    st.lists(st.integers(1, 11), min_size=1, max_size=5),
    st.integers(1, 40),
    st.booleans(),
    st.sampled_from(["browser", "serpapi"]),
)
def test_absent_requires_full_depth_or_last_page(sizes, depth, has_last_page, source):
    pages = []
    for index, size in enumerate(sizes):
        results, has_next = (
            build_results(20 * index, size),
            index + 1 < len(sizes) or not has_last_page,
        )
        if source == "browser":
            pages.append(render_page(results, start=10 * index, has_next=has_next))
        else:
            pages.append(build_service_body(source, results, has_next))
    _, row, hits = parse_pages(pages, source, depth)
    assert [hit.rank for hit in hits] == list(range(min(depth, sum(sizes))))
    if row.miss_state == "absent":
        assert sum(sizes) >= depth or has_last_page
    if sum(sizes) >= depth:
        assert row.miss_state == "absent"


ARBITRARY_JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["organic", "organic_results", "link", "title", "error", "answer_box"]),
            inner,
        )
    ),
)


@given(ARBITRARY_JSON, st.sampled_from(["browser", "serpapi", "serper"]))
def test_arbitrary_response_gives_one_search_row(payload, source):
    parse, row, hits = parse_pages([json.dumps(payload).encode()], source)
    assert row.result_count == len(hits)
    assert (parse.outcome in ("ok", "empty")) == (row.miss_state in ("absent", "unknown"))


@pytest.mark.parametrize("source", ["serpapi", "serper"])
def test_no_results_is_empty_and_missing_list_is_failed(source):
    empty = build_service_body(source, [])
    repeat = Fetch("", NOW, 200, {}, json.dumps(empty).encode(), step="page 1 repeat")
    parse, row, _ = parse_pages([empty], source, links=[repeat])
    assert (parse.outcome, row.miss_state) == ("empty", "absent")
    assert parse_pages([{"searchParameters": {}}], source)[1].miss_state == "failed"


@pytest.mark.parametrize(("source", "key"), [("serpapi", "answer_box"), ("serper", "answerBox")])
def test_featured_snippet_is_ranked_and_widget_is_not(source, key):
    url, title, snippet = build_wikipedia_result("A")
    featured = {key: {"link": url, "title": title, "snippet": snippet}}
    _, row, hits = parse_pages(
        [build_service_body(source, build_results(0, 1), **featured)], source
    )
    assert [(hit.kind, hit.snippet_chars) for hit in hits] == [("featured", 4), ("organic", 5)]
    assert row.has_featured_snippet
    widget = {key: {"answer": "4", "title": "2 + 2"}}
    assert (
        len(parse_pages([build_service_body(source, build_results(0, 1), **widget)], source)[2])
        == 1
    )


@pytest.mark.parametrize(
    ("status", "location", "article"),
    [
        (302, "https://ja.m.wikipedia.org/wiki/A_B", "A B"),
        (302, "https://ja.wikipedia.org/wiki/旅".encode().decode("latin-1"), "旅"),
        (302, "https://www.google.com/sorry/index?continue=x", None),
        (302, "/goto?url=ANOTHERTOKEN", None),
        (302, "javascript:alert(1)", None),
        (500, "https://ja.wikipedia.org/wiki/A", None),
    ],
)
def test_opaque_link_keeps_its_rank_and_host(status, location, article):
    link = Fetch("", NOW, status, {"Location": location}, b"", step="link /goto?url=TOKENTOKEN")
    results = [*build_results(0, 1), ("/goto?url=TOKENTOKEN", "A", "words")]
    hit = parse_pages([render_page(results)], links=[link])[2][1]
    assert (hit.rank, hit.host, hit.article) == (1, "ja.wikipedia.org", article)
    assert (hit.url is None) == (article is None)
