"""The dictionary encoding of hits, and the migration to it."""

import gzip
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from random import Random

import pytest

from rankdrift.db.reading import reading
from rankdrift.db.searches import read_search_history
from rankdrift.db.storage.connection import connect, open_transaction
from rankdrift.db.storage.migrations import needs_vacuum
from rankdrift.db.storage.records import HitRow, Observation, Parse, SearchRow
from rankdrift.db.storage.writer import save_observation, save_parse
from support.paths import FIXTURES
from support.search_history import select_rows, write_ranks

DB = Path("rankdrift.db")
HITS_QUERY = "select * from hit_rows order by parse_id, search_seq, rank"
# "plumless" and "buckeroo" have the same CRC-32.
TEXTS = [None, "", "plumless", "buckeroo", "007", "7", "猫", "a\0b", '"],[']
# Migrates argv[1], and kills itself at the start of the first statement that contains argv[2].
KILL_SCRIPT = """
import os, signal, sqlite3, sys
from pathlib import Path
from rankdrift.db.storage.connection import connect

def connect_with_trace(*arguments, original=sqlite3.connect, **options):
    connection = original(*arguments, **options)
    connection.execute("pragma cache_spill = 1")
    connection.set_trace_callback(
        lambda sql: sys.argv[2] in sql.lower() and os.kill(os.getpid(), signal.SIGKILL)
    )
    return connection

sqlite3.connect = connect_with_trace
connect(Path(sys.argv[1]))
"""


def generate_hits(seed):
    rng = Random(seed)
    return [
        HitRow(seq, rank, "organic", *rng.choices(TEXTS[:4], k=2), rng.choice([None, 0, 9]), *texts)
        for seq in range(40)
        for rank in sorted(rng.sample(range(12), rng.randrange(8)))
        for texts in [rng.choices(TEXTS, k=3)]
    ]


def store_hits(path, hits):
    time = "2024-01-01T00:00:00Z"
    searches = [
        SearchRow(seq, f"q{seq % 2}", "", "", "", "browser", time, 12, 0, "unknown")
        for seq in range(40)
    ]
    with open_transaction(path) as connection:
        observation_id = save_observation(connection, Observation("search", "x", "q", {}, time))
        parse = Parse("ok", {"hit_rows": hits[::-1], "search_rows": searches})
        parse_id = save_parse(connection, observation_id, parse, 1)
    return [(parse_id, *hit) for hit in hits]


@pytest.mark.parametrize("batch_size", [7, 1000])
def test_hits_round_trip_and_repeats_add_no_result_or_text(cli, monkeypatch, batch_size):
    monkeypatch.setattr("rankdrift.db.storage.results.RESULTS_PER_BATCH", batch_size)
    sizes_query = "select (select count(*) from results), (select count(*) from texts)"
    expected = store_hits(DB, generate_hits(1))
    sizes = select_rows(DB, sizes_query)
    expected += store_hits(DB, generate_hits(1))
    assert select_rows(DB, HITS_QUERY) == expected
    assert select_rows(DB, sizes_query) == sizes
    assert sizes[0][1] == len(TEXTS) - 1


def test_history_frame_matches_view(cli):
    expected = store_hits(DB, generate_hits(1)) + store_hits(DB, generate_hits(2))
    with reading(DB) as data:
        frame = read_search_history(data).results
    frame = frame[["search_id", "search_rank", "snippet_chars", "url"]]
    assert frame.astype(object).where(frame.notna(), None).to_numpy().tolist() == [
        [parse_id << 32 | seq, rank, chars, url or None]
        for parse_id, seq, rank, _, _, _, chars, url, _, _ in expected
    ]


def test_two_hits_at_one_rank_are_rejected(cli):
    with pytest.raises(ValueError, match="two hits at rank"):
        store_hits(DB, generate_hits(1)[:1] * 2)


def test_merge_translates_result_ids(cli):
    expected = store_hits(Path("one.db"), generate_hits(1))
    expected += [(2, *row[1:]) for row in store_hits(Path("two.db"), generate_hits(2))]
    assert cli("merge", "one.db", "two.db").status == 0
    assert select_rows(DB, HITS_QUERY) == expected
    assert select_rows(DB, "select count(*) from texts") == [(len(TEXTS) - 1,)]
    assert select_rows(DB, "pragma foreign_key_check") == []


def test_export_has_no_withdrawn_or_later_text(cli):
    for day, name in enumerate(("withdrawn", "selected", "postdated"), 1):
        path = write_ranks(f"{day}.csv", f"2024-01-0{day}", [f"https://{name}.example/"], name)
        assert cli("import", "ranks", path).status == 0
        if name == "selected":
            assert cli("import", "undo", "1").status == 0
            assert cli("snapshot", "create", "s").status == 0
    assert cli("snapshot", "export", "s", "out.db").status == 0
    assert select_rows("out.db", "select url from search_results") == [
        ("https://selected.example/",)
    ]
    content = Path("out.db").read_bytes()
    assert b"withdrawn.example" not in content and b"postdated" not in content


def test_import_replaces_only_search_with_same_location(cli):
    for name, location, host in (("1", "Kyoto", "a"), ("2", "Osaka", "b"), ("3", "Kyoto", "c")):
        Path(name).write_text(
            f"date,query,position,url,location\n2024-01-01,q,1,https://{host}.org/,{location}"
        )
    assert cli("import", "ranks", "1", "2").status == 0
    assert cli("import", "ranks", "3").status == 2
    assert cli("import", "ranks", "3", "--replace").status == 0
    query = """select location, host from search_settings
        join search_results using (parse_id, search_seq) order by 1"""
    assert select_rows(DB, query) == [("Kyoto", "c.org"), ("Osaka", "b.org")]
    for queries in ((), ("q",)):
        with reading(DB) as data:
            history = read_search_history(data, queries=queries)
        assert history.searches["location"].tolist() == ["Osaka", "Kyoto"]
        assert history.results["url"].tolist() == ["https://b.org/", "https://c.org/"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.parametrize(
    "statement",
    ["insert into hit_list_rows", "drop table query_texts", "commit", "vacuum", "user_version = 0"],
)
def test_migration_completes_after_kill(cli, statement):
    DB.write_bytes(gzip.decompress((FIXTURES / "released" / "format-1.db.gz").read_bytes()))
    expected = select_rows(DB, HITS_QUERY)
    process = subprocess.run([sys.executable, "-c", KILL_SCRIPT, DB, statement], check=False)
    assert process.returncode == -signal.SIGKILL
    assert select_rows(DB, HITS_QUERY) == expected
    with closing(connect(DB)) as connection:
        assert not needs_vacuum(connection)
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            connection.execute("update texts set text = ''")
    assert select_rows(DB, HITS_QUERY) == expected
    assert select_rows(DB, "pragma freelist_count") == [(0,)]
    assert select_rows(DB, "pragma integrity_check") == [("ok",)]
