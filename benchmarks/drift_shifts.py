"""Measure the detection and false alarm rates of lasting shifts in generated series.

Each series has 90 days, 10% of them missing, and rounded AR(1) noise. A step of three ranks counts
as detected if it is dated within 3 days. The series share their estimate of the correlation, so
they are analyzed in several separate databases.
"""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.drift_series import measure_detection_rate, measure_false_alarm_rate

SERIES_COUNT = 500
DATABASE_COUNT = 4

print("correlation  found  false alarms")
for correlation in (0, 0.5, 0.8):
    arguments = (np.random.default_rng(2027), SERIES_COUNT, correlation)
    detection_rate, false_alarm_rate = (
        np.mean([measure_rate(*arguments) for _ in range(DATABASE_COUNT)])
        for measure_rate in (measure_detection_rate, measure_false_alarm_rate)
    )
    print(f"{correlation:11} {detection_rate:6.1%} {false_alarm_rate:13.2%}")
