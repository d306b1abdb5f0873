"""`rankdrift drift` on synthetic searches in a database."""

from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdrift.analysis.drift import drift
from rankdrift.db.reading import reading
from rankdrift.db.searches import read_search_history
from rankdrift.db.storage.connection import open_transaction
from rankdrift.db.storage.decisions import save_decisions
from support.search_history import build_result_urls, select_rows, store_search
from support.stored_searches import store_work

DB = Path("rankdrift.db")
ARTICLE_URL = "https://ja.wikipedia.org/wiki/Work"


def get_point_states(cli, *arguments):
    (series,) = cli("drift", "--json", *arguments).json()["series"]
    return [(point["state"], point["rank"]) for point in series["points"]]


def test_blocked_and_failed_searches_are_gaps(cli):
    with open_transaction(DB) as connection:
        store_search(connection, "2024-01-01", build_result_urls(ARTICLE_URL, 2))
        store_search(connection, "2024-01-02", [], miss="blocked")
        store_search(connection, "2024-01-03", [], miss="failed")
        store_search(
            connection, "2024-01-04", build_result_urls(ARTICLE_URL, None, 2), miss="unknown"
        )
        store_search(
            connection, "2024-01-05", build_result_urls(ARTICLE_URL, 2), miss="blocked", depth=30
        )
    gaps = [("blocked", None), ("failed", None), ("unknown", None)]
    assert get_point_states(cli) == [("ranked", 2), *gaps, ("ranked", 2)]
    output = cli("drift", "--json").json()
    assert output["crossings"] == output["movers"] == []
    assert [(row["depth"], row["rbo"]) for row in output["lists"][0]["changes"]] == [(2, 1)] * 2
    assert "▅...▅" in cli("drift").out


def test_series_of_blocked_searches_is_reported_as_inconclusive(cli):
    with open_transaction(DB) as connection:
        store_search(connection, "2024-01-01", [], miss="blocked")
        store_search(connection, "2024-01-02", [], miss="blocked")
    assert get_point_states(cli) == [("blocked", None)] * 2
    assert "in 1 that search could not tell" in cli("drift").out


def test_most_informative_search_of_each_day_is_selected(cli):
    with open_transaction(DB) as connection:
        store_search(connection, "2024-01-01T09:00:00Z", build_result_urls(ARTICLE_URL, 4))
        store_search(connection, "2024-01-01T08:00:00Z", build_result_urls(ARTICLE_URL, 1))
        store_search(connection, "2024-01-01T10:00:00Z", [], miss="failed")
        store_search(
            connection, "2024-01-02T08:00:00Z", build_result_urls(ARTICLE_URL, 25, 30), depth=30
        )
        store_search(connection, "2024-01-02T09:00:00Z", build_result_urls(ARTICLE_URL, None))
        store_search(connection, "2024-01-03T08:00:00Z", build_result_urls(ARTICLE_URL, 3))
        store_search(connection, "2024-01-03T09:00:00Z", build_result_urls(ARTICLE_URL, None))
    assert get_point_states(cli) == [("ranked", 4), ("ranked", 25), ("absent", None)]
    assert cli("drift", "--json").json()["crossings"] == []


def test_unresolved_link_above_the_target_gives_unknown(cli):
    with open_transaction(DB) as connection:
        store_search(connection, "2024-01-01", [None, ARTICLE_URL])
        store_search(connection, "2024-01-02", [ARTICLE_URL, None])
        store_search(connection, "2024-01-03", [("other.example",), ("ja.wikipedia.org",)])
    assert get_point_states(cli) == [("unknown", None), ("ranked", 0), ("ranked", 1)]


def test_each_query_uses_its_configured_targets(cli):
    with open_transaction(DB) as connection:
        urls = ["https://ja.wikipedia.org/wiki/Other", "https://a.example/", ARTICLE_URL]
        for query in ("q", "tracked", "other"):
            store_search(connection, "2024-01-01", urls, query=query)
        store_work(connection)
        targets = ("a.example", "b.example")
        save_decisions(
            connection, "query", {name: {"text": "tracked", "target": name} for name in targets}
        )

    def get_last_ranks(*arguments):
        series = cli("drift", "--json", *arguments).json()["series"]
        return [(row["query"], row["target"], row["last_rank"]) for row in series]

    assert get_last_ranks() == [
        ("other", "wikipedia.org", 0),
        ("q", "wikipedia.org", 2),
        ("tracked", "a.example", 1),
        ("tracked", "b.example", None),
    ]
    assert [row[2] for row in get_last_ranks("--target", "wikipedia.org")] == [0, 2, 0]
    assert get_last_ranks("--target", "www.a.example", "--query", "q") == [
        ("q", "www.a.example", 1)
    ]


HITS = [
    *(
        ARTICLE_URL,
        "https://ja.m.wikipedia.org/wiki/Old_name",
        "https://ja.wikipedia.org/wiki/Other",
    ),
    *("https://en.wikipedia.org/wiki/Work", "https://notwikipedia.org/", "https://a.example/"),
    *(None, ("ja.wikipedia.org",), ("en.wikipedia.org",), ("a.example",)),
]
SEARCHES = st.tuples(
    st.lists(st.sampled_from(HITS), max_size=4),
    st.sampled_from(["absent", "unknown", "blocked", "failed"]),
    st.sampled_from(["q", "other"]),
)


@given(st.lists(SEARCHES, min_size=1, max_size=8))
def test_points_agree_with_the_wikipedia_ranks_view(tmp_path_factory, searches):
    path = tmp_path_factory.mktemp("view") / "study.db"
    with open_transaction(path) as connection:
        store_work(connection)
        for day, (urls, miss_state, query) in enumerate(searches, 1):
            store_search(connection, f"2024-01-{day:02}", urls, miss=miss_state, query=query)
    with reading(path) as data:
        result = drift(*read_search_history(data))
    points = [point for series in result.to_dict()["series"] for point in series["points"]]
    assert [(row["state"], row["rank"], row["snippet_chars"]) for row in points] == select_rows(
        path, "select state, rank, snippet_chars from wikipedia_ranks order by query, observed_at"
    )
    assert "Position 1 is the first result" in result.summary()


def test_since_after_until_is_rejected(cli):
    result = cli("drift", "--since", "2025-02-01", "--until", "2025-01-01")
    assert (result.status, "is after --until" in result.err) == (2, True)


def test_since_and_until_are_inclusive(cli):
    with open_transaction(DB) as connection:
        for day in range(1, 5):
            store_search(
                connection, f"2024-01-0{day}T23:59:59Z", build_result_urls(ARTICLE_URL, day)
            )
    period = ("--since", "2024-01-02", "--until", "2024-01-03")
    assert get_point_states(cli, *period) == [("ranked", 2), ("ranked", 3)]
    assert cli("drift", *period, "--csv", "points.csv").status == 0
    csv_rows = pd.read_csv("points.csv")[["date", "rank", "position", "snippet_chars"]]
    assert csv_rows.to_numpy().tolist() == [["2024-01-02", 2, 3, 102], ["2024-01-03", 3, 4, 103]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target", "wikipedia"], "not a domain"),
        (["--query", "never"], "no search for 'never'"),
        (["--since", "2030-01-01"], "no searches in that period"),
        (["--snapshot", "none"], "no snapshot"),
    ],
)
def test_invalid_options_exit_with_status_2_and_a_message(cli, arguments, message):
    with open_transaction(DB) as connection:
        store_search(connection, "2024-01-01", [ARTICLE_URL])
    result = cli("drift", *arguments)
    assert result.status == 2
    assert message in result.err
