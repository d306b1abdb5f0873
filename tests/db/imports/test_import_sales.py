import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdrift.db.imports.sales_index import SalesIndex, SalesRow
from support.table_samples import assert_input_error, select_rows, write_lines

HEADER = "date,title,sales,store,isbn"
ISBN = "9780306406157"
ENTRIES_QUERY = "select day, sales from sales_entries order by day, store"
FILE_SETTINGS_QUERY = "select period_days, coverage, top_n from sales_file_rows"


@pytest.fixture
def import_sales(cli):
    def write_and_import(name, lines, *options):
        return cli("import", "sales", write_lines(name, HEADER, *lines), *options)

    return write_and_import


def format_daily_rows(*days):
    return [f"2017-10-{day:02},A,{day},," for day in days]


def test_japanese_excel_chart_is_imported(cli, tmp_path):
    lines = [
        "文庫ランキング",
        "日付,順位,書名,推定売上部数,ISBN",
        '2017年10月2日,１,キノの旅,"12,345部",0-306-40615-2',
        "2017年10月9日,圏外,キノの旅,圏外,0-306-40615-2",
    ]
    (tmp_path / "s.csv").write_bytes("\r\n".join(lines).encode("cp932"))
    result = cli("import", "sales", "s.csv", "--coverage", "top-500")
    assert "cp932" in result.err and "1 row with no figure" in result.err
    assert select_rows("select day, title, isbn, sales, chart_rank from sales_entries") == [
        ("2017-10-02", "キノの旅", ISBN, 12345, 1)
    ]
    assert select_rows(FILE_SETTINGS_QUERY) == [(7, "top", 500)]
    assert_input_error(cli("import", "sales", "s.csv", "--coverage", "complete"), "row 4", "zero")


def test_release_dates_are_stored_with_their_precision(cli):
    expected = {
        "2017/10/6": "2017-10-06",
        "2017年10月": "2017-10",
        "平成29年9月下旬": "2017-09",
        "201708": "2017-08",
        "Jul 2017": "2017-07",
        "6/2017": "2017-06",
        "25/05/2017": "2017-05-25",
        "03/04/2017": "2017-04-03",
    }
    lines = [f"2017-10-09,{text},1,{text}" for text in (*expected, "未定", "2017-13")]
    cli("import", "sales", write_lines("s.csv", "date,title,sales,発売日", *lines), "--period=day")
    assert dict(select_rows("select title, released_on from live_release_dates")) == expected
    assert len(select_rows(ENTRIES_QUERY)) == len(lines)


def test_real_oricon_rows_round_trip(cli, shared_data):
    path = shared_data / "charts" / "oricon-comics-2022-10-31.expected.csv"
    assert_input_error(
        cli("import", "sales", path, "--period=week", "--coverage=top-5"), "not a top 5"
    )
    cli("import", "sales", path, "--column", "date=week_end", "--coverage", "top-10")
    expected = pd.read_csv(path)[["week_start", "rank", "title", "sales"]].to_records(index=False)
    rows = select_rows("select day, chart_rank, title, sales from sales_entries order by 2")
    assert rows == expected.tolist()


@pytest.mark.parametrize(("days", "period"), [((2, 3, 9), 1), ((2, 9, 23), 7)])
def test_period_is_inferred_from_dates(import_sales, days, period):
    assert "unknown, not zero" in import_sales("s.csv", format_daily_rows(*days)).err
    assert select_rows(FILE_SETTINGS_QUERY) == [(period, "listed", None)]


@pytest.mark.parametrize("days", [(2,), (2, 5), (1, 29)])
def test_ambiguous_dates_require_the_period_option(import_sales, days):
    assert_input_error(import_sales("s.csv", format_daily_rows(*days)), "--period")


def test_weekly_dates_are_validated_and_stored_as_week_starts(import_sales):
    assert_input_error(
        import_sales("s.csv", format_daily_rows(2, 3), "--period", "week"), "row 3", "not weekly"
    )
    assert "unknown" not in import_sales("s.csv", format_daily_rows(8, 15), "--week-ending").err
    assert select_rows(ENTRIES_QUERY) == [("2017-10-02", 8), ("2017-10-09", 15)]


def test_reimport_updates_the_coverage(import_sales):
    for coverage in ("complete", "top-9", "complete", "complete"):
        import_sales("s.csv", format_daily_rows(2, 3), "--coverage", coverage)
    assert [coverage for _, coverage, _ in select_rows(FILE_SETTINGS_QUERY)] == [
        "complete",
        "top",
        "complete",
    ]


