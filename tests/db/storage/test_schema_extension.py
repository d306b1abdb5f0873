"""A new row table needs only a migration and a view file."""

import shutil
import sqlite3
from pathlib import Path
from typing import NamedTuple

import pytest

from rankdrift.db.queries.browsing import list_table_names
from rankdrift.db.reading import reading
from rankdrift.db.storage import migrations, views
from rankdrift.db.storage.connection import connect, open_transaction
from rankdrift.db.storage.records import Observation, Parse
from rankdrift.db.storage.writer import save_observation, save_parse
from support.search_history import dump_database, select_rows

DB = Path("rankdrift.db")
MIGRATION = "create table note_rows (parse_id integer references parses, seq integer, note text);\n"
VIEW = "create view notes as\nselect seq, note from live_parses join note_rows using (parse_id);\n"


class NoteRow(NamedTuple):
    """The field order differs from the table's column order."""

    note: str
    seq: int


def add_migration(monkeypatch, sql):
    script = Path("900_notes.sql").resolve()
    script.write_text(sql)
    monkeypatch.setitem(migrations.SCHEMA_SCRIPTS, script.stem, script)


def store_note(database, note):
    with open_transaction(database) as connection:
        observation = Observation("note", "notes", note, {}, "2024-01-01T00:00:00Z")
        parse = Parse("ok", {"note_rows": [NoteRow(note, 1)]})
        save_parse(connection, save_observation(connection, observation), parse, 1)


@pytest.fixture
def extended_schema(cli, monkeypatch, tmp_path):
    add_migration(monkeypatch, MIGRATION)
    directory = shutil.copytree(views.VIEW_DIRECTORY, tmp_path / "views")
    (directory / "notes.sql").write_text(VIEW)
    monkeypatch.setattr(views, "VIEW_DIRECTORY", directory)
    views.read_view_definitions.cache_clear()
    yield
    views.read_view_definitions.cache_clear()


def test_new_table_is_listed_merged_snapshotted_and_exported(extended_schema, cli):
    assert "note_rows" in list_table_names()
    store_note(DB, "first")
    cli("snapshot", "create", "first")
    store_note(Path("worker.db"), "second")
    assert cli("merge", "worker.db").status == 0
    assert select_rows(DB, "select * from notes order by note") == [(1, "first"), (1, "second")]
    with reading(DB, "first") as data:
        assert data.connection.execute("select * from notes").fetchall() == [(1, "first")]
    assert cli("snapshot", "export", "first", "export.db").status == 0
    assert select_rows("export.db", "select * from notes") == [(1, "first")]
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        select_rows(DB, "delete from note_rows")


def test_failed_migration_rolls_back_and_closes_connections(cli, monkeypatch):
    connect(DB, create=True).close()
    dump_before = dump_database(DB)
    add_migration(monkeypatch, MIGRATION + "insert into settled values (2, 'violates check');\n")
    connections, original_connect = [], sqlite3.connect

    def record_connection(*arguments, **options):
        connections.append(original_connect(*arguments, **options))
        return connections[-1]

    monkeypatch.setattr(sqlite3, "connect", record_connection)
    with pytest.raises(sqlite3.IntegrityError):
        connect(DB)
    assert len(connections) >= 2
    for connection in connections:
        with pytest.raises(sqlite3.ProgrammingError, match="closed"):
            connection.execute("select 1")
    assert dump_database(DB) == dump_before
