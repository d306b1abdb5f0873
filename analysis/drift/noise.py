"""The AR(1) noise of rank series, and the distribution of its correlation that they share.

One series cannot distinguish a step from noise that persists for a week. The distribution is an
empirical Bayes prior, so the series of one database need not have the same correlation.
"""

from collections.abc import Iterable, Sequence
from hashlib import sha256
from heapq import nsmallest

import numpy as np

from rankdrift.analysis.drift.columns import FloatArray

CORRELATIONS = np.array([0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9])
"""The lag-one correlations on which the prior is defined."""
_DEFAULT_PRIOR = np.full(len(CORRELATIONS), 1 / len(CORRELATIONS))
_DEFAULT_PRIOR_WEIGHT = 0.25  # in series
_SAMPLE_QUERY_COUNT = 100
_EM_ITERATIONS = 100
_MIN_SUM_OF_SQUARES = 1e-6


def sample_noise_queries(queries: Iterable[str]) -> list[str]:
    """Return the `queries` whose series estimate the prior, selected by a hash of their text."""
    return nsmallest(
        _SAMPLE_QUERY_COUNT,
        queries,
        key=lambda query: sha256(query.encode(errors="replace")).digest(),
    )


def compute_log_likelihoods(
    ranks: FloatArray, steps: FloatArray, boundaries: Sequence[int], *, is_restricted: bool = False
) -> FloatArray:
    """Return the profile log-likelihood of each of `CORRELATIONS`, up to a constant.

    The model has one level between each pair of `boundaries`. `steps` holds the interval before
    each of `ranks`. The restricted likelihood (REML) is not biased by fitting the levels, but is
    not comparable between different `boundaries`.
    """
    indexes = np.arange(len(ranks))
    columns = np.vstack([indexes >= np.array(boundaries[:-1])[:, None], ranks - ranks.mean()])
    decay = CORRELATIONS[:, None, None] ** steps
    decay[..., 0] = 0
    scale = np.sqrt(1 - decay**2)
    whitened = (columns - decay * columns[:, indexes - 1]) / scale
    products = whitened @ whitened.swapaxes(1, 2)
    products[:, -1, -1] += _MIN_SUM_OF_SQUARES
    # The last diagonal element of the Cholesky factor is the norm of the residuals.
    log_diagonal = np.log(np.linalg.cholesky(products).diagonal(axis1=1, axis2=2))
    log_likelihoods = -len(ranks) * log_diagonal[:, -1] - np.log(scale).sum(axis=(1, 2))
    if is_restricted:
        log_likelihoods += (log_diagonal[:, -1:] - log_diagonal[:, :-1]).sum(axis=1)
    return log_likelihoods


def estimate_prior(log_likelihoods: Sequence[FloatArray]) -> FloatArray:
    """Return the probability of each of `CORRELATIONS`, fitted by EM to one row per series."""
    rows = np.reshape(log_likelihoods, (-1, len(CORRELATIONS)))
    likelihoods = np.exp(rows - rows.max(axis=1, keepdims=True))
    prior = _DEFAULT_PRIOR
    for _ in range(_EM_ITERATIONS):
        counts = prior * (likelihoods.T @ (1 / (likelihoods @ prior)))
        counts += _DEFAULT_PRIOR_WEIGHT * _DEFAULT_PRIOR
        prior = counts / counts.sum()
    return prior


def compute_step_evidence(
    ranks: FloatArray, steps: FloatArray, boundary: int, prior: FloatArray
) -> float:
    """Return twice the log-likelihood ratio of a step at `boundary` to none, mixed over `prior`."""
    with_step, without_step = (
        np.logaddexp.reduce(compute_log_likelihoods(ranks, steps, boundaries) + np.log(prior))
        for boundaries in ([0, boundary, len(ranks)], [0, len(ranks)])
    )
    return 2 * float(with_step - without_step)
