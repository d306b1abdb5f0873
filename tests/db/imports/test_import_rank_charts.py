"""`import sales` for charts with ranks only, and the labels of their estimates."""

import csv
import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from rankdrift.db.frames import read_panel
from rankdrift.db.reading import reading

TWO_LISTS = """week,list,rank,title
2024-01-01,Cloth,1,Red Moon
2024-01-01,Cloth,2,Blue Star
2024-01-08,Cloth,1,Blue Star
2024-01-08,Cloth,2,Other Book
2024-01-01,Paper,1,Other Book
2024-01-01,Paper,2,Green Sea
2024-01-01,Paper,3,Blue Star
2024-01-08,Paper,1,Other Book
2024-01-08,Paper,2,Fourth Book
2024-01-08,Paper,3,Fifth Book
"""
ONE_LIST = "week,rank,title\n2024-01-01,1,Red Moon\n2024-01-08,1,Blue Star\n"
SECOND, THIRD = pytest.approx(550.95, abs=0.01), pytest.approx(388.75, abs=0.01)


def select_rows(sql):
    with closing(sqlite3.connect("rankdrift.db")) as connection:
        return connection.execute(sql).fetchall()


@pytest.fixture
def import_text(cli):
    """Import a CSV text as sales, into a study of three works that start on 2024-01-01."""
    rows = "".join(f"{title},2024-01-01\n" for title in ("Red Moon", "Blue Star", "Green Sea"))
    Path("works.csv").write_text(f"title,start\n{rows}")
    assert cli("import", "works", "works.csv").status == 0

    def import_sales(text, *options):
        Path("chart.csv").write_text(text)
        return cli("import", "sales", "chart.csv", *options)

    return import_sales


@pytest.mark.parametrize("header", ["list", "category", "store"])
def test_lists_are_separate_charts(import_text, header):
    result = import_text(TWO_LISTS.replace("list", header))
    assert result.status == 0 and "1,000 × rank^-0.86" in result.err
    assert select_rows(
        "select work, sales, cutoff from panel where week <= 2 order by 1, week"
    ) == [
        ("Blue Star", SECOND, SECOND),
        ("Blue Star", 1000, SECOND),
        ("Green Sea", SECOND, THIRD),
        ("Green Sea", None, THIRD),
        ("Red Moon", 1000, SECOND),
        ("Red Moon", None, SECOND),
    ]
    assert select_rows("select count(*), min(sales_basis) from chart_estimates") == [
        (10, "power_law")
    ]


def test_estimates_are_labelled(cli, import_text):
    import_text(TWO_LISTS)
    assert "estimates of relative demand" in cli("status").out
    with reading("rankdrift.db") as data:
        labels = read_panel(data).groupby("work")[["sales_basis", "sales_chart"]].first()
    assert list(labels.loc["Green Sea"]) == ["power_law", "Paper (estimated from ranks)"]


def test_unnamed_lists_are_rejected(import_text):
    text = TWO_LISTS.replace("list", "binding")
    result = import_text(text)
    assert result.status == 2 and "--column list=HEADER" in result.err
    assert import_text(text, "--column", "list=binding").status == 0


def test_category_of_the_books_does_not_split_a_list(import_text):
    import_text("week,rank,title,genre\n2024-01-01,1,A,x\n2024-01-01,2,B,y\n2024-01-08,1,A,x\n")
    assert select_rows("select count(distinct chart) from chart_estimates") == [(1,)]


def test_list_with_skipped_ranks_has_no_cutoff(import_text):
    text = "week,rank,title,sales\n2024-01-01,40,Red Moon,\n2024-01-08,7,Blue Star,\n"
    query = "select sales_state from panel where work = 'Red Moon' and week = 2"
    assert import_text(text).status == 0 and select_rows(query) == [("not_collected",)]
    assert import_text(text, "--coverage", "complete").status == 2
    assert import_text(text, "--coverage", "top-30").status == 2
    import_text(text, "--coverage", "top-50")
    assert select_rows(query) == [("below_cutoff",)]


def test_ranks_are_never_mixed_with_copies(cli, import_text):
    import_text(ONE_LIST)
    rows = "".join(f"2024-01-{day:02},Red Moon,5\n" for day in (1, 8, 15))
    assert import_text(f"week,title,sales\n{rows}").status == 0
    assert select_rows("select distinct work, sales from panel where sales") == [("Red Moon", 5)]
    assert select_rows("select * from sales_estimates") == []
    assert "not from the imported ranks" in cli("status").out
    assert import_text(f"week,title,sales\n{rows}", "--lag", "7").status == 2


def test_second_file_is_a_correction_or_another_chart(import_text):
    import_text(ONE_LIST)
    assert "already imported" in import_text(ONE_LIST).out
    other = ONE_LIST.replace("Red Moon", "Green Sea")
    result = import_text(other)
    assert result.status == 2 and "--chart NAME" in result.err
    assert import_text(other, "--replace").status == 0
    assert select_rows("select title from sales_entries") == [("Green Sea",), ("Blue Star",)]
    assert import_text(ONE_LIST, "--chart", "Paper").status == 0
    assert select_rows("select count(distinct store), count(*) from sales_entries") == [(2, 4)]


def test_lag_replaces_the_import_of_the_same_file(import_text):
    import_text(ONE_LIST)
    assert import_text(ONE_LIST, "--lag", "21").status == 0
    assert select_rows("select day from sales_entries") == [("2023-12-11",), ("2023-12-18",)]


def test_recorded_chart_gives_its_rows(cli, shared_data):
    path = shared_data / "nyt" / "hardcover-fiction-2015-2020.tsv.gz"
    assert cli("import", "sales", path).status == 0
    with gzip.open(path, "rt", encoding="utf-8") as file:
        expected = [
            (row["week"], int(row["rank"]), " ".join(row["title"].split()))
            for row in csv.DictReader(file, delimiter="\t")
        ]
    assert len(expected) == 4257
    query = "select day, chart_rank, title from chart_estimates order by 1, 2"
    assert select_rows(query) == sorted(expected)
