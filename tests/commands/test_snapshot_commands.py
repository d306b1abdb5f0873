"""`snapshot create`, `list` and `diff`, on synthetic data."""

from pathlib import Path

import pytest

from rankdrift.core import clock
from rankdrift.db.storage.connection import open_transaction
from support.search_history import build_result_urls, store_search, write_ranks

DB = Path("rankdrift.db")
URLS = build_result_urls("https://ja.wikipedia.org/wiki/Work", 1, 3)


@pytest.fixture(autouse=True)
def stored_search(cli):
    with open_transaction(DB) as connection:
        store_search(connection, "2024-01-01", URLS)


def read_changes(cli, *names):
    differences = cli("snapshot", "diff", *names, "--json").json()["changes"]
    return {difference.pop("topic"): difference for difference in differences}


def test_default_name_is_the_date_and_unchanged_data_reuses_it(cli):
    today = clock.get_utc_date().isoformat()
    assert [cli("snapshot", "create").out for _ in range(2)] == [f"{today}\n"] * 2
    cli("import", "ranks", write_ranks("ranks.csv", "2024-01-02", URLS))
    assert cli("snapshot", "create").out == f"{today}.2\n"
    snapshots = cli("snapshot", "list", "--json").json()["snapshots"]
    assert [snapshot["name"] for snapshot in snapshots] == [today, f"{today}.2"]
    assert snapshots[1]["digest"][:12] in cli("snapshot", "list").out


def test_create_rejects_existing_name_for_different_data(cli):
    assert [cli("snapshot", "create", "論文 v1").status for _ in range(2)] == [0, 0]
    cli("import", "ranks", write_ranks("ranks.csv", "2024-01-02", URLS))
    result = cli("snapshot", "create", "論文 v1")
    assert result.status == 2
    assert "already names other data" in result.err


@pytest.mark.parametrize("name", ["", " a", "a\nb", "x" * 201])
def test_create_rejects_invalid_name(cli, name):
    assert cli("snapshot", "create", name).status == 2


def test_diff_lists_added_changed_and_removed_entries(cli):
    Path("works.csv").write_text("title,start\nWork,2024-01-01\n")
    Path("panel.csv").write_text("work,week,sales,views\nBook,1,10,100\n")
    cli("import", "panel", "panel.csv")
    cli("import", "ranks", write_ranks("ranks.csv", "2024-01-02", URLS))
    cli("snapshot", "create", "a")
    assert cli("snapshot", "diff", "a").out == "Nothing changed from a to now.\n"

    Path("panel.csv").write_text("work,week,sales,views\nBook,1,12,100\n")
    cli("import", "panel", "panel.csv", "--replace")
    cli("import", "works", "works.csv")
    cli("import", "ranks", write_ranks("fixed.csv", "2024-01-02", URLS[::-1]), "--replace")
    with open_transaction(DB) as connection:
        store_search(connection, "2024-01-03", URLS)
    cli("snapshot", "create", "b")

    differences = read_changes(cli, "a", "b")
    assert differences["works"]["added"] == ["Work"]
    assert "works from works.csv" in differences["imports"]["added"]
    assert [week["values"] for week in differences["weeks"]["changed"]] == [{"sales": [10, 12]}]
    assert differences["searches"] == {
        "added": ["q, 2024-01-03"],
        "removed": [],
        "changed": [{"name": "q, 2024-01-02", "values": {}}],
    }
    assert read_changes(cli, "b", "a")["searches"]["removed"] == ["q, 2024-01-03"]
    output = cli("snapshot", "diff", "a", "b").out
    assert "sales 10 → 12" in output
    assert "Searches: 1 added, 1 changed" in output
