from pathlib import Path

from rankdrift.db.imports.registration import import_files, record_import
from support.table_samples import assert_input_error, select_rows, write_lines

HEADER = "work,week,sales,views"
SALES_QUERY = "select sales from panel"


def test_undo_restores_replaced_rows(cli):
    cli("import", "panel", write_lines("a.csv", HEADER, "A,1,10,1"))
    cli("import", "panel", write_lines("b.csv", HEADER, "A,1,20,1"), "--replace")
    assert cli("import", "undo").out == "Undid import 2: panel from b.csv.\n"
    assert select_rows(SALES_QUERY) == [(10,)]
    entries = cli("import", "list", "--json").json()["imports"]
    assert [(entry["number"], entry["state"]) for entry in entries] == [(1, "live"), (2, "undone")]
    assert "undone" in cli("import", "list").out.splitlines()[-1]


def test_undone_file_can_be_imported_again(cli):
    cli("import", "panel", write_lines("a.csv", HEADER, "A,1,10,1"))
    cli("import", "undo", "some/directory/a.csv")
    assert select_rows(SALES_QUERY) == []
    assert_input_error(cli("import", "undo"), "no import to undo")
    assert_input_error(cli("import", "undo", "1"), "already undone")
    cli("import", "panel", "a.csv")
    assert select_rows(SALES_QUERY) == [(10,)]


def test_ambiguous_or_unknown_selector_changes_nothing(cli):
    assert_input_error(cli("import", "undo"), "no database")
    for week in (1, 2):
        cli("import", "panel", write_lines("a.csv", HEADER, f"A,{week},10,1"))
    assert_input_error(cli("import", "undo", "a.csv"), "Choose by number: 1, 2")
    assert_input_error(cli("import", "undo", "1", "7"), "no import '7'")
    assert len(select_rows(SALES_QUERY)) == 2
    cli("import", "undo", "1", "2")
    assert select_rows(SALES_QUERY) == []


def test_import_retries_on_a_concurrently_created_database(cli):
    def import_file(connection, file):
        if not Path("rankdrift.db").exists():
            cli("import", "queries", write_lines("first.csv", "text", "a"))
        return record_import(connection, "queries", file, {})

    import_files(Path("rankdrift.db"), [Path(write_lines("second.csv", "text", "b"))], import_file)
    assert select_rows("select file_name from imports") == [("first.csv",), ("second.csv",)]
