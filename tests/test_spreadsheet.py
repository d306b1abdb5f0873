import csv

import pandas as pd
import pytest

from rankdrift.spreadsheet import write_csv


@pytest.fixture
def round_trip_csv(tmp_path):
    def write_and_read(frame):
        write_csv(frame, tmp_path / "out.csv")
        with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))

    return write_and_read


def test_csv_is_utf8_with_bom(round_trip_csv, tmp_path):
    round_trip_csv(pd.DataFrame({"書名": ["キノの旅"]}))
    assert (tmp_path / "out.csv").read_bytes() == "\ufeff書名\r\nキノの旅\r\n".encode()


@pytest.mark.parametrize("dtype", ["str", "object", "category"])
@pytest.mark.parametrize("text", ["=1+1", "+81", "-the World-", "@name", "\t=1", "\r=1"])
def test_formulas_are_escaped(round_trip_csv, text, dtype):
    frame = pd.DataFrame({text: pd.Series([text, "a=b"], dtype=dtype)})
    assert round_trip_csv(frame) == [[f"'{text}"], [f"'{text}"], ["a=b"]]
    assert frame.iloc[0, 0] == text


def test_numbers_and_missing_values_are_unchanged(round_trip_csv):
    frame = pd.DataFrame({"n": [-1.5, None], "mixed": [-2, "-"], "text": [None, 'a,"b"\nc']})
    assert round_trip_csv(frame)[1:] == [["-1.5", "-2", ""], ["", "'-", 'a,"b"\nc']]
