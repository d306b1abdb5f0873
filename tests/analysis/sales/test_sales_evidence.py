"""Effects, intervals and permutation tests, on generated panels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import optimize, stats

from rankdrift.analysis.sales import regress
from rankdrift.analysis.sales.simulate import generated_panel
from rankdrift.presentation.sales.findings import format_verdict

FORMULA = "np.log(sales) ~ np.log(views) + week + np.log(snippet_chars) + np.log1p(search_rank)"


def compute_evidence(panel, feature="rank"):
    return regress(panel, permutations=0).evidence[feature]


def compute_jackknife_margin(panel, estimate):
    """Return the interval's half-width, computed by refitting without each work."""
    estimates = np.array(
        [estimate(panel[panel["work"] != work]) for work in panel["work"].unique()]
    )
    error = np.sqrt((len(estimates) - 1) * np.mean((estimates - estimate(panel)) ** 2))
    others = "np.log1p(search_rank) ~ np.log(views) + week + np.log(snippet_chars)"
    uncensored = panel.dropna(subset="sales")
    leverage = (smf.ols(others, uncensored).fit().resid ** 2).groupby(uncensored["work"]).sum()
    return stats.t.ppf(0.975, leverage.sum() ** 2 / (leverage**2).sum() - 1) * error


def estimate_ols_effect(panel):
    return smf.ols(FORMULA, panel).fit().params.iloc[-1]


def estimate_tobit_effect(panel):
    censored = panel["sales"].isna().to_numpy()
    start = smf.ols(FORMULA, panel.fillna({"sales": panel["cutoff"]})).fit()
    x, y = start.model.exog, start.model.endog
    basis, triangular = np.linalg.qr(x)

    def compute_loss(params):
        z = (y - basis @ params[:-1]) / np.exp(params[-1])
        return -np.where(censored, stats.norm.logcdf(z), -(z**2) / 2 - params[-1]).sum()

    optimum = optimize.minimize(compute_loss, [*(basis.T @ y), -0.5], method="BFGS", jac="3-point")
    return np.linalg.solve(triangular, optimum.x[:-1])[-1]


def test_ols_effect_and_jackknife_match_refits():
    panel = generated_panel(4, works=18, weeks=4, rank_effect=0.5, off_chart=0)
    estimate = compute_evidence(panel).estimate
    interval = estimate.interval
    assert interval.effect == pytest.approx(estimate_ols_effect(panel))
    assert interval.high - interval.effect == pytest.approx(
        compute_jackknife_margin(panel, estimate_ols_effect)
    )
    work, refit = estimate.drivers[0]
    assert refit.interval.effect == pytest.approx(estimate_ols_effect(panel[panel["work"] != work]))


def test_censored_effect_matches_reference_tobit():
    panel = generated_panel(4, works=20, weeks=4, rank_effect=0.5)
    interval = compute_evidence(panel).estimate.interval
    assert interval.effect == pytest.approx(estimate_tobit_effect(panel), abs=1e-5)
    margin = compute_jackknife_margin(panel, estimate_tobit_effect)
    assert interval.high - interval.effect == pytest.approx(margin, rel=0.05)


def test_censored_fit_removes_truncation_bias():
    panels = [generated_panel(seed, rank_effect=0.5) for seed in range(30)]
    censored = [compute_evidence(panel) for panel in panels]
    dropped = [compute_evidence(panel.dropna()).estimate.interval.effect for panel in panels]
    mean = np.mean([entry.estimate.interval.effect for entry in censored])
    assert mean == pytest.approx(0.5, abs=0.05)
    assert np.mean(dropped) < mean - 0.07
    assert np.mean([entry.verdict == "evidence" for entry in censored]) >= 0.7


@pytest.mark.parametrize("heavy_tails", [False, True])
def test_false_positive_rate_matches_significance_level(heavy_tails):
    effects = pd.concat(
        regress(generated_panel(seed, heavy_tails=heavy_tails), permutations=39, seed=seed).effects
        for seed in range(40)
    )
    # 80 tests of each kind at 5%: more than 9 false positives has a probability of 1/150.
    assert (effects["verdict"] == "evidence").sum() <= 9
    assert (effects[["permutation_p", "weekly_permutation_p"]] <= 0.05).sum().max() <= 9


