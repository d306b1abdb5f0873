"""Detection of lasting shifts in generated series."""

import numpy as np
import pytest

from support.drift_series import (
    detect_shifts,
    generate_stationary_ranks,
    measure_detection_rate,
    measure_false_alarm_rate,
)


def detect_level_shifts(*levels, interval_days=1):
    ranks = np.concatenate([np.full(length, rank, float) for rank, length in levels])
    shifts = detect_shifts(ranks[None], interval_days)
    return shifts[["day", "rank_before", "rank_after"]].to_numpy().tolist()


@pytest.mark.parametrize("correlation", [0, 0.5])
def test_three_rank_steps_are_detected_and_dated(correlation):
    assert measure_detection_rate(np.random.default_rng(11), 1500, correlation) >= 0.95


@pytest.mark.parametrize("correlation", [0, 0.5])
def test_false_alarm_rate_is_at_most_one_percent(correlation):
    assert measure_false_alarm_rate(np.random.default_rng(12), 1500, correlation) <= 0.01


def test_noiseless_steps_are_dated_exactly():
    assert detect_level_shifts((2, 40), (3, 50)) == [[40, 2, 3]]
    assert detect_level_shifts((2, 150), (6, 15), (2, 200)) == [[150, 2, 6], [165, 6, 2]]


def test_outliers_neither_cause_nor_mask_a_shift():
    assert detect_level_shifts((2, 40), (25, 5), (2, 40)) == []
    assert detect_level_shifts((2, 80), (25, 3)) == []
    assert detect_level_shifts((2, 20), (29, 2), (2, 20), (5, 40)) == [[42, 2, 5]]


def test_missing_days_cause_no_shift():
    assert detect_level_shifts((2, 30), (np.nan, 30), (2, 30)) == []


def test_weekly_series_need_fewer_searches():
    assert detect_level_shifts((1, 6), (8, 6), interval_days=7) == [[42, 1, 8]]
    assert detect_level_shifts((1, 6), (8, 6)) == []


def test_multiple_shifts_are_detected_in_noisy_series():
    levels = np.repeat([0, 5, 1, 7], [100, 60, 120, 85])
    shifts = detect_shifts(
        generate_stationary_ranks(np.random.default_rng(13), 100, 0.5, day_count=365) + levels
    )
    is_within_tolerance = abs(shifts["day"].to_numpy()[:, None] - [100, 160, 280]).min(axis=1) <= 3
    assert is_within_tolerance.sum() >= 291
    assert len(shifts) <= 305


def test_persistent_noise_rarely_causes_a_shift():
    assert measure_false_alarm_rate(np.random.default_rng(14), 500, 0.8) <= 0.03


def test_level_shorter_than_a_week_causes_no_shift_on_another_day():
    assert detect_level_shifts((0, 5), (4, 95)) == []
    assert detect_level_shifts((4, 95), (0, 5)) == []
    assert detect_level_shifts((0, 7), (4, 93)) == [[7, 0, 4]]


def test_shift_through_a_short_level_is_dated_on_a_day_of_change():
    assert detect_level_shifts((0, 40), (2, 5), (4, 55)) in ([[40, 0, 4]], [[45, 0, 4]])
