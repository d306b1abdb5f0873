"""`rankdrift report` with --where, --exclude and --control."""

import shlex
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from rankdrift.analysis.sales.simulate import generated_panel
from rankdrift.db.reading import reading
from rankdrift.results import analyse_all
from support.report_data import SCRIPT, add_searches, import_frame
from support.search_history import select_rows


def add_panel(database, name, prefix):
    panel = generated_panel(1, works=8, weeks=4)[["work", "week", "true_sales", "views"]]
    panel["sales"] = panel.pop("true_sales").round()
    numbers = panel["work"].factorize()[0]
    panel = panel.assign(work=[f"{prefix}{number}" for number in numbers], price=numbers % 3)
    import_frame(database, "panel", panel, "--panel", name)


@pytest.fixture
def database(cli, tmp_path):
    add_panel(tmp_path / "rankdrift.db", "first", SCRIPT)
    return tmp_path / "rankdrift.db"


def test_options_are_applied_stated_and_reproduced(cli, database):
    options = ["--where", "week <= 3", "--exclude", f"{SCRIPT}0", "--control", "price"]
    assert cli("report", *options).status == 0
    page = LexborHTMLParser(Path("report.html").read_text(encoding="utf-8"))
    assert [node.text() for node in page.css("header .settings li")] == [
        "It uses only the weeks where week <= 3.",
        f"It excludes “{SCRIPT}0”.",
        "Its effects control for price.",
    ]
    assert "21 weeks of 7 works" in page.css_first("#coverage").text()
    assert not page.css("script")

    ((summary,),) = select_rows(database, "select summary from analyses")
    _, *arguments = shlex.split(page.css_first(".command").text())
    assert cli("regress", *arguments[1:]).out == f"{summary}\n"
    assert len(select_rows(database, "select id from analyses")) == 1
    assert cli(*arguments, "-o", "again.html").status == 0
    assert Path("again.html").read_bytes() == Path("report.html").read_bytes()


@pytest.mark.parametrize(
    ("options", "expected_error"),
    [
        (["--where", "weak < 3"], "no column 'weak'"),
        (["--exclude", "missing"], "no work named 'missing'"),
        (["--control", "missing"], "missing"),
    ],
)
def test_invalid_option_preserves_existing_report(cli, database, options, expected_error):
    Path("report.html").write_text("earlier")
    result = cli("report", *options)
    assert result.status == 2
    assert expected_error in result.err
    assert Path("report.html").read_text() == "earlier"


def test_option_without_sales_is_error(cli, tmp_path):
    add_searches(tmp_path / "rankdrift.db")
    result = cli("report", "--where", "week < 3")
    assert result.status == 2
    assert "there are no sales" in result.err


def test_excluded_work_need_not_be_in_every_panel(database):
    add_panel(database, "second", "other")
    with reading(database) as data:
        results = analyse_all(data, exclude=["other1"])
    work_counts = {panel: len(result.works) for panel, result in results.sales.items()}
    assert work_counts == {"first": 8, "second": 7}
