"""Copies of an idle database, and databases in a read-only directory."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from rankdrift.db.reading import reading
from rankdrift.db.storage import migrations
from rankdrift.db.storage.connection import open_transaction
from support.search_history import build_result_urls, select_rows, store_search, write_ranks

DB = Path("rankdrift.db")
URLS = build_result_urls("https://ja.wikipedia.org/wiki/Work", 1)


def count_rows_in_copy(table):
    # Closing a file releases this process's locks on it, so another process makes the copy.
    program = "import shutil; shutil.copy('rankdrift.db', 'copy.db')"
    subprocess.run([sys.executable, "-c", program], check=True)
    return select_rows(Path("copy.db"), f"select count(*) from {table}")[0][0]


def test_copy_is_complete_while_another_program_has_database_open(cli):
    cli("import", "ranks", write_ranks("a.csv", "2024-01-01", URLS))
    with closing(sqlite3.connect("file:rankdrift.db?mode=ro", uri=True)) as viewer:
        viewer.execute("select * from imports").fetchall()
        cli("import", "ranks", write_ranks("b.csv", "2024-01-02", URLS))
        assert count_rows_in_copy("imports") == 2


def test_reader_that_closes_last_leaves_only_database_file(cli):
    cli("import", "ranks", write_ranks("a.csv", "2024-01-01", URLS))
    with reading(DB), open_transaction(DB) as connection:
        store_search(connection, "2024-01-02", URLS)
    assert list(Path().glob("rankdrift.db*")) == [DB]
    assert count_rows_in_copy("searches") == 2


def run_without_write_access(*arguments):
    # Root ignores file permissions unless it drops this capability.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if prefix and not shutil.which("setpriv"):
        pytest.skip("needs setpriv when run as root")
    command = [*prefix, sys.executable, "-m", "rankdrift", *arguments]
    Path().chmod(0o555)
    try:
        return subprocess.run(command, capture_output=True, text=True)
    finally:
        Path().chmod(0o755)


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_database_opens_in_read_only_directory(cli):
    cli("import", "ranks", write_ranks("a.csv", "2024-01-01", URLS))
    result = run_without_write_access("drift")
    assert (result.returncode, result.stdout) == (0, cli("drift").out)
    result = run_without_write_access("import", "undo")
    assert (result.returncode, "read-only" in result.stderr) == (1, True)


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_outdated_database_opens_in_read_only_directory(cli, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delitem(migrations.SCHEMA_SCRIPTS, "020_body_prefixes")
        cli("import", "ranks", write_ranks("a.csv", "2024-01-01", URLS))
    content = DB.read_bytes()
    assert "a.csv" in run_without_write_access("import", "list").stdout
    assert DB.read_bytes() == content
