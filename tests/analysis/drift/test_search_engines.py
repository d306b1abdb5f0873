"""The engine as part of the key of a series and of a list."""

from pathlib import Path

import pandas as pd

from rankdrift.analysis.charts import rank_over_time
from rankdrift.analysis.drift import drift
from rankdrift.db.storage.connection import open_transaction
from support.stored_searches import store_results

TARGET_URL, OTHER_URL = "https://t.example/", "https://a.example/"


def build_results(urls, **columns):
    rows = [
        (date, "q", position, url)
        for date in ("2024-01-01", "2024-01-02")
        for position, url in enumerate(urls, 1)
    ]
    return pd.DataFrame(rows, columns=["date", "query", "position", "url"]).assign(**columns)


def analyze_two_engines(google_columns, bing_columns):
    frames = [
        build_results([TARGET_URL, OTHER_URL], **google_columns),
        build_results([OTHER_URL, TARGET_URL], engine="Bing", **bing_columns),
    ]
    return drift(pd.concat(frames), target="t.example")


def get_legend_labels(result):
    (legend,) = rank_over_time(result.points).legends
    return [text.get_text() for text in legend.get_texts()]


def test_engine_defaults_to_google_and_is_omitted_from_labels():
    result = drift(build_results([TARGET_URL, OTHER_URL]), target="t.example")
    assert result.series["engine"].tolist() == result.lists["engine"].tolist() == ["google"]
    assert "google" not in result.summary()


def test_blank_engine_joins_the_google_series():
    results = build_results([TARGET_URL, OTHER_URL], engine=[None, " ", "google", "Google"])
    assert drift(results).series[["engine", "days"]].to_numpy().tolist() == [["google", 2]]


def test_engines_form_separate_labeled_series():
    result = analyze_two_engines({}, {})
    ranks = result.series[["engine", "last_rank", "change"]].to_numpy().tolist()
    assert ranks == [["bing", 1, 0], ["google", 0, 0]]
    assert result.list_changes["rbo"].tolist() == [1, 1]
    assert "q (bing)" in result.summary()
    assert get_legend_labels(result) == ["bing", "google"]


def test_labels_omit_the_engine_if_the_source_distinguishes_the_series():
    result = analyze_two_engines({"source": "browser"}, {"source": "tracker"})
    assert "q (tracker)" in result.summary()
    assert get_legend_labels(result) == ["tracker", "browser"]


def test_stored_engines_form_separate_series(cli):
    with open_transaction(Path("rankdrift.db")) as connection:
        store_results(connection, 1, [TARGET_URL, OTHER_URL])
        store_results(connection, 2, [OTHER_URL, TARGET_URL], engine="bing")
    output = cli("drift", "--json", "--target", "t.example").json()
    ranks = [(series["engine"], series["last_rank"]) for series in output["series"]]
    assert ranks == [("bing", 1), ("google", 0)]
    assert output["movers"] == output["lists"] == []
    assert cli("report").status == 0
    assert "q (bing)" in Path("report.html").read_text(encoding="utf-8")
