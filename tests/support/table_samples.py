"""Synthetic files for the tests of imports."""

import sqlite3
from contextlib import closing
from pathlib import Path

from rankdrift.tabular.columns import TableOptions
from rankdrift.tabular.files import InputFile
from rankdrift.tabular.reader import Table


def write_lines(name, *lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return name


def select_rows(sql, database="rankdrift.db"):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(sql).fetchall()


def open_table(directory, content, declared_columns, **options):
    path = directory / "data.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Table(InputFile(path), declared_columns, TableOptions(**options))


def assert_input_error(result, *phrases):
    assert result.status == 2, result
    for phrase in phrases:
        assert phrase in result.err
