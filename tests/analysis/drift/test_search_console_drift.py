"""Search Console's series, click-through curve and click estimates, on generated rows."""

from datetime import date, timedelta
from pathlib import Path

import pandas as pd
import pytest

from rankdrift.analysis.sales.ctr import load_ctr_curve
from rankdrift.commands.sales_options import read_curve
from support.search_console import format_daily_rows, get_true_rate

POSITIONS = {f"steady {level}": [level] * 60 for level in (1, 2, 3, 5, 8, 12)} | {
    "desk lamp": [6] * 30 + [2] * 30,
    "sparse": [4] * 20 + [None] * 15 + [4] * 25,
}


@pytest.fixture
def imported(cli):
    Path("rows.csv").write_text(format_daily_rows(POSITIONS))
    assert cli("import", "search-console", "rows.csv").status == 0


def test_positions_are_series_with_gaps_and_click_estimates(cli, imported):
    output = cli("drift", "--json", "--save-curve", "curve.csv").json()
    series = {row["query"]: row for row in output["series"]}
    assert (series["sparse"]["gaps"], series["sparse"]["exits"]) == (15, 0)
    assert series["sparse"]["points"][0]["rank"] == pytest.approx(3, abs=0.4)
    (shift,) = output["shifts"]
    assert (shift["query"], shift["date"]) == ("desk lamp", "2026-01-31")
    expected_clicks = 30 * 400 * (get_true_rate(2) - get_true_rate(6))
    assert shift["clicks_change"] == pytest.approx(expected_clicks, rel=0.1)
    rates = load_ctr_curve(read_curve("curve.csv")).rates
    assert rates[:12] == pytest.approx([get_true_rate(index + 1) for index in range(12)], rel=0.12)
    summary = cli("drift", "--query", "desk lamp", "--target", "example.org").out
    assert "won about" in " ".join(summary.split())
    assert cli("drift", "--target", "example.com").status == 2
    assert cli("drift", "--query", "unknown").status == 2


def test_result_lists_stay_separate_and_get_estimates(cli, imported):
    lines = [
        f"{date(2026, 1, 1) + timedelta(day)},desk lamp,https://example.org/,{6 if day < 30 else 2}"
        for day in range(60)
    ]
    Path("ranks.csv").write_text("\n".join(["date,query,url,position", *lines]))
    assert cli("import", "ranks", "ranks.csv", "--target", "example.org").status == 0
    output = cli("drift", "--json", "--query", "desk lamp", "--csv", "points.csv").json()
    assert [row["source"] == "search-console" for row in output["series"]] == [False, True]
    assert [row["series"] for row in output["shifts"]] == [0, 1]
    assert [row["clicks_per_day"] for row in output["shifts"]] == pytest.approx([40, 40], rel=0.1)
    assert pd.read_csv("points.csv").groupby("source").size().tolist() == [60, 60]


def test_totals_form_no_series_and_truncated_totals_no_curve(cli):
    lines = [f"q{index},{1 + index % 3},20,{1 + index % 9}" for index in range(40)]
    Path("top.csv").write_text("\n".join(["Top queries,Clicks,Impressions,Position", *lines]))
    assert cli("import", "search-console", "top.csv", "--site", "example.org").status == 0
    assert "no click-through curve" in cli("drift", "--save-curve", "curve.csv").err
    Path("all.csv").write_text(f"{Path('top.csv').read_text()}\nunclicked,0,900,9")
    assert cli("import", "search-console", "all.csv", "--site", "example.org").status == 0
    output = cli("drift", "--json", "--csv", "points.csv").json()
    assert output["series"] == []
    assert sum(row["clicks"] for row in output["ctr_curves"][0]["rates"]) == 79
