"""False positive rate and power of the verdict, from the effect fits alone.

    python benchmarks/sales_verdicts.py [PANEL.csv]

Without a file: 400 seeded panels for each scenario, of 46 works x 12 weeks with the lowest quarter
off the chart. With a file of work, week, sales and views: 400 trials for each kind of generated
placebo rank, which is correlated with a work's total views or sales and has no effect.
"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from rankdrift.analysis.sales.effects import estimate_both_directions
from rankdrift.analysis.sales.log_model import LogDesign, build_log_design
from rankdrift.analysis.sales.simulate import generated_panel

TRIAL_COUNT = 400
TERMS = ("intercept", "views", "week", "rank", "snippet")
SCENARIOS = {
    "no effect": {},
    "no effect, heavy tails": {"heavy_tails": True},
    "no effect, popular works rank higher": {"popular_rank_higher": 0.6},
    "the same, and views have error": {"popular_rank_higher": 0.6, "view_noise": 0.4},
    "effect 0.5, rank lowers views": {"rank_effect": 0.5, "rank_lowers_views": True},
    "effect 0.5, rank raises sales": {"rank_effect": 0.5},
}


def run_trial(design, features):
    """Return one record per feature, with the outcome of its fits on `design`."""
    effects = {feature: estimate_both_directions(design, feature)[0] for feature in features}
    return [
        {
            "feature": feature,
            "evidence": effect.verdict == "evidence",
            "inconclusive": effect.verdict == "inconclusive",
            "direct alone": effect.verdict in ("evidence", "inconclusive"),
            "mean effect": effect.interval.effect if effect.interval else np.nan,
        }
        for feature, effect in effects.items()
    ]


def print_rates(name, trials):
    records = pd.DataFrame([record for trial in trials for record in trial])
    print(f"{name}\n{records.groupby('feature').mean().round(4).to_string()}\n", flush=True)


def add_placebo_ranks(design, totals, correlation, work_count, seed):
    """Sample `work_count` works of `design`, with geometric ranks that follow their `totals`."""
    rng = np.random.default_rng(seed)
    works = np.sort(rng.choice(len(totals), work_count, replace=False))
    popularity = ndtri((totals[works].argsort().argsort() + 1) / (work_count + 1))
    latent = correlation * popularity + np.sqrt(1 - correlation**2) * rng.normal(size=work_count)
    ranks = np.floor(np.log(ndtr(latent)) / np.log(1 - 0.4))
    kept = np.isin(design.work, works)
    work = np.searchsorted(works, design.work[kept])
    x = np.column_stack([design.x[kept], np.log1p(ranks[work])])
    names = [design.names[index] for index in works]
    return LogDesign(TERMS[:4], x, design.y[kept], design.censored[kept], work, names)


def measure_generated_panels():
    for name, settings in SCENARIOS.items():
        panels = (generated_panel(seed, **settings) for seed in range(TRIAL_COUNT))
        designs = (build_log_design(panel, TERMS) for panel in panels)
        print_rates(name, (run_trial(design, ("rank", "snippet")) for design in designs))


def measure_placebo_ranks(path):
    panel = pd.read_csv(path).query("sales > 0 and views > 0")
    design = build_log_design(panel.assign(cutoff=np.nan), TERMS[:3])
    work_counts = (41, len(design.names))
    for column, correlation, work_count in product(("views", "sales"), (0.3, 0.5), work_counts):
        totals = panel.groupby("work")[column].sum().to_numpy()
        designs = (
            add_placebo_ranks(design, totals, correlation, work_count, seed)
            for seed in range(TRIAL_COUNT)
        )
        print_rates(
            f"placebo ranks follow {column}, correlation {correlation}, {work_count} works",
            (run_trial(trial_design, ("rank",)) for trial_design in designs),
        )


if __name__ == "__main__":
    if sys.argv[1:]:
        measure_placebo_ranks(sys.argv[1])
    else:
        measure_generated_panels()
