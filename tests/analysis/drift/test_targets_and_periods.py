"""Directory and page targets, locations, period comparisons and visibility."""

import numpy as np
import pandas as pd
import pytest

from rankdrift.analysis.drift import drift
from rankdrift.analysis.sales.ctr import load_ctr_curve

RATES = np.array(load_ctr_curve("netbooster_2014").rates)


def build_results(lists, query="q", **columns):
    """Return one of `lists` per day. A letter is a site, and None is a day without a search."""
    rows = [
        (pd.Timestamp("2025-01-01") + pd.Timedelta(days=day), query, position, url)
        for day, urls in enumerate(lists)
        for position, text in enumerate(urls or (), 1)
        for url in [f"https://{text}.example/" if len(text) == 1 else text]
    ]
    return pd.DataFrame(rows, columns=["date", "query", "position", "url"]).assign(**columns)


def build_lists(ranks):
    """Return top tens with the site `t` at each of `ranks`, or absent for None."""
    others = "abcdefghij"
    return [others if rank is None else f"{others[:rank]}t{others[rank:9]}" for rank in ranks]


def test_directories_and_pages_match_only_their_own_urls():
    urls = [
        "https://shop.t.example/blog/a",
        "https://t.example/blogger",
        "https://www.t.example/blog/post-2",
        "https://t.example/blog/post/comments",
        "http://t.example/blog/post/?page=2",
        "https://t.example/item?id=30",
        "https://t.example/item?color=red&id=3",
        "https://t.example/news",
    ]
    expected = {
        "t.example": 0,
        "t.example/blog/": 2,
        "www.t.example/blog/post": 4,
        "t.example/item?id=3": 6,
        "t.example/news/": 7,
        "t.example/missing": None,
    }
    tracked = pd.DataFrame({"query": "q", "target": list(expected)})
    series = drift(build_results([urls]), tracked=tracked).to_dict()["series"]
    assert {row["target"]: row["last_rank"] for row in series} == expected


def test_result_without_a_url_leaves_a_page_unknown_unless_it_names_an_article():
    results = build_results(["abc"]).assign(
        url=None, host=["t.example", "en.wikipedia.org", "c.example"], article=[None, "A b", None]
    )
    targets = ["c.example", "en.wikipedia.org/wiki/A_b", "en.wikipedia.org/wiki/C", "t.example/a"]
    series = drift(results, tracked=pd.DataFrame({"query": "q", "target": targets})).series
    assert series["last_state"].tolist() == ["ranked", "ranked", "absent", "unknown"]


def test_findings_never_combine_targets():
    tracked = pd.DataFrame({"query": "q", "target": ["a.example", "b.example"]})
    findings = "\n".join(drift(build_results(["ab", "ba"]), tracked=tracked).findings())
    assert "a.example has climbed in 0 series, fallen in 1" in findings
    assert "b.example has climbed in 1 series, fallen in 0" in findings


def test_locations_form_separate_series_and_lists():
    frames = [build_results(["ta"] * 2, location="Paris"), build_results(["at"] * 2, location=None)]
    result = drift(pd.concat(frames), target="t.example")
    assert result.series[["location", "last_rank"]].to_numpy().tolist() == [["", 1], ["Paris", 0]]
    assert result.lists["rbo"].tolist() == [1, 1]
    assert result.series["series_key"].is_unique


def test_moves_compare_period_medians():
    histories = {
        "outliers": [0] + [4] * 58 + [9],
        "recent": [6] * 53 + [2] * 7,
        "step": [1] * 30 + [5] * 30,
        "usually absent": [3] * 40 + [None] * 19 + [0],
    }
    frames = [build_results(build_lists(ranks), query) for query, ranks in histories.items()]
    result = drift(pd.concat(frames), target="t.example")
    np.testing.assert_array_equal(
        result.series[["period_change", "change_7d", "change_30d"]],
        [[0, 0, 0], [0, -4, 0], [4, 0, 4], [np.nan] * 3],
    )
    assert result.movers["query"].tolist() == ["step"]
    assert result.series["change"][0] == 9


def test_series_that_ended_has_no_recent_change():
    frames = [build_results(build_lists([1] * 7 + [5] * 7)), build_results(["ta"] * 30, "r")]
    changes = drift(pd.concat(frames), target="t.example").series["change_7d"]
    np.testing.assert_array_equal(changes, [np.nan, 0])


def test_real_moves_do_not_depend_on_the_first_day(shared_data):
    lists = pd.read_csv(shared_data / "drift" / "lists-2017.csv.gz")
    full, shortened = (drift(rows).targets for rows in (lists, lists[lists["date"] > "2017-07-07"]))
    columns = ["climbed", "fallen", "level"]
    assert (full[columns] - shortened[columns]).abs().to_numpy().max() <= 1


def test_crossings_are_confirmed_by_a_second_day():
    ranks = [2, None, 2, None, None, 2, 2, None]
    crossings = drift(build_results(build_lists(ranks)), target="t.example").crossings
    assert crossings["event"].tolist() == ["exit", "entry", "exit", "entry", "exit"]
    assert crossings["is_confirmed"].tolist() == [False, False, True, True, False]


def test_flight_visibility_equals_a_pandas_reference(shared_data):
    flights = pd.read_csv(shared_data / "drift" / "flights.csv")
    sites = flights["url"].str.split("/").str[2].str.replace(r"^(www|m|mobile)\.", "", regex=True)
    weights = flights.assign(domain=sites, weight=RATES[flights["position"] - 1])
    weights = weights.pivot_table("weight", "domain", "date", "sum", fill_value=0)
    expected = (weights / weights.sum()).drop(weights.filter(like="wikipedia", axis=0).index)
    domains = drift(flights).domains.set_index("domain")
    np.testing.assert_allclose(
        domains.loc[expected.index, ["start_share", "share"]], expected, atol=1e-9
    )


def test_visibility_is_weighted_and_unaffected_by_missing_searches():
    steady = ["klmnopqrsu", None, "klmnopqrsu"]
    frames = [build_results(build_lists([9, 9, 0])), build_results(steady, "r")]
    result = drift(pd.concat(frames), target="t.example")
    shares = result.visibility.pivot_table("share", "date", "domain")
    weights = RATES / RATES.sum() / 2
    assert shares["t.example"].tolist() == pytest.approx(weights[[9, 9, 0]])
    assert shares["k.example"].tolist() == pytest.approx([weights[0]] * 3)
    assert result.gainers["domain"].tolist() == ["t.example"]
    assert result.gainers["change"][0] == pytest.approx(weights[0] - weights[9])


def test_single_site_results_have_no_visibility():
    result = drift(build_results(["t", "t"]), target="t.example")
    assert result.to_dict()["domains"] == result.to_dict()["visibility"] == []
    assert "isibility" not in result.summary()
