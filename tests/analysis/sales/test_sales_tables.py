"""The paper's tables and the nested errors, against one statsmodels fit for each fold."""

import json
import runpy
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

from rankdrift.analysis.sales import regress
from rankdrift.analysis.sales.linear_fits import predict_out_of_fold
from rankdrift.analysis.sales.simulate import generated_panel
from support.paths import ROOT

reference = SimpleNamespace(**runpy.run_path(ROOT / "benchmarks" / "sales_reference.py"))


def build_small_panel(seed=3, **settings):
    panel = generated_panel(seed, **{"works": 6, "weeks": 2, "rank_effect": 0.5, **settings})
    return panel.dropna(subset="sales").reset_index(drop=True)


def run_regression(panel, **options):
    return regress(panel, permutations=0, **options)


def assert_tables_equal(actual, expected):
    for actual_model, expected_model in zip(actual, expected, strict=True):
        assert (actual_model["model"], actual_model["c"]) == (
            expected_model["model"],
            expected_model["c"],
        )
        for key in expected_model.keys() - {"model", "c"}:
            assert actual_model[key] == pytest.approx(expected_model[key], rel=0, abs=1e-6)


def assert_pooled_rmse_matches_reference(result, panel):
    for model in result.to_dict()["models"]:
        rmse, c = reference.find_best_c(panel, model["model"])
        assert (model["c"], model["rmse"]) == (c, pytest.approx(rmse, rel=1e-6))


@pytest.mark.parametrize("name", ["films-2010", "synthetic"])
def test_regress_command_matches_expected_tables(cli, shared_data, name):
    directory = shared_data / "regression"
    assert cli("import", "panel", directory / f"{name}.csv").status == 0
    actual = cli("regress", "--json").json()["models"]
    expected = json.loads((directory / f"{name}.expected.json").read_text())["models"]
    assert_tables_equal(actual, expected)


def test_pooled_and_weekly_tables_match_statsmodels():
    panel = build_small_panel(works=7)
    actual = run_regression(panel).to_dict()["models"]
    assert actual[0]["weekly_rmse"]
    assert_tables_equal(actual, reference.compute_tables(panel))


def test_coefficients_and_held_out_predictions_match_statsmodels():
    panel = build_small_panel(works=12, weeks=4)
    result = run_regression(panel)
    is_held_out = (panel["work"] == panel["work"][0]).to_numpy()
    for model in result.models.itertuples():
        x = sm.add_constant(reference.compute_weighted_views(panel, model.model, model.c))
        assert [model.b, model.a] == pytest.approx(list(sm.OLS(panel["sales"], x).fit().params))
        training_fit = sm.OLS(panel["sales"][~is_held_out], x[~is_held_out]).fit()
        predicted = result.predictions[model.model]
        assert list(predicted[is_held_out]) == pytest.approx(
            list(training_fit.predict(x[is_held_out]))
        )
        by_work = ((predicted - panel["sales"]) ** 2).groupby(panel["work"]).mean() ** 0.5
        assert model.mean_work_rmse == pytest.approx(by_work.mean())


def test_nested_rmse_matches_reference():
    panel = build_small_panel(seed=5, off_chart=0.1)
    result = run_regression(panel)
    for model in result.models.itertuples():
        assert model.nested_rmse == pytest.approx(
            reference.compute_nested_rmse(panel, model.model), 1e-9
        )
    assert (result.models["nested_rmse"] > result.models["rmse"] * 1.001).any()
    week = result.weekly.set_index(["model", "week"]).loc["rank_power", 2]
    expected = reference.compute_nested_rmse(panel[panel["week"] == 2], "rank_power")
    assert week["nested_rmse"] == pytest.approx(expected, rel=1e-9)


