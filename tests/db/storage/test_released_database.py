"""Databases written by release 0.1.0 (commit 96c1910) give the same results after migration."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from rankdrift.db.reading import compute_selection_digest, reading
from rankdrift.db.storage.connection import connect
from rankdrift.db.storage.migrations import needs_migration
from support.paths import FIXTURES
from support.search_history import select_rows

DB = Path("rankdrift.db")
FIXTURE_DIRECTORY = FIXTURES / "released"
EXPECTED = json.loads(
    gzip.decompress((FIXTURE_DIRECTORY / "format-1.expected.json.gz").read_bytes())
)
RELEASED_VIEWS = tuple(EXPECTED["views"])


def extract_database(directory, path=DB):
    path.write_bytes(gzip.decompress((directory / "format-1.db.gz").read_bytes()))


def read_views(connection):
    """Return the columns and sorted rows of `RELEASED_VIEWS`, in the format of `EXPECTED`."""
    views = {}
    for view in RELEASED_VIEWS:
        cursor = connection.execute(f"select * from {view}")
        columns = [column[0] for column in cursor.description]
        views[view] = {"columns": columns, "rows": list(map(list, sorted(cursor, key=repr)))}
    return views


def read_stored_views():
    with closing(sqlite3.connect(DB)) as connection:
        return read_views(connection)


@pytest.fixture
def synthetic_database(cli):
    extract_database(FIXTURE_DIRECTORY)


@pytest.fixture(params=["synthetic", "shared"])
def expected(request, cli):
    """Extract a released database to `DB`, and return the results that 0.1.0 recorded for it."""
    if request.param == "synthetic":
        extract_database(FIXTURE_DIRECTORY)
        return EXPECTED
    directory = request.getfixturevalue("shared_data") / "released"
    extract_database(directory)
    return json.loads((directory / "format-1.expected.json").read_bytes())


def test_fixture_has_released_schema_and_rows_in_every_table(synthetic_database):
    assert select_rows(DB, "select max(name) from _sqlite_migrations") == [("003_browsing",)]
    tables = select_rows(DB, "select name from sqlite_master where type = 'table'")
    assert [name for (name,) in tables if not select_rows(DB, f"select 1 from {name}")] == []


def test_views_match_recorded_rows(synthetic_database):
    with reading(DB) as current, reading(DB, "released") as snapshot:
        assert read_views(current.connection) == EXPECTED["views"]
        assert read_views(snapshot.connection) == EXPECTED["snapshot_views"]


def test_migration_preserves_stored_views(expected):
    views_before = read_stored_views()
    with closing(connect(DB)) as connection:
        assert not needs_migration(connection, DB)
        assert connection.execute("pragma foreign_key_check").fetchall() == []
    assert read_stored_views() == views_before


def test_migration_preserves_snapshot_digests(expected):
    digests = dict(select_rows(DB, "select name, digest from snapshots"))
    assert "released" in digests
    for name, digest in digests.items():
        with reading(DB, name) as data:
            assert compute_selection_digest(data.connection) == data.digest == digest


def test_analyses_match_recorded_results(expected, cli):
    options = ("--snapshot", "released", "--json")
    models = cli("regress", "--panel", "study", *options).json()["models"]
    assert {model["model"]: model["rmse"] for model in models} == pytest.approx(expected["rmse"])
    items = cli("graph", "--scores-only", *options).json()["items"]
    assert {item["item"]: item["score"] for item in items} == pytest.approx(expected["item_scores"])


def test_next_write_removes_imported_bing_rank_from_panel(synthetic_database, cli):
    query = "select distinct search_rank from panel where panel = 'study'"
    assert (41,) in select_rows(DB, query)
    assert cli("snapshot", "create", "migrated").status == 0
    engines = select_rows(DB, "select distinct source, engine from search_settings order by 1")
    assert engines == [("bing", "bing"), ("browser", "google")]
    # The sequel shares its article with an earlier work, so the two now count as one.
    released_rows = EXPECTED["snapshot_views"]["panel"]["rows"]
    expected_rows = [row for row in released_rows if not row[1].endswith(" Sequel")]
    assert read_stored_views()["panel"]["rows"] == expected_rows


def test_merge_accepts_released_database(cli):
    extract_database(FIXTURE_DIRECTORY, Path("released.db"))
    assert cli("merge", "released.db").status == 0
    assert read_stored_views()["search_results"] == EXPECTED["views"]["search_results"]
