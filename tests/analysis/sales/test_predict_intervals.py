"""Model selection and interval coverage of `predict`."""

import numpy as np
import pandas as pd
import pytest

from rankdrift.analysis.sales import predict, regress
from rankdrift.analysis.sales.simulate import generated_panel
from rankdrift.errors import InputError

WEEK = pd.DataFrame({"views": [20_000], "week": 3, "search_rank": 2, "snippet_chars": 120})


def assert_coverage_calibrated(parts):
    rows = pd.concat(parts, ignore_index=True)
    is_covered = rows["actual"].between(rows["low"], rows["high"])
    assert 0.85 <= is_covered.mean() <= 0.95
    assert is_covered.groupby(pd.qcut(rows["predicted"], 4)).mean().min() >= 0.8
    assert_bounds_ordered(rows)


def assert_bounds_ordered(rows):
    assert np.isfinite(rows[["low", "predicted", "high"]]).all(axis=None)
    assert (rows["low"] >= 0).all()
    assert rows["predicted"].between(rows["low"], rows["high"]).all()


@pytest.mark.parametrize("settings", [{"off_chart": 0}, {}, {"heavy_tails": True}])
def test_intervals_cover_held_out_generated_works(settings):
    parts = []
    for seed in range(8):
        panel = generated_panel(seed, works=106, rank_effect=0.5, **settings)
        training, new = panel[: 46 * 12], panel[46 * 12 :]
        parts.append(predict(training, new).rows.assign(actual=new["true_sales"]))
    assert_coverage_calibrated(parts)


def test_held_out_films_have_calibrated_totals_and_intervals(shared_data):
    films = pd.read_csv(shared_data / "regression" / "films-2010.csv")
    folds = films.groupby(pd.factorize(films["work"])[0] % 5)
    rows = pd.concat(
        predict(films.drop(new.index), new).rows.assign(actual=new["sales"]) for _, new in folds
    )
    assert_coverage_calibrated([rows])
    totals = rows.groupby("week")[["predicted", "actual"]].sum()
    assert (totals["predicted"] / totals["actual"]).between(0.7, 1.4).all()


def test_censored_weeks_are_predicted_below_cutoff():
    parts = []
    for seed in range(5):
        panel = generated_panel(seed, rank_effect=0.5)
        censored_sales = panel["true_sales"][panel["sales"].isna()].to_numpy()
        parts.append(predict(panel).rows.assign(actual=censored_sales))
        assert (parts[-1]["high"] <= panel["cutoff"][0]).all()
    assert_coverage_calibrated(parts)


def test_predict_selects_model_with_lowest_held_out_error():
    panel = generated_panel(2, off_chart=0)
    noise = np.random.default_rng(0).normal(0, 30, len(panel))
    panel["sales"] = 900 + 0.04 * panel["views"] * 1.3 ** panel["search_rank"] + noise
    result = predict(panel, WEEK)
    models = regress(panel, permutations=0).models
    assert list(result.candidates["model"]) == [
        *models["model"],
        "poisson",
        "poisson_search",
        "log_log",
    ]
    assert list(result.candidates["nested_rmse"][:8]) == pytest.approx(list(models["nested_rmse"]))
    assert result.rows["model"][0] == "rank_exp"
    assert result.rows["predicted"][0] == pytest.approx(900 + 800 * 1.3**2, rel=0.01)
    assert result.rows["inputs"][0] == "views, search_rank"
    assert "rank_exp with c = 0.3" in result.summary()
    assert "does not use week or snippet_chars" in result.summary()


def test_power_law_selects_log_linear_model():
    panel = generated_panel(2, off_chart=0)
    panel["sales"] = panel["views"] ** 0.7 * (panel["search_rank"] + 1) * 0.9 ** panel["week"]
    row = predict(panel, WEEK).rows.iloc[0]
    assert row["model"] in ("poisson_search", "log_log")
    assert row["predicted"] == pytest.approx(20_000**0.7 * 3 * 0.9**3, rel=1e-4)


def test_rows_use_available_inputs_and_preserve_index():
    panel = generated_panel(2, rank_effect=1)
    new = pd.DataFrame(
        {"views": [9e3, 9e3, 5e6, 0], "search_rank": [4, None, 0, 0]}, index=[7, 7, 2, 1]
    )
    rows = predict(panel, new).rows
    assert list(rows.index) == [7, 7, 2, 1]
    assert list(rows["extrapolated"]) == [False, False, True, True]
    assert not rows["model"].iloc[1].startswith(("rank", "snippet"))
    for index in range(4):
        single_row = predict(panel, new[index : index + 1]).rows
        assert single_row["high"].iloc[0] == pytest.approx(rows["high"].iloc[index])
    assert_bounds_ordered(rows)


@pytest.mark.parametrize(
    "transform",
    [
        lambda p: p[:36],
        lambda p: p.assign(search_rank=0),
        lambda p: p.assign(snippet_chars=0),
        lambda p: p.assign(views=0),
        lambda p: p.assign(views=p["views"].mask(p.index % 7 == 0, 0)),
        lambda p: p.assign(sales=p["sales"].mask(p.index == 30, 1e9)),
        lambda p: p.assign(views=p["views"].mask(p.index == 30, 2e10)),
        lambda p: p.assign(sales=p["sales"] - 900),
        lambda p: p.assign(sales=p["sales"] * 0 + 500),
        lambda p: p.assign(sales=p["sales"].where(p.index == 30, 0)),
    ],
)
@pytest.mark.parametrize("off_chart", [0, 0.1])
def test_degenerate_panels_give_finite_ordered_bounds(transform, off_chart):
    panel = transform(generated_panel(2, off_chart=off_chart))
    new = pd.concat([WEEK, WEEK.assign(views=0, snippet_chars=0)])
    assert_bounds_ordered(predict(panel, new).rows)
    if panel["sales"].isna().any():
        assert_bounds_ordered(predict(panel).rows)


def test_higher_level_widens_interval():
    narrow, wide = (predict(generated_panel(2), WEEK, level=level).rows for level in (0.5, 0.95))
    assert wide["low"][0] < narrow["low"][0] < narrow["high"][0] < wide["high"][0]


@pytest.mark.parametrize(
    ("new", "options", "message"),
    [
        (None, {}, "no rows to predict"),
        (WEEK.drop(columns="views"), {}, "lacks the column views"),
        (WEEK.assign(views=np.nan), {}, "views must be"),
        (WEEK, {"level": 90}, "level must be"),
    ],
)
def test_predict_rejects_invalid_arguments(new, options, message):
    with pytest.raises(InputError, match=message):
        predict(generated_panel(2, off_chart=0), new, **options)