def test_more_than_200_works_use_ten_outer_folds():
    panel = build_small_panel(works=201, weeks=1, off_chart=0)
    fold = pd.Series(np.arange(201) % 10)
    nested = run_regression(panel).models.set_index("model")["nested_rmse"]
    squares = 0
    for is_held_out in (fold.to_numpy() == index for index in range(10)):
        c = run_regression(panel[~is_held_out]).models.set_index("model")["c"]["rank_power"]
        x = reference.compute_weighted_views(panel, "rank_power", c)
        squares += reference.compute_squared_error(x, panel["sales"].to_numpy(), is_held_out)
    assert nested["rank_power"] == pytest.approx(np.sqrt(squares / 201), rel=1e-9)


def test_varying_ranks_use_middle_week_in_tables_and_weekly_values_over_time():
    panel = build_small_panel(weeks=4, off_chart=0, rank_changes=0.6)
    result = run_regression(panel)
    middle = panel[panel["week"] == 2].set_index("work")["search_rank"]
    assert_pooled_rmse_matches_reference(
        result, panel.assign(search_rank=panel["work"].map(middle))
    )
    assert_pooled_rmse_matches_reference(result.over_time, panel)


@pytest.mark.parametrize("column", ["sales", "views"])
def test_pooled_rmse_is_accurate_with_extreme_outlier(column):
    panel = build_small_panel(works=7)
    panel.loc[4, column] *= 1e6
    assert_pooled_rmse_matches_reference(run_regression(panel), panel)


def test_tables_include_zero_views_empty_snippets_and_negative_sales():
    panel = build_small_panel(works=7)
    panel.loc[0, "views"] = 0
    panel.loc[3, "sales"] = -12
    panel.loc[panel["work"] == panel["work"].iloc[-1], "snippet_chars"] = 0
    result = run_regression(panel)
    assert result.rows_dropped == 0
    assert_pooled_rmse_matches_reference(result, panel)


def test_three_works_give_the_pooled_tables():
    panel = build_small_panel(works=3, weeks=5, off_chart=0).assign(
        search_rank=np.repeat([0, 1, 4], 5)
    )
    result = run_regression(panel)
    assert_pooled_rmse_matches_reference(result, panel)
    assert [table.number for table in result.tables()] == [1, 2]


def test_constant_ranks_tie_at_the_smallest_c():
    result = regress(build_small_panel(works=20).assign(search_rank=3), permutations=19)
    models = result.models.set_index("model")
    assert list(models["c"][["rank_log", "rank_power", "rank_exp"]]) == [0.1] * 3
    assert list(models["rmse"][:5]) == pytest.approx([models["rmse"]["baseline"]] * 5)
    assert result.evidence["rank"].pooled.p == 1


def test_result_is_independent_of_row_order():
    panel = generated_panel(8, works=20, weeks=5, rank_changes=0.2)
    shuffled = panel.sample(frac=1, random_state=1)
    assert regress(shuffled, permutations=60).to_dict() == regress(panel, permutations=60).to_dict()


@given(
    st.lists(st.tuples(st.integers(1, 50), st.integers(-99, 999)), min_size=4, max_size=9),
    st.integers(0, 14),
)
def test_out_of_fold_predictions_match_exact_arithmetic_with_outlier(points, exponent):
    points = [(points[0][0] * 10**exponent, points[0][1]), *points[1:]]
    x, y = np.array(points, dtype=float).T
    actual = predict_out_of_fold(x[:, None], y, np.arange(len(x)))[:, 0]
    for index, (held_out_x, _) in enumerate(points):
        training = points[:index] + points[index + 1 :]
        mean_x, mean_y = (
            Fraction(sum(values), len(training)) for values in zip(*training, strict=True)
        )
        centered_xx = sum((a - mean_x) ** 2 for a, _ in training)
        slope = (
            sum((a - mean_x) * (b - mean_y) for a, b in training) / centered_xx
            if centered_xx
            else 0
        )
        expected = float(mean_y + slope * (held_out_x - mean_x))
        assert actual[index] == pytest.approx(expected, rel=1e-9, abs=1e-10 * held_out_x + 1e-8)
