"""The values of the paper's tables, and their nested cross-validation errors."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rankdrift.analysis.sales.columns import FloatArray
from rankdrift.analysis.sales.grid_search import Stratum, build_segments, build_strata
from rankdrift.analysis.sales.linear_fits import (
    assign_outer_folds,
    compute_rmse,
    fit_lines,
    predict_out_of_fold,
)
from rankdrift.analysis.sales.models import Family, Model, build_family, find_min_index


@dataclass(frozen=True)
class Fit:
    """One model on one stratum."""

    model: Model
    c: float  # NaN if the model has none
    a: float
    b: float
    held_out: FloatArray  # each row's prediction by a fit without its work
    nested: FloatArray  # like `held_out`, with c also selected without its work
    curve: tuple[FloatArray, FloatArray]  # each c tried, and its RMSE


@dataclass(frozen=True)
class RegressionTables:
    models: pd.DataFrame
    weekly: pd.DataFrame
    c_curves: pd.DataFrame
    predictions: pd.DataFrame


def build_families(models: list[Model], rows: pd.DataFrame) -> list[Family]:
    features = dict.fromkeys(model.feature for model in models if model.feature)
    return [build_family(feature, models, rows) for feature in features]


def fit_models(stratum: Stratum, models: list[Model], families: list[Family]) -> list[Fit]:
    work = stratum.local_work_indices
    fold = assign_outer_folds(work[-1] + 1)[work]
    sales = stratum.rows["sales"]
    # Trial 0 includes every work; each later trial excludes one outer fold.
    trial_count = int(fold.max()) + 2
    grid_errors = {models[0].name: (np.array([np.nan]), np.zeros((trial_count, 1)))}
    for family in families:
        donors = np.tile(np.arange(len(family.levels)), (trial_count, 1))
        donors[fold + 1, stratum.works] = -1
        errors = build_segments(stratum, family).compute_rmse(donors)
        grid_errors |= {
            name: (family.c[span], errors[:, span]) for name, span in family.spans.items()
        }

    # Each c that a trial chose, of every model, is a column of x, so one pass fits them all.
    blocks: list[FloatArray] = []
    selected_c, columns = [], []
    for model in models:
        grid, errors = grid_errors[model.name]
        chosen, column = np.unique(find_min_index(errors), return_inverse=True)
        selected_c.append(float(grid[chosen[column[0]]]))
        columns.append(column + sum(block.shape[1] for block in blocks))
        blocks.append(model.compute_weighted_views(stratum.rows, grid[chosen]))
    x, best = np.hstack(blocks), [column[0] for column in columns]
    out_of_fold = predict_out_of_fold(x, sales, fold)
    by_work = (
        out_of_fold[:, best]
        if fold[-1] == work[-1]
        else predict_out_of_fold(x[:, best], sales, work)
    )
    slopes, intercepts = fit_lines(x[:, best], sales)
    return [
        Fit(
            model,
            selected_c[index],
            float(slopes[index]),
            float(intercepts[index]),
            held_out=by_work[:, index],
            nested=out_of_fold[np.arange(len(x)), columns[index][fold + 1]],
            curve=(grid_errors[model.name][0], grid_errors[model.name][1][0]),
        )
        for index, model in enumerate(models)
    ]


def compute_paper_tables(rows: pd.DataFrame, models: list[Model]) -> RegressionTables:
    """Fit `models` on `rows`, which are sorted by work and week and have no missing inputs."""
    families = build_families(models, rows)
    pooled, *weeks = build_strata(rows)
    fits = fit_models(pooled, models, families)
    weekly = pd.DataFrame(
        [
            {"week": week.week, "works": len(week.works), **_summarize_fit(fit, week)}
            for week in weeks
            for fit in fit_models(week, models, families)
        ],
        columns=["model", "week", "works", "c", "a", "b", "rmse", "nested_rmse"],
    )
    table = pd.DataFrame([_summarize_fit(fit, pooled) for fit in fits])
    equations = [model.equation for model in models]
    table.insert(1, "equation", pd.Series(equations, dtype="Int64" if None in equations else int))
    table["mean_work_rmse"] = [_compute_mean_work_rmse(fit, pooled) for fit in fits]
    means = weekly.groupby("model")[["rmse", "nested_rmse"]].mean().reindex(table["model"])
    table[["weekly_mean", "nested_weekly_mean"]] = means.to_numpy(dtype=float)
    curves = [
        (fit.model.name, c, error)
        for fit in fits
        if fit.model.has_c
        for c, error in zip(*fit.curve, strict=True)
    ]
    predictions = rows[["work", "week", "sales", "views"]].assign(
        **{fit.model.name: fit.held_out for fit in fits}
    )
    return RegressionTables(
        table, weekly, pd.DataFrame(curves, columns=["model", "c", "rmse"]), predictions
    )


def _summarize_fit(fit: Fit, stratum: Stratum) -> dict[str, object]:
    sales = stratum.rows["sales"]
    return {
        "model": fit.model.name,
        "c": fit.c,
        "a": fit.a,
        "b": fit.b,
        "rmse": compute_rmse(fit.held_out, sales),
        "nested_rmse": compute_rmse(fit.nested, sales),
    }


def _compute_mean_work_rmse(fit: Fit, pooled: Stratum) -> float:
    squares = (fit.held_out - pooled.rows["sales"]) ** 2
    return float(np.sqrt(np.bincount(pooled.works, squares) / np.bincount(pooled.works)).mean())
