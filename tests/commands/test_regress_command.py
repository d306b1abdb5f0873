"""`rankdrift regress`, on a generated panel."""

from pathlib import Path

import pandas as pd
import pytest

from rankdrift.analysis.sales import regress
from rankdrift.analysis.sales.simulate import generated_panel

PANEL = generated_panel(11, works=24, weeks=4, rank_effect=1).drop(columns="true_sales")


@pytest.fixture
def panel_cli(cli):
    PANEL.to_csv("panel.csv", index=False)
    assert cli("import", "panel", "panel.csv").status == 0
    return cli


def test_summary_contains_findings_and_four_tables(panel_cli):
    first, second = panel_cli("regress"), panel_cli("regress")
    assert (first.status, first.out) == (0, second.out)
    for part in ("Search rank: evidence", "Table 1.", "Table 4.", "(from 0)", "Tobit", "drive"):
        assert part in " ".join(first.out.split())


def test_json_output_equals_python_result(panel_cli):
    actual = panel_cli(
        *("regress", "--json", "--seed", 3, "--where", "week < 4", "--where", "views > 0"),
        *("--exclude", "generated-0002", "--ctr", "sistrix_2020"),
    ).json()
    assert actual.pop("provenance")["settings"]["exclude"] == ["generated-0002"]
    expected = regress(
        PANEL, seed=3, where="week < 4", exclude=["generated-0002"], ctr="sistrix_2020"
    )
    assert actual == expected.to_dict()
    assert list(actual["models"][0]["weekly_rmse"]) == ["1", "2", "3"]


@pytest.mark.parametrize("text", ["position,ctr\n2,0.1\n1,0.1\n", "position,ctr_percent\n1,10\n"])
def test_constant_custom_curve_equals_baseline(panel_cli, text):
    Path("curve.csv").write_text(text)
    baseline, *_, by_ctr = panel_cli("regress", "--json", "--ctr", "curve.csv").json()["models"][:5]
    assert by_ctr["rmse"] == pytest.approx(baseline["rmse"])
    assert by_ctr["a"] == pytest.approx(baseline["a"] / 10)


def test_regress_writes_csv_markdown_and_latex(panel_cli):
    result = panel_cli("regress", "--csv", "t.csv", "--markdown", "t.md", "--latex", "t.tex")
    assert result.status == 0
    table = pd.read_csv("t.csv", index_col="model")
    cell = f"{table['rmse']['rank_exp']:,.0f}"
    assert (len(table), table.columns[-1]) == (8, "rmse_week_4")
    markdown, latex = Path("t.md").read_text(), Path("t.tex").read_text()
    assert markdown.count("| baseline |") == latex.count("\nbaseline &") == 4
    assert "| search rank |" in markdown and "search rank &" in latex
    assert f"| {cell} |" in markdown
    assert f"& {cell} &" in latex
    assert r"rank\_exp" in latex


def test_imported_covariate_is_used_as_control(cli):
    panel = PANEL.assign(genre=["a", "b", "c"] * (len(PANEL) // 3))
    panel.to_csv("panel.csv", index=False)
    cli("import", "panel", "panel.csv")
    actual = cli("regress", "--json", "--control", "genre", "--permutations", 0).json()
    assert actual.pop("provenance")["settings"]["controls"] == ["genre"]
    assert actual == regress(panel, controls=["genre"], permutations=0).to_dict()
    assert "Covariates: genre." in cli("regress", "--control", "budget").err


def test_many_weeks_are_printed_in_blocks():
    result = regress(generated_panel(1, works=6, weeks=30, off_chart=0), permutations=0)
    lines = [line.split() for line in result.tables()[2].to_text().splitlines()]
    weeks = [word for line in lines if line[:1] == ["model"] for word in line[1:]]
    assert weeks == [*map(str, range(1, 31)), "mean", "nested", "mean"]


@pytest.mark.parametrize(
    "options",
    [
        ("--latex", "rankdrift.db"),
        ("--csv", "t", "--markdown", "./t"),
        ("--markdown", "no/such/directory.md"),
        ("--ctr", "missing.csv"),
        ("--where", "week = 1"),
        ("--panel", "other"),
    ],
)
def test_invalid_options_exit_with_status_2_and_preserve_database(panel_cli, options):
    result = panel_cli("regress", *options)
    assert (result.status, result.out) == (2, "")
    assert panel_cli("regress", "--permutations", 0).status == 0


def test_progress_counts_every_permutation():
    calls = []
    regress(PANEL, permutations=70, progress=lambda *call: calls.append(call))
    assert calls == [(50, 140), (70, 140), (120, 140), (140, 140)]
