"""`rankdrift predict`, on a generated panel."""

from pathlib import Path

import pandas as pd
import pytest

from rankdrift.analysis.sales.simulate import generated_panel

PANEL = generated_panel(11, works=24, weeks=4, rank_effect=1).drop(columns="true_sales")


@pytest.fixture
def panel_cli(cli):
    PANEL.to_csv("panel.csv", index=False)
    assert cli("import", "panel", "panel.csv").status == 0
    return cli


def test_rank_position_and_file_inputs_give_equal_predictions(panel_cli):
    Path("new.csv").write_text('title,views,position\n=本,"20,000部",3\n', encoding="cp932")
    predictions = [
        panel_cli("predict", "--json", *arguments).json()["predictions"][0]
        for arguments in (
            ("--views", 20000, "--rank", 2),
            ("--views", 20000, "--position", 3),
            ("new.csv", "--encoding", "cp932", "--csv", "out.csv"),
        )
    ]
    assert predictions[0] == predictions[1] == {**predictions[2], "work": None}
    assert 0 < predictions[0]["low"] < predictions[0]["predicted"] < predictions[0]["high"]
    assert pd.read_csv("out.csv")["work"][0] == "'=本"


def test_input_file_accepts_panel_headers(panel_cli):
    text = "film,week_no,ページビュー,スニペット長,date\nA,2,5000,120,2024-01-01\n"
    Path("new.csv").write_text(text, encoding="utf-8")
    (row,) = panel_cli("predict", "new.csv", "--json").json()["predictions"]
    assert [row[name] for name in ("work", "week", "views", "snippet_chars")] == ["A", 2, 5000, 120]


def test_predict_defaults_to_censored_weeks(panel_cli):
    rows = pd.DataFrame(panel_cli("predict", "--json").json()["predictions"])
    off_chart = PANEL[PANEL["sales"].isna()]
    assert rows[["work", "week"]].to_dict("list") == off_chart[["work", "week"]].to_dict("list")
    summary = panel_cli("predict").out
    assert "90% intervals" in summary
    assert rows["model"][0] in summary
    assert "naive RMSE" in summary


def test_work_option_uses_earlier_weeks(panel_cli):
    last = PANEL[PANEL["week"] == 4].dropna().iloc[0]
    arguments = ("--work", last["work"], "--week", 5, "--views", 9000)
    (row,) = panel_cli("predict", "--json", *arguments).json()["predictions"]
    assert (row["previous_week"], row["previous_sales"]) == (4, last["sales"])


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("", ("--rank", 1), "Add --views"),
        ("", ("--views", 1, "--work", "A"), "Add --week"),
        ("", ("--views", "inf"), "views must be"),
        ("", ("--views", 5, "--rank", 1, "--position", 1), "disagree"),
        ("views\n5\n", ("new.csv", "--views", 5), "not both"),
        ("views\n5\n", ("new.csv", "--csv", "new.csv"), "overwritten"),
        ("views,rank\n5,1\n", ("new.csv",), "--column search_rank=rank"),
        ("views,ランク\n5,1\n", ("new.csv",), "ランク is ambiguous"),
        ("work,views\na,5\nb,lots\n", ("new.csv",), "row 3, column views"),
    ],
)
def test_invalid_input_exits_with_status_2(panel_cli, text, arguments, message):
    Path("new.csv").write_text(text, encoding="utf-8")
    result = panel_cli("predict", *arguments)
    assert result.status == 2
    assert message in result.err
    assert Path("new.csv").read_text() == text
