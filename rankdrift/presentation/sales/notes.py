"""Notes on the data and limitations of a regression."""

from collections.abc import Iterator, Sequence

from rankdrift.analysis.sales.controls import CONTROL_PREFIX
from rankdrift.analysis.sales.ctr import CtrCurve
from rankdrift.analysis.sales.diagnostics import (
    compute_error_shares,
    count_rows_past_curve,
    summarize_search_gaps,
)
from rankdrift.analysis.sales.effects import EffectRowCounts
from rankdrift.analysis.sales.grid_search import MIN_WEEKLY_WORKS
from rankdrift.analysis.sales.models import C_GRID, build_models
from rankdrift.analysis.sales.panel import FEATURE_LABELS
from rankdrift.analysis.sales.sample import Sample
from rankdrift.analysis.sales.tables import RegressionTables
from rankdrift.presentation.text import format_count

_MAX_LISTED_NAMES = 5
_DOMINANT_SHARE = 0.5


def build_regression_notes(
    sample: Sample, tables: RegressionTables, row_counts: EffectRowCounts, curve: CtrCurve
) -> tuple[str, ...]:
    """Build the notes of a regression.

    Args:
        sample: The fitted and excluded rows.
        tables: The fitted models.
        row_counts: The row counts of the effect fit.
        curve: The click-through curve.

    Returns:
        The notes that apply, in display order.
    """
    notes = [
        f"The {FEATURE_LABELS[feature]} models were not run: {reason}."
        for feature, reason in sample.skipped.items()
    ]
    notes += _build_table_notes(sample, tables, curve)
    if sample.features:
        notes += _build_search_notes(sample)
    return (*notes, *_build_effect_notes(sample, row_counts))


def _format_truncated_list(names: Sequence[object]) -> str:
    suffix = (
        f" and {len(names) - _MAX_LISTED_NAMES:,} more" if len(names) > _MAX_LISTED_NAMES else ""
    )
    return ", ".join(map(str, names[:_MAX_LISTED_NAMES])) + suffix


def _build_table_notes(sample: Sample, tables: RegressionTables, curve: CtrCurve) -> Iterator[str]:
    if sparse_weeks := sorted(set(sample.rows["week"].unique()) - set(tables.weekly["week"])):
        yield (
            f"The weekly tables leave out each week with fewer than {MIN_WEEKLY_WORKS} works: "
            f"{_format_truncated_list(sparse_weeks)}."
        )
    if sample.rows["views"].nunique() == 1:
        yield "Views are the same in every row, so the baseline predicts mean sales."
    shares = compute_error_shares(tables.predictions)
    if shares.max() > _DOMINANT_SHARE:
        yield (
            f"One work, {shares.idxmax()}, makes {shares.max():.0%} of the baseline's squared "
            "error, so the RMSEs mostly describe it. Check its rows, or try --exclude."
        )
    if past_curve_count := count_rows_past_curve(sample, curve):
        yield (
            f"The click-through curve ({curve.name}) ends at position {len(curve.rates)}; "
            f"its last rate was used for {format_count(past_curve_count, 'row')} further down."
        )
    for model in build_models(sample.features, curve):
        if model.name not in tables.predictions:
            yield f"{model.name} was not run: its weights overflow for every c."
    max_c_by_model = tables.c_curves.groupby("model")["c"].max()
    for name, max_c in max_c_by_model[max_c_by_model < C_GRID[-1]].items():
        yield f"{name} was tried up to c = {max_c}; beyond that its weights overflow."


def _build_search_notes(sample: Sample) -> Iterator[str]:
    left_out = sample.left_out
    if absent := list(left_out["work"][left_out["reason"] == "absent"].unique()):
        yield (
            "An article that is absent from the results has no rank, and none is made up: those "
            f"weeks are left out of every model ({_format_truncated_list(absent)}). "
            "The findings hold for articles that the search shows."
        )
    lacks_feature = left_out["reason"].isin(["absent", "search_failed", "no_rank", "no_snippet"])
    if lacks_feature.sum() > len(sample.rows):
        yield (
            "Models are compared on the same rows, and most rows lack a rank or a snippet. "
            "--without rank and --without snippet bring them back for the other models."
        )
    if gap := summarize_search_gaps(sample):
        yield (
            f"The searches were made a median of {gap['median']:,.0f} days, and at most "
            f"{gap['max']:,.0f}, from the weeks they stand for."
        )


def _build_effect_notes(sample: Sample, row_counts: EffectRowCounts) -> Iterator[str]:
    if row_counts.censored_rows:
        yield (
            f"The effects count {format_count(row_counts.censored_rows, 'week')} "
            "below the "
            "chart's cut-off as censored (a Tobit fit). The paper's tables leave those weeks out."
        )
    elif sample.rows["cutoff"].isna().all():
        yield (
            "No cut-offs are known. If weeks are missing because they were off a chart, the "
            "effects are too near zero: add those weeks with empty sales and a cutoff."
        )
    if row_counts.nonpositive_rows:
        yield (
            f"The effects leave out {format_count(row_counts.nonpositive_rows, 'row')} without "
            "positive sales or views, which have no logarithm."
        )
    if sample.controls:
        yield (
            "The controls enter the effects and the elasticity. The paper's tables and the "
            "permutation tests do not use them."
        )
    for control in sample.controls:
        if sample.rows[CONTROL_PREFIX + control].nunique() == 1:
            yield f"The control {control} has one value in these rows, so it changes nothing."
    if row_counts.missing_control_rows:
        yield (
            f"The effects leave out {format_count(row_counts.missing_control_rows, 'row')} in "
            "which a control is unknown."
        )
    if row_counts.empty_snippet_rows:
        yield (
            f"The effects leave out {format_count(row_counts.empty_snippet_rows, 'row')} with an "
            "empty snippet, whose length has no logarithm."
        )
