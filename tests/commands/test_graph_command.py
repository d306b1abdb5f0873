import pandas as pd
import pytest

from rankdrift.analysis.clicks import estimate_position_curve, generate_log, score_graph


@pytest.fixture
def log(cli):
    log = generate_log(5000, categories=20, events_per_item=50)
    log.events.to_csv("events.csv", index=False)
    log.items.to_csv("items.csv", index=False)
    assert cli("import", "clicks", "events.csv").status == 0
    assert cli("import", "items", "items.csv").status == 0
    return log


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ([], {}),
        (["--depth", 1, "--damping", 0.5], {"depth": 1, "damping": 0.5}),
        (["--level", "category"], {"level": "category"}),
        (
            ["--since", "2025-01-05", "--until", "2025-01-20"],
            {"since": "2025-01-05", "until": "2025-01-20"},
        ),
    ],
)
def test_json_scores_match_score_graph(cli, log, flags, options):
    output = cli("graph", "--scores-only", "--json", *flags).json()
    expected = score_graph(log.events, log.items, **options).to_dict()
    assert "findings" not in output
    for kind in ("item", "user"):
        scores = {str(row[kind]): row["score"] for row in expected[f"{kind}s"]}
        assert {row[kind]: row["score"] for row in output[f"{kind}s"]} == pytest.approx(scores)


def test_summary_has_top_and_bottom_tables_and_ends_with_findings(cli, log):
    text = cli("graph", "--top", 3).out
    assert all(
        f"{side} 3 {kind}" in text for side in ("Top", "Bottom") for kind in ("items", "users")
    )
    assert text.splitlines()[-1].startswith("- On this log the graph score")
    assert cli("graph", "--top", 3).out == text


def test_csv_has_item_and_user_rows(cli, log):
    assert cli("graph", "--csv", "rows.csv").status == 0
    rows = pd.read_csv("rows.csv")
    assert set(rows["kind"]) == {"item", "user"}
    assert rows["score"].sum() == pytest.approx(1)


def test_explain_distinguishes_user_and_item_with_same_id(cli, log):
    for flag, edges in (("--explain", "clicked category"), ("--explain-user", "similar ignored")):
        output = cli("graph", flag, 0, "--json").json()
        assert [part["edge"] for part in output["parts"]] == [*edges.split(), "even"]
        assert sum(part["score"] for part in output["parts"]) == pytest.approx(output["score"])


def test_save_curve_writes_fitted_curve(cli, log):
    assert cli("graph", "--save-curve", "curve.csv").status == 0
    pd.testing.assert_frame_equal(pd.read_csv("curve.csv"), estimate_position_curve(log.events))


def test_regress_accepts_saved_curve(cli, log):
    rows = [
        (f"work {work}", week, 50 * work + 9 * week**2, 400 * work + week, work % 7)
        for work in range(1, 9)
        for week in (1, 2, 3)
    ]
    columns = ["work", "week", "sales", "views", "search_rank"]
    pd.DataFrame(rows, columns=columns).to_csv("panel.csv", index=False)
    cli("import", "panel", "panel.csv")
    cli("graph", "--scores-only", "--save-curve", "curve.csv")
    rmse_values = [
        next(model["rmse"] for model in output["models"] if model["model"] == "rank_ctr")
        for output in (
            cli("regress", "--json", *ctr).json() for ctr in ([], ["--ctr", "curve.csv"])
        )
    ]
    assert rmse_values[0] != rmse_values[1]


def test_compare_reports_ctr_difference(cli, log):
    generate_log(5000, ctr=0.2, seed=1).events.to_csv("better.csv", index=False)
    cli("import", "clicks", "better.csv", "--log", "new")
    assert "Choose one with --log: default, new" in cli("graph").err
    assert (
        "new is higher than default in CTR"
        in cli("graph", "--log", "default", "--compare", "new").out
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--log", "other"], "no events in log 'other'"),
        (["--explain", "nothing"], "no item 'nothing'"),
        (["--explain", "0", "--compare", "x"], "--explain and --compare are mutually exclusive"),
        (["--compare", "default"], "expected a different log"),
        (["--damping", "1.5"], "Invalid damping=1.5"),
        (["--since", "2030-01-01"], "The log runs from 2025-01-01"),
        (["--save-curve", "rankdrift.db"], "overwrite the database"),
    ],
)
def test_invalid_options_exit_with_status_2(cli, log, flags, message):
    result = cli("graph", *flags)
    assert result.status == 2
    assert message in result.err


@pytest.mark.parametrize(
    ("name", "impressions", "clicks"),
    [
        ("ranklens", 235_200, 46_125),
        ("kuairand", 222_444, 100_008),
        ("open-bandit-bts", 20_000, 115),
        ("open-bandit-random", 20_000, 92),
    ],
)
def test_real_logs_give_expected_totals(cli, shared_data, name, impressions, clicks):
    cli("import", "clicks", shared_data / "clicks" / name / "events.csv.gz")
    cli("import", "items", shared_data / "clicks" / name / "items.csv")
    output = cli("graph", "--json").json()
    assert (output["totals"]["impressions"], output["totals"]["clicks"]) == (impressions, clicks)
    assert sum(row["score"] for row in output["items"] + output["users"]) == pytest.approx(1)
    assert output["findings"][-1].startswith("On this log the graph score")


def test_compare_uses_positions_with_scores_only(cli, log):
    assert cli("import", "clicks", "events.csv", "--log", "b").status == 0
    output = cli("graph", "--log", "default", "--compare", "b", "--scores-only", "--json").json()
    assert "clicks_over_expected" in [row["measure"] for row in output["measures"]]
