"""Comparison of two click logs, such as the arms of an A/B test."""

from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtrit
lazy from statsmodels.stats.proportion import confint_proportions_2indep

from rankdrift.analysis.clicks.arrays import FloatArray, IntArray, divide_or_nan
from rankdrift.analysis.clicks.log import EncodedLog, Scope, encode_log
from rankdrift.analysis.clicks.pagerank import ProgressCallback, SolverOptions
from rankdrift.analysis.clicks.rates import (
    compute_click_probabilities,
    compute_rank_correlation,
    select_discoveries,
)
from rankdrift.analysis.clicks.scores import COUNT_COLUMNS, score_log
from rankdrift.analysis.clicks.settings import (
    DEFAULT_DAMPING,
    DEFAULT_LEVEL,
    DEFAULT_MEMORY_MB,
    DEFAULT_TOP,
    Level,
)
from rankdrift.errors import InputError
from rankdrift.presentation.clicks.comparison import (
    build_comparison_findings,
    format_comparison_summary,
)
from rankdrift.presentation.notebook import NotebookDisplay
from rankdrift.presentation.tables import to_records

_MEASURES = ("ctr", "clicks_over_expected", "clicks_per_user", "users_who_clicked")
_MIN_USER_COUNT = 5


@dataclass(frozen=True)
class LogComparison(NotebookDisplay):
    """The differences between logs A and B.

    Attributes:
        names: The names of A and B.
        measures: Columns measure, a, b, difference (b - a), low, high, ratio (b / a), ratio_low and
            ratio_high. The 95% intervals are clustered by user.
        items: Columns item; score, clicks, impressions and ctr with the suffixes _a and _b;
            ctr_difference with _low and _high; and `differs`, which is corrected for multiple
            comparisons.
        score_correlation: Spearman's correlation of the two logs' item scores, or NaN.
        notes: Both logs' notes, each prefixed with the log's name.
        top: The maximum number of item rows in `summary()`.
    """

    names: tuple[str, str]
    measures: pd.DataFrame
    items: pd.DataFrame
    score_correlation: float
    notes: tuple[str, ...]
    top: int = DEFAULT_TOP

    def findings(self) -> list[str]:
        """Return one string per finding."""
        return build_comparison_findings(self)

    def summary(self) -> str:
        """Return the tables and findings as plain text."""
        return format_comparison_summary(self)

    def to_frame(self) -> pd.DataFrame:
        """Return a copy of `items`."""
        return self.items.copy()

    def to_dict(self) -> dict[str, Any]:
        """Return the result as JSON-serializable data."""
        return {
            "logs": dict(zip("ab", self.names, strict=True)),
            "measures": to_records(self.measures),
            "items": to_records(self.items),
            "score_correlation": None
            if np.isnan(self.score_correlation)
            else self.score_correlation,
            "findings": self.findings(),
            "notes": list(self.notes),
        }


def compare_logs(
    events_a: pd.DataFrame,
    events_b: pd.DataFrame,
    items: pd.DataFrame | None = None,
    items_b: pd.DataFrame | None = None,
    *,
    names: tuple[str, str] = ("A", "B"),
    depth: int | None = None,
    level: Level = DEFAULT_LEVEL,
    damping: float = DEFAULT_DAMPING,
    since: date | str | None = None,
    until: date | str | None = None,
    memory_mb: float = DEFAULT_MEMORY_MB,
    progress: ProgressCallback | None = None,
) -> LogComparison:
    """Compare log B with log A, treating them as independent samples of users.

    Args:
        events_a: The events of log A; see `score_graph`.
        events_b: The events of log B.
        items: The item categories of log A.
        items_b: The item categories of log B. If only one of `items` and `items_b` has rows, it is
            used for both logs.
        names: The names of A and B in the output.
        depth: See `score_graph`.
        level: See `score_graph`.
        damping: See `score_graph`.
        since: See `score_graph`.
        until: See `score_graph`.
        memory_mb: See `score_graph`.
        progress: See `score_graph`.

    Returns:
        The overall and per-item differences, with 95% intervals.

    Raises:
        InputError: If an argument is invalid, or a log lacks impressions or clicks.

    Example:
        >>> a, b = generate_log(20_000, seed=1), generate_log(20_000, seed=2, ctr=0.12)
        >>> text = compare_logs(a.events, b.events, a.items).summary()
    """
    scope, solver = Scope(level, depth, since, until), SolverOptions(damping, memory_mb, progress)
    item_frames = [frame for frame in (items, items_b) if frame is not None and len(frame)]
    items, items_b = (item_frames[0], item_frames[-1]) if item_frames else (None, None)
    logs = encode_log(events_a, items, scope), encode_log(events_b, items_b, scope)
    for name, log in zip(names, logs, strict=True):
        if not log.has_rates:
            missing_data = "clicks" if log.has_impressions else "impressions"
            raise InputError(f"Cannot compare click rates: log {name!r} has no {missing_data}.")
    scores = [
        score_log(log, step_solver)
        for log, step_solver in zip(logs, solver.split_into_steps(2), strict=True)
    ]
    notes = [
        f"{name}: {note}"
        for name, result in zip(names, scores, strict=True)
        for note in result.notes
    ]
    item_rows = _compare_items(logs, [result.items for result in scores])
    score_correlation = compute_rank_correlation(item_rows["score_a"], item_rows["score_b"])
    return LogComparison(names, _compare_measures(logs), item_rows, score_correlation, tuple(notes))