@pytest.mark.parametrize("rank_changes", [0, 0.5])
def test_permutation_statistic_equals_refit_on_permuted_series(rank_changes):
    panel = generated_panel(2, works=9, weeks=3, off_chart=0, rank_changes=rank_changes)

    def run_regression(rows, **options):
        result = regress(rows, **options)
        return result.over_time if rank_changes else result

    evidence = run_regression(panel, permutations=4, seed=7).evidence["rank"]
    orders = np.random.default_rng([7, 0]).permuted(np.tile(np.arange(9), (4, 1)), axis=1)
    series = panel["search_rank"].to_numpy().reshape(9, 3)
    best = [
        run_regression(panel.assign(search_rank=series[order].ravel()), permutations=0)
        .models[1:5]
        .min()
        for order in (np.arange(9), *orders)
    ]
    for test, metric in ((evidence.pooled, "rmse"), (evidence.weekly, "weekly_mean")):
        errors = [entry[metric] for entry in best]
        assert [test.observed, *test.shuffled] == pytest.approx(errors)
        assert test.p == sum(error <= errors[0] for error in errors) / 5


def test_strong_effect_is_significant_in_every_test():
    evidence = regress(generated_panel(1, works=80, rank_effect=1), permutations=99).evidence[
        "rank"
    ]
    assert (evidence.verdict, evidence.pooled.p, evidence.weekly.p) == ("evidence", 0.01, 0.01)
    assert "as the paper expects" in format_verdict(evidence)


def test_negative_effect_is_reported_as_contradicting_paper():
    result = regress(generated_panel(1, snippet_effect=-1), permutations=0)
    assert "contradicting the paper" in result.findings()[1]
    assert "associations, not causes" in result.findings()[-1]


def test_outlier_work_is_reported_as_driver():
    panel = generated_panel(6, off_chart=0)
    is_outlier = panel["work"] == "generated-0007"
    panel.loc[is_outlier, "search_rank"] = 8
    panel.loc[is_outlier, "sales"] *= 40
    result = regress(panel, permutations=0)
    assert result.drivers["work"][0] == "generated-0007"
    assert any("One work, generated-0007" in note for note in result.notes)


@pytest.mark.parametrize(
    ("transform", "feature", "reason"),
    [
        (lambda p: p[: 14 * 12], "rank", "14 works"),
        (lambda p: p.assign(search_rank=0), "rank", "same search rank"),
        (lambda p: p.assign(search_rank=(p.index < 24) * 5), "rank", "one or two works"),
        (lambda p: p.assign(snippet_chars=p["search_rank"] + 1), "rank", "told apart"),
        (lambda p: p.assign(snippet_chars=0), "snippet", "not empty"),
        (lambda p: p.assign(views=0), "rank", "0 works"),
        (lambda p: p.drop(columns="snippet_chars"), "snippet", "no work"),
    ],
)
def test_insufficient_data_returns_reason_without_estimate(transform, feature, reason):
    result = regress(transform(generated_panel(1, off_chart=0)), permutations=9)
    record = result.to_dict()["evidence"][feature]
    assert (record["verdict"], record["effect"]) == ("too little data", None)
    assert reason in record["sentence"]
    assert "nan" not in result.summary().lower().split()
    assert np.isfinite(result.models.drop(columns=["model", "c"])).all(axis=None)


def test_nonpositive_rows_are_excluded_and_counted():
    panel = generated_panel(1, off_chart=0)
    panel.loc[0, "views"], panel.loc[1, "sales"], panel.loc[2, "sales"] = 0, 0, -3
    panel.loc[12:23, "snippet_chars"] = 0
    result = regress(panel, permutations=0)
    assert (result.effect_rows.nonpositive_rows, result.effect_rows.empty_snippet_rows) == (3, 12)
    kept = panel.drop([0, 1, 2, *range(12, 24)])
    assert result.effects["effect"][0] == pytest.approx(estimate_ols_effect(kept))


def test_exact_fit_reports_no_evidence():
    panel = generated_panel(1, off_chart=0)
    result = regress(panel.assign(sales=panel["views"] / 20), permutations=0)
    assert list(result.effects["verdict"]) == ["no evidence"] * 2
