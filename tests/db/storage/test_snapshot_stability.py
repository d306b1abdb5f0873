"""A snapshot's output is constant, in the database and in its export. All data is synthetic."""

import random
from pathlib import Path

import pytest

from rankdrift.db.storage.connection import open_transaction
from support.search_history import (
    build_result_urls,
    select_rows,
    store_search,
    store_views,
    write_ranks,
)

DB = Path("rankdrift.db")
ARTICLE_URL = "https://ja.wikipedia.org/wiki/Work"
PAGE = random.Random(0).randbytes(20_000)  # incompressible, so zstd stores it verbatim


def write_panel(name, seed):
    randint = random.Random(seed).randint
    rows = [
        f"W{work},{week},{randint(50, 900)},{randint(500, 9000)},{work % 4}"
        for work in range(6)
        for week in (1, 2, 3)
    ]
    Path(name).write_text("\n".join(["work,week,sales,views,search_rank", *rows]))
    return name


def write_clicks(name, seed):
    randint = random.Random(seed).randint
    rows = [f"u{seed}-{row % 7},i{row % 5},{randint(0, 1)}" for row in range(35)]
    Path(name).write_text("\n".join(["user,item,clicked", *rows]))
    return name


@pytest.fixture
def run_command(cli):
    def run_successfully(*arguments):
        result = cli(*arguments)
        assert result.status == 0, result.err
        return result.out

    with open_transaction(DB) as connection:
        store_views(connection, "Work", 5, misread=True)
    run_successfully(
        "import", "ranks", write_ranks("one.csv", "2024-01-01", build_result_urls(ARTICLE_URL, 3))
    )
    run_successfully(
        "import", "ranks", write_ranks("two.csv", "2024-01-02", build_result_urls(ARTICLE_URL, 1))
    )
    run_successfully("import", "panel", write_panel("panel.csv", 1))
    run_successfully("import", "clicks", write_clicks("clicks.csv", 1))
    run_successfully(
        "import", "ranks", write_ranks("UNDONE.csv", "2024-01-03", [ARTICLE_URL], "UNDONE")
    )
    run_successfully("import", "undo")
    run_successfully("snapshot", "create", "paper")
    return run_successfully


def run_analyses(run_command, *arguments):
    analyses = (["drift"], ["regress"], ["graph", "--scores-only"])
    return [
        run_command(*analysis, "--snapshot", "paper", "--json", *arguments) for analysis in analyses
    ]


def test_snapshot_output_is_unchanged_by_later_operations(run_command):
    expected = run_analyses(run_command)
    assert "1 changed" in run_command("reparse")
    with open_transaction(DB) as connection:
        store_search(connection, "2023-12-01", build_result_urls(ARTICLE_URL, 9), body=PAGE)
    with open_transaction(Path("worker.db")) as connection:
        store_search(connection, "2024-01-01", build_result_urls(ARTICLE_URL, 7))
    run_command("merge", "worker.db")
    run_command(
        "import",
        "ranks",
        write_ranks("new.csv", "2024-01-02", build_result_urls(ARTICLE_URL, 6)),
        "--replace",
    )
    run_command("import", "panel", write_panel("corrected.csv", 2), "--replace")
    run_command("import", "clicks", write_clicks("more.csv", 2))
    run_command("import", "undo", "one.csv")
    assert "Deleted 2 raw pages" in run_command("prune", "--older-than", "1d")
    select_rows(DB, "vacuum")
    run_command("snapshot", "export", "paper", "paper.db", "--no-pseudonymize")

    assert run_analyses(run_command) == expected
    assert run_analyses(run_command, "--db", "paper.db") == expected
    assert run_command("drift") != run_command("drift", "--snapshot", "paper")
    run_command("import", "ranks", "new.csv", "--replace", "--db", "paper.db")
    assert run_analyses(run_command, "--db", "paper.db") == expected


def test_export_contains_only_selected_data(run_command):
    with open_transaction(DB) as connection:
        store_search(connection, "2024-02-01", [ARTICLE_URL], body=PAGE)
    run_command("snapshot", "create", "shared")
    run_command("import", "ranks", write_ranks("LATER.csv", "2024-03-01", [ARTICLE_URL], "LATER"))
    Path("out").mkdir()
    run_command("snapshot", "export", "shared", "out/a?b#%20.db")

    (export,) = Path("out").iterdir()
    for excluded_bytes in (PAGE[100:132], b"UNDONE", b"LATER"):
        assert excluded_bytes in DB.read_bytes()
        assert excluded_bytes not in export.read_bytes()
    assert select_rows(export, "select name from snapshots") == [("shared",)]
    assert select_rows(export, "select count(*) from bodies") == [(0,)]
    assert select_rows(export, "select count(*) from searches") == [(3,)]
    assert select_rows(export, "pragma foreign_key_check") == []
    assert run_command("snapshot", "create", "--db", export) == "shared\n"


def test_export_rejects_existing_file_and_unknown_snapshot(run_command, cli):
    Path("notes.txt").write_text("keep")
    for name in ("notes.txt", DB):
        assert "never overwrites" in cli("snapshot", "export", "paper", name).err
    assert Path("notes.txt").read_text() == "keep"
    assert cli("snapshot", "export", "unknown", "new.db").status == 2
    assert not Path("new.db").exists()
