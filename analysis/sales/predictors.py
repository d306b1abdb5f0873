"""The candidate models of `predict` for a work whose earlier sales are unknown."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
lazy from statsmodels.genmod.families import Poisson
lazy from statsmodels.genmod.generalized_linear_model import GLM
lazy from statsmodels.regression.linear_model import WLS

from rankdrift.analysis.sales.columns import BoolArray, FloatArray
from rankdrift.analysis.sales.ctr import CtrCurve
from rankdrift.analysis.sales.effects import select_log_terms
from rankdrift.analysis.sales.grid_search import build_strata
from rankdrift.analysis.sales.intervals import MAX_LOG_VALUE
from rankdrift.analysis.sales.log_model import build_term_matrix, has_positive_values
from rankdrift.analysis.sales.models import build_models, drop_overflowing_models
from rankdrift.analysis.sales.panel import FEATURES
from rankdrift.analysis.sales.sample import MIN_WORKS, Sample
from rankdrift.analysis.sales.tables import Fit, build_families, fit_models

_FOLD_COUNT = 10
_MIN_RELATIVE_PREDICTION = 1e-4  # of mean sales; keeps the deviance of a prediction <= 0 finite

type Estimator = Callable[[FloatArray, FloatArray, FloatArray], FloatArray]
"""Returns the coefficients for a design matrix, sales, and the base sales of each row."""


@dataclass(frozen=True)
class Predictor:
    name: str
    c: float  # NaN if the model has none
    inputs: tuple[str, ...]  # the columns that `predict_sales` uses
    nested: FloatArray  # each training row's prediction, with its work excluded from all fitting
    predict_sales: Callable[[pd.DataFrame], FloatArray]


def fit_predictors(
    rows: pd.DataFrame, sample: Sample, curve: CtrCurve, has_week: bool
) -> list[Predictor]:
    """Fit the declared models, then the log-linear ones if enough works have positive values."""
    models = drop_overflowing_models(build_models(sample.features, curve), rows)
    predictors = [
        Predictor(
            fit.model.name,
            fit.c,
            ("views", FEATURES[fit.model.feature]) if fit.model.feature else ("views",),
            fit.nested,
            partial(_predict_linear, fit),
        )
        for fit in fit_models(build_strata(rows)[0], models, build_families(models, rows))
    ]
    terms = [term for term in select_log_terms(sample)[1:] if has_week or term != "week"]
    if rows["work"][has_positive_values(rows, terms)].nunique() < MIN_WORKS:
        return predictors
    base_terms = [term for term in terms if term not in FEATURES]
    predictors.append(_fit_terms("poisson", rows, base_terms, _estimate_poisson))
    if terms != base_terms:
        predictors.append(_fit_terms("poisson_search", rows, terms, _estimate_poisson))
    return [*predictors, _fit_terms("log_log", rows, terms, estimate_log_ratio)]


def compute_deviance(predicted: FloatArray, sales: FloatArray) -> float:
    """Return the mean Poisson deviance, or infinity if a prediction is not finite.

    The largest works' first weeks dominate the RMSE, whereas this also penalizes later weeks.
    """
    if not np.isfinite(predicted).all():
        return np.inf
    sales = np.maximum(sales, 0)
    predicted = np.maximum(predicted, _MIN_RELATIVE_PREDICTION * sales.mean())
    return max(float(Poisson().deviance(sales, predicted)), 0) / len(sales)


def estimate_log_ratio(
    x: FloatArray, sales: FloatArray, base: FloatArray, *, is_weighted: bool = False
) -> FloatArray:
    """Fit log(sales / base) by least squares, weighted by `base` if `is_weighted`."""
    kept = sales > 0
    weights = base[kept] if is_weighted else 1.0
    model = WLS(np.log(sales[kept] / base[kept]), x[kept], weights, hasconst=True)
    coefficients: FloatArray = model.fit().params
    return coefficients


def fit_log_linear(
    name: str,
    inputs: tuple[str, ...],
    rows: pd.DataFrame,
    is_usable: BoolArray,
    build_matrix: Callable[[pd.DataFrame], tuple[FloatArray, FloatArray]],
    estimate: Estimator,
) -> Predictor:
    """Fit and cross-validate sales = base * exp(x @ coefficients), scaled to the total sales.

    Args:
        name: The model's name.
        inputs: The columns that the model uses.
        rows: The training rows.
        is_usable: The mask of the rows that `estimate` may receive.
        build_matrix: Returns x, without an intercept, and the base sales for any rows.
        estimate: The estimator of the coefficients.

    Returns:
        The predictor. Its held-out predictions are infinite in a fold that cannot be fitted.
    """
    (x, base), sales = build_matrix(rows), rows["sales"].clip(lower=0).to_numpy()

    def fit_rows(training: BoolArray) -> Callable[[FloatArray, FloatArray], FloatArray]:
        fitted = training & is_usable
        if not sales[fitted].any():
            return lambda new_x, new_base: np.full(len(new_x), np.inf)
        is_varying, center = np.ptp(x[fitted], axis=0) > 0, x[fitted].mean(axis=0)
        design = np.column_stack([np.ones(fitted.sum()), (x[fitted] - center)[:, is_varying]])
        slopes = np.zeros(x.shape[1])
        # statsmodels warns of exact fits and collinearity; the held-out error judges the result.
        with warnings.catch_warnings(action="ignore"):
            try:
                slopes[is_varying] = estimate(design, sales[fitted], base[fitted])[1:]
            except ValueError:
                return lambda new_x, new_base: np.full(len(new_x), np.inf)

        def predict_unscaled(new_x: FloatArray, new_base: FloatArray) -> FloatArray:
            exponent = np.clip((new_x - center) @ slopes, -MAX_LOG_VALUE, MAX_LOG_VALUE)
            return new_base * np.exp(exponent)

        # exp() of a fitted log estimates the median; this factor matches total training sales.
        scale = sales[training].sum() / predict_unscaled(x[training], base[training]).sum()
        return lambda new_x, new_base: scale * predict_unscaled(new_x, new_base)

    fold = pd.factorize(rows["work"])[0] % _FOLD_COUNT
    nested = np.empty(len(rows))
    for is_held_out in (fold == index for index in range(fold.max() + 1)):
        nested[is_held_out] = fit_rows(~is_held_out)(x[is_held_out], base[is_held_out])
    predict_final = fit_rows(np.ones(len(rows), dtype=bool))
    return Predictor(name, np.nan, inputs, nested, lambda new: predict_final(*build_matrix(new)))


def _estimate_poisson(x: FloatArray, sales: FloatArray, base: FloatArray) -> FloatArray:
    # Dividing by the mean makes the convergence tolerance independent of the unit of sales.
    model = GLM(sales / sales.mean(), x, Poisson(), offset=np.log(base), hasconst=True)
    coefficients: FloatArray = model.fit(tol=1e-4).params
    return coefficients


def _predict_linear(fit: Fit, rows: pd.DataFrame) -> FloatArray:
    with np.errstate(over="ignore", invalid="ignore"):
        return fit.a * fit.model.compute_weighted_views(rows, np.array([fit.c]))[:, 0] + fit.b


def _fit_terms(name: str, rows: pd.DataFrame, terms: list[str], estimate: Estimator) -> Predictor:
    min_length = rows["snippet_chars"][rows["snippet_chars"] > 0].min()

    def build_matrix(frame: pd.DataFrame) -> tuple[FloatArray, FloatArray]:
        """Build the term matrix. 0 views become 1, and an empty snippet the shortest length."""
        views, lengths = frame["views"].replace(0, 1), frame["snippet_chars"].replace(0, min_length)
        x = build_term_matrix(frame.assign(views=views, snippet_chars=lengths), terms)
        return x, np.ones(len(frame))

    columns = (FEATURES.get(term, term) for term in terms)
    inputs = tuple(column for column in columns if rows[column].nunique() > 1)
    is_usable = has_positive_values(rows.assign(sales=1), terms).to_numpy()
    return fit_log_linear(name, inputs, rows, is_usable, build_matrix, estimate)
