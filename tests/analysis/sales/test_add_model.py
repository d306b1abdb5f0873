"""The model declared in docs/add-a-model.md reaches every output."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rankdrift.analysis import charts
from rankdrift.analysis.sales import models, predict, regress
from rankdrift.analysis.sales.simulate import generated_panel
from support.paths import ROOT


@pytest.fixture
def model(monkeypatch):
    page = (ROOT / "docs" / "add-a-model.md").read_text(encoding="utf-8")
    model = eval(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], vars(models))
    monkeypatch.setattr(models, "MODELS", [*models.MODELS, model])
    return model


@pytest.fixture
def panel():
    """A panel whose sales follow the documented model with c = 2."""
    panel = generated_panel(2, works=20, weeks=4, off_chart=0).drop(columns="true_sales")
    noise = np.random.default_rng(0).normal(0, 10, len(panel))
    weight = 1 + 2 * np.sqrt(panel["search_rank"])
    return panel.assign(sales=(900 + 0.04 * panel["views"] * weight + noise).round())


def test_regress_fits_added_model(model, panel):
    result = regress(panel, permutations=9)
    row = result.to_dict()["models"][-1]
    assert (row["model"], row["c"], row["equation"]) == (model.name, 2, None)
    assert result.evidence["rank"].pooled.observed == pytest.approx(row["rmse"])
    assert [table.number for table in result.tables() if model.name in table.frame.index] == [1, 3]
    assert f"| {model.name} | - | 2.0 |" in result.to_markdown()


def test_predict_selects_added_model(model, panel):
    row = predict(panel, pd.DataFrame({"views": [20_000], "search_rank": 4})).rows.iloc[0]
    assert (row["model"], row["predicted"]) == (model.name, pytest.approx(4900, rel=0.01))


@pytest.mark.parametrize("draw_chart", [charts.rmse_against_c, charts.weekly_rmse])
def test_charts_use_declared_style(model, panel, draw_chart):
    (axes,) = draw_chart(regress(panel, permutations=0), "rank").axes
    (line,) = [line for line in axes.lines if line.get_label() == model.name]
    assert (line.get_marker(), line.get_color()) == ("P", "#56b4e9")


def test_model_without_c_is_fitted(model, panel):
    models.MODELS[-1] = replace(model, weight=lambda rank, c: 1 + 2 * np.sqrt(rank), has_c=False)
    row = regress(panel, permutations=9).to_dict()["models"][-1]
    assert (row["c"], row["a"]) == (None, pytest.approx(0.04, rel=0.01))


def test_report_shows_formula_and_predictions(model, panel, cli):
    panel.to_csv("panel.csv", index=False)
    assert cli("import", "panel", "panel.csv").status == 0
    assert cli("report", "-o", "report.html").status == 0
    html = Path("report.html").read_text(encoding="utf-8")
    assert model.formula in html
    assert f"Predicted by {model.name}" in html
