import pandas as pd

from support.table_samples import assert_input_error, select_rows, write_lines


def test_isbn_lists_and_optional_columns_are_stored(cli):
    write_lines(
        "w.csv",
        "タイトル,放送開始日,ISBN,series",
        'A,2017/10/6,"978-0-306-40615-7, 080442957X",S',
        "B\xa0b,2018/1/2,978 0 306 40615 7,",
    )
    assert "2 works" in cli("import", "works", "w.csv").out
    assert select_rows("select title, start, series, isbn, article from work_rows") == [
        ("A", "2017-10-06", "S", "9780306406157 9780804429573", None),
        ("B b", "2018-01-02", None, "9780306406157", None),
    ]


def test_rounded_isbn_is_rejected(cli):
    write_lines("w.csv", "title;start;isbn", "A;2017-10-06;9,78E+12")
    assert_input_error(cli("import", "works", "w.csv"), "row 2, column isbn", "spreadsheet rounded")


def test_real_works_keep_their_first_season(cli, shared_data):
    path = shared_data / "charts" / "anime-2015-2017.csv"
    assert "first start of 19 titles" in cli("import", "works", path).err
    expected = pd.read_csv(path).groupby("title")["start"].min().to_dict()
    assert dict(select_rows("select title, start from work_rows")) == expected


def test_conflicting_start_dates_are_rejected_without_replace(cli):
    write_lines("a.csv", "title,start", "A,2017-10-06", "A,2017-10-07")
    assert_input_error(cli("import", "works", "a.csv"), "row 3, column start")
    cli("import", "works", write_lines("a.csv", "title,start", "A,2017-10-06", "A,2017-10-06"))
    write_lines("b.csv", "title,start", "A,2017-10-07")
    assert_input_error(cli("import", "works", "b.csv"), "(a.csv) has '2017-10-06'", "--replace")
    assert "1 replaced" in cli("import", "works", "b.csv", "--replace").out


def test_volume_column_selects_and_sums_editions(cli):
    write_lines("w.csv", "title,start,volume", "A,2024-03-04,Star|Star (Tie-In) ", "B,2024-03-04,")
    write_lines("s.csv", "date,title,sales", "2024-03-04,Star,5", "2024-03-04,Star (Tie-In),70")
    cli("import", "works", "w.csv")
    cli("import", "sales", "s.csv", "--period", "week")
    assert select_rows("select work, sales from panel where week = 1") == [("A", 75), ("B", None)]
