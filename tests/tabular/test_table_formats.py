"""Every file format, encoding and layout of one synthetic table yields the same rows."""

import csv
import gzip
import io
import json
import os
import threading
import zipfile
from datetime import date

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdrift.errors import InputError
from rankdrift.tabular.columns import Column
from rankdrift.tabular.files import InputFile
from rankdrift.tabular.reader import Table
from support.table_samples import open_table

COLUMNS = [
    Column("title", "id", ("書名", "name")),
    Column("sales", "number", ("推定売上部数",)),
    Column("date", "date", ("日付",), optional=True, blank=True),
]
PLAIN_CSV = (
    "title,sales,date\nキノの旅,12345,2017-10-06\n7,1.125,2017-10-13\n涼宮ハルヒの憂鬱,0.5,\n"
)
EXPECTED_ROWS = [
    ("キノの旅", 12345, "2017-10-06"),
    ("7", 1.125, "2017-10-13"),
    ("涼宮ハルヒの憂鬱", 0.5, "NaT"),
]
TYPED_ROWS = [
    ["title", "sales", "date"],
    ["キノの旅", 12345, date(2017, 10, 6)],
    [7.0, 1.125, date(2017, 10, 13)],
    ["涼宮ハルヒの憂鬱", 0.5, None],
]


def build_workbook(first_row=1, first_column=1, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row, cells in enumerate(rows, first_row):
            for column, cell in enumerate(cells, first_column):
                sheet.cell(row, column, cell)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def read_records(table):
    return [(title, sales, str(day)[:10]) for title, sales, day in table.read().to_numpy()]


FILE_VARIANTS = {
    "plain": PLAIN_CSV,
    "bom": PLAIN_CSV.encode("utf-8-sig"),
    "utf-16": PLAIN_CSV.replace(",", "\t").encode("utf-16"),
    "cp932": PLAIN_CSV.encode("cp932"),
    "gzip": gzip.compress(PLAIN_CSV.encode("cp932")),
    "crlf": PLAIN_CSV.replace("\n", "\r\n"),
    "cr": PLAIN_CSV.replace("\n", "\r"),
    "no last newline": PLAIN_CSV.rstrip("\n"),
    "semicolons": "sep=;\n" + PLAIN_CSV.replace(",", ";").replace(".", ","),
    "title above": "Sales, October\n\n" + PLAIN_CSV,
    "empty rows": PLAIN_CSV.replace("\n", "\n\n,,\n \n"),
    "japanese headers": PLAIN_CSV.replace("title,sales,date", "書名,推定売上部数,日付"),
    "wide headers": PLAIN_CSV.replace("title,sales", " ＴＩＴＬＥ ,Sales"),
    "spaces": PLAIN_CSV.replace(",", ", ").replace("キノの旅", ' "キノの旅"'),
    "dropped last cell": PLAIN_CSV.replace("0.5,", "0.5"),
    "repeated header": PLAIN_CSV.replace("\n7", "\ntitle,sales,date\n7"),
    "workbook": build_workbook(
        3, 2, notes=[["From the shop"]], data=[["October"], [], *TYPED_ROWS]
    ),
    "json lines": "\n".join(
        json.dumps(dict(zip(TYPED_ROWS[0], record, strict=True)), default=str)
        for record in TYPED_ROWS[1:]
    ),
}


@pytest.mark.parametrize("variant", FILE_VARIANTS)
def test_file_variant_yields_the_expected_rows(tmp_path, variant):
    assert read_records(open_table(tmp_path, FILE_VARIANTS[variant], COLUMNS)) == EXPECTED_ROWS


@pytest.mark.parametrize("encoding", ["UTF-8", "cp1252"])
def test_accents_are_decoded_and_the_encoding_is_reported(tmp_path, encoding):
    titles = ["Soë Védâ-Daçnäfö", "Les Misérables", "Über Köln"]
    text = "title,sales\n" + "".join(f"{title},1\n" for title in titles)
    table = open_table(tmp_path, text.encode(encoding), COLUMNS)
    assert table.read()["title"].tolist() == titles
    assert f"as {encoding} text with commas" in table.notes[0]


@pytest.mark.parametrize("title", ["é", "été", "ÉÉÉÉÉÉÉÉÉÉ", "à é è"])
def test_accented_utf_8_is_detected_as_utf_8(tmp_path, title):
    table = open_table(tmp_path, f"title,sales\n{title},1\n{title},2", COLUMNS)
    assert table.read()["title"].tolist() == [title, title]


def test_encoding_option_overrides_detection(tmp_path):
    assert (
        read_records(open_table(tmp_path, PLAIN_CSV.encode("euc-jp"), COLUMNS, encoding="euc-jp"))
        == EXPECTED_ROWS
    )
    with pytest.raises(InputError, match="not a known text encoding"):
        open_table(tmp_path, PLAIN_CSV, COLUMNS, encoding="zlib")
    with pytest.raises(InputError, match="not all utf-8 text"):
        open_table(tmp_path, FILE_VARIANTS["cp932"], COLUMNS, encoding="utf-8")


def test_encoding_is_detected_after_megabytes_of_ascii(tmp_path):
    text = PLAIN_CSV.replace("date\n", "date\n" + "an ascii title,1,2017-01-01\n" * 350_000)
    table = open_table(tmp_path, text.encode("cp932"), COLUMNS)
    chunks = list(table.iter_chunks())
    assert len(chunks) > 1
    assert chunks[-1]["title"].tail(3).to_dict() == {
        row: title for row, (title, _, _) in enumerate(EXPECTED_ROWS, 350_002)
    }


def test_quoted_line_breaks_span_blocks(tmp_path):
    cell = "line\n" * 1000 + "end"
    frame = open_table(tmp_path, "title,sales\n" + f'"{cell}",1\n' * 2000, COLUMNS).read()
    assert set(frame["title"]) == {cell}
    assert frame.index.tolist() == list(range(2, 2002))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("title,sales\n", "no rows below its header"),
        ("title,amount\na,1\n", "no column 'sales'.*title, amount.*--column sales="),
        ("title,sales,Sales\na,1,2\n", "could each be sales"),
        (
            "Report\n\ntitle,sales\na,1\n\nb,x\n",
            "data.csv, row 6, column sales: 'x' is not a number",
        ),
        ("title,sales\na,1,234\n", "row 2: it has 3 cells, but the header has 2"),
        ("title,sales\na,1\nb\n", "row 3: it has 1 cell, but"),
        ('sales,title\n1,"a\n2,b\n3,c\n', "row 2: a quotation mark is not closed"),
        ('{"title": "a", "sales": 1}\n[1]\n', "row 2: it is not a JSON object"),
        (gzip.compress(PLAIN_CSV.encode())[:-9], "damaged gzip"),
        (gzip.compress(b"a" * 9_000_000), "row longer than the limit"),
        ("title,sales\n" + "a" * 1_100_000 + ",1\n", "row longer than the limit"),
        (b"title,sales\n\0\0\0", "binary data"),
        (b"PK\x03\x04 and nothing more", "cannot be read as a workbook"),
        (build_workbook(4, 3, data=[TYPED_ROWS[0], ["a", "x"]]), "row 5, column sales"),
        (
            build_workbook(2, 2, data=[TYPED_ROWS[0], ["a", 1, "#REF!"]]),
            "row 3, column date: '#REF!'",
        ),
        (build_workbook(one=TYPED_ROWS, two=TYPED_ROWS), "several sheets.*one, two.*--sheet"),
        (build_workbook(data=[TYPED_ROWS[0], [12345678901234567890, 1]]), "spreadsheet rounded"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_invalid_file_error_states_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        open_table(tmp_path, content, COLUMNS).read()


def build_ods_file(*rows):
    """Return a minimal ODS file. A cell is its text, or a tuple of text and XML attributes."""

    def format_cell(text, attributes=""):
        kind = 'office:value-type="string"'
        return f"<table:table-cell {kind} {attributes}><text:p>{text}</text:p></table:table-cell>"

    cells = (
        "".join(
            format_cell(*cell) if isinstance(cell, tuple) else format_cell(cell) for cell in row
        )
        for row in rows
    )
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="data">{table}</table:table>')
    return buffer.getvalue()


def test_ods_reader_rejects_error_cells_and_vertical_merges(tmp_path):
    def read_ods(*rows):
        return open_table(tmp_path, build_ods_file(["title", "sales"], *rows), COLUMNS).read()

    assert read_ods(["a", "5"], ["b", "6"])["sales"].tolist() == [5, 6]
    with pytest.raises(InputError, match="row 2, column sales: '#DIV/0!'"):
        read_ods(["a", ("#DIV/0!", 'office:string-value="" calcext:value-type="error"')])
    with pytest.raises(InputError, match="vertically merged"):
        read_ods([("a", 'table:number-rows-spanned="2"'), "5"], ["", "6"])


def test_oversized_sheet_dimension_is_rejected(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "title"
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="reaches XFD1048576"):
        Table(InputFile(tmp_path / "far.xlsx"), COLUMNS)


def test_merged_cells_fill_text_and_reject_required_numbers(tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(build_workbook(2, 3, data=TYPED_ROWS)))
    book["data"].merge_cells("C3:C4")
    book.save(tmp_path / "merged.xlsx")
    frame = Table(InputFile(tmp_path / "merged.xlsx"), COLUMNS).read()
    assert frame["title"].to_dict() == {3: "キノの旅", 4: "キノの旅", 5: "涼宮ハルヒの憂鬱"}
    book["data"].merge_cells("D3:D4")
    book.save(tmp_path / "merged.xlsx")
    with pytest.raises(InputError, match="row 4, column sales: 'merged with the cell above'"):
        Table(InputFile(tmp_path / "merged.xlsx"), COLUMNS).read()


def test_options_select_the_sheet_and_columns(tmp_path):
    book = build_workbook(
        one=TYPED_ROWS, two=[["title", "Book", "sales", "date"], ["x", "y", 1, "?"]]
    )
    table = open_table(tmp_path, book, COLUMNS, sheet="two", columns={"title": "book", "date": ""})
    assert table.read().to_dict("records") == [{"title": "y", "sales": 1}]
    assert table.notes[0].endswith("Columns not used: title, date.")
    with pytest.raises(InputError, match="not a known column"):
        open_table(tmp_path, PLAIN_CSV, COLUMNS, columns={"book": "title"})


def test_reader_accepts_a_pipe(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=[PLAIN_CSV.encode()], daemon=True).start()
    assert read_records(Table(InputFile(pipe), COLUMNS)) == EXPECTED_ROWS


@given(
    titles=st.lists(st.text('ab7 ,;\t"\n旅é').map(str.strip).filter(bool), min_size=1),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_csv_writer_output_round_trips(tmp_path, titles, delimiter, quoting):
    text = io.StringIO()
    rows = [("sales", "title"), *enumerate(titles)]
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows(rows)
    frame = open_table(tmp_path, text.getvalue(), COLUMNS).read()
    assert list(zip(frame["sales"], frame["title"], strict=True)) == rows[1:]


@given(st.binary(max_size=60) | st.text('a1,.;"\n-/:', max_size=60).map(str.encode))
def test_arbitrary_bytes_yield_rows_or_an_input_error(tmp_path, body):
    try:
        outcome = len(open_table(tmp_path, b"title,sales,date\n" + body, COLUMNS).read())
    except InputError as error:
        outcome = "data.csv" in str(error)
    assert outcome


def test_real_click_log_matches_the_csv_module(shared_data):
    path = shared_data / "clicks" / "ranklens" / "events.csv.gz"
    columns = [Column("user", "id"), Column("clicked", "boolean"), Column("time", "time")]
    frame = Table(InputFile(path), columns).read()
    with gzip.open(path, "rt") as file:
        expected = [
            (record["user"], record["clicked"] == "1", int(record["time"]))
            for record in csv.DictReader(file)
        ]
    seconds = frame["time"].astype("int64") // 10**6
    assert list(zip(frame["user"], frame["clicked"], seconds, strict=True)) == expected
