"""Least squares with month and optional article effects, and a leave-one-article-out jackknife."""

from itertools import batched
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit

_TOLERANCE = 1e-10
_BATCH_SIZE = 128


class Estimate(NamedTuple):
    effect: float
    low: float
    high: float


def estimate_effect(
    outcome: pd.Series,
    regressors: pd.DataFrame,
    keys: pd.DataFrame,
    *,
    is_within: bool,
    degrees_of_freedom: int,
) -> Estimate | None:
    """Estimate the coefficient of the first regressor.

    Args:
        outcome: The dependent variable.
        regressors: The feature of interest, then its controls, which may be collinear.
        keys: The article and month of each row.
        is_within: Whether each article has an effect of its own.
        degrees_of_freedom: Those of the t distribution of the 95% interval.

    Returns:
        The estimate, or None if it is not identified, also without any one article.
    """
    months = pd.get_dummies(keys["month"], dtype=float)
    table = pd.DataFrame(np.column_stack([regressors, months, outcome]))
    articles = keys["article"].to_numpy()
    if is_within:
        # An article's means do not depend on other articles, so the jackknife stays exact.
        table -= table.groupby(articles).transform("mean")
    values = table.to_numpy()
    products = values.T @ values
    effect = float(_solve_first_coefficients(products[None])[0])
    blocks = (values[indexes] for indexes in table.groupby(articles).indices.values())
    batches = batched((products - block.T @ block for block in blocks), _BATCH_SIZE, strict=False)
    refits = np.concatenate([_solve_first_coefficients(np.array(batch)) for batch in batches])
    margin = stdtrit(degrees_of_freedom, 0.975) * np.sqrt((len(refits) - 1) * refits.var())
    if not np.isfinite(effect + margin):
        return None
    return Estimate(effect, float(effect - margin), float(effect + margin))


def _solve_first_coefficients(products: NDArray[np.float64]) -> NDArray[np.float64]:
    """Solve a stack of normal equations, given the cross products of [X, y]; NaN if singular."""
    grams = products[:, :-1, :-1]
    inverse_rows = np.linalg.pinv(grams, rtol=_TOLERANCE, hermitian=True)[:, 0]
    is_identified = abs(np.vecdot(inverse_rows, grams[:, 0]) - 1) < 1e-6
    return np.where(is_identified, np.vecdot(inverse_rows, products[:, :-1, -1]), np.nan)
