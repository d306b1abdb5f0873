"""The effects of rank and snippet length on sales at equal views, with confidence intervals."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
lazy from scipy.special import stdtrit

from rankdrift.analysis.sales.log_model import (
    LogDesign,
    build_log_design,
    compute_residual,
    has_control_values,
    has_positive_values,
)
from rankdrift.analysis.sales.panel import FEATURE_LABELS
from rankdrift.analysis.sales.sample import Sample
from rankdrift.presentation.text import format_count
lazy from rankdrift.analysis.sales.log_fit import fit_log_model

MIN_EVIDENCE_WORKS = 15
_MIN_EFFECTIVE_WORKS = 3
_DRIVER_COUNT = 3
_TERM_LABELS = {**FEATURE_LABELS, "views": "view count"}
_MIN_STANDARD_ERROR = 1e-9  # prevents rounding error in an exact fit from being significant


@dataclass(frozen=True)
class Interval:
    """A coefficient and its 95% interval."""

    effect: float
    low: float
    high: float

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0


@dataclass(frozen=True)
class Effect:
    """An interval, or the reason why none could be estimated."""

    interval: Interval | None = None
    reason: str | None = None
    # The same term's coefficient in the regression of log views on log sales.
    reverse: Interval | None = None
    # The most influential works, each with the effect estimated without it.
    drivers: tuple[tuple[str, Effect], ...] = ()

    @property
    def verdict(self) -> str:
        """One of "evidence", "inconclusive", "no evidence" and "too little data".

        Views and sales both measure interest with error. If popular works rank higher, that gives
        the direct and the reverse coefficient the same sign; a real effect gives opposite signs.
        """
        direct, reverse = self.interval, self.reverse
        if direct is None:
            return "too little data"
        if not direct.excludes_zero:
            return "no evidence"
        is_confirmed = reverse and reverse.excludes_zero and reverse.effect * direct.effect < 0
        return "evidence" if is_confirmed else "inconclusive"


@dataclass(frozen=True)
class EffectRowCounts:
    """The sizes of the log fit and its excluded row counts. The field names are JSON keys."""

    works: int
    rows: int
    censored_rows: int
    nonpositive_rows: int
    empty_snippet_rows: int
    missing_control_rows: int


def get_log_model_rows(sample: Sample) -> pd.DataFrame:
    """Return the uncensored rows of `sample`, followed by its censored rows."""
    return pd.concat([sample.rows, sample.censored], ignore_index=True)


def select_log_terms(sample: Sample) -> list[str]:
    """Return the terms of the log model.

    The snippet term excludes rows with an empty snippet, so it is omitted if that would leave
    fewer than `MIN_EVIDENCE_WORKS` works.
    """
    terms = ["intercept", "views", "week", *sample.features]
    rows = sample.rows
    has_snippet = rows["snippet_chars"] > 0
    has_too_few_works = (
        not has_snippet.all() and rows["work"][has_snippet].nunique() < MIN_EVIDENCE_WORKS
    )
    return [term for term in terms if not (term == "snippet" and has_too_few_works)]


def estimate_effects(
    sample: Sample, driver_count: int = _DRIVER_COUNT
) -> tuple[dict[str, Effect], EffectRowCounts]:
    """Return the effect of each of `sample.features`, and the row counts of the fit.

    Each effect is also refitted without each of its `driver_count` most influential works.
    """
    rows, terms = get_log_model_rows(sample), select_log_terms(sample)
    design = build_log_design(rows, terms, sample.controls)
    positive_count = int(has_positive_values(rows, []).sum())
    has_logs = has_positive_values(rows, terms)
    counts = EffectRowCounts(
        works=len(design.names),
        rows=len(design.y),
        censored_rows=int(design.censored.sum()),
        nonpositive_rows=len(rows) - positive_count,
        empty_snippet_rows=positive_count - int(has_logs.sum()),
        missing_control_rows=int((has_logs & ~has_control_values(rows, sample.controls)).sum()),
    )
    effects = {}
    for feature in sample.features:
        if reason := _describe_too_few_works(design, sample):
            effects[feature] = Effect(reason=reason)
        elif feature not in terms:
            reason = f"fewer than {MIN_EVIDENCE_WORKS} works have a snippet that is not empty"
            effects[feature] = Effect(reason=reason)
        else:
            effects[feature] = _estimate_with_drivers(design, feature, driver_count)
    return effects, counts


def estimate_elasticity(sample: Sample) -> Effect:
    """Return the coefficient of log views on log sales, given the week and `sample.controls`."""
    terms = ["intercept", "views", "week"]
    design = build_log_design(get_log_model_rows(sample), terms, sample.controls)
    if reason := _describe_too_few_works(design, sample):
        return Effect(reason=reason)
    return _estimate_coefficient(design, "views")[0]


def _describe_too_few_works(design: LogDesign, sample: Sample) -> str | None:
    work_count = len(np.unique(design.work[~design.censored]))
    if work_count >= MIN_EVIDENCE_WORKS:
        return None
    inputs = "positive sales and views" + (" and every control" if sample.controls else "")
    return (
        f"{format_count(work_count, 'work')} with {inputs}, where {MIN_EVIDENCE_WORKS} are needed"
    )


def _estimate_with_drivers(design: LogDesign, feature: str, driver_count: int) -> Effect:
    effect, works_by_influence = estimate_both_directions(design, feature)
    refits = [
        (design.names[work], estimate_both_directions(design.drop_work(work), feature)[0])
        for work in works_by_influence[:driver_count]
    ]
    return replace(effect, drivers=tuple((work, refit) for work, refit in refits if refit.interval))


def estimate_both_directions(design: LogDesign, feature: str) -> tuple[Effect, list[int]]:
    """Return the effect of `feature` with its reverse, and the work indices by influence."""
    effect, works_by_influence = _estimate_coefficient(design, feature)
    if effect.interval:
        effect = replace(
            effect, reverse=_estimate_coefficient(design.reverse(), feature)[0].interval
        )
    return effect, works_by_influence


def _estimate_coefficient(design: LogDesign, term: str) -> tuple[Effect, list[int]]:
    """Return the coefficient of `term`, and the work indices in descending order of influence."""
    label, column = _TERM_LABELS[term], design.terms.index(term)
    uncensored = design.x[~design.censored]
    if np.ptp(uncensored[:, column]) == 0:
        return Effect(reason=f"every work has the same {label}"), []
    residual = compute_residual(uncensored[:, column], np.delete(uncensored, column, axis=1))
    if residual is None:
        return Effect(reason=f"{label} cannot be told apart from the fit's other terms"), []
    # The work count overstates the information if nearly all works share one value. Kish's
    # effective sample size of the per-work leverages sets the degrees of freedom instead.
    leverage = np.bincount(design.work[~design.censored], residual**2)
    effective_works = leverage.sum() ** 2 / (leverage**2).sum()
    if effective_works < _MIN_EFFECTIVE_WORKS:
        work = design.names[leverage.argmax()]
        reason = f"nearly all the difference in {label} is in one or two works, above all {work!r}"
        return Effect(reason=f"{reason}; see --exclude"), []

    design = design.drop_collinear_terms()
    fit = fit_log_model(design)
    if fit is None:
        return Effect(reason="the fit with weeks below the cut-off did not converge"), []
    column = design.terms.index(term)
    estimate = float(fit.coefficients[column])
    deviations = fit.jackknife_coefficients[:, column] - estimate
    standard_error = max(
        np.sqrt((len(deviations) - 1) * np.mean(deviations**2)), _MIN_STANDARD_ERROR
    )
    margin = float(stdtrit(effective_works - 1, 0.975) * standard_error)
    works_by_influence = np.argsort(-np.abs(deviations), kind="stable").tolist()
    return Effect(Interval(estimate, estimate - margin, estimate + margin)), works_by_influence
