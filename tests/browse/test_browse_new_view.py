"""A view and a row table that are added in SQL alone appear correctly in `browse`."""

import shutil

import pytest

from rankdrift.browse.server import build_datasette
from rankdrift.db.queries import browsing
from rankdrift.db.storage import migrations, views
from rankdrift.db.storage.connection import open_transaction
from support.browse_site import Client, store_results

SCHEMA_SQL = "create table vote_rows (parse_id integer not null, votes integer not null);"
VIEW_SQL = """
-- A helper view.
create view live_votes as
select r.* from vote_rows r join live_parses using (parse_id);

-- Votes by readers,
-- from one poll.
--   votes: The number of votes.
create view reader_votes as
select votes from live_votes;
"""


@pytest.fixture
def database(cli, tmp_path, monkeypatch):
    """A database with 1 in `vote_rows` before the snapshot `early`, and 2 after it."""
    view_directory = shutil.copytree(views.VIEW_DIRECTORY, tmp_path / "views")
    (view_directory / "votes.sql").write_text(VIEW_SQL)
    (tmp_path / "votes.sql").write_text(SCHEMA_SQL)
    for module in (views, browsing):
        monkeypatch.setattr(module, "VIEW_DIRECTORY", view_directory)
    monkeypatch.setitem(migrations.SCHEMA_SCRIPTS, "999_votes", tmp_path / "votes.sql")
    views.read_view_definitions.cache_clear()
    path = tmp_path / "rankdrift.db"
    for votes, snapshot in enumerate(("early", "late"), 1):
        store_results(path, f"2024-01-0{votes}", [])
        with open_transaction(path) as connection:
            connection.execute("insert into vote_rows select max(id), ? from parses", [votes])
        assert cli("snapshot", "create", snapshot).status == 0
    yield path
    views.read_view_definitions.cache_clear()


def test_view_is_listed_with_its_comment(database):
    site = Client(build_datasette(database))
    assert "reader_votesVotes by readers, from one poll." in site.get_texts(
        ".matches li", "/rankdrift"
    )
    assert not {"vote_rows", "live_votes"} & set(site.get_texts(".matches a", "/rankdrift"))
    assert site.get_texts(".columns dd", "reader_votes") == ["The number of votes."]
    assert site.get_rows("reader_votes") == [{"votes": 1}, {"votes": 2}]


def test_snapshot_excludes_later_rows_of_view_and_table(database):
    site = Client(build_datasette(database, "early"))
    assert site.get_rows("reader_votes") == [{"votes": 1}]
    assert site.execute_sql("select votes from vote_rows") == [[1]]
    assert site.get("vote_rows").status_code == 403
