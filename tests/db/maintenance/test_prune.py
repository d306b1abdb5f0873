"""`rankdrift prune`, on synthetic pages."""

import random
from pathlib import Path

import pytest
import time_machine

from rankdrift.core import clock
from rankdrift.db.storage.connection import open_transaction
from support.search_history import (
    build_result_urls,
    dump_database,
    select_rows,
    store_search,
    write_ranks,
)

DB = Path("rankdrift.db")
URLS = build_result_urls("https://ja.wikipedia.org/wiki/Work", 1)
OLD_BODY, SHARED_BODY = (random.Random(seed).randbytes(1_000_000) for seed in (1, 2))


@pytest.fixture(autouse=True)
def stored_pages(cli):
    with time_machine.travel("2020-01-01"):
        cli("import", "ranks", write_ranks("ranks.csv", "2020-01-01", URLS))
    with open_transaction(DB) as connection:
        store_search(connection, "2020-01-01", URLS, body=OLD_BODY)
        store_search(connection, "2020-01-02", URLS, body=SHARED_BODY)
        store_search(connection, clock.get_timestamp(), URLS, body=SHARED_BODY)


def test_prune_deletes_only_old_bodies_and_shrinks_file(cli):
    size, results = DB.stat().st_size, select_rows(DB, "select * from search_results")
    assert "Deleted 1 raw page (1.0 MB)" in cli("prune", "--older-than", "90d").out
    assert DB.stat().st_size < size - 990_000
    assert OLD_BODY[500:532] not in DB.read_bytes()
    expected_sizes = [(Path("ranks.csv").stat().st_size,), (len(SHARED_BODY),)]
    assert select_rows(DB, "select size_bytes from bodies order by 1") == expected_sizes
    assert select_rows(DB, "select * from search_results") == results
    assert "Deleted 0 raw pages" in cli("prune", "--older-than", "3 months").out


def test_dry_run_does_not_modify_database(cli):
    before = dump_database(DB)
    assert "Would delete 1 raw page" in cli("prune", "--older-than", "1y", "--dry-run").out
    assert "Deleted 0" in cli("prune", "--older-than", "999999999y").out
    assert dump_database(DB) == before


@pytest.mark.parametrize("age", ["-1d", "soon", "5 minutes", "1.5y", ""])
def test_prune_rejects_invalid_age(cli, age):
    assert cli("prune", f"--older-than={age}").status == 2
    assert select_rows(DB, "select count(*) from bodies") == [(3,)]
