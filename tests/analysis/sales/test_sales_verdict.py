"""The reverse regression, controls and the elasticity of views, on generated panels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from rankdrift.analysis.sales import regress
from rankdrift.analysis.sales.effects import Effect, Interval
from rankdrift.analysis.sales.simulate import generated_panel
from rankdrift.errors import InputError

SEARCH_TERMS = "np.log(snippet_chars) + np.log1p(search_rank)"


@pytest.fixture
def panel():
    """A panel with no rank effect, in which the genre determines both rank and sales."""
    panel = generated_panel(3, works=60, weeks=4, off_chart=0)
    genre = np.random.default_rng(0).integers(0, 3, 60).repeat(4)
    return panel.assign(
        genre=np.array(["drama", "comedy", "horror"])[genre],
        genre_code=genre,
        budget=np.random.default_rng(1).lognormal(17, 1, 60).repeat(4),
        search_rank=panel["search_rank"] + 6 * genre,
        sales=panel["sales"] * 3.0**genre,
    )


@pytest.mark.parametrize(
    ("direct", "reverse", "expected"),
    [
        ((1, 2), (-2, -1), "evidence"),
        ((-2, -1), (1, 2), "evidence"),
        ((1, 2), (1, 2), "inconclusive"),
        ((1, 2), (-2, 1), "inconclusive"),
        ((1, 2), None, "inconclusive"),
        ((-1, 2), (-2, -1), "no evidence"),
        (None, None, "too little data"),
    ],
)
def test_verdict_requires_intervals_of_opposite_signs(direct, reverse, expected):
    direct, reverse = (pair and Interval(np.mean(pair), *pair) for pair in (direct, reverse))
    assert Effect(direct, reverse=reverse).verdict == expected


def test_reverse_effect_matches_ols_on_uncensored_rows():
    panel = generated_panel(4, rank_effect=0.5)
    formula = f"np.log(views) ~ np.log(sales) + week + {SEARCH_TERMS}"
    expected = smf.ols(formula, panel.dropna()).fit().params.iloc[-1]
    assert regress(panel, permutations=0).effects["reverse_effect"][0] == pytest.approx(expected)


def test_rank_that_only_follows_popularity_is_inconclusive():
    panel = generated_panel(0, works=300, weeks=3, popular_rank_higher=0.8, view_noise=0.6)
    record = regress(panel, permutations=0).to_dict()["evidence"]["rank"]
    assert (record["verdict"], record["high"] < 0) == ("inconclusive", True)
    assert "would also give it more views at equal sales" in record["sentence"]


@pytest.mark.parametrize(
    ("controls", "terms"),
    [
        (["genre"], "genre"),
        (["C(genre_code)", "budget"], "genre + I(budget / 1e8)"),
        (["genre_code", "log(budget)", "genre"], "genre + np.log(budget)"),
    ],
)
def test_controls_match_ols_and_remove_confounding(panel, controls, terms):
    plain, controlled = (regress(panel, controls=c, permutations=0) for c in ((), controls))
    assert [r.evidence["rank"].verdict for r in (plain, controlled)] == ["evidence", "no evidence"]
    for column, outcome, regressor in (
        ("effect", "sales", "views"),
        ("reverse_effect", "views", "sales"),
    ):
        formula = f"np.log({outcome}) ~ np.log({regressor}) + week + {terms} + {SEARCH_TERMS}"
        expected = smf.ols(formula, panel).fit().params.iloc[-1]
        assert controlled.effects[column][0] == pytest.approx(expected)
    pd.testing.assert_frame_equal(plain.models, controlled.models)


def test_rows_with_unknown_control_are_counted_and_omitted(panel):
    result = regress(panel.assign(budget=panel["budget"][8:]), controls="budget", permutations=0)
    expected = regress(panel[8:], controls="budget", permutations=0)
    assert result.effects["high"][0] == pytest.approx(expected.effects["high"][0])
    assert any("8 rows in which a control is unknown" in note for note in result.notes)
    assert len(result.predictions) == len(panel)


def test_single_work_and_censored_categories_do_not_affect_the_estimate():
    panel = generated_panel(3, rank_effect=0.5).assign(label="common")
    panel.loc[:11, ["label", "sales"]] = ["censored", np.nan]
    panel.loc[12:23, "label"] = "single"
    actual, expected = (
        regress(rows, controls=["label"], permutations=0).effects.iloc[0]
        for rows in (panel, panel[12:])
    )
    assert actual["high"] == pytest.approx(expected["high"])
    assert actual["high"] - actual["low"] < 1


@pytest.mark.parametrize(
    ("control", "message"),
    [
        ("Budget", "no values in a column 'Budget'.*genre, genre_code, budget"),
        ("sales", "already in the regression"),
        ("log(genre_code)", "must be a positive number"),
        ("mixed", "week 2 of 'generated-0000' has 'TBD'"),
        ("C(true_sales)", "the limit is 100"),
    ],
)
def test_invalid_control_is_rejected(panel, control, message):
    panel["mixed"] = panel["budget"].astype(str).mask(panel.index == 1, "TBD")
    with pytest.raises(InputError, match=message):
        regress(panel, controls=[control], permutations=0)


def test_exports_include_effects_and_escape_control_names(panel):
    result = regress(
        panel.assign(**{"<a>_$%": panel["budget"]}), controls=["<a>_$%"], permutations=0
    )
    effect = f"{result.effects['effect'][0]:.3f}"
    assert f"| search rank | {effect} |" in result.to_markdown()
    assert r"week, \<a\>\_\$%" in result.to_markdown()
    assert f"search rank & {effect} &" in result.to_latex()
    assert r"\textless{}a\textgreater{}\_\$\%" in result.to_latex()
    assert result.to_latex().count("%") == result.to_latex().count(r"\%")


def test_panel_without_ranks_reports_elasticity_and_error_of_the_mean(panel):
    panel = panel[["work", "week", "sales", "views"]]
    result = regress(panel)
    record = result.to_dict()["views"]
    expected = smf.ols("np.log(sales) ~ week + np.log(views)", panel).fit().params.iloc[-1]
    assert record["low"] < record["elasticity"] == pytest.approx(expected)
    means = panel["work"].map(lambda work: panel["sales"][panel["work"] != work].mean())
    assert record["mean_rmse"] == pytest.approx(np.sqrt(((means - panel["sales"]) ** 2).mean()))
    assert record["rmse"] == pytest.approx(result.models["rmse"][0])
    assert f"elasticity {expected:.2f}" in result.findings()[0]
    assert "too little data" not in result.summary()
