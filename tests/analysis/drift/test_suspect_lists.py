"""Suspect list detection, and its use by drift, the panel and browse."""

import random
from datetime import date, timedelta
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from rankdrift.analysis.drift import drift
from rankdrift.browse.server import build_datasette
from rankdrift.core.list_anomaly import find_suspect_lists, is_foreign_list
from rankdrift.db.storage.connection import open_transaction
from rankdrift.db.storage.decisions import save_decisions
from rankdrift.db.study.weeks import NOT_COLLECTED, build_week_rows, read_work_searches
from support.browse_site import Client
from support.paths import SHARED_DATA
from support.search_history import store_search

DB = Path("rankdrift.db")
SHARED_LISTS = SHARED_DATA / "drift"
ARTICLE_URL = "https://ja.wikipedia.org/wiki/Work"


def build_urls(name):
    """Return ten URLs on hosts unique to `name`. List A has the article at rank 2."""
    urls = [f"https://{name.lower()}{rank}.example/" for rank in range(10)]
    return [*urls[:2], ARTICLE_URL, *urls[3:]] if name == "A" else urls


def store_lists(days):
    """Store one search for each letter of `days`; each word is one day."""
    with open_transaction(DB) as connection:
        for day, names in enumerate(days.split(), 1):
            for second, name in enumerate(names):
                store_search(connection, f"2024-01-{day:02}T12:00:0{second}Z", build_urls(name))


def get_states(result):
    (series,) = result["series"]
    return "".join(point["state"][0] for point in series["points"])


def test_is_foreign_list_applies_its_thresholds():
    history = [list("abcdefghij")]
    assert is_foreign_list(list("abcTUVWXYZ"), history)
    assert not is_foreign_list(list("abcdUVWXYZ"), history)
    assert not is_foreign_list(list("WXYZ"), history)
    assert not is_foreign_list(list("UVWXYZ"), [[]])
    assert not is_foreign_list([*"abcdefghij", *range(90)], history)
    assert not is_foreign_list(list("VWXYZ"), [set("VWXYZ"), *history * 6])
    assert is_foreign_list(list("VWXYZ"), [set("VWXYZ"), *history * 7])


@pytest.mark.parametrize(
    ("days", "expected_states", "suspect_count"),
    [
        ("A A A B A A", "rrrsrr", 1),
        ("A A B", "rrs", 1),
        ("A B A", "rsr", 1),
        ("A B", "ra", 0),
        ("A A B B B A", "rrsssr", 3),
        ("A A B B B B", "rraaaa", 0),
        ("A A C B B B B", "rrsaaaa", 1),
        ("A A B C D E", "rrssss", 4),
        ("A A B C D E F G H", "rraaaaaaa", 0),
        ("A A BA", "rrr", 1),
        ("A A AB", "rrr", 1),
        ("A A BA BB", "rrrs", 3),
        ("A A BB BB A", "rrssr", 4),
        ("A A BB BB BB BB", "rraaaa", 0),
    ],
)
def test_unconfirmed_foreign_lists_have_the_suspect_state(
    cli, days, expected_states, suspect_count
):
    store_lists(days)
    result = cli("drift", "--json").json()
    assert (get_states(result), result["suspect_list_count"]) == (expected_states, suspect_count)


def test_suspect_list_affects_no_metric(cli):
    store_lists("A A A B A A")
    result = cli("drift", "--json").json()
    assert result["crossings"] == result["movers"] == result["shifts"] == []
    assert [change["overlap"] for change in result["lists"][0]["changes"]] == [1] * 4
    assert any(line.startswith("1 suspect list left out") for line in result["findings"])
    cli("report")
    assert "Suspect lists, newest first" in Path("report.html").read_text(encoding="utf-8")


def test_confirmed_replacement_counts_from_its_first_day(cli):
    store_lists("A A A B B B B")
    (crossing,) = cli("drift", "--json").json()["crossings"]
    assert (crossing["event"], crossing["date"]) == ("exit", "2024-01-04")


def test_suspect_detection_uses_searches_outside_the_period(cli):
    store_lists("A A B A A C C C C")
    result = cli("drift", "--json", "--since", "2024-01-03", "--until", "2024-01-06").json()
    assert get_states(result) == "srra"
    assert result["lists"][0]["first_date"] == "2024-01-04"


@pytest.mark.parametrize("seed", range(5))
def test_drift_agrees_with_the_rule_on_random_lists(seed):
    generator, rows, expected = random.Random(seed), [], []
    for query in range(10, 50):
        lists = [
            [generator.choice(pool) for _ in range(generator.randint(3, 13))]
            for pool in generator.choices(["abcde", "defghijk", "lmnopqr"], [12, 1, 1], k=9)
        ]
        expected += [(f"q{query}", index + 1) for index in find_suspect_lists(range(9), lists)]
        rows += [
            (f"2024-01-0{day}", f"q{query}", position, f"https://{host}.example/")
            for day, hosts in enumerate(lists, 1)
            for position, host in enumerate(hosts, 1)
        ]
    suspects = drift(pd.DataFrame(rows, columns=["date", "query", "position", "url"])).suspect_lists
    assert expected
    assert list(zip(suspects["query"], suspects["date"].dt.day, strict=True)) == expected


@pytest.mark.parametrize(("days", "expected"), [("A A B", "ranked"), ("A A B B B B", "absent")])
def test_panel_uses_only_confirmed_lists(cli, days, expected):
    store_lists(days)
    search_settings = SimpleNamespace(device="desktop", engine="google", location="")
    study = SimpleNamespace(language="ja", country="jp", search=search_settings)
    with open_transaction(DB) as connection:
        save_decisions(connection, "work", {"Work": {"article": "Work", "query": "q"}})
        save_decisions(
            connection, "article", {"Work": {"host": "ja.wikipedia.org", "titles": ["Work"]}}
        )
        searches = read_work_searches(connection, study)["Work"]
    start = date(2024, 1, 1) + timedelta(weeks=1)
    (row,) = build_week_rows([start], [NOT_COLLECTED], [None], searches, 3)
    assert row["search_state"] == row["weekly_search_state"] == expected


def test_browse_labels_a_suspect_list_and_shows_no_changes(cli):
    store_lists("A A B A")
    client = Client(build_datasette(DB))
    page = client.get_page("-/query", query="q", after="2024-01-03")
    assert "1 suspect list left out" in page.text() and "This list is suspect" in page.text()
    assert not any(mark.text().strip() for mark in page.css(".change"))
    assert client.get_texts(".sides h3", "-/query", query="q")[0].startswith("2024-01-02")
    assert "1 suspect list left out" in client.get_page("-/overview").text()


@pytest.mark.skipif(not SHARED_LISTS.exists(), reason="../shared/data/drift is absent")
@pytest.mark.parametrize(("name", "max_fraction"), [("lists-2017", 0), ("lists-2026", 0.04)])
def test_suspect_fraction_is_bounded_in_real_histories(name, max_fraction):
    points = drift(pd.read_csv(SHARED_LISTS / f"{name}.csv.gz")).points
    assert (points["state"] == "suspect").mean() <= max_fraction
