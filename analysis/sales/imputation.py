"""Imputation of the sales below a chart's cut-off, for training the models of `predict`.

A model trained only on uncensored weeks would predict every week above the cut-off.
"""

import numpy as np
import pandas as pd
lazy from scipy.stats import truncnorm

from rankdrift.analysis.sales.columns import FloatArray
from rankdrift.analysis.sales.effects import get_log_model_rows, select_log_terms
from rankdrift.analysis.sales.log_model import LogDesign, build_log_design, has_positive_values
from rankdrift.analysis.sales.sample import MIN_WORKS, Sample
lazy from rankdrift.analysis.sales.log_fit import fit_log_model

_GOLDEN_RATIO_CONJUGATE = (5**0.5 - 1) / 2


def impute_censored_values(design: LogDesign) -> FloatArray | None:
    """Return a value of y below its bound for each censored row, or None if no fit is possible.

    The values are evenly distributed quantiles of the Tobit fit, not means, which preserves the
    residual variance.
    """
    if not design.censored.any() or len(np.unique(design.work[~design.censored])) < MIN_WORKS:
        return None
    design = design.drop_collinear_terms()
    fit = fit_log_model(design)
    if fit is None:
        return None
    center = design.x[design.censored] @ fit.coefficients
    upper_z = (design.y[design.censored] - center) / fit.sigma
    probabilities = np.mod(np.arange(1, len(center) + 1) * _GOLDEN_RATIO_CONJUGATE, 1)
    values: FloatArray = center + fit.sigma * truncnorm.ppf(probabilities, -np.inf, upper_z)
    return values


def impute_censored_sales(sample: Sample) -> pd.DataFrame:
    """Return the rows of `sample`, plus its censored rows with imputed sales."""
    terms = select_log_terms(sample)
    log_sales = impute_censored_values(build_log_design(get_log_model_rows(sample), terms))
    if log_sales is None:
        return sample.rows
    censored = sample.censored[has_positive_values(sample.censored, terms)]
    rows = pd.concat([sample.rows, censored.assign(sales=np.exp(log_sales))])
    return rows.sort_values(["work", "week"], ignore_index=True)
