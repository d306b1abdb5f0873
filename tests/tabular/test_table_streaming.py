"""The reader's output forms, typed formats and resource limits, on synthetic files."""

import io
import json
import subprocess
import sys
import tracemalloc
import zipfile
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rankdrift.errors import InputError
from rankdrift.tabular.arrow import build_array
from rankdrift.tabular.columns import Column
from support.table_samples import assert_input_error, open_table, select_rows, write_lines

COLUMNS = [Column("title", "text", ("book.name",)), Column("sales", "number", blank=True)]


def read_rows(directory, content, columns=COLUMNS):
    """Return the rows of `content`, after checking that tuples and Arrow batches agree."""
    table, names = open_table(directory, content, columns), [column.name for column in columns]
    rows = list(table.iter_rows(*names))
    batches = pa.Table.from_batches(table.iter_batches()).select(["row", *names])
    assert [tuple(row.values()) for row in batches.to_pylist()] == rows
    return rows


def build_workbook(**cells):
    book = openpyxl.Workbook()
    for row in (["title", "sales", "note"], ["a", 1]):
        book.active.append(row)
    for reference, value in cells.items():
        book.active[reference] = value
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def replace_in_archive(content, old, new):
    with zipfile.ZipFile(io.BytesIO(content)) as source:
        members = {name: source.read(name) for name in source.namelist()}
    assert any(old in member for member in members.values())
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member.replace(old, new))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("values", "arrow_type"),
    [
        (["", None, "旅"], pa.string()),
        ([True, None, False] * 3, pa.bool_()),
        ([-1, None], pa.int64()),
        ([None, 0.5], pa.float64()),
        ([datetime(2024, 1, 2, 3), None], pa.timestamp("us")),
        ([], pa.string()),
    ],
)
def test_build_array_equals_pyarrow(values, arrow_type):
    assert build_array(values, arrow_type).equals(pa.array(values, arrow_type))


def test_empty_and_header_rows_are_skipped(tmp_path):
    text = 'title,sales\n a ,"1,200"\n\n,\ntitle,sales\nb,NA\n'
    assert read_rows(tmp_path, text) == [(2, "a", 1200), (6, "b", None)]


def test_euc_jp_is_detected_and_the_notice_shows_words(tmp_path):
    table = open_table(tmp_path, "title,sales\nキノの旅,1\n".encode("euc-jp"), COLUMNS)
    assert "EUC-JP text with commas ('キノの旅')" in table.notes[0]


@pytest.mark.parametrize("sales", [1.125, Decimal("1.125")])
def test_parquet_values_are_unambiguous(tmp_path, sales):
    table = pa.table({"title": [7, 8], "sales": [sales, None], "time": [date(2024, 1, 2)] * 2})
    pq.write_table(table, buffer := io.BytesIO())
    rows = read_rows(tmp_path, buffer.getvalue(), [*COLUMNS, Column("time", "time")])
    assert rows == [(1, "7", 1.125, datetime(2024, 1, 2)), (2, "8", None, datetime(2024, 1, 2))]
    with pytest.raises(InputError, match="cannot be read as Parquet"):
        open_table(tmp_path, buffer.getvalue()[:-9], COLUMNS)


def test_nested_field_is_read_and_a_list_is_rejected(tmp_path):
    text = json.dumps([{"book": {"name": "a"}, "sales": 1}], indent=2)
    assert read_rows(tmp_path, text) == [(1, "a", 1)]
    with pytest.raises(InputError, match="row 1, column title: it has several values"):
        read_rows(tmp_path, '{"title": ["a", "b"], "sales": 1}')


def test_memory_is_independent_of_unused_json_keys(tmp_path):
    text = "".join(f'{{"title": "a", "sales": 1, "k{number}": 1}}\n' for number in range(3000))
    table = open_table(tmp_path, text, COLUMNS)
    tracemalloc.start()
    row_count = len(list(table.iter_rows("title")))
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert row_count == 3000 and peak_bytes < 30e6
    assert table.notes[0].endswith("and 2,980 more.")


@pytest.mark.parametrize("time", ["25:30 pm", "13:00 am"])
def test_hour_above_12_with_meridiem_is_rejected(tmp_path, time):
    with pytest.raises(InputError, match="no valid time"):
        read_rows(tmp_path, f"time\n2024-01-02 {time}\n", [Column("time", "time")])


def test_formula_without_a_result_is_rejected_only_in_a_used_column(tmp_path):
    assert read_rows(tmp_path, build_workbook(C2="=1+1")) == [(2, "a", 1)]
    content = build_workbook(B2="=1+1")
    empty_result = b"<v></v>" if openpyxl.LXML else b"<v />"
    for uncached in (content, replace_in_archive(content, empty_result, b"<v>0</v>")):
        with pytest.raises(InputError, match="cell B2 is a formula"):
            read_rows(tmp_path, uncached)
    assert read_rows(tmp_path, replace_in_archive(content, empty_result, b"<v>2</v>"))[0][2] == 2


def test_stray_cell_is_rejected_whatever_the_declared_dimension(tmp_path):
    content = replace_in_archive(build_workbook(Z500000="x"), b"A1:Z500000", b"A1:C2")
    with pytest.raises(InputError, match="the last is Z500000"):
        read_rows(tmp_path, content)


def test_shared_storage_cases(cli, shared_data):
    cases = shared_data.parent / "cases" / "storage"
    assert_input_error(cli("import", "panel", cases / "uncached-formula.xlsx"), "cell C3")
    assert_input_error(cli("import", "sales", cases / "stray-cell.xlsx"), "CQ1048576")
    cli("import", "works", cases / "works-euc-jp.csv")
    assert ("キノの旅",) in select_rows("select title from work_rows")


def test_imports_do_not_load_pandas(cli):
    arguments = [
        ["import", kind, write_lines(f"{kind}.csv", *lines.split())]
        for kind, lines in {
            "works": "title,start A,2024-01-01",
            "sales": "date,title,sales 2024-01-01,A,1 2024-01-02,A,2",
            "panel": "work,week,sales,views,note A,2024-01-01,1,2,3",
            "impressions": "user,item,position u,a,0 u,b,1",
            "clicks": 'user,item,event "u",a,click',
            "items": "item,category a,x",
        }.items()
    ]
    script = f"""import sys, rankdrift.cli
for arguments in {arguments}:
    rankdrift.cli.build_app(arguments)(arguments, standalone_mode=False)
sys.exit("pandas" in sys.modules)"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stdout.count("Imported")) == (0, len(arguments)), result


def test_further_columns_do_not_reject_a_file(cli):
    record = {"work": "A", "week": 1, "sales": 2, "views": 3, "tags": ["x", "y"], "a": {"b": 1}}
    assert "a.b (numeric)." in cli("import", "panel", write_lines("p", json.dumps(record))).err
    path = write_lines("s", "date,title,sales,発売日,発行日", "2024-01-01,A,1,2023/5,2023/6")
    cli("import", "sales", path, "--period=day")
    assert select_rows("select released_on from sales_rows") == [("2023-05",)]
    path = write_lines("c", "user,item,Avg. position", "u,a,1.5")
    assert "not used: Avg. position" in cli("import", "clicks", path).err
