import json

import pytest

from rankdrift.crawler.sources import PARSERS
from rankdrift.db.storage.records import Fetch, Observation
from rankdrift.demo.server import MockResponse

FIRST_REVISION = [{"timestamp": "2010-05-06T07:08:09Z"}]


def build_json_response(value):
    return MockResponse(json.dumps(value).encode(), "application/json")


class MockWikipedia:
    """A synthetic Wikipedia whose search proposes every article."""

    def __init__(self, articles, disambiguations=(), redirects=None, moves=()):
        self.articles, self.disambiguations = articles, disambiguations
        self.redirects = redirects or {}
        self.moves = moves  # tuples of a timestamp, a source title and a target title

    def __call__(self, request):
        if request.query.get("list") == "search":
            return build_json_response(
                {"query": {"search": [{"title": title} for title in self.articles]}}
            )
        if request.query.get("list") == "logevents":
            return self.build_move_log(request.query["letitle"])
        if "rvstart" in request.query:
            return self.build_history(request.query)
        requested_title = request.query["titles"]
        title = self.redirects.get(requested_title, requested_title)
        page = {"ns": 0, "title": title, "revisions": FIRST_REVISION}
        if title in self.disambiguations:
            page["pageprops"] = {"disambiguation": ""}
        elif title not in self.articles:
            page["missing"] = True
        # One redirect per response, so that the list has to be continued.
        sources = [source for source, target in self.redirects.items() if target == title]
        offset = int(request.query.get("rdcontinue", 0))
        page["redirects"] = [{"title": source} for source in sources[offset : offset + 1]]
        redirects = [{"from": requested_title, "to": title}] if title != requested_title else []
        payload = {"query": {"redirects": redirects, "pages": [page]}}
        if offset + 1 < len(sources) or request.query["prop"] == "revisions":
            payload["continue"] = {"rdcontinue": str(offset + 1), "continue": "||"}
        return build_json_response(payload)

    def build_move_log(self, title):
        events = [
            {
                "ns": 0,
                "title": source,
                "params": {"target_ns": 0, "target_title": target},
                "type": "move",
                "action": "move",
                "timestamp": timestamp,
            }
            for timestamp, source, target in reversed(self.moves)
            if source == title
        ]
        hidden_event = {"actionhidden": True, "type": "move", "timestamp": "2020-01-01T00:00:00Z"}
        return build_json_response({"query": {"logevents": [*events, hidden_event]}})

    def build_history(self, query):
        """One revision per response. The first is an edit that only resembles a move."""
        edit = {"timestamp": query["rvstart"], "comment": f"[[別の本]] → [[{query['titles']}]]"}
        revisions = [edit] + [
            {
                "timestamp": timestamp,
                "comment": f"A がページ「[[{source}]]」を「[[{target}]]」に移動しました",
            }
            for timestamp, source, target in self.moves
            if timestamp >= query["rvstart"]
        ]
        offset = int(query.get("rvcontinue", 0))
        page = {"ns": 0, "title": query["titles"], "revisions": [revisions[offset]]}
        payload = {"query": {"pages": [page]}}
        if offset + 1 < len(revisions):
            payload["continue"] = {"rvcontinue": str(offset + 1), "continue": "||"}
        return build_json_response(payload)


@pytest.fixture
def crawl_work(project, sites):
    def crawl_work(wiki, title, **fields):
        sites.override = wiki
        project.write_study([{"title": title, "start": "2020-01-06", **fields}])
        project.run_command("crawl", "--only", "wikipedia")
        return json.loads(project.run_command("status", "--json").stdout)["works"][0]

    return crawl_work


def test_redirects_are_resolved_and_listed(crawl_work, project):
    wiki = MockWikipedia(
        ["星の本 (小説)"],
        redirects=dict.fromkeys(["ほしのほん", "星本", "星ノ本"], "星の本 (小説)"),
    )
    work = crawl_work(wiki, "ほしのほん")
    assert (work["article"], work["query"]) == ("星の本 (小説)", "星の本")
    assert work["article_created_on"] == "2010-05-06"
    titles = {title for (title,) in project.select_rows("select title from article_titles")}
    assert titles == {"星の本 (小説)", *wiki.redirects}


