"""Units of Unix timestamps."""

import numpy as np
import pytest

from rankdrift.core.unix_time import infer_unix_unit, to_unix_seconds


@pytest.mark.parametrize(
    ("value", "expected"),
    [(1.7e9, "s"), (1.7e12, "ms"), (1.7e15, "us"), (1.7e18, "ns"), (0, None), (201710061230, None)],
)
def test_unit_is_inferred_from_magnitude(value, expected):
    assert infer_unix_unit(value) == expected


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        pytest.param([1.7e9, 1.7e12, 1.7e18, np.nan], [1.7e9] * 3 + [np.nan], id="mixed-units"),
        pytest.param([5000, 1.7e12], [5, 1.7e9], id="unit-of-maximum"),
        pytest.param([0, 1], [0, 1], id="counter"),
        pytest.param([4e9, 2e11], [4e6, 2e8], id="millisecond-counter"),
        pytest.param([np.nan], [np.nan], id="all-unknown"),
    ],
)
def test_column_is_converted_to_seconds(values, expected):
    np.testing.assert_array_equal(to_unix_seconds(np.array(values, float)), expected)
