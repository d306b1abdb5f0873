from compression import zstd
from pathlib import Path

import pandas as pd
import pytest

from rankdrift.db.frames import read_panel
from rankdrift.db.reading import reading
from support.table_samples import assert_input_error, select_rows, write_lines

HEADER = "work,week,sales,views"
WEEKS_QUERY = "select week, week_start, sales from panel order by work, week"


@pytest.mark.parametrize("name", ["synthetic.csv", "films-2010.csv"])
def test_real_panels_round_trip(cli, shared_data, name):
    path = shared_data / "regression" / name
    assert cli("import", "panel", path).status == 0
    expected = pd.read_csv(path).sort_values(["work", "week"], ignore_index=True)
    with reading("rankdrift.db") as data:
        pd.testing.assert_frame_equal(
            read_panel(data)[expected.columns], expected, check_dtype=False
        )


def test_file_is_stored_and_imported_once_per_panel(cli, tmp_path):
    path = write_lines(tmp_path / "p.csv", HEADER, "A,1,10,100")
    assert "1 week of 1 work" in cli("import", "panel", path).out
    assert "Nothing changed" in cli("import", "panel", path, "--replace").out
    ((name, body),) = select_rows(
        "select url, zstd from fetches join bodies on sha256 = body_sha256"
    )
    assert (name, zstd.decompress(body)) == ("p.csv", path.read_bytes())
    cli("import", "panel", path, "--panel", "other")
    assert select_rows("select panel from panel order by 1") == [("imported",), ("other",)]


def test_invalid_file_rolls_back_all_files_and_creates_no_database(cli):
    files = write_lines("a.csv", HEADER, "A,1,10,100"), write_lines("b.csv", HEADER, "B,1,ten,100")
    assert_input_error(cli("import", "panel", *files), "b.csv, row 2, column sales")
    assert sorted(map(str, Path().iterdir())) == ["a.csv", "b.csv"]
    cli("import", "panel", write_lines("c.csv", HEADER, "C,1,1,1"))
    assert_input_error(cli("import", "panel", *files))
    assert select_rows("select file_name from imports") == [("c.csv",)]


def test_missing_values_are_stored_as_null(cli):
    write_lines("p.csv", f"{HEADER},cutoff", "A,1,圏外,100,50", "A,2,,,", "A,3,0,0,")
    cli("import", "panel", "p.csv")
    assert select_rows("select sales, views, sales_state from panel order by week") == [
        (None, 100, "below_cutoff"),
        (None, None, "not_collected"),
        (0, 0, "on_chart"),
    ]


@pytest.mark.parametrize(
    ("mapping", "rank"),
    [("search_rank=順位", 1), ("search_position=順位", 0), ("search_rank=", None)],
)
def test_ambiguous_rank_header_requires_a_mapping(cli, mapping, rank):
    write_lines("p.csv", "書名,週,推定売上部数,閲覧数,順位", "A,1,10,100,1")
    assert_input_error(cli("import", "panel", "p.csv"), "順位 is ambiguous")
    assert cli("import", "panel", "p.csv", "--column", mapping).status == 0
    assert select_rows("select search_rank from panel") == [(rank,)]


def test_conflicting_values_require_replace(cli):
    cli("import", "panel", write_lines("a.csv", HEADER, "A,1,10,", "A,2,20,200"))
    assert (
        cli("import", "panel", write_lines("b.csv", HEADER, "A,1,10,100", "A,2,20,200")).status == 0
    )
    write_lines("c.csv", HEADER, "A,3,30,300", "A,2,25,200")
    assert_input_error(cli("import", "panel", "c.csv"), "row 3, column sales", "(b.csv) has 20")
    assert cli("import", "panel", "c.csv", "--replace").status == 0
    assert select_rows(WEEKS_QUERY) == [(1, None, 10), (2, None, 25), (3, None, 30)]
    assert_input_error(cli("import", "panel", "b.csv"), "--replace")
    cli("import", "panel", "b.csv", "--replace")
    assert select_rows(WEEKS_QUERY)[1] == (2, None, 20)


def test_week_numbers_start_at_the_earliest_date_of_all_imports(cli):
    cli("import", "panel", write_lines("late.csv", HEADER, "A,2017/10/16,3,1", "A,2017/10/30,5,1"))
    before = [(1, "2017-10-16", 3), (3, "2017-10-30", 5)]
    assert select_rows(WEEKS_QUERY) == before
    write_lines("early.csv", HEADER, "A,2017/10/2,1,1", "A,2017/10/30,6,1")
    with reading("rankdrift.db") as earlier_state:
        assert cli("import", "panel", "early.csv", "--replace").status == 0
        assert earlier_state.connection.execute(WEEKS_QUERY).fetchall() == before
    assert select_rows(WEEKS_QUERY) == [
        (1, "2017-10-02", 1),
        (3, "2017-10-16", 3),
        (5, "2017-10-30", 6),
    ]
    assert_input_error(cli("import", "panel", write_lines("n.csv", HEADER, "A,9,1,1")), "as dates")
    cli("import", "undo")
    assert select_rows(WEEKS_QUERY) == before


@pytest.mark.parametrize(
    ("lines", "phrase"),
    [
        (["A,1,1,1,1,2", "A,1,2,1,1,2"], "row 3, column sales: it is 2, but row 2 has 1"),
        (["A,0,1,1,,"], "column week"),
        (["A,1,1,-1,,"], "column views"),
        (["A,1,1,1,,0"], "column search_position"),
        (["A,1,1,1,1,1"], "one more than search_rank"),
        (["A,2017-10-02,1,1,,", "A,2017-10-03,1,1,,"], "row 3, column week"),
        (["A,1,1,1,,", "合計,1,1,1,,"], "is a total"),
        (["Abc,1,1,1,,", "ＡＢＣ,2,1,1,,"], "one spelling"),
    ],
)
def test_invalid_row_error_states_the_cause(cli, lines, phrase):
    write_lines("p.csv", f"{HEADER},search_rank,search_position", *lines)
    assert_input_error(cli("import", "panel", "p.csv"), phrase)


def test_panel_name_study_is_reserved(cli):
    write_lines("p.csv", HEADER, "A,1,1,1")
    assert_input_error(cli("import", "panel", "p.csv", "--panel", "study"), "reserved")


@pytest.mark.parametrize(
    ("column", "limit"),
    [("search_rank", 9_999), ("search_position", 10_000), ("snippet_chars", 100_000)],
)
def test_import_enforces_the_search_feature_limits(cli, column, limit):
    write_lines("p.csv", f"{HEADER},{column}", f"A,1,1,1,{limit + 1}")
    assert_input_error(cli("import", "panel", "p.csv"), f"row 2, column {column}", f"{limit:,}")
    write_lines("p.csv", f"{HEADER},{column}", f"A,1,1,1,{limit}")
    assert cli("import", "panel", "p.csv").status == 0
