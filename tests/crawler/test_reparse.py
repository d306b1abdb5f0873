"""`rankdrift reparse`, on synthetic responses."""

from compression import zstd
from pathlib import Path

import pytest

from rankdrift.core import clock
from rankdrift.crawler import reparse
from rankdrift.db.storage.connection import open_transaction
from support.search_history import dump_database, select_rows, store_search, store_views

DB = Path("rankdrift.db")
VIEWS = "select views from live_parses join view_rows using (parse_id) order by observation_id"


def test_reparse_appends_only_changed_parses(cli):
    with open_transaction(DB) as connection:
        store_views(connection, "Right", 5)
        store_views(connection, "Wrong", 6, misread=True)
    result = cli("reparse")
    assert result.status == 0
    assert "Parsed 2 observations again: 1 changed." in result.out
    assert result.out.splitlines()[-1].split() == ["pageviews", "ok", "ok", "1", "Wrong"]
    assert select_rows(DB, VIEWS) == [(5,), (6,)]
    assert select_rows(DB, "select count(*) from parses") == [(3,)]

    before = dump_database(DB)
    assert "0 changed" in cli("reparse").out
    assert dump_database(DB) == before


def test_pruned_observations_keep_their_rows(cli):
    with open_transaction(DB) as connection:
        store_views(connection, "Old", 5, misread=True)
        store_views(connection, "New", 6, clock.get_timestamp(), misread=True)
    cli("prune", "--older-than", "30d")
    assert "Left 1 as they were" in cli("reparse").out
    assert select_rows(DB, VIEWS) == [(1005,), (6,)]


def test_reparse_exits_1_if_a_successful_parse_now_fails(cli):
    with open_transaction(DB) as connection:
        store_search(connection, "2024-01-01", ["https://a.example/"], body=b"no results page")
    result = cli("reparse")
    assert result.status == 1
    assert "can no longer be used" in result.err


@pytest.mark.parametrize("damage", [lambda body: body.replace(b"5}", b"7}"), None])
def test_corrupt_body_is_skipped(cli, damage):
    with open_transaction(DB) as connection:
        store_views(connection, "Damaged", 5)
        (compressed,) = connection.execute("select zstd from bodies").fetchone()
        body = zstd.decompress(compressed)
        compressed = zstd.compress(damage(body)) if damage else compressed[:-3]
        (digest,) = connection.execute("delete from bodies returning sha256").fetchone()
        connection.execute("insert into bodies values (?, ?, ?)", [digest, len(body), compressed])
        store_views(connection, "Sound", 6, misread=True)
    result = cli("reparse")
    assert result.status == 1
    assert "1 observation are damaged" in result.err
    assert select_rows(DB, VIEWS) == [(5,), (6,)]


def test_worker_processes_preserve_parses_and_order(cli, monkeypatch):
    monkeypatch.setattr(reparse, "_BATCH_BYTES", 30_000)
    with open_transaction(DB) as connection:
        for views in range(60):
            store_views(connection, f"Title {views}", views, misread=views % 2)
    assert "Parsed 60 observations again: 30 changed." in cli("reparse").out
    assert select_rows(DB, VIEWS) == [(views,) for views in range(60)]
    added = select_rows(DB, "select observation_id from parses where id > 60 order by id")
    assert added == [(number,) for number in range(2, 61, 2)]


def test_crawl_is_unchanged_by_reparse_export_and_merge(project, cli):
    project.write_study(chart={"source": "oricon"})
    project.run_command("crawl")
    (count,) = project.select_rows("select count(*) from observations")[0]
    assert (
        cli("reparse", "--db", project.db).out == f"Parsed {count} observations again: 0 changed.\n"
    )

    cli("snapshot", "create", "crawled", "--db", project.db)
    cli("snapshot", "export", "crawled", "export.db", "--db", project.db)
    assert cli("merge", project.db, "--db", "merged.db").err == ""
    for view in ("panel", "works", "daily_views", "chart_entries", "crawl_log"):
        expected = project.select_rows(f"select * from {view}")
        assert expected
        for copy in ("export.db", "merged.db"):
            assert select_rows(copy, f"select * from {view}") == expected
