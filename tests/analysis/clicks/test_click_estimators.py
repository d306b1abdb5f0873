"""Estimators that avoid a slow import, compared with the libraries that they substitute for."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from scipy.stats import false_discovery_control

from rankdrift.analysis.clicks.prediction import _fit_logistic
from rankdrift.analysis.clicks.rates import FALSE_DISCOVERY_RATE, select_discoveries


@pytest.mark.parametrize("count", [0, 1, 10, 1000])
@pytest.mark.parametrize("exponent", [1, 3, 30])
def test_select_discoveries_matches_scipy(count, exponent):
    p_values = np.random.default_rng(0).random(count) ** exponent
    expected = false_discovery_control(p_values) <= FALSE_DISCOVERY_RATE
    assert select_discoveries(p_values).tolist() == expected.tolist()


def test_fit_logistic_matches_statsmodels_ridge():
    rng, row_count = np.random.default_rng(0), 50
    features = sm.add_constant(rng.normal(size=(row_count, 2)))
    impressions = rng.integers(1, 20, row_count)
    clicks = rng.binomial(impressions, expit(features @ [-1, 0.5, 0.2]))
    model = sm.GLM(
        np.column_stack([clicks, impressions - clicks]), features, sm.families.Binomial()
    )
    expected = model.fit_regularized(alpha=1 / row_count, L1_wt=0).params
    assert _fit_logistic(features, clicks, impressions) == pytest.approx(expected, abs=1e-4)