def test_season_title_resolves_to_series_article(crawl_work):
    assert (
        crawl_work(MockWikipedia(["声優の名前", "星の本"]), "星の本 第2期")["article"] == "星の本"
    )


@pytest.mark.parametrize(
    "wiki",
    [
        MockWikipedia(["星の本", "星の本 (アニメ)"]),
        MockWikipedia(["星の本 (アニメ)"], disambiguations=["星の本"]),
        MockWikipedia(["声優の名前"]),
    ],
    ids=["namesakes", "disambiguation", "unrelated"],
)
def test_ambiguous_article_lists_candidates_until_article_is_set(crawl_work, project, wiki):
    work = crawl_work(wiki, "星の本")
    assert (work["article"], work["article_candidates"]) == (None, wiki.articles)
    assert f'article = "{wiki.articles[-1]}"' in project.run_command("status").stdout
    assert crawl_work(wiki, "星の本", article=wiki.articles[-1])["article"] == wiki.articles[-1]


def test_search_operators_in_title_are_removed(crawl_work, sites):
    assert crawl_work(MockWikipedia(["A"]), 'A#4|B -"x" intitle:y')["article"] is None
    assert [request.query.get("srsearch") for request in sites.requests] == ["A#4|B x intitle y"]


def test_maxlag_is_retried(project, sites):
    maxlag_response = build_json_response({"error": {"code": "maxlag", "info": "Waiting"}})
    sites.override = lambda request: maxlag_response if len(sites.requests) == 1 else None
    project.write_study()
    project.run_command("crawl", "--only", "wikipedia")
    assert project.select_rows("select count(article) from works") == [(4,)]


def parse_response(kind, subject, step, body, status=200):
    fetches = [Fetch("", "", status, body=body, step=step)]
    page = {"ns": 0, "title": "アメリカ航空宇宙局", "revisions": FIRST_REVISION}
    fetches.append(
        Fetch(
            "",
            "",
            200,
            body=build_json_response({"query": {"pages": [page]}}).body,
            step="first revision",
        )
    )
    return PARSERS[kind].parse_observation(Observation(kind, "wikipedia", subject, {}, "", fetches))


@pytest.mark.parametrize(
    ("file", "title", "state", "article"),
    [
        ("ja_action_redirect_disambiguation.json", "NASA", "article", "アメリカ航空宇宙局"),
        (
            "ja_action_redirect_disambiguation.json",
            "水星 (曖昧さ回避)",
            "disambiguation",
            "水星 (曖昧さ回避)",
        ),
        ("action_missing.json", "it is non-existing definitely", "missing", None),
        ("action_invalid_title.json", "It%27s not", "missing", None),
    ],
)
def test_captured_lookups_give_expected_rows(shared_data, file, title, state, article):
    parsed = parse_response(
        "article", title, "title 1", (shared_data / "wikimedia" / file).read_bytes()
    )
    assert parsed.rows["article_rows"][0][:2] == (state, article)


@pytest.mark.parametrize(
    ("file", "status", "outcome", "count"),
    [
        ("action_search_continue.json", 200, "ok", 50),
        ("action_search_empty.json", 200, "empty", 0),
        ("action_error.json", 200, "failed", 0),
        ("action_maxlag.json", 200, "failed", 0),
        ("action_toomanyvalues.json", 200, "failed", 0),
        ("action_android_api_error.json", 200, "failed", 0),
        ("action_429_ratelimit.txt", 429, "blocked", 0),
        ("edge_403_user_agent.txt", 403, "blocked", 0),
    ],
)
def test_captured_searches_and_errors_give_expected_outcomes(
    shared_data, project, sites, file, status, outcome, count
):
    recorded = MockResponse(
        (shared_data / "wikimedia" / file).read_bytes(), "application/json", status
    )
    sites.override = lambda request: recorded if request.query.get("list") else None
    project.write_study([{"title": "星の本", "start": "2020-01-06"}])
    project.run_command("crawl", status=int(outcome in ("failed", "blocked")))
    assert project.select_rows("select outcome from live_parses where kind = 'proposals'") == [
        (outcome,)
    ]
    assert project.select_rows("select count(*) from proposal_rows") == [(count,)]
