"""Evaluation of graph scores against baseline measures."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from rankdrift.analysis.clicks.arrays import FloatArray, divide_or_nan, round_significant
from rankdrift.analysis.clicks.graph import build_graph
from rankdrift.analysis.clicks.log import EncodedLog, Scope, encode_log
from rankdrift.analysis.clicks.pagerank import ProgressCallback, SolverOptions, compute_pagerank
from rankdrift.analysis.clicks.positions import fit_positions
from rankdrift.analysis.clicks.prediction import Prediction, predict_later_clicks
from rankdrift.analysis.clicks.rates import build_rate_table, compute_rank_correlation
from rankdrift.analysis.clicks.scores import GraphScores, score_log
from rankdrift.analysis.clicks.settings import (
    DEFAULT_DAMPING,
    DEFAULT_LEVEL,
    DEFAULT_MEMORY_MB,
    DEFAULT_SEED,
    Level,
)
from rankdrift.presentation.clicks.findings import build_evaluation_findings
from rankdrift.presentation.clicks.summaries import format_evaluation_summary
from rankdrift.presentation.clicks.tables import MEASURE_LABELS
from rankdrift.presentation.tables import to_records

_SHUFFLE_COUNT = 5
_SINGLE_SHUFFLE_EVENT_COUNT = 2_000_000


@dataclass(frozen=True, kw_only=True)
class GraphEvaluation(GraphScores):
    """Graph scores with baseline measures.

    If the log has impressions and clicks, `items` and `users` also have the columns smoothed_ctr,
    ctr_low, ctr_high, expected_clicks, clicks_over_expected and below_expected, and `items` has
    mean_position (from 1), appeal, shuffled_score and score_over_shuffled.

    Attributes:
        correlations: Columns kind (item or user), measure and correlation (Spearman's, with the
            score).
        positions: `PositionModel.curve`, or None if the log has no positions or click rates.
        prediction: The AUC of each measure on held-out clicks, or None if there is too little data.
        shuffled_correlation: The mean rank correlation of item scores before and after shuffling
            the clicks, or NaN.
    """

    correlations: pd.DataFrame
    positions: pd.DataFrame | None = None
    prediction: Prediction | None = None
    shuffled_correlation: float = np.nan

    @property
    def underperforming_items(self) -> pd.DataFrame:
        """Items with significantly fewer clicks than expected, by descending click deficit."""
        return _select_below_expected(
            self.items, lambda rows: rows["clicks"] - rows["expected_clicks"]
        )

    @property
    def badly_served_users(self) -> pd.DataFrame:
        """Users with significantly fewer clicks than expected, by ascending ratio."""
        return _select_below_expected(self.users, lambda rows: rows["clicks_over_expected"])

    def findings(self) -> list[str]:
        """Return one string per finding."""
        return build_evaluation_findings(self)

    def summary(self) -> str:
        """Return the tables and findings as plain text."""
        return format_evaluation_summary(self)

    def to_dict(self) -> dict[str, Any]:
        """Return the result as JSON-serializable data."""
        correlation = self.shuffled_correlation
        return super().to_dict() | {
            "findings": self.findings(),
            "correlations": to_records(self.correlations),
            "positions": None if self.positions is None else to_records(self.positions),
            "prediction": None if self.prediction is None else to_records(self.prediction.table),
            "shuffled_correlation": None if np.isnan(correlation) else correlation,
            "underperforming_items": self.underperforming_items["item"].tolist(),
            "badly_served_users": self.badly_served_users["user"].tolist(),
        }


def evaluate_graph(
    events: pd.DataFrame,
    items: pd.DataFrame | None = None,
    *,
    depth: int | None = None,
    level: Level = DEFAULT_LEVEL,
    damping: float = DEFAULT_DAMPING,
    since: date | str | None = None,
    until: date | str | None = None,
    seed: int = DEFAULT_SEED,
    memory_mb: float = DEFAULT_MEMORY_MB,
    progress: ProgressCallback | None = None,
) -> GraphEvaluation:
    """Score the click graph, and compute every baseline comparison that the log supports.

    Args:
        events: See `score_graph`. The comparisons also use the optional columns position (from 1),
            query and time.
        items: See `score_graph`.
        depth: See `score_graph`.
        level: See `score_graph`.
        damping: See `score_graph`.
        since: See `score_graph`.
        until: See `score_graph`.
        seed: The random seed for shuffling clicks.
        memory_mb: See `score_graph`.
        progress: See `score_graph`.

    Returns:
        The scores, click rates, position curve and held-out prediction.

    Raises:
        InputError: If an argument is invalid.

    Example:
        >>> log = generate_log(20_000, seed=1)
        >>> findings = evaluate_graph(log.events, log.items).findings()
    """
    solver = SolverOptions(damping, memory_mb, progress)
    log = encode_log(events, items, Scope(level, depth, since, until))
    shuffle_count = _SHUFFLE_COUNT if len(log.user) < _SINGLE_SHUFFLE_EVENT_COUNT else 1
    step_solvers = solver.split_into_steps(shuffle_count + 2 if log.has_rates else 1)
    scores = score_log(log, next(step_solvers))
    attributes = {field.name: getattr(scores, field.name) for field in fields(scores)}
    if log.has_rates:
        model = fit_positions(log)
        attributes["positions"] = model.curve if model else None
        attributes["prediction"] = predict_later_clicks(log, next(step_solvers))
        shuffled_scores = list(_generate_shuffled_scores(log, seed, step_solvers))
        shuffle_correlations = [
            compute_rank_correlation(scores._pagerank.items, item_scores)
            for item_scores in shuffled_scores
        ]
        attributes["shuffled_correlation"] = float(np.mean(shuffle_correlations))
        item_rates = build_rate_table(log, "item").assign(
            mean_position=_compute_mean_positions(log),
            appeal=model.appeal if model else np.nan,
            shuffled_score=np.mean(shuffled_scores, axis=0),
            score_over_shuffled=scores._pagerank.items / np.mean(shuffled_scores, axis=0),
        )
        attributes["items"] = _join_by_id(scores.items, item_rates, log.item_ids)
        attributes["users"] = _join_by_id(scores.users, build_rate_table(log, "user"), log.user_ids)
    category_sizes = pd.DataFrame({"category_size": scores._graph.get_group_sizes()})
    tables = {
        "item": _join_by_id(attributes["items"], category_sizes, log.item_ids),
        "user": attributes["users"],
    }
    return GraphEvaluation(**attributes, correlations=_compute_correlations(tables))


def _generate_shuffled_scores(
    log: EncodedLog, seed: int, solvers: Iterator[SolverOptions]
) -> Iterator[FloatArray]:
    """Yield item scores after permuting the clicks among impressions, once per solver."""
    rng = np.random.default_rng(seed)
    # Sort first, so that the result is independent of the log's row order.
    order = np.argsort((log.user.astype(np.int64) * len(log.item_ids) + log.item) * 2 + log.shown)
    sorted_log = replace(log, user=log.user[order], item=log.item[order], shown=log.shown[order])
    for solver in solvers:
        clicked = ~sorted_log.shown
        clicked[sorted_log.shown] = rng.permutation(np.sort(log.clicked[log.shown]))
        yield compute_pagerank(build_graph(replace(sorted_log, clicked=clicked)), solver).items


def _compute_mean_positions(log: EncodedLog) -> FloatArray:
    """Return each item's mean position over its impressions that have one, or NaN."""
    has_position = log.shown & (log.positions >= 1)
    items, item_count = log.item[has_position], len(log.item_ids)
    return divide_or_nan(
        np.bincount(items, log.positions[has_position], item_count),
        np.bincount(items, minlength=item_count),
    )


def _join_by_id(rows: pd.DataFrame, columns_by_code: pd.DataFrame, ids: pd.Index) -> pd.DataFrame:
    new_columns = columns_by_code.take(ids.get_indexer(rows.iloc[:, 0])).reset_index(drop=True)
    return rows.join(new_columns.drop(columns=rows.columns, errors="ignore"))


def _compute_correlations(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    rows = [
        (kind, measure, compute_rank_correlation(frame["score"], frame[measure]))
        for kind, frame in tables.items()
        for measure in MEASURE_LABELS
        if measure != "score" and measure in frame
    ]
    frame = pd.DataFrame(rows, columns=["kind", "measure", "correlation"])
    return frame.dropna().reset_index(drop=True)


def _select_below_expected(
    rows: pd.DataFrame, sort_key: Callable[[pd.DataFrame], pd.Series]
) -> pd.DataFrame:
    if "below_expected" not in rows:
        return rows.head(0)
    rows = rows[rows["below_expected"]]
    order = np.lexsort(round_significant([-rows["expected_clicks"], sort_key(rows)]))
    return rows.take(order).reset_index(drop=True)
