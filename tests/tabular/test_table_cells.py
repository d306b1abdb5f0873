"""Parsing of synthetic cells of each kind, including ambiguous and invalid values."""

from datetime import date

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdrift.errors import InputError
from rankdrift.tabular.columns import Column
from support.table_samples import open_table


@pytest.fixture
def read_cells(tmp_path):
    def write_and_read(kind, *cells, delimiter="\t", **options):
        text = f"n{delimiter}value\n" + "".join(f'1{delimiter}"{cell}"\n' for cell in cells)
        columns = [Column("n", "id"), Column("value", kind, blank=True)]
        values = open_table(tmp_path, text, columns, **options).read()["value"]
        return [None if pd.isna(value) else value for value in values]

    return write_and_read


def test_ids_are_preserved_as_text(read_cells):
    assert read_cells("id", "007", "7", "NA", "null", "1e5", "") == [
        "007",
        "7",
        "NA",
        "null",
        "1e5",
        None,
    ]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["12,345部", "１２３", "１，２３４冊"], [12345, 123, 1234]),
        (["-3", "▲3", "(3)", "−3", "3-", "+3"], [-3, -3, -3, -3, -3, 3]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "1.234,5"], [1234, 1234.5]),
        (["1.234", "2.5"], [1.234, 2.5]),
        (["1.230", "987"], [1230, 987]),
        (["1 234", "1'234", "1\xa0234", "1.5E+3", "$12"], [1234, 1234, 1234, 1500, 12]),
        (["", "NA", "-", "0"], [None, None, None, 0]),
    ],
)
def test_number_formats_are_parsed(read_cells, cells, values):
    assert read_cells("number", *cells) == values


def test_delimiter_or_option_resolves_an_ambiguous_number(read_cells):
    assert read_cells("number", "1,234", delimiter=",") == [1234]
    assert read_cells("number", "1,234", decimal="comma") == [1.234]
    assert read_cells("number", "1.234", decimal="comma") == [1234]
    with pytest.raises(InputError, match="contradict --decimal comma"):
        read_cells("number", "1.234", "2.5", decimal="comma")


def test_format_inference_reads_later_chunks(tmp_path):
    columns = [Column("date", "date"), Column("sales", "number"), Column("views", "number")]
    text = "date;sales;views\n" + "01/02/2024;1.234;1\n" * 250_000 + "13/02/2024;1;0,5\n"
    first_chunk = next(open_table(tmp_path, text, columns).iter_chunks())
    assert len(first_chunk) < 250_000
    assert first_chunk.iloc[0].tolist() == [pd.Timestamp(2024, 2, 1), 1234, 1]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "2017-10-06",
            "2017/10/6",
            "2017.10.06",
            "20171006",
            "2017年10月6日",
            "２０１７／１０／６",
        ),
        *("2017年10月6日(金)", "平成29年10月6日", "6 Oct 2017", "Friday, October 6th, 2017"),
        *("06-Oct-17", "2017/10/6 0:00", "2017-10-06T23:30:00-08:00"),
    ],
)
def test_date_formats_are_parsed(read_cells, text):
    assert read_cells("date", text) == [pd.Timestamp(2017, 10, 6)]


@given(
    st.lists(st.dates(date(1990, 1, 1), date(2029, 12, 31)), min_size=1, max_size=4),
    st.sampled_from([("%d/%m/%Y", "dmy"), ("%m/%d/%y", "mdy"), ("%y.%m.%d", "ymd")]),
)
def test_date_is_parsed_correctly_or_rejected(read_cells, days, style):
    cells = [day.strftime(style[0]) for day in days]
    try:
        values = read_cells("date", *cells)
    except InputError as error:
        assert "--date-order" in str(error)
        values = read_cells("date", *cells, date_order=style[1])
    assert [value.date() for value in values] == days


@given(st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=4), st.sampled_from(",."))
def test_grouped_number_is_parsed_correctly_or_rejected(read_cells, numbers, separator):
    try:
        assert (
            read_cells("number", *(f"{number:,}".replace(",", separator) for number in numbers))
            == numbers
        )
    except InputError as error:
        assert "--decimal" in str(error)


@pytest.mark.parametrize(
    "text",
    [
        *("1507291200", "1507291200000", "1507291200.0", "2017-10-06 12:00:00"),
        *("2017-10-06T21:00:00+09:00", "2017-10-06T12:00:00Z", "2017/10/6 12:00 PM"),
        *("2017年10月6日 12時00分", "2017-10-06 21:00:00 JST", "2017-10-06 12:00:00.000 UTC"),
    ],
)
def test_times_are_converted_to_utc(read_cells, text):
    noon = pd.Timestamp(2017, 10, 6, 12)
    assert read_cells("time", text) == [noon]
    assert read_cells("time", text, "6 Oct 2017 12:00") == [noon, noon]


def test_boolean_formats_are_parsed(read_cells):
    assert (
        read_cells("boolean", "TRUE", "yes", "1", "False", "NO", "０") == [True] * 3 + [False] * 3
    )


@pytest.mark.parametrize(
    ("kind", "cells", "message"),
    [
        ("number", ["12", "1.234"], "row 3, column value: '1.234' is ambiguous.*--decimal"),
        ("number", ["1,234", "1.5", "2,5"], "ambiguous"),
        ("number", ["1,23,4"], "not a number"),
        ("number", ["inf"], "not a number"),
        ("number", ["1e999"], "too large"),
        ("number", ["1.2万"], "not a number"),
        ("integer", ["2.5"], "not an integer"),
        ("integer", ["9" * 30], "too large"),
        ("date", ["01/02/2024"], "2024-01-02 or 2024-02-01.*--date-order dmy or mdy"),
        ("date", ["01/02/2024", "13/02/2024", "02/14/2024"], "mixes orders"),
        ("date", ["2017-02-30"], "not a date"),
        ("date", ["43014"], "spreadsheet's day number"),
        ("time", ["201710061230"], "not a date"),
        ("time", ["2017-10-06 25:00"], "no valid time"),
        ("boolean", ["2"], "not 1 or 0"),
        ("isbn", ["9.78E+12"], "spreadsheet rounded"),
        ("isbn", ["9780306406158"], "check digit"),
        ("id", ["1.23457E+17"], "spreadsheet rounded"),
    ],
)
def test_invalid_cell_error_states_the_cause(read_cells, kind, cells, message):
    with pytest.raises(InputError, match=message):
        read_cells(kind, *cells)
