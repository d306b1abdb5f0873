"""Aggregation of imported sales into panel weeks. Missing values are never zero."""

from datetime import date, timedelta

import pytest

from rankdrift.db.reading import reading

MONDAY = date(2020, 1, 6)


@pytest.fixture
def import_sales(cli, tmp_path):
    (tmp_path / "works.csv").write_text("title,start\n星の本,2020-01-08\n", encoding="utf-8")
    assert cli("import", "works", "works.csv").status == 0

    def import_rows(rows, *options, first_day=MONDAY):
        lines = [
            f"{first_day + timedelta(day)},{title},{sales},{''.join(store)}"
            for day, title, sales, *store in rows
        ]
        path = tmp_path / f"sales{len(list(tmp_path.glob('sales*')))}.csv"
        path.write_text("\n".join(["date,title,sales,store", *lines]), encoding="utf-8")
        result = cli("import", "sales", path, *options)
        assert result.status == 0, result.err
        with reading("rankdrift.db") as data:
            query = "select week_start, sales_state, sales, cutoff from panel order by week limit 3"
            weeks = data.connection.execute(query).fetchall()
        assert weeks[0][0] == str(first_day)
        return [week[1:] for week in weeks]

    return import_rows


UNKNOWN = ("not_collected", None, None)
DAILY_OPTIONS = ("--period", "day")


def test_sales_are_summed_over_days_and_stores_including_returns(import_sales):
    rows = [(day, "星の本 1", 10, store) for day in range(7) for store in "AB"]
    rows += [
        (day, "星の本 1", -1 if day == 9 else 2, store) for day in range(7, 14) for store in "AB"
    ]
    assert import_sales(rows, *DAILY_OPTIONS) == [
        ("on_chart", 140, None),
        ("on_chart", 22, None),
        UNKNOWN,
    ]


def test_missing_day_is_unknown_unless_coverage_is_complete(import_sales):
    rows = [(day, "星の本 1", 10) for day in range(10) if day != 3]
    assert import_sales(rows, *DAILY_OPTIONS) == [UNKNOWN] * 3
    assert import_sales(rows, *DAILY_OPTIONS, "--coverage", "complete", "--replace") == [
        ("on_chart", 60, None),
        UNKNOWN,
        UNKNOWN,
    ]


def test_week_without_rows_is_unknown_in_complete_file(import_sales):
    rows = [(day, "星の本 1", 1) for day in (*range(7), *range(14, 21))]
    weeks = import_sales(rows, *DAILY_OPTIONS, "--coverage", "complete")
    assert weeks == [("on_chart", 7, None), UNKNOWN, ("on_chart", 7, None)]


def test_complete_file_covers_only_titles_of_overlapping_files(import_sales):
    complete_options = ("--period", "week", "--coverage", "complete")
    import_sales([(0, "星の本 1", 5), (0, "月の本", 9)], *complete_options)
    import_sales([(7, "月の本", 9)], *complete_options)
    weeks = import_sales([(14, "他社の本", 9)], *complete_options)
    assert weeks == [("on_chart", 5, None), ("on_chart", 0, None), UNKNOWN]


def test_missing_store_makes_week_unknown(import_sales):
    import_sales([(0, "星の本 1", 5, "A"), (7, "星の本 1", 6, "A")], "--period", "week")
    weeks = import_sales([(0, "星の本 1", 1, "B")], "--period", "week")
    assert weeks == [("on_chart", 6, None), UNKNOWN, UNKNOWN]


def test_top_n_weeks_have_cutoff_and_keep_file_weekday(import_sales):
    rows = [(0, "星の本 1", 50), (0, "月の本", 40), (7, "月の本", 45), (7, "星の本 2", 30)]
    weeks = import_sales(
        rows, "--period", "week", "--coverage", "top-2", first_day=date(2020, 1, 5)
    )
    assert weeks == [("on_chart", 50, 40), ("below_cutoff", None, 30), UNKNOWN]
