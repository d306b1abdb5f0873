"""The model of `predict` for a work whose sales in an earlier week are known."""

from functools import partial

import numpy as np
import pandas as pd

from rankdrift.analysis.sales.columns import FloatArray
from rankdrift.analysis.sales.imputation import impute_censored_values
from rankdrift.analysis.sales.log_model import LogDesign
from rankdrift.analysis.sales.predictors import (
    Estimator,
    Predictor,
    estimate_log_ratio,
    fit_log_linear,
)

MAX_HORIZON_WEEKS = 12
_MIN_TRAINING_WORKS = 5
_MIN_TRAINING_ROWS = 20


def summarize_history(rows: pd.DataFrame) -> pd.DataFrame:
    """Describe each week that has sales, using only that week and the work's earlier ones.

    Args:
        rows: Rows of a validated panel.

    Returns:
        The columns work, previous_week, previous_sales, previous_views, previous_change (the weekly
        change in log sales up to that week) and previous_deviation (that week's log sales per view,
        less the work's mean up to then).
    """
    rows = rows[rows["sales"].notna()]
    work = pd.factorize(rows["work"])[0]
    log_sales = _compute_log(rows["sales"])
    log_ratio = log_sales - _compute_log(rows["views"])
    mean_ratio = log_ratio.groupby(work).cumsum() / log_ratio.notna().groupby(work).cumsum()
    return pd.DataFrame(
        {
            "work": rows["work"],
            "previous_week": rows["week"].astype(float),
            "previous_sales": rows["sales"],
            "previous_views": rows["views"],
            "previous_change": log_sales.groupby(work).diff() / rows["week"].groupby(work).diff(),
            "previous_deviation": log_ratio - mean_ratio,
        }
    )


def attach_history(targets: pd.DataFrame, history: pd.DataFrame) -> pd.DataFrame:
    """Join each target to the latest earlier week of its work.

    Args:
        targets: The rows to predict, with a unique index.
        history: The result of `summarize_history`.

    Returns:
        `targets` with the columns of `history`, and `horizon`, the number of weeks since that
        week. They are NaN unless it has positive sales and is within `MAX_HORIZON_WEEKS` or, for
        a target below the cut-off, one week.
    """
    keys = targets[["work", "week"]].dropna().astype({"work": str, "week": float})
    keys = keys.sort_values("week")
    previous = pd.merge_asof(
        keys,
        history.astype({"work": str}).sort_values("previous_week"),
        left_on="week",
        right_on="previous_week",
        by="work",
        tolerance=float(MAX_HORIZON_WEEKS),
        allow_exact_matches=False,
    ).set_axis(keys.index)
    previous["horizon"] = previous["week"] - previous["previous_week"]
    # The weeks between were below the cut-off too. The horizon's model does not know that, so its
    # intervals would be too high.
    is_long_censored = targets["cutoff"][keys.index].notna() & (previous["horizon"] > 1)
    is_usable = (previous["previous_sales"] > 0) & ~is_long_censored
    return targets.join(previous[is_usable].drop(columns=["work", "week"]))


def build_training_pairs(
    rows: pd.DataFrame, history: pd.DataFrame, horizon: int
) -> pd.DataFrame | None:
    """Join each training row to its work's week `horizon` weeks earlier.

    Args:
        rows: The training rows, whose sales are NaN if they are below `cutoff`.
        history: The result of `summarize_history`.
        horizon: The number of weeks between the two rows of a pair.

    Returns:
        The pairs, with imputed sales where `is_imputed`, or None if they are too few to fit.
    """
    pairs = rows[["work", "week", "sales", "views", "cutoff"]].assign(
        previous_week=rows["week"] - float(horizon), is_imputed=rows["sales"].isna()
    )
    pairs = pairs.merge(history[history["previous_sales"] > 0], on=["work", "previous_week"])
    works_with_sales = pairs["work"][pairs["sales"] > 0]
    if (
        len(works_with_sales) < _MIN_TRAINING_ROWS
        or works_with_sales.nunique() < _MIN_TRAINING_WORKS
    ):
        return None
    bounds = pairs["sales"].fillna(pairs["cutoff"])
    fitted = pairs[bounds > 0]
    (x, base), (work, names) = _build_matrix(fitted), pd.factorize(fitted["work"])
    x, is_censored = np.column_stack([np.ones(len(x)), x]), fitted["is_imputed"].to_numpy()
    y = np.log(bounds[bounds > 0].to_numpy() / base)
    terms = tuple(map(str, range(x.shape[1])))
    log_ratios = impute_censored_values(LogDesign(terms, x, y, is_censored, work, list(names)))
    if log_ratios is not None:
        pairs.loc[fitted.index[is_censored], "sales"] = base[is_censored] * np.exp(log_ratios)
    return pairs.dropna(subset="sales").reset_index(drop=True)


def fit_history_predictors(pairs: pd.DataFrame) -> list[Predictor]:
    """Fit log(sales / previous sales), with and without weighting by the previous sales.

    Weighting helps if small works are erratic, and otherwise only reduces the effective sample.

    Args:
        pairs: The result of `build_training_pairs`.

    Returns:
        Predictors for rows from `attach_history` that have the same horizon.
    """
    inputs, is_usable = ("views", "week", "previous_sales"), np.ones(len(pairs), dtype=bool)
    estimators: dict[str, Estimator] = {
        "earlier_weeks": estimate_log_ratio,
        "earlier_weighted": partial(estimate_log_ratio, is_weighted=True),
    }
    return [
        fit_log_linear(name, inputs, pairs, is_usable, _build_matrix, estimate)
        for name, estimate in estimators.items()
    ]


def _compute_log(values: pd.Series) -> pd.Series:
    return np.log(values.where(values > 0))


def _build_matrix(rows: pd.DataFrame) -> tuple[FloatArray, FloatArray]:
    """Return the terms and the previous sales. An unknown change contributes no adjustment."""
    terms = [
        _compute_log(rows["views"]) - _compute_log(rows["previous_views"]),
        rows["previous_change"],
        rows["previous_change"].isna(),
        rows["previous_deviation"],
        np.log(rows["week"].clip(lower=1)),
    ]
    return np.nan_to_num(np.array(terms, dtype=float).T), rows["previous_sales"].to_numpy()
