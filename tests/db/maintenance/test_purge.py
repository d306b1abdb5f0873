"""`rankdrift import purge`, on generated files."""

import io
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support.search_history import dump_database, select_rows, write_ranks

DB = Path("rankdrift.db")


def read_stored_bytes():
    return b"".join(path.read_bytes() for path in Path().glob("rankdrift.db*"))


@pytest.fixture(autouse=True)
def undone_import(cli):
    cli("import", "ranks", write_ranks("kept.csv", "2024-01-01", ["https://kept.example/"]))
    cli("snapshot", "create", "before")
    cli("import", "ranks", write_ranks("bad.csv", "2024-01-02", ["https://a.example/SECRET"]))
    Path("queries.csv").write_text("query\nSECRET query\n")
    assert cli("import", "queries", "queries.csv").status == 0
    cli("snapshot", "create", "during")
    cli("import", "undo", "2", "3")
    cli("snapshot", "create", "after")


def test_purge_erases_file_and_rows_while_database_is_open(cli):
    def run_analyses():
        return [cli("drift", "--snapshot", name, "--json").json() for name in ("before", "after")]

    expected = run_analyses()
    cli("drift", "--snapshot", "during")
    files = select_rows(DB, "select zstd from bodies order by rowid")
    assert b"SECRET" in read_stored_bytes()
    with closing(sqlite3.connect(DB)) as viewer:
        viewer.execute("select * from imports").fetchall()
        assert cli("import", "purge", "bad.csv", "3", "--yes").status == 0
        content = read_stored_bytes()
    assert b"SECRET" not in content
    assert [file in content for (file,) in files] == [True, False, False]
    states = [entry["state"] for entry in cli("import", "list", "--json").json()["imports"]]
    assert states == ["live", "purged", "purged"]
    assert select_rows(DB, "pragma foreign_key_check") == []

    assert cli("import", "ranks", "bad.csv").status == 0
    assert run_analyses() == expected
    assert cli("snapshot", "export", "after", "after.db").status == 0
    assert "import purge" in cli("drift", "--snapshot", "during").err
    assert cli("snapshot", "create", "during").status == 2
    with closing(sqlite3.connect(DB)) as connection, pytest.raises(sqlite3.IntegrityError):
        connection.execute("delete from fetches")


@pytest.mark.parametrize(("answer", "status"), [("", 2), ("n\n", 2), ("Y\n", 0)])
def test_purge_names_snapshots_and_asks(cli, monkeypatch, answer, status):
    before = dump_database(DB)
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    result = cli("import", "purge", "2")
    assert "deleted: 'during'." in result.err
    assert (result.status, dump_database(DB) == before) == (status, status == 2)


def test_purge_rejects_live_import(cli):
    assert "import undo 1" in cli("import", "purge", "kept.csv", "--yes").err


def test_purge_keeps_file_of_live_import(cli):
    cli("import", "ranks", "bad.csv")
    expected = select_rows(DB, "select * from search_results")
    assert "Import 4 has the same file" in cli("import", "purge", "bad.csv", "--yes").err
    assert select_rows(DB, "select * from search_results") == expected
    assert select_rows(DB, "select count(*) from bodies") == [(3,)]
