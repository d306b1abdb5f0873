"""The view `wikipedia_ranks` and `analysis.drift.targets` define the same target state."""

import random
from collections import Counter

import pytest

from rankdrift.analysis.drift import drift
from rankdrift.db.reading import reading
from rankdrift.db.searches import read_search_history
from rankdrift.db.storage.connection import open_transaction
from support.stored_searches import WIKIPEDIA_HOST, Card, store_results, store_work

MISS_STATES = ["absent", "unknown", "blocked", "failed"]
QUERIES = ["q", *(f"query {index}" for index in range(5))]  # only "q" belongs to a work
WIKIPEDIA_RESULTS = [
    f"https://{WIKIPEDIA_HOST}/wiki/Work",
    f"https://{WIKIPEDIA_HOST}/wiki/Other",
    "https://ja.m.wikipedia.org/wiki/Old_name",
    "https://en.wikipedia.org/wiki/Work",
    "https://wikipedia.org/",
    f"https://{WIKIPEDIA_HOST}/",
    Card(WIKIPEDIA_HOST, "Work"),
    Card(WIKIPEDIA_HOST, "Old name"),
    Card(WIKIPEDIA_HOST, "Other"),
    Card(WIKIPEDIA_HOST),
    Card("en.wikipedia.org", "Work"),
    Card("en.wikipedia.org"),
]
OTHER_RESULTS = [
    "https://a.example/",
    "https://notwikipedia.org/",
    "https://wikipedia.org.example/wiki/Work",
    Card("a.example"),
    Card("medium.com", site_name="Medium", is_host_inferred=True),
    Card(site_name="Forum"),
    Card(),
]


def store_random_searches(path, seed):
    generator = random.Random(seed)
    population = [*WIKIPEDIA_RESULTS, *OTHER_RESULTS * 2]
    with open_transaction(path) as connection:
        store_work(connection)
        for query in QUERIES:
            for day in range(1, 32):
                results = generator.choices(population, k=generator.randint(0, 6))
                miss_state = generator.choice(MISS_STATES)
                store_results(connection, day, results, query=query, miss_state=miss_state)


@pytest.mark.parametrize("seed", range(10))
def test_points_equal_the_view_except_for_suspect_lists(tmp_path, seed):
    path = tmp_path / "study.db"
    store_random_searches(path, seed)
    with reading(path) as data:
        output = drift(*read_search_history(data)).to_dict()
        view_rows = data.connection.execute(
            "select query, date(observed_at), state, rank, snippet_chars from wikipedia_ranks"
        ).fetchall()
    actual = {
        (series["query"], point["date"]): (point["state"], point["rank"], point["snippet_chars"])
        for series in output["series"]
        for point in series["points"]
    }
    expected = {row[:2]: row[2:] for row in view_rows}
    for row in output["suspect_lists"]:  # the view has no history test
        expected[row["query"], row["date"]] = ("suspect", None, None)
    assert actual == expected
    state_counts = Counter(state for state, _, _ in actual.values())
    assert all(state_counts[state] >= 5 for state in ["ranked", *MISS_STATES])
