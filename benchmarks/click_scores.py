"""Benchmark the time of `score_graph` against optimized scipy code, and its peak memory.

    OPENBLAS_NUM_THREADS=1 python benchmarks/click_scores.py [speed] [memory] [dense]

`speed` (a few minutes, and up to 10 GB for the peer) uses generated logs, and the real ones in
../shared/data where that exists. `memory` scores 1e7 generated events in a separate process.
`dense` does so at 40% CTR, which takes minutes. The default is speed and memory.
Use one BLAS thread, because the peer's GMRES is slower with more.
"""

import resource
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
from click_peer import compute_scipy_scores

from rankdrift.analysis.clicks import generate_log, score_graph
from rankdrift.terminal import show_progress

REAL_LOG_DIRECTORY = Path(__file__).resolve().parents[2] / "shared" / "data" / "clicks"
SHAPES = [
    (1_000_000, 0.10, 1.0),
    (1_000_000, 0.02, 1.0),
    (1_000_000, 0.10, 0.0),
    (1_000_000, 0.10, 0.6),
    (1_000_000, 0.10, 1.3),
    (1_000_000, 0.30, 1.0),
    (200_000, 0.10, 1.0),
    (1_000, 0.10, 1.0),
]


def compare_timings(label, events, items):
    score_graph(events, items)
    seconds, results = {score_graph: [], compute_scipy_scores: []}, {}
    while len(seconds[score_graph]) < 3 or sum(seconds[compute_scipy_scores]) < 0.5:
        for function, timings in seconds.items():
            start_time = time.perf_counter()
            results[function] = function(events, items)
            timings.append(time.perf_counter() - start_time)
    rankdrift_seconds, scipy_seconds = min(seconds[score_graph]), min(seconds[compute_scipy_scores])
    tables = (
        results[score_graph].users.set_index("user"),
        results[score_graph].items.set_index("item"),
    )
    pairs = zip(tables, results[compute_scipy_scores], strict=True)
    l1_error = sum((table["score"] - expected).abs().sum(skipna=False) for table, expected in pairs)
    print(
        f"{label:50} {rankdrift_seconds:7.3f} s  scipy {scipy_seconds:7.3f} s  "
        f"{scipy_seconds / rankdrift_seconds:5.1f}x  L1 {l1_error:.0e}"
    )


def benchmark_speed():
    for event_count, ctr, skew in SHAPES:
        log = generate_log(event_count, ctr=ctr, skew=skew, seed=1)
        compare_timings(
            f"generated: {event_count:,} events, CTR {ctr:.0%}, Zipf {skew}", log.events, log.items
        )
    for directory in sorted(REAL_LOG_DIRECTORY.glob("*/")):
        events, items = (
            pd.read_csv(directory / "events.csv.gz"),
            pd.read_csv(directory / "items.csv"),
        )
        compare_timings(f"{directory.name}, text ids", events, items)
        codes = dict(zip(items["item"], items.index, strict=True))
        events = events.assign(user=pd.factorize(events["user"])[0], item=events["item"].map(codes))
        compare_timings(f"{directory.name}, integer ids", events, items.assign(item=items.index))


def measure_peak_memory(ctr):
    log = generate_log(10_000_000, ctr=ctr, seed=1)
    start_time = time.perf_counter()
    with show_progress("Scoring") as progress:
        score_graph(log.events, log.items, progress=progress)
    seconds = time.perf_counter() - start_time
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(
        f"generated: 1e7 events, CTR {ctr:.0%}: {seconds:.1f} s, peak {peak_gb:.2f} GB with the log"
    )


if __name__ == "__main__":
    if sys.argv[1:2] == ["once"]:
        measure_peak_memory(float(sys.argv[2]))
        sys.exit()
    parts = sys.argv[1:] or ["speed", "memory"]
    # Measure memory first, because a child process inherits its parent's peak RSS.
    for part, ctr in (("memory", "0.1"), ("dense", "0.4")):
        if part in parts:
            subprocess.run([sys.executable, __file__, "once", ctr], check=True)
    if "speed" in parts:
        benchmark_speed()
