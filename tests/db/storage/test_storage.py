import sqlite3
from contextlib import closing

import pytest

from rankdrift.db.reading import reading
from rankdrift.db.storage.connection import begin_transaction, connect, open_transaction
from rankdrift.db.storage.decisions import read_decisions, save_decisions
from rankdrift.db.storage.records import Observation, Parse
from rankdrift.db.storage.writer import save_observation, save_parse
from rankdrift.errors import InputError, StorageError

ARTICLE = {"titles": ["A", "B"], "created_on": "2020-01-02", "host": "ja.wikipedia.org"}


@pytest.fixture
def path(tmp_path):
    with open_transaction(tmp_path / "study.db") as connection:
        save_decisions(connection, "article", {"A": ARTICLE})
    return tmp_path / "study.db"


def store_pageviews(
    path, title, views, observed_at="2020-02-01", outcome="ok", observation_id=None
):
    rows = [(f"2020-01-0{day}", count) for day, count in views.items()]
    with open_transaction(path) as connection:
        observation_id = observation_id or save_observation(
            connection, Observation("pageviews", "pageviews", title, {}, observed_at)
        )
        save_parse(connection, observation_id, Parse(outcome, {"view_rows": rows}), 1)
    return observation_id


def read_daily_views(connection):
    return {
        int(day[-1]): views for _, day, views in connection.execute("select * from daily_views")
    }


def test_daily_views_require_every_title_and_use_latest_successful_observation(path):
    store_pageviews(path, "A", {1: 5, 2: 5, 3: 5, 4: 5})
    store_pageviews(path, "B", {1: 1, 2: 1, 3: 1})
    store_pageviews(path, "A", {3: 7}, observed_at="2020-02-02")
    store_pageviews(path, "A", {}, observed_at="2020-02-03", outcome="failed")
    with closing(sqlite3.connect(path)) as connection:
        assert read_daily_views(connection) == {2: 6, 3: 8}


def test_latest_parse_replaces_all_rows_except_in_open_reading(path):
    observation_id = store_pageviews(path, "A", {2: 5, 3: 5})
    store_pageviews(path, "B", {2: 0, 3: 0})
    with reading(path) as before:
        store_pageviews(path, "A", {2: 9}, observation_id=observation_id)
        with reading(path) as after:
            assert read_daily_views(after.connection) == {2: 9}
            assert read_daily_views(before.connection) == {2: 5, 3: 5}
            assert before.digest != after.digest


@pytest.mark.parametrize("statement", ["delete from decisions", "update view_rows set views = 0"])
def test_layers_are_append_only(path, statement):
    store_pageviews(path, "A", {2: 5})
    with closing(sqlite3.connect(path)) as connection, pytest.raises(sqlite3.IntegrityError):
        connection.execute(statement)


def test_retraction_appends_a_decision(path):
    with open_transaction(path) as connection:
        save_decisions(connection, "article", {"A": ARTICLE})
        save_decisions(connection, "article", {"A": None})
        assert read_decisions(connection, "article") == {}
        assert connection.execute("select count(*) from decisions").fetchone() == (2,)


def test_second_writer_times_out(path):
    with open_transaction(path), closing(connect(path)) as second:  # noqa: SIM117
        with pytest.raises(StorageError, match="Another process"), begin_transaction(second, 0):
            pass


def test_connect_rejects_unsupported_files_without_modifying_them(path, tmp_path):
    text, foreign = tmp_path / "notes.txt", tmp_path / "other.db"
    text.write_text("not a database, but long enough to be read as one" * 9)
    with closing(sqlite3.connect(foreign)) as other:
        other.execute("create table mine (a)")
    with closing(sqlite3.connect(path)) as newer_database, newer_database:
        newer_database.execute(
            "insert into _sqlite_migrations (migration_set, name) values ('rankdrift', '999_new')"
        )
    for file, expected_message in (
        (text, "cannot be opened"),
        (foreign, "not a rankdrift"),
        (path, "later"),
    ):
        before = file.read_bytes()
        with pytest.raises(InputError, match=expected_message):
            connect(file, create=True)
        assert file.read_bytes() == before


def test_new_migration_preserves_rows(path, tmp_path, monkeypatch):
    from rankdrift.db.storage import migrations

    script = tmp_path / "900_notes.sql"
    script.write_text("create table note_rows (parse_id integer, note text);\n")
    monkeypatch.setitem(migrations.SCHEMA_SCRIPTS, script.stem, script)
    with reading(path) as data:
        assert "note_rows" in migrations.list_row_tables(data.connection)
        assert read_decisions(data.connection, "article") == {"A": ARTICLE}


@pytest.mark.parametrize(
    "view",
    ["daily_views", "wikipedia_ranks", "search_results", "chart_entries", "panel", "crawl_log"],
)
def test_views_work_in_plain_sqlite(path, view):
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute(f"select count(*) from {view}").fetchone() == (0,)
