"""Baseline measures and log comparison, tested on synthetic logs with known parameters."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import mannwhitneyu, spearmanr

from rankdrift.analysis.clicks import (
    compare_logs,
    estimate_position_curve,
    evaluate_graph,
    generate_log,
    score_graph,
)
from rankdrift.analysis.clicks.rates import estimate_smoothed_ctr
from rankdrift.core.json_codec import decode_json, encode_json
from rankdrift.errors import InputError


@pytest.fixture(scope="module")
def log():
    return generate_log(60_000, skew=0.5, categories=20)


@pytest.fixture(scope="module")
def evaluation(log):
    return evaluate_graph(log.events, log.items)


@pytest.mark.parametrize("examination", [None, [1, 0.4, 0.5, 0.2, 0.6]])
def test_position_model_recovers_true_curve_under_ranking_bias(examination):
    log = generate_log(1_000_000, skew=0.3, examination=examination, ranker_skill=2)
    fitted = estimate_position_curve(log.events)
    true_curve = log.curve["ctr"] / log.curve["ctr"][0]
    raw_ctr = log.events.groupby("position")["clicked"].mean().to_numpy()
    assert fitted["position"].tolist() == log.curve["position"].tolist()
    assert (fitted["ctr"] / fitted["ctr"][0]).tolist() == pytest.approx(true_curve, rel=0.06)
    assert raw_ctr[-1] / raw_ctr[0] < 0.7 * true_curve.iloc[-1]


def test_position_model_matches_poisson_glm_with_item_effects():
    events = generate_log(4000, ctr=0.25, skew=0, ranker_skill=1).events
    terms = pd.get_dummies(events["position"], drop_first=True, prefix="p")
    terms = terms.join(pd.get_dummies(events["item"], prefix="i")).astype(float)
    fit = sm.GLM(events["clicked"].astype(float), terms, sm.families.Poisson()).fit()
    curve = evaluate_graph(events).positions.iloc[1:]
    assert curve["examination"].tolist() == pytest.approx(np.exp(fit.params[:9]), rel=1e-5)
    low = np.exp(fit.conf_int()[0][:9])
    assert curve["examination_low"].tolist() == pytest.approx(low, rel=1e-4)


def test_position_curve_rejects_items_with_fixed_positions(log):
    events = log.events.assign(item=log.events["position"])
    assert "cannot be told from the appeal" in evaluate_graph(events).summary()
    with pytest.raises(InputError, match="Cannot estimate a position curve"):
        estimate_position_curve(events)


def test_position_curve_is_nan_when_position_is_fixed_per_query(log):
    events = log.events.assign(query=log.events["position"])
    assert evaluate_graph(events).positions["ctr"].isna().all()


def test_position_curve_is_independent_of_level(log, evaluation):
    by_category = evaluate_graph(log.events, log.items, level="category")
    pd.testing.assert_frame_equal(by_category.positions, evaluation.positions)


def test_evaluate_graph_rejects_zero_based_positions(log):
    with pytest.raises(InputError, match="Invalid position=0; expected an integer >= 1"):
        evaluate_graph(log.events.assign(position=log.events["position"] - 1))


@pytest.mark.parametrize(("item_count", "prior_strength"), [(2000, 10), (2000, 1000), (30, 100)])
def test_smoothed_ctr_intervals_cover_true_rates(item_count, prior_strength):
    rng, covered, error_ratios = np.random.default_rng(0), [], []
    for _ in range(30):
        rates = rng.beta(0.1 * prior_strength, 0.9 * prior_strength, item_count)
        shown = np.ceil(rng.lognormal(3, 1.2, item_count))
        clicks = rng.binomial(shown.astype(int), rates).astype(float)
        actual = estimate_smoothed_ctr(clicks, shown)
        covered.append((actual["ctr_low"] <= rates) & (rates <= actual["ctr_high"]))
        error_ratios.append(np.std(actual["smoothed_ctr"] - rates) / np.std(clicks / shown - rates))
    assert 0.92 < np.mean(covered) < 0.995
    assert np.mean(error_ratios) < 0.8


def test_expected_clicks_equal_sum_of_position_ctrs(log, evaluation):
    probability = log.events.groupby("position")["clicked"].transform("mean")
    for kind, rows in (("item", evaluation.items), ("user", evaluation.users)):
        expected = probability.groupby(log.events[kind]).sum()[rows[kind]].to_numpy()
        assert rows["expected_clicks"].tolist() == pytest.approx(expected)
        assert rows["clicks_over_expected"].tolist() == pytest.approx(rows["clicks"] / expected)


def test_underperforming_items_have_low_true_appeal(log, evaluation):
    appeal = log.items.set_index("item")["appeal"][evaluation.underperforming_items["item"]]
    assert len(appeal) >= 5
    assert (appeal < 1).mean() >= 0.9


def test_badly_served_users_lists_only_user_without_clicks(log, evaluation):
    most_active_user = log.events["user"].mode()[0]
    events = log.events.assign(
        clicked=log.events["clicked"] & (log.events["user"] != most_active_user)
    )
    assert evaluation.badly_served_users.empty
    assert evaluate_graph(events).badly_served_users["user"].tolist() == [most_active_user]


def test_correlations_match_scipy(evaluation):
    actual = evaluation.correlations.set_index(["kind", "measure"])["correlation"]
    expected = spearmanr(evaluation.items["score"], evaluation.items["ctr"]).statistic
    assert actual["item", "ctr"] == pytest.approx(expected, abs=1e-4)


def test_prediction_uses_only_training_events(log, evaluation):
    is_training = log.events["time"] < log.events["time"].quantile(0.7, interpolation="higher")
    training_scores = score_graph(log.events[is_training], log.items).items.set_index("item")
    held_out = log.events[~is_training].join(training_scores, on="item", how="inner")
    aucs = evaluation.prediction.table.set_index("measure")["auc"]
    for measure in ("score", "ctr"):
        positives, negatives = (
            held_out[measure][held_out["clicked"]],
            held_out[measure][~held_out["clicked"]],
        )
        expected = mannwhitneyu(positives, negatives).statistic / len(positives) / len(negatives)
        assert aucs[measure] == pytest.approx(expected, abs=1e-6)


def test_findings_report_no_gain_when_clicks_depend_only_on_appeal(evaluation):
    assert "worse than smoothed CTR" in evaluation.findings()[-2]
    assert "adds nothing of use" in evaluation.findings()[-1]


def test_findings_report_gain_when_clicks_depend_on_category():
    # Items have few impressions and CTR depends on category, which only the graph score pools.
    log = generate_log(100_000, skew=0, events_per_item=5, categories=10)
    rate = np.where(log.items["category"] < "d0/c5", 0.05, 0.4)[log.events["item"]]
    events = log.events.assign(clicked=np.random.default_rng(1).random(len(rate)) < rate)
    assert (
        "the graph score adds to smoothed CTR" in evaluate_graph(events, log.items).findings()[-1]
    )


def test_findings_report_no_gain_when_auc_is_below_chance(evaluation):
    table = evaluation.prediction.table.assign(auc=0.49, gain=0.06, gain_low=0.03, gain_high=0.09)
    below_chance = replace(evaluation, prediction=replace(evaluation.prediction, table=table))
    score_finding, combined_finding = below_chance.findings()[-2:]
    assert "no better than chance" in score_finding
    assert "is not shown to add anything" in combined_finding


def test_prediction_is_none_without_time_column(log):
    result = evaluate_graph(log.events.drop(columns="time"))
    assert result.prediction is None
    assert "could not be tested" in result.findings()[-1]


def test_shuffle_preserves_scores_when_all_events_are_clicked(log):
    result = evaluate_graph(log.events.head(3000).assign(clicked=True), log.items)
    assert result.shuffled_correlation == pytest.approx(1)
    assert result.items["score_over_shuffled"].to_numpy() == pytest.approx(1)


def test_shuffle_depends_on_seed_and_not_on_row_order(log, evaluation):
    reordered = evaluate_graph(log.events.sample(frac=1, random_state=0), log.items)
    assert reordered.summary() == evaluation.summary()
    reseeded = evaluate_graph(log.events, log.items, seed=1)
    assert reseeded.shuffled_correlation != evaluation.shuffled_correlation


SMALL_LOGS = st.lists(
    st.tuples(
        *(
            st.integers(0, 12),
            st.integers(0, 4),
            st.sampled_from(["ignored", "clicked", "unmatched"]),
        ),
        *(st.none() | st.integers(1, 3), st.none() | st.integers(0, 9)),
    ),
    min_size=1,
    max_size=60,
)


@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
@given(SMALL_LOGS, st.sampled_from([1, 20]))
def test_small_logs_evaluate_and_compare_without_warnings(rows, repeat_count):
    events = pd.DataFrame(
        rows * repeat_count, columns=["user", "item", "outcome", "position", "time"]
    )
    events = events.assign(
        clicked=events["outcome"] != "ignored", shown=events["outcome"] != "unmatched"
    )
    results = [evaluate_graph(events)]
    if events["shown"].any():
        results.append(compare_logs(events, events[events["shown"]].head(7)))
    for result in results:
        assert "nan" not in result.summary()
        assert len(decode_json(encode_json(result.to_dict()))["items"]) == len(set(events["item"]))


def generate_arm(rng, lift=1.0):
    """Return a log with heterogeneous user CTRs, so that events are correlated within users."""
    user = np.arange(200).repeat(np.ceil(rng.lognormal(2.5, 0.8, 200)).astype(int))
    clicked = rng.random(len(user)) < lift * rng.beta(1, 9, 200)[user]
    return pd.DataFrame({"user": user, "item": rng.integers(5, size=len(user)), "clicked": clicked})


def test_compare_logs_has_low_false_positive_rate():
    rng = np.random.default_rng(0)
    results = [compare_logs(generate_arm(rng), generate_arm(rng)) for _ in range(120)]
    assert np.mean(["does not clearly differ" in result.findings()[0] for result in results]) > 0.9
    assert np.mean([result.items["differs"].any() for result in results]) < 0.1


def test_compare_logs_interval_covers_true_lift():
    rng = np.random.default_rng(0)
    result = compare_logs(generate_arm(rng), generate_arm(rng, lift=1.8), names=("old", "new"))
    ctr = result.measures.set_index("measure").loc["ctr"]
    assert 1 < ctr["ratio_low"] < 1.8 < ctr["ratio_high"]
    assert result.findings()[0].startswith("new is higher than old in CTR")


def test_clicks_over_expected_corrects_for_position_bias(log):
    is_arm_b = log.events["user"] % 2 == 1
    result = compare_logs(
        log.events[~is_arm_b], log.events[is_arm_b & (log.events["position"] <= 3)]
    )
    measures = result.measures.set_index("measure")
    assert measures["low"]["ctr"] > 0
    assert measures["low"]["clicks_over_expected"] < 0 < measures["high"]["clicks_over_expected"]
