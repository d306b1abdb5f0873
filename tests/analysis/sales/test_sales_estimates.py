"""Analyses of sales that are estimated from chart ranks, on generated panels."""

import numpy as np
import pandas as pd
import pytest

from rankdrift.analysis.sales import predict, regress
from rankdrift.analysis.sales.simulate import generated_panel


@pytest.fixture(scope="module")
def panel():
    """A generated panel as a top 30 of each week, with the exponent left to the test."""
    panel = generated_panel(seed=1, rank_effect=0.5)
    return panel.assign(chart_rank=panel.groupby("week")["sales"].rank(ascending=False))


def convert_ranks(panel, exponent):
    demand = 1000 * panel["chart_rank"] ** -exponent
    return panel.assign(sales=demand.where(panel["chart_rank"] <= 30), cutoff=1000 * 30**-exponent)


def get_rank_effect(panel):
    return regress(panel, permutations=0).evidence["rank"].estimate.interval.effect


def test_sensitivity_equals_a_regression_with_that_exponent(panel):
    result = regress(convert_ranks(panel, 0.86).assign(sales_basis="power_law"), permutations=0)
    records = pd.DataFrame(result.to_dict()["sales_estimates"]["sensitivity"])
    effects = records[records["feature"] == "rank"].set_index("exponent")["effect"]
    assert list(effects.index) == [0.5, 0.86, 1.2]
    assert effects[0.5] == pytest.approx(get_rank_effect(convert_ranks(panel, 0.5)), rel=1e-4)
    assert "With exponents 0.5, 0.86, 1.2" in result.findings()[-1]
    for text in (result.summary(), result.to_markdown(), result.to_latex()):
        assert "estimates of relative demand" in " ".join(text.split())


def test_scale_of_each_chart_does_not_change_the_effect(panel):
    rows = convert_ranks(panel, 0.86)
    is_second_chart = rows["search_rank"] >= 2
    rows["sales_chart"] = np.where(is_second_chart, "Paper", "Cloth")
    scaled = rows.copy()
    scaled.loc[is_second_chart, ["sales", "cutoff"]] *= 10
    assert get_rank_effect(scaled) == pytest.approx(get_rank_effect(rows), rel=1e-4)


def test_only_estimates_are_labelled(panel):
    new = pd.DataFrame({"views": [20_000]})
    assert "Sales are estimates" in predict(panel.assign(sales_basis="interpolated"), new).summary()
    assert regress(panel, permutations=0).to_dict()["sales_estimates"] is None
