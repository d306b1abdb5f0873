"""Drift metrics, compared with direct implementations of their definitions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kendalltau

from rankdrift.analysis.drift import drift
from rankdrift.errors import InputError


def build_results(*lists, **columns):
    """Return a results frame with one of `lists` per day. None omits a position."""
    rows = [
        (f"2024-01-{day:02}", "q", position, f"https://{site}.example/")
        for day, sites in enumerate(lists, 1)
        for position, site in enumerate(sites, 1)
        if site is not None
    ]
    return pd.DataFrame(rows, columns=["date", "query", "position", "url"]).assign(**columns)


def compute_reference_metrics(old, new, p=0.9):
    depth = min(len(old), len(new))
    old, new = (
        [(u, urls[:index].count(u)) for index, u in enumerate(urls[:depth])] for urls in (old, new)
    )
    agreement = [len(set(old[:d]) & set(new[:d])) / d for d in range(1, depth + 1)]
    rbo = (1 - p) * sum(overlap * p**index for index, overlap in enumerate(agreement))
    new_ranks = [new.index(url) for url in old if url in new]
    tau = kendalltau(range(len(new_ranks)), new_ranks).statistic if len(new_ranks) > 1 else np.nan
    return [depth, agreement[-1], rbo + agreement[-1] * p**depth, tau]


METRIC_COLUMNS = ["depth", "overlap", "rbo", "kendall_tau"]
LISTS = st.lists(st.sampled_from("abcdefgh"), min_size=1, max_size=12)


@given(LISTS, LISTS)
def test_list_change_equals_its_definition(old, new):
    change = drift(build_results(old, new)).list_changes[METRIC_COLUMNS].iloc[0].tolist()
    assert change == pytest.approx(compute_reference_metrics(old, new), nan_ok=True)


def test_metrics_of_identical_disjoint_and_reversed_lists():
    changes = drift(build_results("abca", "abca", "wxyz", "zyxw")).list_changes
    assert changes["rbo"][:2].tolist() == [1, 0]
    assert changes["kendall_tau"].tolist() == pytest.approx([1, np.nan, -1], nan_ok=True)


def test_comparison_stops_at_the_first_missing_position():
    result = drift(build_results("abcd", ["a", "b", None, "x"], [None, "b"], "abcd"))
    assert result.list_changes[["depth", "rbo"]].to_numpy().tolist() == [[2, 1], [2, 1]]
    assert result.lists[["depth", "comparisons"]].to_numpy().tolist() == [[4, 2]]


@pytest.mark.parametrize("target", ["kayak.com", "skyscanner.net", "wikipedia.org"])
def test_flight_metrics_equal_a_pandas_reference(shared_data, cli, target):
    path = shared_data / "drift" / "flights.csv"
    flights = pd.read_csv(path)
    result = drift(flights.sample(frac=1, random_state=0), target=target)

    hosts = "." + flights["url"].str.split("/").str[2]
    ranks = (flights["position"] - 1).where(hosts.str.endswith(f".{target}"))
    ranks = ranks.groupby([flights["query"], flights["date"]]).min().unstack()
    old, new = (ranks[day] for day in ranks)
    np.testing.assert_array_equal(result.points["rank"].astype(float), ranks.to_numpy().ravel())
    np.testing.assert_array_equal(result.series["change"].astype(float), new - old)
    np.testing.assert_array_equal(result.series["volatility"], (new - old).abs())
    assert abs(result.movers["change"][0]) == (new - old).abs().max()
    queries_by_event = result.crossings.groupby("event")["query"].agg(set)
    assert queries_by_event["entry"] == set(ranks.index[old.isna() & new.notna()])
    assert queries_by_event["exit"] == set(ranks.index[old.notna() & new.isna()])
    lists = flights.groupby(["query", "date"])["url"].agg(list).unstack()
    expected = [compute_reference_metrics(*pair) for pair in lists.to_numpy()]
    np.testing.assert_allclose(result.list_changes[METRIC_COLUMNS], expected, atol=1e-11)

    assert cli("import", "ranks", path).status == 0
    output = cli("drift", "--target", target, "--json").json()
    del output["provenance"]
    assert output == drift(flights.assign(source="import"), target=target).to_dict()


def test_domains_match_only_at_label_boundaries():
    result = drift(
        build_results(["nott", "t.example.evil", "deep.www.t", "t"]), target="https://T.example/"
    )
    assert result.points[["rank", "position"]].to_numpy().tolist() == [[2, 3]]


@pytest.mark.parametrize("column", ["language", "country", "device", "source"])
def test_different_search_settings_form_separate_series(column):
    rows = [
        build_results("ta", "ta", **{column: "one"}),
        build_results("at", "at", **{column: None}),
    ]
    result = drift(pd.concat(rows), target="t.example")
    assert result.series[[column, "last_rank", "change"]].to_numpy().tolist() == [
        ["", 1, 0],
        ["one", 0, 0],
    ]
    assert (result.list_changes["rbo"] == 1).all()


def test_missing_target_is_unknown_in_single_site_results():
    single_site_results = build_results("t", "t", "t")
    single_site_results.loc[2, ["position", "url"]] = None
    assert drift(single_site_results, target="t.example").points["state"].tolist() == [
        "ranked",
        "ranked",
        "unknown",
    ]
    assert set(drift(single_site_results, target="rival.example").points["state"]) == {"unknown"}
    assert drift(single_site_results.tail(1)).series["gaps"].tolist() == [1]


@given(st.lists(st.tuples(st.integers(2, 6), st.integers(0, 7)), min_size=1, max_size=12))
def test_entries_and_exits_equal_a_sequential_reference(days):
    lists = [
        ["t" if index == rank else f"s{index}" for index in range(depth)] for depth, rank in days
    ]
    expected, last_rank, absences = [], None, []
    for day, (depth, rank) in enumerate(days, 1):
        if rank < depth:
            if any(rank < earlier for earlier in absences):
                expected.append((day, "entry"))
            last_rank, absences = rank, []
        elif last_rank is None or last_rank < depth:
            expected += [(day, "exit")] * (last_rank is not None)
            last_rank = None
            absences.append(depth)
    crossings = drift(build_results(*lists), target="t.example").crossings
    assert list(zip(crossings["date"].dt.day, crossings["event"], strict=True)) == expected


def test_movers_exclude_a_target_after_its_exit():
    result = drift(build_results("abt", "tab", "abc"), target="t.example")
    assert result.movers.empty
    assert result.series["rank_sparkline"].tolist() == ["▄▆x"]


def test_input_frame_is_not_modified():
    results = build_results("ab", "ba").astype({"url": "category", "position": "Int64"})
    before = results.copy()
    drift(results)
    pd.testing.assert_frame_equal(results, before)


@pytest.mark.parametrize(
    ("results", "message"),
    [
        (build_results("ab").rename(columns={"position": "rank"}), "could be either"),
        (build_results("ab").drop(columns="date"), "date or observed_at"),
        (build_results("ab").drop(columns="url"), "lacks the column url"),
        (build_results("ab", position=[0, 1]), "from 1"),
        (build_results("ab", position=[1, 10_001]), "from 1 to 10,000, not 10001"),
        (build_results("ab", position=[1.5, 2]), "must be an integer"),
        (build_results("ab", position=["top", 2]), "not top"),
        (build_results("ab", position=1), "two URLs at position 1"),
        (build_results("ab", date="01/02/2024"), "is not a date"),
        (build_results("ab", query=" "), "no query"),
        (build_results(), "no searches"),
    ],
)
def test_invalid_frames_raise_input_error(results, message):
    with pytest.raises(InputError, match=message):
        drift(results)
