"""Week numbers from dates."""

import pandas as pd
import pytest

from rankdrift.core.weeks import compute_week_numbers


@pytest.mark.parametrize("convert", [pd.Series, pd.to_datetime])
def test_weeks_count_from_the_earliest_date_of_each_group(convert):
    dates = pd.Series(["2024-06-17", "2024-06-03", "2024-06-10", "2024-06-11"], index=[5, 5, 1, 0])
    week_numbers = compute_week_numbers(convert(dates), pd.Series(list("aabb")))
    assert week_numbers.tolist() == pytest.approx([3, 1, 1, 1 + 1 / 7])


def test_all_keys_identify_a_group():
    dates = pd.Series(["2024-06-03", "2024-06-10", "2024-06-17"])
    week_numbers = compute_week_numbers(dates, pd.Series(list("ppq")), pd.Series(list("aaa")))
    assert week_numbers.tolist() == [1, 2, 1]
