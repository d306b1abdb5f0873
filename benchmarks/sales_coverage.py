"""The weekly totals, errors and 90% interval coverage of `predict` on held-out works.

    python benchmarks/sales_coverage.py [PANEL.csv | PANEL_COUNT]

Without a file: 40 generated panels for each scenario, of 46 works x 12 weeks, and 40 more works to
predict. With a file: its works in 15 folds, each held out in turn.
"""

import sys

import numpy as np
import pandas as pd

from rankdrift.analysis.sales import predict
from rankdrift.analysis.sales.simulate import generated_panel

FOLD_COUNT = 15
SCENARIOS = {
    "every week known": {"off_chart": 0},
    "a quarter off the chart": {},
    "the same, heavy tails": {"heavy_tails": True},
}


def predict_held_out(panel, new):
    """Predict the rows `new` of `panel`, as unseen works and then with their earlier weeks."""
    requests = pd.concat([new.assign(work=None), new])
    rows = predict(panel, requests, exclude=new["work"].unique()).rows
    rows["actual"] = requests["true_sales"].to_numpy()
    rows["case"] = np.where(rows["work"].isna(), "unseen work", "earlier weeks known")
    return rows[rows["work"].isna() | rows["previous_week"].notna()]


def compute_rmse(errors):
    return np.sqrt((errors**2).mean())


def print_metrics(name, parts):
    for case, rows in pd.concat(parts, ignore_index=True).groupby("case"):
        is_covered = rows["actual"].between(rows["low"], rows["high"])
        totals = rows.groupby("week")[["predicted", "actual"]].sum()
        ratios = totals["predicted"] / totals["actual"]
        print(
            f"{name}, {case}: {is_covered.mean():.1%} covered, "
            f"{is_covered.groupby(rows['week']).mean().min():.1%} in the worst week; "
            f"weekly totals {ratios.min():.2f} to {ratios.max():.2f}; "
            f"RMSE {compute_rmse(rows['predicted'] - rows['actual']):,.0f}",
            flush=True,
        )
        next_weeks = rows[(rows["week"] - rows["previous_week"]).eq(1).fillna(False)]
        if len(next_weeks):
            model, half, whole = (
                compute_rmse(forecast - next_weeks["actual"])
                for forecast in (
                    next_weeks["predicted"],
                    next_weeks["previous_sales"] / 2,
                    next_weeks["previous_sales"],
                )
            )
            print(
                f"  one week ahead: {model:,.0f}; half of last week {half:,.0f}; all {whole:,.0f}"
            )


def measure_generated_panels(panel_count):
    for name, settings in SCENARIOS.items():
        parts = []
        for seed in range(panel_count):
            panel = generated_panel(seed, works=86, rank_effect=0.5, **settings)
            training, new = panel.iloc[: 46 * 12], panel.iloc[46 * 12 :]
            parts.append(predict_held_out(panel, new))
            censored_sales = training["true_sales"][training["sales"].isna()].to_numpy()
            if len(censored_sales):
                parts.append(predict(training).rows.assign(actual=censored_sales, case="off chart"))
        print_metrics(name, parts)


def measure_file(path):
    panel = pd.read_csv(path).dropna(subset=["sales", "views"])
    panel["true_sales"] = panel["sales"]
    folds = panel.groupby(pd.factorize(panel["work"])[0] % FOLD_COUNT)
    print_metrics(path, [predict_held_out(panel, new) for _, new in folds])


if __name__ == "__main__":
    argument = sys.argv[1] if sys.argv[1:] else "40"
    if argument.isdigit():
        measure_generated_panels(int(argument))
    else:
        measure_file(argument)
