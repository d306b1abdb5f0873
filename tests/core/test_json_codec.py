import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdrift.core.json_codec import decode_json, encode_json

VALUES = st.recursive(
    st.none() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda values: st.lists(values) | st.dictionaries(st.text(), values),
    max_leaves=8,
)


def test_encoding_matches_bytes_in_released_databases():
    value = {"é": '1e16,"\\\x1f', "b": (1e16, -1.5e300, 1e-7, 1e-5, 2.0, float("nan")), "a": None}
    expected = r'{"a":null,"b":[1e+16,-1.5e+300,1e-7,0.00001,2.0,null],"é":"1e16,\"\\\u001f"}'
    assert encode_json(value, sort_keys=True).decode() == expected


@given(VALUES)
def test_values_survive_round_trip(value):
    assert decode_json(encode_json(value)) == json.loads(encode_json(value)) == value


def test_numpy_values_are_encoded():
    assert encode_json({np.int64(1): np.array([0.5, np.nan])}) == b'{"1":[0.5,null]}'


def test_keys_become_strings():
    assert encode_json({True: 1, None: 2, 1.5: 3}) == b'{"true":1,"null":2,"1.5":3}'


@pytest.mark.parametrize("content", ["", "NaN", b'"\xff"', "[" * 200_000], ids=range(4))
def test_invalid_json_raises_value_error(content):
    with pytest.raises(ValueError):
        decode_json(content)
