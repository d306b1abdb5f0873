"""`rankdrift report`: snapshots, output paths and minimal databases."""

import os
import shlex
from pathlib import Path

import pandas as pd
import pytest
from selectolax.lexbor import LexborHTMLParser

from rankdrift.db.storage.connection import open_transaction
from support.report_data import ARTICLE, JAPANESE, add_panel, add_searches, import_frame
from support.search_history import build_result_urls, select_rows, store_search

PNG, PDF = b"\x89PNG", b"%PDF"


@pytest.fixture
def database(cli, tmp_path):
    path = tmp_path / "rankdrift.db"
    add_search(path, "2024-01-01", 3)
    add_search(path, "2024-01-08", 1)
    return path


def add_search(database, day, rank, query=JAPANESE):
    with open_transaction(database) as connection:
        store_search(connection, day, build_result_urls(ARTICLE, rank), query=query)


def parse_report(path="report.html"):
    return LexborHTMLParser(Path(path).read_text(encoding="utf-8"))


def get_section_ids():
    return [node.id for node in parse_report().css("section")]


def make_read_only(database):
    """Set an unsupported write version in the header, because root ignores file permissions."""
    select_rows(database, "pragma journal_mode = delete")
    with database.open("r+b") as file:
        file.seek(18)
        file.write(b"\x03")


def test_printed_command_reproduces_report_bytes(cli, database, time_machine):
    assert cli("snapshot", "create", "it's $(mine)").status == 0
    assert cli("report").status == 0
    first_report = Path("report.html").read_bytes()
    add_search(database, "2024-01-15", 7)
    time_machine.move_to("2040-01-01")
    program, *arguments = shlex.split(parse_report().css_first(".command").text())
    assert [program, *arguments] == ["rankdrift", "report", "--snapshot", "it's $(mine)"]
    assert cli(*arguments, "-o", "again.html").status == 0
    assert Path("again.html").read_bytes() == first_report

    assert cli("report").out == "Wrote report.html from snapshot 2040-01-01.\n"
    assert "from position 4 to 8" in parse_report().text()


def test_sections_without_data_are_omitted(cli, database):
    assert cli("report").status == 0
    assert get_section_ids() == ["findings", "coverage", "drift", "again"]


def test_empty_database_reports_no_data(cli):
    with open_transaction(Path("rankdrift.db")):
        pass
    assert cli("report").status == 0
    assert get_section_ids() == ["findings", "again"]
    assert "no data to analyse" in parse_report().text()


def test_skipped_analysis_reports_its_reason(cli, database):
    add_panel(database, works=2)
    result = cli("report")
    assert result.status == 0
    assert "Too little data" in result.err
    assert "Not run. Too little data" in parse_report().css_first("#findings").text()
    assert "sales" not in get_section_ids()


@pytest.mark.parametrize(
    ("kind", "columns"),
    [
        ("panel", {"work": list("abc"), "week": 1, "sales": 5, "views": 5}),
        ("panel", {"work": list("abcd"), "week": 3, "sales": 0, "views": 9, "search_rank": 0}),
        ("panel", {"work": list("abcd"), "week": 1, "sales": [-3, 0, 1, 1e9], "views": range(4)}),
        ("clicks", {"user": ["u"], "item": "i"}),
        ("clicks", {"user": ["u", "v"], "item": "i", "clicked": 0, "position": 1}),
        ("impressions", {"user": ["u", "v"], "item": ["i", "j"]}),
        (
            "ranks",
            {"date": ["2024-01-01"], "query": "q", "position": 1, "url": "https://a.example"},
        ),
    ],
)
@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
def test_minimal_data_produces_section(cli, tmp_path, kind, columns):
    import_frame(tmp_path / "rankdrift.db", kind, pd.DataFrame(columns))
    assert cli("report").status == 0
    assert len(get_section_ids()) == 4
    assert not {"nan", "None", "<NA>", "inf"} & {n.text() for n in parse_report().css("td, text")}


def test_read_only_database_is_reported_without_snapshot(cli, database):
    make_read_only(database)
    result = cli("report")
    assert result.status == 0
    assert "No snapshot was taken" in result.err
    assert "with no snapshot" in parse_report().css_first("header").text()


def test_read_only_database_reuses_matching_snapshot(cli, database):
    assert cli("snapshot", "create", "shared").status == 0
    make_read_only(database)
    assert cli("report").out == "Wrote report.html from snapshot shared.\n"


@pytest.mark.parametrize(
    ("options", "expected_error"),
    [
        (["-o", "rankdrift.db"], "overwrite the database"),
        (["-o", "rankdrift.db-wal"], "overwrite the database"),
        (["-o", "symbolic.html"], "overwrite the database"),
        (["-o", "hard.html"], "overwrite the database"),
        (["-o", "."], "not a regular file"),
        (["-o", "nowhere/report.html"], "no directory nowhere"),
        (["--figures", "rankdrift.db"], "not a directory"),
        (["--format", "png"], "--figures"),
        (["--snapshot", "missing"], "no snapshot named"),
        (["--db", "nowhere/missing.db"], "no database"),
    ],
)
def test_invalid_options_modify_no_file(cli, database, options, expected_error):
    Path("symbolic.html").symlink_to(database)
    os.link(database, "hard.html")
    original_bytes = database.read_bytes()
    result = cli("report", *options)
    assert result.status == 2
    assert expected_error in result.err
    assert database.read_bytes() == original_bytes
    assert not Path("report.html").exists()


def test_failed_write_preserves_existing_report(cli, database, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(28, "No space left on device")

    Path("report.html").write_text("earlier")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    assert cli("report").status == 1
    assert Path("report.html").read_text() == "earlier"
    assert not list(Path().glob("*.partial"))


@pytest.mark.parametrize(
    ("file_format", "signature"), [("svg", b"<svg"), ("png", PNG), ("pdf", PDF)]
)
def test_figures_are_exported(cli, tmp_path, file_format, signature):
    add_search(tmp_path / "rankdrift.db", "2024-01-01", 3, "plain")
    add_search(tmp_path / "rankdrift.db", "2024-01-08", 1, "plain")
    assert "Wrote 3 figures" in cli("report", "--figures", "a/b", "--format", file_format).out
    files = sorted(Path("a/b").iterdir())
    assert [file.name for file in files] == [
        f"drift-movers.{file_format}",
        f"drift-rank-1.{file_format}",
        f"drift-visibility.{file_format}",
    ]
    assert all(file.read_bytes().startswith(signature) for file in files)


def test_missing_font_skips_only_affected_figures(cli, tmp_path):
    add_searches(tmp_path / "rankdrift.db")
    for day in ("2024-01-01", "2024-01-02"):
        add_search(tmp_path / "rankdrift.db", day, 0, "unassigned: \U0003fff0")
    result = cli("report", "--figures", "out", "--format", "png")
    assert result.status == 2
    assert "drift-rank-6.png" in result.err
    assert "fonts-noto-cjk" in result.err
    assert Path("out/drift-last-ranks.png").exists()
    assert not Path("out/drift-rank-6.png").exists()


def test_generated_study_has_banner_and_lists_works(cli, project):
    project.write_study(generated=True, chart={"source": "oricon", "name": "obb"})
    project.run_command("crawl")
    assert cli("report", "--figures", "out").status == 0
    page = parse_report()
    assert "This data is generated" in page.css_first("header .banner").text()
    cells = {node.text() for node in page.css("#coverage td")}
    assert {work.title for work in project.sites.dataset.works} | {"oricon", "healthy"} <= cells
    assert "Generated data" in Path("out/sales-weeks-per-work.svg").read_text(encoding="utf-8")
