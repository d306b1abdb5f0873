"""Row selection, and validation of panels and conditions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdrift.analysis.sales import predict, regress
from rankdrift.analysis.sales.filtering import mark_excluded_rows
from rankdrift.analysis.sales.panel import validate_panel
from rankdrift.analysis.sales.simulate import generated_panel
from rankdrift.core.ranks import MAX_RANK
from rankdrift.errors import InputError


@pytest.fixture
def panel():
    return generated_panel(1, works=10, weeks=3, off_chart=0)


def run_regression(panel, **options):
    return regress(panel, permutations=0, **options)


def test_every_excluded_row_has_reason(panel):
    panel["search_state"] = "ranked"
    panel.loc[0, ["sales", "cutoff"]] = np.nan, 300
    panel.loc[1, "sales"] = np.nan
    panel.loc[2, "views"] = np.nan
    for start, state in ((3, "absent"), (6, "blocked"), (9, None)):
        panel.loc[start : start + 2, ["search_rank", "search_state"]] = np.nan, state
    panel.loc[12:14, "snippet_chars"] = np.nan
    result = run_regression(panel, exclude=["generated-0005"])
    assert result.left_out_counts.set_index("reason")["rows"].to_dict() == {
        **dict.fromkeys(["below_cutoff", "not_collected", "no_views"], 1),
        **dict.fromkeys(["absent", "search_failed", "no_rank", "no_snippet", "excluded"], 3),
    }
    assert len(result.predictions) + result.rows_dropped == len(panel)
    assert any("absent" in note and "generated-0001" in note for note in result.notes)
    assert len(run_regression(panel, without=["rank", "snippet"]).predictions) == 27


def test_panel_without_search_columns_fits_only_baseline(panel):
    result = run_regression(panel[["work", "week", "sales", "views"]])
    assert list(result.models["model"]) == ["baseline"]
    assert "search rank models were not run" in result.summary()


def test_weekly_search_columns_add_over_time_analysis(panel):
    panel = panel.assign(
        search_gap_days=40,
        weekly_search_rank=panel["week"].where(panel["week"] > 1) + panel["search_rank"],
        weekly_snippet_chars=panel["snippet_chars"],
        weekly_search_gap_days=panel["week"],
    )
    record = run_regression(panel).to_dict()
    assert (record["rows"], record["search_gap_days"]["max"]) == (30, 40)
    over_time = record["over_time"]
    assert (over_time["rows"], over_time["search_gap_days"]) == (20, {"median": 2.5, "max": 3})
    assert over_time["changing_works"] == {"rank": 10, "snippet": 0}


def test_positions_and_dates_equal_ranks_and_week_numbers(panel):
    other = panel.drop(columns="search_rank").assign(
        search_position=panel["search_rank"] + 1,
        week=pd.Timestamp("2017-10-02") + pd.to_timedelta(panel["week"] * 7, "D"),
    )
    assert run_regression(other).to_dict() == run_regression(panel).to_dict()


def test_ranks_beyond_ctr_curve_are_reported(panel):
    panel.loc[0:2, "search_rank"] = 600
    result = run_regression(panel)
    assert result.to_dict()["ctr"]["rows_past_curve"] == 3
    assert any("rank_exp was tried up to c = 0.3" in note for note in result.notes)
    assert np.isfinite(result.models[["rmse", "nested_rmse"]]).all(axis=None)


def test_max_rank_skips_model_that_overflows_for_every_c(panel):
    panel.loc[0:2, "search_rank"] = MAX_RANK
    result = regress(panel, permutations=9)
    assert "rank_exp" not in set(result.models["model"])
    assert "rank_exp was not run" in result.summary()
    assert np.isfinite(result.models[["rmse", "nested_rmse"]]).all(axis=None)
    assert np.isfinite(predict(panel, panel[3:4]).rows["high"]).all()


@pytest.mark.parametrize("column", ["search_rank", "snippet_chars"])
@pytest.mark.parametrize("value", [1200, 10**6, 10**18])
def test_one_extreme_search_value_does_not_fail(column, value):
    panel = generated_panel(1, works=18, weeks=3)
    outlier = panel["work"][panel["sales"].idxmax()]
    extreme = panel.assign(**{column: panel[column].mask(panel["work"] == outlier, value)})
    result = regress(extreme, permutations=3)
    assert np.isfinite(result.models[["rmse", "nested_rmse"]]).all(axis=None)
    actual, expected = (regress(p, exclude=[outlier], permutations=0) for p in (extreme, panel))
    assert actual.to_dict() == expected.to_dict()


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        (lambda p: p.drop(columns="views"), "lacks the column views"),
        (lambda p: p[:0], "no rows"),
        (lambda p: p[:6], "known for 2 works"),
        (lambda p: pd.concat([p, p[4:5]]), "week 2 of 'generated-0001' more than once"),
        (lambda p: p.assign(views=-1), "views must be a number from 0"),
        (lambda p: p.assign(sales="many"), "row 0 has many"),
        (lambda p: p.assign(sales=np.inf), "row 0 has inf"),
        (lambda p: p.assign(search_rank=1.5), "must be an integer"),
        (lambda p: p.assign(work=None), "no value for work"),
        (lambda p: p.rename(columns={"search_rank": "rank"}), "ambiguous"),
        (lambda p: p.assign(search_position=p["search_rank"] + 2), "disagree"),
        (lambda p: p.assign(sales=np.nan, cutoff=9000), "on the chart.*rankdrift import sales"),
        (lambda p: p.assign(sales=np.nan), "No work has sales.*rankdrift status"),
        (lambda p: p.assign(views=np.nan), "complete week of Wikipedia views"),
    ],
)
def test_regress_rejects_invalid_panel(panel, transform, message):
    with pytest.raises(InputError, match=message):
        run_regression(transform(panel))


@pytest.mark.parametrize(
    ("curve", "message"),
    [
        ("mine", "Unknown click-through curve ctr='mine'"),
        (pd.DataFrame({"position": [1, 3], "ctr": [0.3, 0.1]}), "none skipped"),
        (pd.DataFrame({"position": [1, 2], "ctr": [30, 10]}), "ctr must be"),
        (pd.DataFrame({"position": [1, 2], "ctr": [0.3, 0]}), "ctr must be"),
        (pd.DataFrame({"position": [1]}), "ctr_percent"),
    ],
)
def test_regress_rejects_invalid_ctr_curve(panel, curve, message):
    with pytest.raises(InputError, match=message):
        run_regression(panel, ctr=curve)


def test_built_in_curves_equal_the_published_rates(panel, shared_data):
    published = pd.read_csv(shared_data / "regression" / "ctr-curves.csv")
    for name, rates in published.groupby("curve"):
        built_in = run_regression(panel, ctr=name).ctr_curve["ctr"]
        assert list(built_in) == pytest.approx(list(rates["ctr_percent"] / 100))


@pytest.mark.parametrize(
    ("condition", "row_count"),
    [
        ("week <= 2", 20),
        ("1 < week < 3 or work == 'generated-0000'", 12),
        ("work not in ('generated-0000', 'generated-0001') and not week == 1", 16),
        ("work in ('generated-0000')", 3),
        ("views != -1", 29),
        ("not views < 0", 29),
    ],
)
def test_condition_selects_expected_row_count(panel, condition, row_count):
    panel.loc[29, "views"] = np.nan
    assert (
        ~mark_excluded_rows(validate_panel(panel), condition, [])["excluded"]
    ).sum() == row_count


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "open('made', 'w') == week"}, "Cannot parse"),
        ({"where": "views.size > 0"}, "Cannot parse"),
        ({"where": "(" * 900 + "week > 0" + ")" * 900}, "Cannot parse"),
        ({"where": "weak > 1"}, "no column 'weak'"),
        ({"where": "week == '1'"}, "number with text"),
        ({"where": "work != 'generated-001'"}, "no work named"),
        ({"where": "week > 99"}, "No rows remain"),
        ({"exclude": ["generated-001"]}, "Did you mean"),
        ({"without": ["views"]}, "without='views'; expected 'rank' or 'snippet'"),
    ],
)
def test_regress_rejects_invalid_filters(panel, options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        run_regression(panel, **options)
    assert not list(tmp_path.iterdir())


ROWS = validate_panel(generated_panel(1, works=3, weeks=2))
TOKENS = ["week", "work", "cutoff", "search_state", "<", "==", "in", "not", "and", "1", "'a'", "()"]


@given(st.lists(st.sampled_from(TOKENS) | st.text(max_size=2), max_size=5))
def test_arbitrary_condition_returns_mask_or_raises_input_error(tokens):
    try:
        assert mark_excluded_rows(ROWS, " ".join(tokens), [])["excluded"].dtype == bool
    except InputError as error:
        assert str(error)
