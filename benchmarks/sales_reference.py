"""A reference implementation of the paper's tables, with one statsmodels fit per fold.

It shares no code with rankdrift. The speed benchmark times it, and the tests check against it.

    python benchmarks/sales_reference.py PANEL.csv
"""

import json
import sys

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS

GRID = [step / 10 for step in range(1, 40)]
NETBOOSTER = np.array([19.35, 15.09, 11.45, 8.86, 7.21, 5.85, 4.63, 3.93, 3.35, 2.82]) / 100
WEIGHTS = {
    "baseline": lambda rank, chars, c: 1,
    "rank_log": lambda rank, chars, c: np.log(1 + c + rank) / np.log(1 + c),
    "rank_power": lambda rank, chars, c: (rank + 1) ** c,
    "rank_exp": lambda rank, chars, c: (1 + c) ** rank,
    "rank_ctr": lambda rank, chars, c: 1 / NETBOOSTER[np.minimum(rank, 9).astype(int)],
    "snippet_log": lambda rank, chars, c: np.log(1 + c + chars / 100) / np.log(1 + c),
    "snippet_power": lambda rank, chars, c: (chars / 100) ** c,
    "snippet_exp": lambda rank, chars, c: (1 + c) ** (chars / 100),
}


def compute_weighted_views(panel, model, c):
    rank, chars = panel["search_rank"].to_numpy(), panel["snippet_chars"].to_numpy()
    return panel["views"].to_numpy() * WEIGHTS[model](rank, chars, c)


def compute_squared_error(x, y, is_held_out):
    """Return the squared error on the `is_held_out` rows of a fit on the other rows."""
    # statsmodels treats a design with a column 1e15 times the intercept as singular.
    scale = x[~is_held_out].max()
    design = np.column_stack([np.ones(len(x)), x / scale])
    fit = OLS(y[~is_held_out], design[~is_held_out], hasconst=True).fit()
    return ((design[is_held_out] @ fit.params - y[is_held_out]) ** 2).sum()


def find_best_c(panel, model):
    """Return the minimum leave-one-work-out RMSE, and its c."""
    y, work = panel["sales"].to_numpy(dtype=float), pd.factorize(panel["work"])[0]
    errors = []
    for c in [None] if model in ("baseline", "rank_ctr") else GRID:
        x = compute_weighted_views(panel, model, c)
        total = sum(compute_squared_error(x, y, work == index) for index in range(work.max() + 1))
        errors.append((float(np.sqrt(total / len(y))), c))
    return min(errors)


def compute_nested_rmse(panel, model, folds=None):
    folds = panel["work"] if folds is None else folds
    y, total = panel["sales"].to_numpy(dtype=float), 0
    for fold in folds.unique():
        is_held_out = (folds == fold).to_numpy()
        _, c = find_best_c(panel[~is_held_out], model)
        total += compute_squared_error(compute_weighted_views(panel, model, c), y, is_held_out)
    return float(np.sqrt(total / len(y)))


def compute_tables(panel):
    rows_by_model = []
    for model in WEIGHTS:
        rmse, c = find_best_c(panel, model)
        weekly = {
            str(week): find_best_c(rows, model)[0]
            for week, rows in panel.groupby("week")
            if len(rows) >= 4
        }
        rows_by_model.append({"model": model, "c": c, "rmse": rmse, "weekly_rmse": weekly})
    return rows_by_model


if __name__ == "__main__":
    print(json.dumps(compute_tables(pd.read_csv(sys.argv[1]).dropna(subset="sales"))))
