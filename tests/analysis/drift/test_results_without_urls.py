"""Results without a URL, and corrected queries, in drift and browse."""

from pathlib import Path

import pytest

from rankdrift.browse.server import build_datasette
from rankdrift.db.storage.connection import open_transaction
from support.browse_site import Client
from support.stored_searches import WIKIPEDIA_HOST, Card, store_results, store_work

DB = Path("rankdrift.db")
WORK_CARD = Card(WIKIPEDIA_HOST, "Work")
OTHER_ARTICLE_CARD = Card(WIKIPEDIA_HOST, "Other")
MEDIUM_CARD = Card("medium.com", site_name="Medium", is_host_inferred=True)
REDDIT_CARD = Card("www.reddit.com", site_name="Reddit", is_host_inferred=True)


def store_cards(day, results, corrected_query=None):
    with open_transaction(DB) as connection:
        store_results(connection, day, results, corrected_query=corrected_query)


def get_last_point(cli, *arguments):
    (series,) = cli("drift", "--json", *arguments).json()["series"]
    return series["last_state"], series["last_rank"]


@pytest.mark.parametrize(
    ("cards", "expected"),
    [
        ([OTHER_ARTICLE_CARD, Card(WIKIPEDIA_HOST, "Old name")], ("ranked", 1)),
        ([OTHER_ARTICLE_CARD, Card("en.wikipedia.org", "Work")], ("absent", None)),
        ([Card(WIKIPEDIA_HOST), WORK_CARD], ("unknown", None)),
        ([Card(site_name="Forum"), WORK_CARD], ("ranked", 1)),
        ([Card(site_name="Forum")], ("absent", None)),
        ([Card(), WORK_CARD], ("unknown", None)),
    ],
)
def test_drift_and_view_return_the_same_state_for_a_work(cli, cards, expected):
    store_cards(1, cards)
    with open_transaction(DB) as connection:
        store_work(connection)
        assert connection.execute("select state, rank from wikipedia_ranks").fetchone() == expected
    assert get_last_point(cli) == expected


def test_hostless_card_makes_a_non_wikipedia_target_unknown(cli):
    store_cards(1, [Card("a.example"), Card(site_name="Forum")])
    assert get_last_point(cli, "--target", "a.example") == ("ranked", 0)
    assert get_last_point(cli, "--target", "b.example") == ("unknown", None)


@pytest.mark.parametrize(
    ("results", "target", "expected"),
    [
        ([MEDIUM_CARD], "me.medium.com", ("unknown", None)),
        ([REDDIT_CARD], "old.reddit.com", ("unknown", None)),
        ([MEDIUM_CARD, "https://me.medium.com/post"], "me.medium.com", ("unknown", None)),
        (["https://me.medium.com/post", MEDIUM_CARD], "me.medium.com", ("ranked", 0)),
        ([MEDIUM_CARD], "medium.com", ("ranked", 0)),
        ([MEDIUM_CARD], "www.medium.com", ("ranked", 0)),
        ([REDDIT_CARD], "www.reddit.com", ("ranked", 0)),
        ([MEDIUM_CARD], "me.notmedium.com", ("absent", None)),
        ([Card("medium.com", site_name="Medium")], "me.medium.com", ("absent", None)),
        (
            ["https://medium.com/", "https://me.medium.com/", MEDIUM_CARD],
            "me.medium.com",
            ("ranked", 1),
        ),
    ],
)
def test_inferred_host_makes_only_a_subdomain_target_unknown(cli, results, target, expected):
    store_cards(1, results)
    assert get_last_point(cli, "--target", target) == expected


def test_lists_with_and_without_urls_are_compared(cli):
    article_urls = [f"https://{WIKIPEDIA_HOST}/wiki/{title}" for title in ("Work", "Gone")]
    store_cards(1, ["https://www.a.example/p", *article_urls, "https://b.example/old"])
    new_card = Card(WIKIPEDIA_HOST, "New")
    store_cards(2, [WORK_CARD, Card("a.example"), new_card, "https://b.example/"])
    (comparison,) = cli("drift", "--json").json()["lists"]
    assert (comparison["depth"], comparison["overlap"], comparison["kendall_tau"]) == (4, 0.5, -1)
    assert comparison["rbo"] == pytest.approx(0.1 * (0.9 + 0.81 * 2 / 3 + 0.729 / 2) + 0.9**4 / 2)

    client = Client(build_datasette(DB))
    labels = client.get_texts(".sides .change", "-/query", query="q")
    assert labels[:4] == ["", "", "gone", "gone"] and labels[6:] == ["new", "new"]
    assert all(labels[4:6])
    assert "a.example › path" in client.get_texts(".sides .under", "-/query", query="q")


def test_cards_are_paired_by_site_name_and_a_blank_card_ends_the_list(cli):
    for day, name in ((1, "Forum"), (2, "Board")):
        store_cards(day, [Card(site_name="Video"), Card(site_name=name), Card()])
    (comparison,) = cli("drift", "--json").json()["lists"]
    assert (comparison["depth"], comparison["overlap"]) == (2, 0.5)


def test_corrected_query_is_reported(cli):
    store_cards(1, ["https://a.example/"])
    store_cards(2, ["https://a.example/"], corrected_query="queue")
    result = cli("drift", "--json").json()
    (row,) = result["corrected_queries"]
    assert (row["query"], row["date"], row["corrected_query"]) == ("q", "2024-01-02", "queue")
    assert any("“q” to “queue”" in line for line in result["findings"])
    warnings = Client(build_datasette(DB)).get_texts(".sides .warning", "-/query", query="q")
    assert warnings == ["Google corrected the query to “queue”."]
