"""`regress`: the paper's tables, effect estimates and permutation tests for a panel."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace

import pandas as pd

from rankdrift.analysis.sales.controls import read_controls
from rankdrift.analysis.sales.ctr import CtrCurve, load_ctr_curve
from rankdrift.analysis.sales.effects import Effect, estimate_effects
from rankdrift.analysis.sales.estimates import analyse_sales_estimates, list_chart_controls
from rankdrift.analysis.sales.evidence import Evidence
from rankdrift.analysis.sales.filtering import mark_excluded_rows
from rankdrift.analysis.sales.grid_search import build_strata
from rankdrift.analysis.sales.models import build_models, drop_overflowing_models
from rankdrift.analysis.sales.panel import (
    FEATURES,
    count_changing_works,
    select_weekly_searches,
    validate_panel,
)
from rankdrift.analysis.sales.permutation import run_permutation_tests
from rankdrift.analysis.sales.result import Regression
from rankdrift.analysis.sales.sample import Sample, select_sample
from rankdrift.analysis.sales.settings import DEFAULT_CTR_CURVE, DEFAULT_PERMUTATIONS, DEFAULT_SEED
from rankdrift.analysis.sales.tables import build_families, compute_paper_tables
from rankdrift.analysis.sales.views_fit import fit_views
from rankdrift.errors import InputError
from rankdrift.presentation.sales.notes import build_regression_notes

MAX_PERMUTATIONS = 1_000_000


@dataclass
class _PermutationRun:
    count: int
    seed: int
    total: int
    progress: Callable[[int, int], None] | None
    completed: int = 0

    def report_progress(self, batch_size: int) -> None:
        self.completed += batch_size
        if self.progress:
            self.progress(self.completed, self.total)


def regress(
    panel: pd.DataFrame,
    *,
    ctr: str | pd.DataFrame = DEFAULT_CTR_CURVE,
    where: str | None = None,
    exclude: Iterable[str] = (),
    without: Collection[str] = (),
    controls: Iterable[str] = (),
    permutations: int = DEFAULT_PERMUTATIONS,
    seed: int = DEFAULT_SEED,
    snapshot: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Regression:
    """Fit the paper's sales models, and test the effects of rank and snippet length.

    Args:
        panel: One row per work and week, with work, week, sales and views, and optionally
            search_rank (from 0) or search_position (from 1), snippet_chars and cutoff.
        ctr: The name of a built-in click-through curve, or a table of position and either ctr or
            ctr_percent.
        where: A condition that rows must satisfy, such as "week <= 8 and views > 0".
        exclude: Works to exclude.
        without: "rank" or "snippet", to skip those models and keep the works that lack the value.
        controls: Further columns of `panel` to include in the effects' regressions. Text is
            categorical. "log(NAME)" takes a logarithm, and "C(NAME)" treats numbers as categories.
        permutations: The number of permutations per test; 0 skips the tests.
        seed: The random seed of the permutations.
        snapshot: A name for the data, stored in the result.
        progress: Called with (completed permutations, total permutations).

    Returns:
        The fitted models, the evidence for each feature, and the excluded rows.

    Raises:
        InputError: An argument is invalid, or fewer than 3 works have sales and views.

    Example:
        >>> result = regress(generated_panel(seed=1, rank_effect=0.5))
        >>> print(result.summary())
    """
    if not 0 <= permutations <= MAX_PERMUTATIONS:
        raise InputError(
            f"permutations must be from 0 to {MAX_PERMUTATIONS:,}; got {permutations}."
        )
    if seed < 0:
        raise InputError(f"seed must be 0 or more; got {seed}.")
    without = [without] if isinstance(without, str) else without
    curve = load_ctr_curve(ctr)
    controls = list(dict.fromkeys([controls] if isinstance(controls, str) else controls))
    validated = validate_panel(panel)
    rows = mark_excluded_rows(validated, where, exclude)
    controls = list(dict.fromkeys([*controls, *list_chart_controls(validated[~rows["excluded"]])]))
    rows = rows.join(read_controls(validated[~rows["excluded"]], controls))
    fixed = select_sample(rows, without, controls)
    weekly = _select_time_varying_sample(rows, without, controls)
    test_count = len(fixed.features) + (len(weekly.features) if weekly else 0)
    permutation_run = _PermutationRun(permutations, seed, permutations * test_count, progress)
    result = _analyse_sample(fixed, curve, permutation_run)
    over_time = _analyse_sample(weekly, curve, permutation_run) if weekly else None
    notes = result.notes
    if where and re.search(r"\bsales\b", where):
        notes += ("Choosing rows by their sales biases every model and effect here.",)
    return replace(result, over_time=over_time, snapshot=snapshot, notes=notes)


def _select_time_varying_sample(
    rows: pd.DataFrame, without: Collection[str], controls: Collection[str]
) -> Sample | None:
    """Return the sample with each week's search, or None if no feature varies within a work."""
    weekly = select_weekly_searches(rows)
    if not any(count_changing_works(weekly, column) for column in FEATURES.values()):
        return None
    sample = select_sample(weekly, without, controls)
    is_time_varying = any(
        count_changing_works(sample.rows, FEATURES[feature]) for feature in sample.features
    )
    return sample if is_time_varying else None


def _analyse_sample(
    sample: Sample, curve: CtrCurve, permutation_run: _PermutationRun
) -> Regression:
    models = drop_overflowing_models(build_models(sample.features, curve), sample.rows)
    tables = compute_paper_tables(sample.rows, models)
    effects, effect_rows = estimate_effects(sample)
    effects |= {feature: Effect(reason=reason) for feature, reason in sample.skipped.items()}
    evidence = {feature: Evidence(feature, effects[feature]) for feature in FEATURES}
    if permutation_run.count:
        strata = build_strata(sample.rows)
        for family in build_families(models, sample.rows):
            pooled, weekly = run_permutation_tests(
                strata,
                family,
                permutation_run.count,
                permutation_run.seed,
                permutation_run.report_progress,
            )
            evidence[family.feature] = replace(
                evidence[family.feature], pooled=pooled, weekly=weekly
            )
    return Regression(
        models=tables.models,
        weekly=tables.weekly,
        c_curves=tables.c_curves,
        predictions=tables.predictions,
        evidence=evidence,
        views_fit=fit_views(sample, tables.predictions),
        effect_rows=effect_rows,
        sample=sample,
        curve=curve,
        sales_estimates=analyse_sales_estimates(sample),
        notes=build_regression_notes(sample, tables, effect_rows, curve),
    )
