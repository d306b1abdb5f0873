"""Fits of the log model in statsmodels, plain or censored, with a leave-one-work-out jackknife."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr
from statsmodels.base.model import LikelihoodModel
from statsmodels.regression.linear_model import OLS
from statsmodels.tools.sm_exceptions import ModelWarning

from rankdrift.analysis.sales.columns import BoolArray, FloatArray, IndexArray
from rankdrift.analysis.sales.linear_fits import sum_by_group, sum_other_parts
from rankdrift.analysis.sales.log_model import LogDesign

_LOG_ROOT_TWO_PI = np.log(2 * np.pi) / 2
_MIN_RESIDUAL_SIGMA = 1e-6  # in log units; below it the fit counts as exact


@dataclass(frozen=True)
class LogFit:
    coefficients: FloatArray
    sigma: float
    jackknife_coefficients: FloatArray  # [work, term]: estimated without that work


class Tobit(LikelihoodModel):
    """Normal regression where, for a censored row, y is only known to be below `endog`.

    The parameters are Olsen's, (coefficients / sigma, 1 / sigma), in which the likelihood is
    concave. A row depends on them only through z = (y - x @ coefficients) / sigma.
    """

    def __init__(self, endog: FloatArray, exog: FloatArray, censored: BoolArray) -> None:
        super().__init__(endog, exog, hasconst=True)
        self.censored = censored
        self.directions = np.column_stack([-exog, endog])

    def loglike(self, params: FloatArray) -> float:
        z = self.directions @ params
        density = np.log(params[-1]) - z[~self.censored] ** 2 / 2 - _LOG_ROOT_TWO_PI
        return float(density.sum() + log_ndtr(z[self.censored]).sum())

    def score(self, params: FloatArray) -> FloatArray:
        score = self._compute_z_derivatives(params)[0] @ self.directions
        score[-1] += (~self.censored).sum() / params[-1]
        return score

    def hessian(self, params: FloatArray) -> FloatArray:
        information = (self.directions.T * self._compute_z_derivatives(params)[1]) @ self.directions
        information[-1, -1] += (~self.censored).sum() / params[-1] ** 2
        return -information

    def compute_group_derivatives(
        self, params: FloatArray, group: IndexArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return the score vector and information matrix of each group of rows."""
        score, information = _sum_derivatives_by_group(
            self.directions, *self._compute_z_derivatives(params), group
        )
        uncensored_count = np.bincount(group, ~self.censored)
        score[:, -1] += uncensored_count / params[-1]
        information[:, -1, -1] += uncensored_count / params[-1] ** 2
        return score, information

    def _compute_z_derivatives(self, params: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the first and negated second derivative in z of each row's log likelihood."""
        z = self.directions @ params
        slope, curvature = -z, np.ones_like(z)
        censored_z = z[self.censored]
        inverse_mills_ratio = np.exp(-(censored_z**2) / 2 - _LOG_ROOT_TWO_PI - log_ndtr(censored_z))
        slope[self.censored], curvature[self.censored] = (
            inverse_mills_ratio,
            inverse_mills_ratio * (inverse_mills_ratio + censored_z),
        )
        return slope, curvature


def fit_log_model(design: LogDesign) -> LogFit | None:
    """Fit `design`, whose terms must be linearly independent.

    Return None if the censored likelihood has no maximum.
    """
    ols_fit = OLS(design.y, design.x, hasconst=True).fit()
    sigma = float(np.sqrt(np.mean(ols_fit.resid**2)))
    if not design.censored.any():
        derivatives = _sum_derivatives_by_group(
            design.x, ols_fit.resid, np.ones_like(design.y), design.work
        )
        return LogFit(
            ols_fit.params, sigma, ols_fit.params + _compute_jackknife_steps(*derivatives)
        )
    if sigma < _MIN_RESIDUAL_SIGMA:
        return None
    model = Tobit(design.y, design.x, design.censored)
    with warnings.catch_warnings(action="ignore", category=ModelWarning), np.errstate(all="ignore"):
        try:
            tobit_fit = model.fit(np.append(ols_fit.params, 1) / sigma, method="newton", disp=False)
        except np.linalg.LinAlgError:
            return None
    params = tobit_fit.params
    if not (tobit_fit.mle_retvals["converged"] and 0 < params[-1] < 1 / _MIN_RESIDUAL_SIGMA):
        return None
    jackknife_params = params + _compute_jackknife_steps(
        *model.compute_group_derivatives(params, design.work)
    )
    return LogFit(
        params[:-1] / params[-1],
        1 / params[-1],
        jackknife_params[:, :-1] / jackknife_params[:, -1:],
    )


def _sum_derivatives_by_group(
    x: FloatArray, slope: FloatArray, weight: FloatArray, group: IndexArray
) -> tuple[FloatArray, FloatArray]:
    """Return each group's sums of `slope` * x and of `weight` * x x'."""
    information = [sum_by_group(group, x * (weight * column)[:, None]) for column in x.T]
    return sum_by_group(group, x * slope[:, None]), np.stack(information, axis=1)


def _compute_jackknife_steps(score: FloatArray, information: FloatArray) -> FloatArray:
    """Return one Newton step towards the fit without each work; exact for least squares."""
    scale = 1 / np.sqrt(information.sum(axis=0).diagonal())
    others = sum_other_parts(information) * np.outer(scale, scale)
    inverse = np.linalg.pinv(others, rcond=1e-13, hermitian=True)
    return -np.einsum("wij,wj->wi", inverse, score * scale) * scale
