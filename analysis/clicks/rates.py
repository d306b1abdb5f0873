"""Click-rate measures of items and users, independent of the graph."""

from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import betainc, betaincinv, betaln

from rankdrift.analysis.clicks.arrays import (
    BoolArray,
    FloatArray,
    IntArray,
    divide_or_nan,
    round_significant,
    sum_by_code,
)
from rankdrift.analysis.clicks.log import EncodedLog

MIN_EXPECTED_CLICKS = 5
FALSE_DISCOVERY_RATE = 0.05
_PRIOR_STRENGTHS = np.geomspace(0.5, 1e5, 80)


def estimate_smoothed_ctr(clicks: FloatArray, impressions: FloatArray) -> dict[str, FloatArray]:
    """Return each posterior mean CTR with a 95% interval (beta-binomial, empirical Bayes)."""
    pairs, pair_indexes, pair_counts = np.unique(
        clicks + 1j * impressions, return_inverse=True, return_counts=True
    )
    successes, failures = pairs.real, pairs.imag - pairs.real
    prior_successes, prior_failures = _fit_prior(successes, failures, pair_counts)
    alpha, beta = successes + prior_successes, failures + prior_failures
    columns = {
        "smoothed_ctr": alpha / (alpha + beta),
        "ctr_low": betaincinv(alpha, beta, 0.025),
        "ctr_high": betaincinv(alpha, beta, 0.975),
    }
    return {
        name: np.where(impressions > 0, rates[pair_indexes], np.nan)
        for name, rates in columns.items()
    }


def _fit_prior(
    successes: FloatArray, failures: FloatArray, pair_counts: IntArray
) -> tuple[float, float]:
    """Return the parameters of a beta prior for all rates, widened for estimation uncertainty."""
    trials = successes + failures
    fits = []
    for strength in _PRIOR_STRENGTHS:
        weight = pair_counts / (1 + np.maximum(trials - 1, 0) / (1 + strength))
        effective_trials = (weight * trials).sum()
        mean = ((weight * successes).sum() + 0.5) / (effective_trials + 1)
        alpha, beta = mean * strength, (1 - mean) * strength
        log_likelihood = (
            pair_counts * (betaln(alpha + successes, beta + failures) - betaln(alpha, beta))
        ).sum()
        fits.append((log_likelihood, mean, 1 / (1 + strength) + 1 / (1 + effective_trials)))
    # Use the dispersion's estimate plus one standard error, which preserves interval coverage
    # when the observed rates are similar by chance.
    log_likelihoods, means, dispersions = np.array(fits).T
    weights = np.exp(log_likelihoods - log_likelihoods.max()) / np.sqrt(1 + _PRIOR_STRENGTHS)
    mean, dispersion = (np.average(values, weights=weights) for values in (means, dispersions))
    dispersion += np.sqrt(np.average((dispersions - dispersion) ** 2, weights=weights))
    prior_strength = max(1 / dispersion - 1, 1)
    return mean * prior_strength, (1 - mean) * prior_strength


def compute_click_probabilities(
    position: IntArray, clicked: BoolArray, shown: BoolArray
) -> FloatArray:
    """Return the mean CTR at each impression's position, and 0 for events with `shown` False."""
    position_codes, _ = pd.factorize(position)
    rate = np.bincount(position_codes, clicked & shown) / np.maximum(
        np.bincount(position_codes, shown), 1
    )
    return rate[position_codes] * shown


def build_rate_table(log: EncodedLog, kind: Literal["item", "user"]) -> pd.DataFrame:
    """Return counts, smoothed CTR and clicks over expected clicks, indexed by code of `kind`."""
    codes, code_count = (
        (log.item, len(log.item_ids)) if kind == "item" else (log.user, len(log.user_ids))
    )
    counts = log.count_events(codes, code_count)
    clicks, impressions = (counts[name].astype(float) for name in ("clicks", "impressions"))
    expected = sum_by_code(
        codes, compute_click_probabilities(log.positions, log.clicked, log.shown), code_count
    )
    return pd.DataFrame(
        {
            **counts,
            **estimate_smoothed_ctr(clicks, impressions),
            "expected_clicks": np.where(impressions > 0, expected, np.nan),
            "clicks_over_expected": divide_or_nan(clicks, expected),
            "below_expected": _flag_below_expected(clicks, impressions, expected),
        }
    )


def _flag_below_expected(
    clicks: FloatArray, impressions: FloatArray, expected: FloatArray
) -> BoolArray:
    """Flag significantly low `clicks` (binomial test) where `expected` >= MIN_EXPECTED_CLICKS."""
    is_tested = expected >= MIN_EXPECTED_CLICKS
    click_counts, trials = clicks[is_tested], impressions[is_tested]
    p_values = np.where(
        click_counts < trials,
        betainc(trials - click_counts, click_counts + 1, 1 - expected[is_tested] / trials),
        1,
    )
    is_below = np.zeros(len(clicks), bool)
    is_below[is_tested] = select_discoveries(p_values)
    return is_below


def select_discoveries(p_values: FloatArray) -> BoolArray:
    """Return a mask of the `p_values` that the Benjamini-Hochberg procedure rejects.

    The mask equals `scipy.stats.false_discovery_control(p_values) <= FALSE_DISCOVERY_RATE`.
    Importing `scipy.stats` would add about 0.6 s to every evaluation.
    """
    sorted_p_values = np.sort(p_values)
    count = len(p_values)
    thresholds = FALSE_DISCOVERY_RATE * np.arange(1, count + 1) / max(count, 1)
    significant = sorted_p_values[sorted_p_values <= thresholds]
    return p_values <= significant.max(initial=-1)


def compute_rank_correlation(
    first: FloatArray | pd.Series, second: FloatArray | pd.Series
) -> float:
    """Return Spearman's correlation over the rows where both values are present.

    The result is NaN for fewer than three rows, or if either input is constant.
    """
    pairs = pd.DataFrame({"first": round_significant(first), "second": round_significant(second)})
    return float(pairs.dropna().corr("spearman", min_periods=3).iloc[0, 1])
