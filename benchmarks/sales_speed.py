"""The paper's tables against one statsmodels fit for each fold, and `regress` on many works.

    python benchmarks/sales_speed.py [peer] [growth]

All panels are generated. commands.py times the whole command beside its peer.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import sales_reference
from timing import RANKDRIFT, measure_command

from rankdrift.analysis.sales.ctr import load_ctr_curve
from rankdrift.analysis.sales.models import build_models
from rankdrift.analysis.sales.panel import validate_panel
from rankdrift.analysis.sales.settings import DEFAULT_CTR_CURVE
from rankdrift.analysis.sales.simulate import generated_panel
from rankdrift.analysis.sales.tables import compute_paper_tables


def measure_cpu_time(function):
    """Return the CPU seconds that `function` takes, and its return value."""
    start = time.process_time()
    value = function()
    return time.process_time() - start, value


def compare_with_reference():
    panel = generated_panel(2027, works=43, rank_effect=0.5)
    rows = panel.dropna(subset="sales")
    print(f"{rows['work'].nunique()} works, {len(rows)} rows")

    def compute_tables():
        models = build_models(["rank", "snippet"], load_ctr_curve(DEFAULT_CTR_CURVE))
        return compute_paper_tables(validate_panel(rows), models)

    reference_seconds, expected = measure_cpu_time(lambda: sales_reference.compute_tables(rows))
    seconds = min(measure_cpu_time(compute_tables)[0] for _ in range(10))
    np.testing.assert_allclose(
        compute_tables().models["rmse"], [model["rmse"] for model in expected], 1e-6
    )
    print(
        f"tables: {seconds:.3f} s with nested errors, "
        f"against {reference_seconds:.1f} s: {reference_seconds / seconds:.0f}x"
    )


def measure_scaling():
    for work_count in (400, 4000):
        with TemporaryDirectory() as directory:
            file, db = Path(directory, "panel.csv"), ("--db", Path(directory, "rankdrift.db"))
            panel = generated_panel(work_count, works=work_count, weeks=52, rank_effect=0.5)
            panel.drop(columns="true_sales").to_csv(file, index=False)
            measure_command([*RANKDRIFT, "import", "panel", file, *db])
            for command in ("regress", "predict"):
                measurement = measure_command([*RANKDRIFT, command, *db])
                print(f"{command}, {work_count} works x 52 weeks: {measurement}")


if __name__ == "__main__":
    # Scaling runs first, because a child process inherits its parent's peak memory.
    for part in sys.argv[1:] or ["growth", "peer"]:
        {"peer": compare_with_reference, "growth": measure_scaling}[part]()
