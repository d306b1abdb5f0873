"""Generate rank series with known steps, and measure the shift detector's error rates."""

import numpy as np
import pandas as pd

from rankdrift.analysis.drift import drift

START = pd.Timestamp("2025-01-01")
TARGET = "target.example"


def generate_ar1_noise(generator, series_count, day_count, correlation, sd=1.0):
    values = generator.normal(0, sd, (day_count, series_count))
    for day in range(1, day_count):
        values[day] = correlation * values[day - 1] + np.sqrt(1 - correlation**2) * values[day]
    return values.T


def detect_shifts(ranks, interval_days=1):
    """Return the shifts in `ranks`, which has one row per series and NaN for a missing day."""
    series_index, day = np.nonzero(~np.isnan(ranks))
    results = pd.DataFrame(
        {
            "date": START + pd.to_timedelta(day * interval_days, "D"),
            "query": series_index,
            "search_rank": ranks[series_index, day].round().clip(0),
            "url": f"https://{TARGET}/",
        }
    )
    shifts = drift(results, target=TARGET).shifts
    return shifts.assign(
        series_index=shifts["query"].astype(int), day=(shifts["date"] - START).dt.days
    )


def generate_stationary_ranks(generator, series_count, correlation, sd=1.0, day_count=90):
    ranks = generator.integers(6, 12, (series_count, 1)) + generate_ar1_noise(
        generator, series_count, day_count, correlation, sd
    )
    return np.where(generator.random(ranks.shape) < 0.1, np.nan, ranks)


def measure_false_alarm_rate(generator, series_count, correlation, sd=1.0, day_count=90):
    return (
        detect_shifts(
            generate_stationary_ranks(generator, series_count, correlation, sd, day_count)
        )["series_index"].nunique()
        / series_count
    )


def measure_detection_rate(generator, series_count, correlation, sd=1.0, step_days=range(14, 77)):
    """Return the fraction of three-rank steps detected within 3 days, with the correct sign."""
    step_day, step = (
        generator.choice(step_days, series_count),
        generator.choice([-3, 3], series_count),
    )
    ranks = generate_stationary_ranks(generator, series_count, correlation, sd)
    shifts = detect_shifts(ranks + (np.arange(90) >= step_day[:, None]) * step[:, None])
    is_within_tolerance = (shifts["day"] - step_day[shifts["series_index"]]).abs() <= 3
    return (
        shifts["series_index"][
            is_within_tolerance & (shifts["change"] * step[shifts["series_index"]] > 0)
        ].nunique()
        / series_count
    )
