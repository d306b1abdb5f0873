"""False positive rate and power of the permutation tests and of the paper's method.

    python benchmarks/sales_simulation.py [PANELS]

Each scenario has 400 generated panels of 46 works x 12 weeks, the lowest quarter off the chart.
"""

import sys

import pandas as pd

from rankdrift.analysis.sales import regress
from rankdrift.analysis.sales.simulate import generated_panel

SCENARIOS = {
    "no effect": {},
    "no effect, heavy tails": {"heavy_tails": True},
    "no effect, popular works rank higher": {"popular_rank_higher": 0.6},
    "the same, and views measure interest with error": {
        "popular_rank_higher": 0.6,
        "view_noise": 0.4,
    },
    "rank effect 0.5": {"rank_effect": 0.5},
}


def run_trial(panel, seed):
    result = regress(panel, seed=seed)
    errors = result.models.set_index("model")["weekly_mean"]
    return result.effects.assign(
        paper=[errors.filter(like=name).min() < errors["baseline"] for name in result.evidence]
    )


def compute_rejection_rates(outcomes):
    """Return each test's rejection rate, and the mean estimate."""
    return pd.Series(
        {
            "p pooled": (outcomes["permutation_p"] <= 0.05).mean(),
            "p weekly": (outcomes["weekly_permutation_p"] <= 0.05).mean(),
            "paper's method": outcomes["paper"].mean(),
            "too little data": (outcomes["verdict"] == "too little data").mean(),
            "mean effect": outcomes["effect"].mean(),
        }
    )


def main(panel_count):
    for name, settings in SCENARIOS.items():
        outcomes = pd.concat(
            run_trial(generated_panel(seed, **settings), seed) for seed in range(panel_count)
        )
        print(
            f"{name}\n{outcomes.groupby('feature').apply(compute_rejection_rates).round(4).to_string()}\n",
            flush=True,
        )
    dropped = [
        regress(generated_panel(seed, rank_effect=0.5).dropna(), permutations=0).effects["effect"][
            0
        ]
        for seed in range(panel_count)
    ]
    print(f"rank effect 0.5, off-chart weeks dropped: mean effect {pd.Series(dropped).mean():.3f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400)
