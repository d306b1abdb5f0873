"""Model selection, intervals and naive forecasts for rows that have the same known inputs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rankdrift.analysis.sales.columns import FloatArray
from rankdrift.analysis.sales.ctr import CtrCurve
from rankdrift.analysis.sales.history import fit_history_predictors
from rankdrift.analysis.sales.imputation import impute_censored_sales
from rankdrift.analysis.sales.intervals import compute_weekly_intervals
from rankdrift.analysis.sales.linear_fits import (
    compute_rmse,
    predict_mean_out_of_fold,
    sum_other_parts,
)
from rankdrift.analysis.sales.models import find_min_index
from rankdrift.analysis.sales.panel import FEATURES
from rankdrift.analysis.sales.predictors import Predictor, compute_deviance, fit_predictors
from rankdrift.analysis.sales.sample import select_sample
from rankdrift.errors import InputError
from rankdrift.presentation.sales.prediction import build_training_notes, describe_scaled_sales


@dataclass(frozen=True)
class GroupPrediction:
    """The predicted rows of one group, its candidate models, and notes on its training rows."""

    rows: pd.DataFrame
    candidates: pd.DataFrame
    notes: list[str]


def predict_without_history(
    panel: pd.DataFrame, targets: pd.DataFrame, curve: CtrCurve, level: float
) -> GroupPrediction:
    """Predict `targets` from their own weeks' inputs.

    Args:
        panel: The result of `mark_excluded_rows`.
        targets: Rows that have the same non-missing inputs.
        curve: The click-through curve.
        level: The coverage of the intervals.

    Returns:
        The predictions of the candidate with the lowest held-out deviance.

    Raises:
        InputError: No training row has positive sales, or a prediction overflows.
    """
    missing_features = [
        feature for feature, column in FEATURES.items() if targets[column].isna().any()
    ]
    sample = select_sample(panel, missing_features)
    rows = impute_censored_sales(sample)
    sales, work = rows["sales"].to_numpy(), pd.factorize(rows["work"])[0]
    if not (sales > 0).any():
        raise InputError("No week in the panel has positive sales, so no model can be fitted.")
    has_week = bool(targets["week"].notna().all())
    naive, naive_description = predict_mean_out_of_fold(sales, work), "the mean sales"
    if has_week:
        by_week = rows.groupby("week")["sales"]
        other_count = by_week.transform("size") - 1
        week_means = (by_week.transform("sum") - sales) / other_count
        naive = np.where(other_count > 0, week_means, naive)
        naive_description = "the mean sales of that week"
    predicted, candidates = _predict_with_best_model(
        fit_predictors(rows, sample, curve, has_week), rows, targets, level
    )
    given = ["views", *["week"] * has_week, *(FEATURES[feature] for feature in sample.features)]
    candidates = candidates.assign(
        given=", ".join(given), naive=naive_description, naive_rmse=compute_rmse(naive, sales)
    )
    notes = build_training_notes(len(rows) > len(sample.rows), len(sample.censored), work[-1] + 1)
    return GroupPrediction(
        predicted.assign(previous_week=np.nan, previous_sales=np.nan), candidates, notes
    )


def predict_with_history(
    pairs: pd.DataFrame, targets: pd.DataFrame, level: float
) -> GroupPrediction:
    """Predict `targets` from their works' earlier weeks.

    Args:
        pairs: The result of `build_training_pairs`.
        targets: Rows from `attach_history` with the horizon of `pairs`.
        level: The coverage of the intervals.

    Returns:
        The predictions, with the naive forecast's error beside the model's.
    """
    work, horizon = pd.factorize(pairs["work"])[0], int(targets["horizon"].iloc[0])
    sales, previous = pairs["sales"].to_numpy(), pairs["previous_sales"].to_numpy()
    totals, previous_totals = np.bincount(work, sales), np.bincount(work, previous)
    naive = previous * (sum_other_parts(totals) / sum_other_parts(previous_totals))[work]
    predicted, candidates = _predict_with_best_model(
        fit_history_predictors(pairs), pairs, targets, level
    )
    candidates = candidates.assign(
        given=candidates["inputs"],
        horizon=horizon,
        naive=describe_scaled_sales(sales.sum() / previous.sum(), horizon),
        naive_rmse=compute_rmse(naive, sales),
    )
    notes = build_training_notes(
        bool(pairs["is_imputed"].any()), 0, None if horizon > 1 else work.max() + 1
    )
    return GroupPrediction(predicted, candidates, notes)


def _predict_with_best_model(
    models: list[Predictor], rows: pd.DataFrame, targets: pd.DataFrame, level: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return `targets` with their predictions, and one row for each usable model."""
    sales = rows["sales"].to_numpy()
    deviances = np.array([compute_deviance(model.nested, sales) for model in models])
    best = models[int(find_min_index(deviances))]
    raw_predictions: FloatArray = best.predict_sales(targets)
    if not np.isfinite(raw_predictions).all():
        raise InputError(f"A rank or snippet length is too large for the model {best.name}.")
    bounds = compute_weekly_intervals(
        rows.assign(predicted=best.nested), targets.assign(predicted=raw_predictions), level
    )
    inputs = list(best.inputs)
    is_out_of_range = (targets[inputs] < rows[inputs].min()) | (
        targets[inputs] > rows[inputs].max()
    )
    predicted = targets.assign(
        predicted=bounds[0],
        low=bounds[1],
        high=bounds[2],
        model=best.name,
        extrapolated=is_out_of_range.any(axis=1),
        inputs=", ".join(inputs),
    )
    candidates = pd.DataFrame(
        {
            "inputs": [", ".join(model.inputs) for model in models],
            "model": [model.name for model in models],
            "c": [model.c for model in models],
            "nested_rmse": [compute_rmse(model.nested, sales) for model in models],
            "deviance": deviances,
            "chosen": [model is best for model in models],
            "works": rows["work"].nunique(),
            "rows": len(rows),
            "horizon": np.nan,
        }
    )
    return predicted, candidates[np.isfinite(deviances)]
