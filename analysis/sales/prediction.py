"""`predict`: weekly sales with prediction intervals, from views, the week and earlier sales."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from rankdrift.analysis.frames import require_columns
from rankdrift.analysis.sales.columns import read_numeric_column, read_search_ranks
from rankdrift.analysis.sales.ctr import load_ctr_curve
from rankdrift.analysis.sales.effects import get_log_model_rows
from rankdrift.analysis.sales.estimates import list_chart_controls, list_sales_bases
from rankdrift.analysis.sales.filtering import mark_excluded_rows
from rankdrift.analysis.sales.history import attach_history, build_training_pairs, summarize_history
from rankdrift.analysis.sales.panel import FEATURES, validate_panel
from rankdrift.analysis.sales.prediction_groups import predict_with_history, predict_without_history
from rankdrift.analysis.sales.prediction_result import Prediction
from rankdrift.analysis.sales.sample import select_sample
from rankdrift.analysis.sales.settings import DEFAULT_CTR_CURVE, DEFAULT_LEVEL
from rankdrift.errors import InputError
from rankdrift.presentation.estimates import SEVERAL_CHARTS_NOTE, describe_sales_bases
from rankdrift.presentation.sales.prediction import build_history_notes, build_unused_feature_notes

_INPUT_COLUMNS = ["work", "week", "views", *FEATURES.values(), "cutoff"]
_OUTPUT_COLUMNS = [
    *_INPUT_COLUMNS,
    *("predicted", "low", "high", "model", "extrapolated"),
    *("inputs", "previous_week", "previous_sales"),
]


def predict(
    panel: pd.DataFrame,
    new: pd.DataFrame | None = None,
    *,
    level: float = DEFAULT_LEVEL,
    ctr: str | pd.DataFrame = DEFAULT_CTR_CURVE,
    where: str | None = None,
    exclude: Iterable[str] = (),
    snapshot: str | None = None,
) -> Prediction:
    """Predict weekly sales from views, the week, and the work's earlier sales if they are known.

    Args:
        panel: The training rows, as for `regress`.
        new: The rows to predict, with views and optionally work, week (a number, from 1),
            search_rank (from 0) or search_position (from 1), and snippet_chars. By default, the
            rows of `panel` that have views but no sales. A row with a work and a week is predicted
            from that work's earlier weeks in `panel`, if there are any.
        level: The coverage of the intervals, from 0.5 to 0.99.
        ctr: The click-through curve, as for `regress`.
        where: A condition that rows of `panel` must satisfy to be used at all.
        exclude: Works to exclude from training. Their earlier weeks still serve as inputs.
        snapshot: A name for the data, stored in the result.

    Returns:
        The predictions with their intervals, and the candidate models.

    Raises:
        InputError: An argument is invalid, or there are no rows to train on or to predict.

    Example:
        >>> new = pd.DataFrame({"views": [20_000], "week": [3], "search_rank": [2]})
        >>> predict(generated_panel(seed=1), new).to_frame()[["predicted", "low", "high"]]
    """
    if not 0.5 <= level <= 0.99:
        raise InputError(f"level must be from 0.5 to 0.99, such as 0.9; it is {level:g}.")
    curve = load_ctr_curve(ctr)
    validated = validate_panel(panel)
    rows = mark_excluded_rows(validated, where, exclude)
    available_features = select_sample(rows).features
    requested = _select_weeks_without_sales(rows) if new is None else _validate_targets(new)
    history = summarize_history(rows[~mark_excluded_rows(validated, where, ())["excluded"]])
    targets = attach_history(requested.reset_index(drop=True), history)

    parts = []
    training_rows = get_log_model_rows(select_sample(rows, FEATURES))
    for horizon, group in targets.groupby("horizon"):
        if (pairs := build_training_pairs(training_rows, history, int(horizon))) is not None:
            parts.append(predict_with_history(pairs, group, level))
            targets = targets.drop(index=group.index)
    inputs = ["week", *(FEATURES[feature] for feature in available_features)]
    parts += [
        predict_without_history(rows, targets.loc[group.index], curve, level)
        for _, group in targets[inputs].notna().groupby(inputs)
    ]
    notes = build_history_notes(targets, history) + build_unused_feature_notes(
        feature
        for feature, column in FEATURES.items()
        if feature not in available_features and targets[column].notna().any()
    )
    training_panel = rows[~rows["excluded"]]
    notes = describe_sales_bases(list_sales_bases(training_panel)) + notes
    notes += [SEVERAL_CHARTS_NOTE] if list_chart_controls(training_panel) else []
    predicted = pd.concat([part.rows[_OUTPUT_COLUMNS] for part in parts]).sort_index()
    integer_types = dict.fromkeys(("week", "search_rank", "previous_week"), "Int64")
    return Prediction(
        rows=predicted.set_axis(requested.index).astype(integer_types),
        candidates=pd.concat([part.candidates for part in parts], ignore_index=True),
        level=level,
        notes=tuple(dict.fromkeys(notes + [note for part in parts for note in part.notes])),
        snapshot=snapshot,
    )


def _select_weeks_without_sales(rows: pd.DataFrame) -> pd.DataFrame:
    targets = rows[rows["sales"].isna() & rows["views"].notna()]
    if targets.empty:
        raise InputError(
            "Every week that has views also has sales, so there are no rows to predict. "
            "Give the week to predict with --views, or a file of such weeks."
        )
    return targets[_INPUT_COLUMNS].reset_index(drop=True)


def _validate_targets(new: pd.DataFrame) -> pd.DataFrame:
    require_columns(new, ["views"], "table of weeks to predict")
    if new.empty:
        raise InputError("The table of weeks to predict has no rows.")
    return new.assign(
        work=new.get("work"),
        week=read_numeric_column(new, "week"),
        views=read_numeric_column(new, "views", required=True),
        search_rank=read_search_ranks(new),
        snippet_chars=read_numeric_column(new, "snippet_chars"),
        cutoff=np.nan,  # applies only to weeks known to be below the cut-off
    )[_INPUT_COLUMNS]