@pytest.mark.parametrize(
    ("figures", "repeats", "total"),
    [
        ((5, -2), None, 3),
        ((5, 5, -2), "add", 8),
        ((5, 5, -2), "once", 3),
        ((5, 5), None, None),
        ((5, 6), "once", None),
    ],
)
def test_repeats_option_controls_duplicate_rows(import_sales, figures, repeats, total):
    options = ["--repeats", repeats] if repeats else []
    result = import_sales(
        "s.csv", [f"2017-10-02,A,{figure},," for figure in figures], "--period=day", *options
    )
    if total is None:
        assert_input_error(result, "row 3, column sales: row 2 already", "--repeats add")
    else:
        assert select_rows(ENTRIES_QUERY) == [("2017-10-02", total)]


@pytest.mark.parametrize("total", ["A,9,,{}", "A,9,合計,{}", "A,9,north,"])
def test_total_row_overlapping_detail_rows_is_rejected(import_sales, total):
    lines = [f"2017-10-02,{line.format(ISBN)}" for line in ("A,4,north,{}", "A,5,south,{}", total)]
    assert_input_error(import_sales("s.csv", lines, "--period=day"), "row 4", "may be a total")


def test_overlapping_exports_are_deduplicated(import_sales):
    import_sales("a.csv", format_daily_rows(2, 3))
    assert import_sales("b.csv", format_daily_rows(3, 4)).status == 0
    assert_input_error(import_sales("c.csv", ["2017-10-04,A,7,,"], "--period=day"), "(b.csv) has 4")
    import_sales("c.csv", ["2017-10-04,A,7,,"], "--period=day", "--replace")
    assert select_rows(ENTRIES_QUERY) == [("2017-10-02", 2), ("2017-10-03", 3), ("2017-10-04", 7)]


@pytest.mark.parametrize(
    ("line", "period", "phrase"),
    [
        ("2017-10-02,A,9,,", "day", "by the week"),
        ("2017-10-08,A,9,,", "day", "by the week"),
        ("2017-09-28,A,9,,", "week", "start on another day"),
        ("2017-10-02,A,9,north,", "week", "total of all stores"),
        (f"2017-10-02,A,9,,{ISBN}", "week", "without an ISBN"),
        ("2017-10-02,Ａ,9,,", "week", "under that spelling"),
    ],
)
def test_same_sales_under_different_keys_require_replace(cli, import_sales, line, period, phrase):
    import_sales("a.csv", format_daily_rows(2), "--period=week")
    assert_input_error(import_sales("b.csv", [line], "--period", period), phrase, "Give --replace")
    assert import_sales("b.csv", [line], "--period", period, "--replace").status == 0
    assert select_rows(ENTRIES_QUERY) == [(line[:10], 9)]
    assert "counts again" in cli("import", "undo").out
    assert select_rows(ENTRIES_QUERY) == [("2017-10-02", 2)]


def test_replace_is_rejected_if_it_would_drop_uncovered_rows(import_sales):
    import_sales("a.csv", format_daily_rows(2, 3, 9))
    assert_input_error(
        import_sales("b.csv", format_daily_rows(2), "--period=week", "--replace"),
        "lose 1 other row",
    )
    assert import_sales("b.csv", format_daily_rows(10), "--period=week").status == 0


def test_undo_does_not_restore_an_overlapping_import(cli, import_sales):
    import_sales("week.csv", format_daily_rows(2), "--period=week")
    import_sales("first.csv", format_daily_rows(2, 3), "--replace")
    import_sales("second.csv", format_daily_rows(4, 5))
    assert "remains retracted" in cli("import", "undo", "first.csv").err
    assert select_rows(ENTRIES_QUERY) == [("2017-10-04", 4), ("2017-10-05", 5)]


ROW_LISTS = st.lists(
    st.fixed_dictionaries(
        {
            "day": st.integers(10, 25).map("2017-10-{}".format),
            "period_days": st.sampled_from([1, 7]),
            "title": st.sampled_from("ab"),
            "isbn": st.sampled_from(["", "1", "2"]),
            "store": st.sampled_from(["", "x", "y"]),
        }
    ),
    min_size=1,
    max_size=6,
)


@given(ROW_LISTS, ROW_LISTS)
def test_find_overlaps_matches_a_pairwise_comparison(rows, others):
    def get_covered_days(row):
        return {int(row["day"][-2:]) + offset for offset in range(row["period_days"])}

    def is_overlapping(left, right):
        book = (
            left["isbn"] == right["isbn"]
            if left["isbn"] and right["isbn"]
            else left["title"] == right["title"]
        )
        store = left["store"] == right["store"] or "" in (left["store"], right["store"])
        return book and store and get_covered_days(left) & get_covered_days(right)

    def to_sales_row(number, row):
        return SalesRow(row["title"], row["isbn"], row["day"], row["store"], 1, None, None, number)

    others = [other | {"period_days": others[0]["period_days"]} for other in others]
    index = SalesIndex(to_sales_row(*entry) for entry in enumerate(others))
    for row in rows:
        matches = index.find_overlaps(
            to_sales_row(0, row), row["period_days"], others[0]["period_days"]
        )
        assert sorted(match.number for match in matches) == [
            number for number, other in enumerate(others) if is_overlapping(row, other)
        ]
