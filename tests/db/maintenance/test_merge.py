"""`rankdrift merge`, on synthetic workers' files."""

import gzip
import shutil
from pathlib import Path

import pytest
import time_machine

from rankdrift.db.storage.connection import open_transaction
from rankdrift.db.study.model import Study
from rankdrift.db.study.settings import save_study
from support.paths import FIXTURES
from support.search_history import (
    build_result_urls,
    dump_database,
    select_rows,
    store_search,
    store_views,
    write_ranks,
)

DB = Path("rankdrift.db")
URLS = build_result_urls("https://ja.wikipedia.org/wiki/Work", 1, 3)
VIEWS_QUERY = "select views from live_parses join view_rows using (parse_id)"


def create_worker_database(name, query, **settings):
    study = {"search": {"source": "none"}, "queries": [{"text": "a"}, {"text": "b"}], **settings}
    with open_transaction(Path(name)) as connection:
        save_study(connection, Study.model_validate(study))
        store_search(connection, "2024-01-01", URLS, query=query, body=query.encode())
    return name


def test_merge_is_idempotent_and_does_not_modify_sources(cli):
    sources = [create_worker_database("one.db", "a"), create_worker_database("two.db", "b")]
    before = [Path(source).read_bytes() for source in sources]
    assert cli("merge", *sources).out == "one.db: 1 new observation.\ntwo.db: 1 new observation.\n"
    assert select_rows(DB, "select query, rank from wikipedia_ranks") == [("a", 1), ("b", 1)]
    assert select_rows(DB, "select query from tracked_queries order by 1") == [("a",), ("b",)]
    assert select_rows(DB, "select count(*) from fetches join bodies on sha256 = body_sha256") == [
        (2,)
    ]
    assert select_rows(DB, "pragma foreign_key_check") == []

    merged = dump_database(DB)
    assert cli("merge", *sources[::-1]).out.count("nothing new") == 2
    assert dump_database(DB) == merged
    assert [Path(source).read_bytes() for source in sources] == before


def test_merge_does_not_restore_pruned_bodies(cli):
    cli("merge", create_worker_database("one.db", "a"))
    cli("prune", "--older-than", "1d")
    cli("merge", "one.db")
    assert select_rows(DB, "select count(*) from bodies") == [(0,)]


def test_merge_rejects_different_study_before_writing(cli):
    result = cli(
        "merge",
        create_worker_database("one.db", "a"),
        create_worker_database("two.db", "b", language="de"),
    )
    assert result.status == 2
    assert "two.db was not merged" in result.err
    assert not DB.exists()


def test_merge_keeps_target_settings(cli):
    create_worker_database(DB, "a", weeks=5)
    assert cli("merge", create_worker_database("two.db", "b", weeks=9)).status == 0
    weeks_query = "select json_extract(value, '$.weeks') from live_decisions where kind = 'study'"
    assert select_rows(DB, weeks_query) == [(5,)]


def test_merge_copies_only_newer_parses(cli):
    with open_transaction(Path("stale.db")) as connection:
        store_views(connection, "Work", 5, misread=True)
    shutil.copy("stale.db", "fresh.db")
    cli("merge", "stale.db")
    cli("reparse", "--db", "fresh.db")
    output = cli("merge", "fresh.db", "stale.db").out
    assert output == "fresh.db: 1 newer parse.\nstale.db: nothing new.\n"
    assert select_rows(DB, VIEWS_QUERY) == [(5,)]


@pytest.mark.parametrize("order", [1, -1])
def test_latest_observation_is_independent_of_merge_order(cli, order):
    for name, hour, rank in (("early.db", 8, 0), ("late.db", 9, 2)):
        with open_transaction(Path(name)) as connection:
            store_search(connection, f"2024-01-01T0{hour}:00:00Z", build_result_urls(URLS[1], rank))
    cli("merge", *["early.db", "late.db"][::order])
    assert cli("drift", "--json").json()["series"][0]["last_rank"] == 2


def test_merge_copies_undo_and_older_source_does_not_revert_it(cli):
    cli("import", "ranks", write_ranks("ranks.csv", "2024-01-01", URLS), "--db", "one.db")
    shutil.copy("one.db", "old.db")
    cli("merge", "one.db")
    with time_machine.travel("2099-01-01"):
        cli("import", "undo", "--db", "one.db")
    assert "1 undo decision" in cli("merge", "one.db", "old.db").out
    assert select_rows(DB, "select * from searches") == []


def test_merge_deduplicates_identical_imports(cli):
    Path("clicks.csv").write_text("user,item,clicked\nu,a,1\nu,b,0\n")
    for name in ("one.db", "two.db"):
        cli("import", "clicks", "clicks.csv", "--db", name)
    assert "counted once" in cli("merge", "one.db", "two.db").out
    assert select_rows(DB, "select sum(event_count) from event_chunk_rows") == [(2,)]


def test_merge_rejects_overlapping_sales_imports(cli):
    for name, day, period in (("a", "01", "week"), ("b", "03", "day"), ("c", "08", "day")):
        Path(f"{name}.csv").write_text(f"date,title,sales\n2024-01-{day},Book,7\n")
        imported = cli("import", "sales", f"{name}.csv", "--period", period, "--db", f"{name}.db")
        assert imported.status == 0, imported.err
    assert cli("merge", "a.db", "c.db").status == 0
    before = dump_database(DB)
    result = cli("merge", "b.db")
    assert result.status == 2
    assert "(b.csv) and this database's import 1 (a.csv)" in result.err
    assert dump_database(DB) == before


def test_merge_accepts_old_schema_without_migrating_source(cli):
    before = gzip.decompress((FIXTURES / "released" / "format-1.db.gz").read_bytes())
    Path("old.db").write_bytes(before)
    assert " new observations" in cli("merge", "old.db").out
    assert Path("old.db").read_bytes() == before


@pytest.mark.parametrize("name", ["missing.db", "empty.db", "text.db", DB])
def test_merge_rejects_invalid_source(cli, name):
    create_worker_database(DB, "a")
    Path("empty.db").touch()
    Path("text.db").write_text("not a database, though long enough to pass for one" * 9)
    result = cli("merge", name)
    assert result.status == 2
    assert str(name) in result.err
    assert Path("empty.db").read_bytes() == b""
