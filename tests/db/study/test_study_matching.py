"""Matching through the commands: duplicates, the sales source, and the shared real inputs."""

from datetime import date
from pathlib import Path

import pandas as pd
import pytest

from rankdrift.db.storage.connection import open_transaction
from rankdrift.db.study.derived_state import update_derived_state
from rankdrift.db.study.duplicates import find_duplicate_works
from rankdrift.db.study.model import Search, Study, Work
from rankdrift.db.study.settings import save_study
from rankdrift.db.study.volumes import VolumeChoice
from support.table_samples import select_rows, write_lines


def import_study(cli, works_path, sales_path, coverage, book_kind="novel"):
    """Import both files, and return the works of `status` by title."""
    assert cli("import", "works", works_path).status == 0
    options = ("--period", "week", "--coverage", coverage)
    assert cli("import", "sales", sales_path, *options).status == 0
    with open_transaction(Path("rankdrift.db")) as connection:
        save_study(connection, Study(search=Search(source="none"), book_kind=book_kind))
        update_derived_state(connection)
    return {work["work"]: work for work in cli("status", "--json").json()["works"]}


def test_works_that_share_a_book_count_once(cli):
    write_lines("w.csv", "title,start,series", "A 2nd,2024-04-01,星の本", "B,2024-03-04,星の本")
    write_lines("s.csv", "date,title,sales", "2024-03-04,星の本 1,5", "2024-04-01,星の本 1,7")
    assert import_study(cli, "w.csv", "s.csv", "complete")["A 2nd"]["same_as"] == "B"
    assert select_rows("select work, sum(sales) from panel group by work") == [("B", 12)]
    assert "A 2nd: shares its book with B" in cli("status").out


def test_works_that_share_an_article_count_once():
    works = [Work(title=title, start=date(2024, month, 1)) for month, title in enumerate("ABCD", 1)]
    volumes = dict.fromkeys("ABCD", VolumeChoice("unmatched"))
    assert find_duplicate_works(works, {"A": "X", "B": None, "C": "X", "D": None}, volumes) == {
        "C": {"same_as": "A", "shared": "article"}
    }


def test_imported_release_date_makes_new_unnumbered_book_ambiguous(cli):
    write_lines("w.csv", "title,start", "星の本,2024-03-04", "月の本,2024-03-04")
    rows = ("2024-03-04,星の本,5,2024-02-20", "2024-03-04,月の本,4,2020-02-20")
    write_lines("s.csv", "date,title,sales,released", *rows)
    works = import_study(cli, "w.csv", "s.csv", "top-2")
    assert [works[title]["volume_state"] for title in ("星の本", "月の本")] == ["doubtful", "found"]


def test_small_import_does_not_replace_crawled_chart(project, sites, cli):
    project.write_study(chart={"source": "oricon"})
    project.run_command("crawl", "--only", "charts")
    query = "select work, week_start, sales, cutoff from panel"
    chart_panel = project.select_rows(query)

    def import_sales(works, week_count):
        rows = [f"{week},{work.volume},3" for work in works for week in work.weeks[:week_count]]
        write_lines("s.csv", "date,title,sales", *rows)
        cli("import", "sales", "s.csv", "--period", "week", "--db", project.db)
        return cli("status", "--db", project.db).out

    assert "Sales come from the crawled chart" in import_sales(sites.dataset.works[:1], 1)
    assert project.select_rows(query) == chart_panel
    assert "Sales come from the imported files (48" in import_sales(sites.dataset.works, 12)
    assert project.select_rows("select distinct sales from panel") == [(3,)]


@pytest.mark.parametrize(
    ("name", "coverage", "book_kind", "expected_states", "expected_sales"),
    [
        ("later-volume", "top-500", "novel", ["doubtful"] * 3, []),
        (
            "editions",
            "complete",
            "novel",
            ["unmatched", "found", "found", "doubtful"],
            [7030, 9040],
        ),
        ("similar-titles", "top-10", "novel", ["found"] * 2, [55_900_000, 4_900_000]),
        ("word-i", "top-40", "novel", ["unmatched"], []),
        ("comic-study", "complete", "comic", ["found"], [900]),
    ],
)
def test_shared_cases(cli, shared_data, name, coverage, book_kind, expected_states, expected_sales):
    prefix = shared_data.parent / "cases" / "matching" / name
    works = import_study(cli, f"{prefix}.works.csv", f"{prefix}.sales.csv", coverage, book_kind)
    assert [work["volume_state"] for work in works.values()] == expected_states
    totals = select_rows("select sum(sales) from panel where sales > 0 group by work order by work")
    assert [total for (total,) in totals] == expected_sales


def test_real_chart_accepts_only_old_unnumbered_books(cli, shared_data):
    chart = pd.read_csv(shared_data / "shoseki" / "week-2022-10-24.expected.csv")
    chart.assign(date="2022-10-24", sales=501 - chart["chart_rank"]).to_csv("s.csv", index=False)
    titles = chart["title"].str.normalize("NFKC")
    unnumbered = set(titles[~titles.str.contains(r"[\d上下]$")])
    works = pd.DataFrame({"title": [*sorted(unnumbered), "チェンソーマン"], "start": "2022-10-24"})
    works.to_csv("w.csv", index=False)
    states = import_study(cli, "w.csv", "s.csv", "top-500", "comic")
    found = {title for title, work in states.items() if work["volume_state"] == "found"}
    assert len(unnumbered) > 100 and found == {"ルックバック", "チェンソーマン"}
