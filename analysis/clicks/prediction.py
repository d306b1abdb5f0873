"""Temporal holdout evaluation: how well each item measure predicts later clicks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit, stdtrit

from rankdrift.analysis.clicks.arrays import (
    BoolArray,
    FloatArray,
    IntArray,
    round_significant,
    sum_by_code,
)
from rankdrift.analysis.clicks.graph import build_graph
from rankdrift.analysis.clicks.log import EncodedLog, parse_event_times
from rankdrift.analysis.clicks.pagerank import SolverOptions, compute_pagerank
from rankdrift.analysis.clicks.positions import fit_positions
from rankdrift.analysis.clicks.rates import build_rate_table

TRAINING_FRACTION = 0.7
MIN_LATER_CLICKS = 20
MIN_LATER_USERS = 10


@dataclass(frozen=True)
class Prediction:
    """The performance of each measure on the held-out events.

    Attributes:
        table: Columns measure, auc, gain (auc minus the AUC of smoothed CTR), gain_low and
            gain_high. The measure `combined` uses both smoothed CTR and the score.
        later_impressions: The number of held-out impressions.
        later_clicks: The number of held-out clicks.
    """

    table: pd.DataFrame
    later_impressions: int
    later_clicks: int


def predict_later_clicks(log: EncodedLog, solver: SolverOptions) -> Prediction | None:
    """Compute each measure on the earliest events, and its AUC on the remaining events.

    Return None if `log` has no times, or too few held-out events of previously shown items.
    """
    time = parse_event_times(log.events)
    if np.isnan(time).all():
        return None
    split_time = np.nanquantile(time, TRAINING_FRACTION, method="higher")
    if not (log.shown & (time < split_time)).any():
        return None
    training_log = log.filter_events(time < split_time)
    measures = build_rate_table(training_log, "item")
    measures["appeal"] = model.appeal if (model := fit_positions(training_log)) else np.nan
    measures["score"] = compute_pagerank(build_graph(training_log), solver).items
    measures = measures[measures["impressions"] > 0]

    item = training_log.item_ids[measures.index].get_indexer(log.item_ids)[log.item]
    is_held_out = (time >= split_time) & log.shown & (item >= 0)
    item, clicked = item[is_held_out], log.clicked[is_held_out]
    user, users = pd.factorize(log.user[is_held_out], sort=True)
    if min(clicked.sum(), (~clicked).sum()) < MIN_LATER_CLICKS or len(users) < MIN_LATER_USERS:
        return None

    measure_names = ["score", "clicks", "ctr", "smoothed_ctr", "clicks_over_expected", "appeal"]
    aucs = {
        # An item with no expected clicks is assigned the average ratio, 1.
        name: _compute_auc(measures[name].fillna(1).to_numpy(float), item, clicked, user)
        for name in measure_names
        if measures[name].notna().any()
    }
    cell = 2 * item + user % 2
    aucs["combined"] = _compute_auc(
        _combine_predictors(measures, cell, clicked), cell, clicked, user
    )
    baseline_auc, baseline_influence = aucs["smoothed_ctr"]
    rows = []
    for name, (auc, influence) in aucs.items():
        variance = np.square(influence - baseline_influence).sum() * len(users) / (len(users) - 1)
        margin = stdtrit(len(users) - 1, 0.975) * np.sqrt(variance)
        gain = auc - baseline_auc
        rows.append((name, auc, gain, gain - margin, gain + margin))
    table = pd.DataFrame(rows, columns=["measure", "auc", "gain", "gain_low", "gain_high"])
    return Prediction(table, len(clicked), int(clicked.sum()))


def _compute_auc(
    values: FloatArray, cell: IntArray, clicked: BoolArray, user: IntArray
) -> tuple[float, FloatArray]:
    """Return the AUC of `values[cell]` and each user's influence on it (clustered DeLong)."""
    outcome = 2 * np.unique(round_significant(values), return_inverse=True)[1][cell] + clicked
    negatives, positives = np.bincount(outcome, minlength=2 * len(values)).reshape(-1, 2).T
    negatives_below = (negatives.cumsum() - negatives / 2) / negatives.sum()
    positives_above = 1 - (positives.cumsum() - positives / 2) / positives.sum()
    auc = (negatives_below * positives).sum() / positives.sum()
    influence = np.column_stack(
        [(positives_above - auc) / negatives.sum(), (negatives_below - auc) / positives.sum()]
    )
    return float(auc), sum_by_code(user, influence.ravel()[outcome])


def _combine_predictors(measures: pd.DataFrame, cell: IntArray, clicked: BoolArray) -> FloatArray:
    """Return logit(smoothed CTR) + weight · log(score) for each item in each of two user folds.

    Each fold uses the weight fitted on the other fold, so that no click predicts itself.
    """
    log_odds = logit(measures["smoothed_ctr"].to_numpy())
    log_score = np.log(round_significant(measures["score"]))
    event_weights = np.ones(len(cell)), clicked
    impressions, clicks = (
        sum_by_code(cell, weights, 2 * len(log_odds)).reshape(-1, 2) for weights in event_weights
    )
    log_score = (log_score - np.average(log_score, weights=impressions.sum(axis=1))) / max(
        log_score.std(), 1e-6
    )
    features = np.column_stack([np.ones(len(log_odds)), log_odds - log_odds.mean(), log_score])
    fold_predictions = []
    for training_fold in (1, 0):
        _, odds_coefficient, score_coefficient = _fit_logistic(
            features, clicks[:, training_fold], impressions[:, training_fold]
        )
        # Bound the divisor: `odds_coefficient` is near 0 if smoothed CTR is not predictive.
        fold_predictions.append(
            log_odds + log_score * score_coefficient / max(odds_coefficient, 0.1)
        )
    return np.column_stack(fold_predictions).ravel()


def _fit_logistic(features: FloatArray, clicks: FloatArray, impressions: FloatArray) -> FloatArray:
    """Fit a binomial logistic regression with a unit ridge penalty by Newton's method.

    The penalty keeps the coefficients of constant or separating features finite. The estimate
    equals that of statsmodels' `GLM.fit_regularized`, whose import takes 0.6 s or more.
    """
    coefficients = np.zeros(features.shape[1])
    for _ in range(50):
        probability = expit(np.einsum("ij,j", features, coefficients))
        gradient = np.einsum("ij,i", features, clicks - impressions * probability) - coefficients
        hessian = np.einsum(
            "ij,i,ik", features, impressions * probability * (1 - probability), features
        )
        step = np.linalg.solve(hessian + np.eye(len(coefficients)), gradient)
        coefficients += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-9:
            break
    return coefficients