class _Estimate(NamedTuple):
    value: float
    variance: float
    user_count: int


def _estimate_ratio(numerators: FloatArray, denominators: FloatArray) -> _Estimate:
    """Return the ratio of two sums over users, with its variance by the delta method."""
    value, user_count = float(divide_or_nan(numerators.sum(), denominators.sum())), len(numerators)
    if user_count < _MIN_USER_COUNT or np.isnan(value):
        return _Estimate(value, np.nan, user_count)
    residuals = (numerators - value * denominators) / (denominators.sum() - denominators / 2)
    return _Estimate(value, float(np.square(residuals).sum()), user_count)


def _compare_measures(logs: tuple[EncodedLog, EncodedLog]) -> pd.DataFrame:
    pooled_columns = (
        np.concatenate([getattr(log, name) for log in logs])
        for name in ("positions", "clicked", "shown")
    )
    probabilities = np.split(compute_click_probabilities(*pooled_columns), [len(logs[0].user)])
    estimates: dict[str, list[_Estimate]] = {name: [] for name in _MEASURES}
    for log, probability in zip(logs, probabilities, strict=True):
        user_totals = np.array(
            [
                np.bincount(log.user, weights)
                for weights in (log.shown, log.clicked & log.shown, probability)
            ]
        )
        impressions, clicks, expected = user_totals[:, user_totals[0] > 0]
        ones = np.ones(len(clicks))
        ratio_terms = (
            (clicks, impressions),
            (clicks, expected),
            (clicks, ones),
            (np.sign(clicks), ones),
        )
        for name, (numerators, denominators) in zip(_MEASURES, ratio_terms, strict=True):
            estimates[name].append(_estimate_ratio(numerators, denominators))
    if not all(log.positions.any() for log in logs):
        del estimates["clicks_over_expected"]
    return pd.DataFrame(
        {"measure": name, **_compare_estimates(*pair)} for name, pair in estimates.items()
    )


def _compare_estimates(a: _Estimate, b: _Estimate) -> dict[str, float]:
    t_quantile = stdtrit(min(a.user_count, b.user_count) - 1, 0.975)
    margin = t_quantile * np.sqrt(a.variance + b.variance or np.nan)
    ratio_margin = np.exp(
        t_quantile
        * np.sqrt(divide_or_nan(a.variance, a.value**2) + divide_or_nan(b.variance, b.value**2))
    )
    difference, ratio = b.value - a.value, float(divide_or_nan(b.value, a.value))
    return {
        **{"a": a.value, "b": b.value, "difference": difference},
        **{"low": difference - margin, "high": difference + margin},
        **{"ratio": ratio, "ratio_low": ratio / ratio_margin, "ratio_high": ratio * ratio_margin},
    }


def _compute_design_effects(log: EncodedLog) -> pd.Series:
    """Return each item's CTR variance inflation from repeated impressions to the same user."""
    item_count = len(log.item_ids)
    pair_codes, pair_keys = pd.factorize(
        log.user[log.shown].astype(np.int64) * item_count + log.item[log.shown]
    )
    item: IntArray = pair_keys % item_count
    impressions, clicks = np.bincount(pair_codes), np.bincount(pair_codes, log.clicked[log.shown])
    item_impressions = np.bincount(item, impressions, item_count)
    rate = divide_or_nan(np.bincount(item, clicks, item_count), item_impressions)
    squared_residuals = np.bincount(item, (clicks - rate[item] * impressions) ** 2, item_count)
    return pd.Series(
        np.fmax(divide_or_nan(squared_residuals, item_impressions * rate * (1 - rate)), 1),
        log.item_ids,
    )


def _compare_items(
    logs: tuple[EncodedLog, EncodedLog], item_scores: list[pd.DataFrame]
) -> pd.DataFrame:
    """Return per-item CTR differences with Agresti-Caffo intervals, by ascending p-value.

    Counts are divided by the item's design effect.
    """
    arm_frames, samples = [], []
    for arm, log, rows in zip("ab", logs, item_scores, strict=True):
        rows = rows.set_index("item")
        sample = rows[["clicks", "impressions"]].div(
            _compute_design_effects(log)[rows.index], axis=0
        )
        samples.append(sample[rows["impressions"] > 0])
        arm_frames.append(rows[list(COUNT_COLUMNS)].add_suffix(f"_{arm}"))
    item_rows = pd.concat(arm_frames, axis=1)
    a, b = (sample.reindex(item_rows.index) for sample in samples)
    low, high = confint_proportions_2indep(
        b["clicks"], b["impressions"], a["clicks"], a["impressions"], method="agresti-caffo"
    )
    item_rows["ctr_difference"] = item_rows["ctr_b"] - item_rows["ctr_a"]
    item_rows["ctr_difference_low"] = low.clip(lower=-1)
    item_rows["ctr_difference_high"] = high.clip(upper=1)
    z_scores = ndtri(0.975) * (high + low) / (high - low)
    p_values = (2 * ndtr(-z_scores.abs())).dropna()
    item_rows["differs"] = item_rows.index.isin(
        p_values.index[select_discoveries(p_values.to_numpy())]
    )
    order = p_values.reindex(item_rows.index).sort_values(kind="stable").index
    return item_rows.loc[order].reset_index(names="item")
