"""`browse --snapshot` excludes data stored after the snapshot."""

from pathlib import Path

import pytest

from rankdrift.browse.metadata import load_documented_views
from rankdrift.browse.pages import PAGES
from rankdrift.browse.server import build_datasette
from rankdrift.db.queries.browsing import list_table_names
from rankdrift.db.queries.saved_queries import build_saved_queries
from support.browse_site import Client, store_results
from support.search_history import select_rows

DB = Path("rankdrift.db")


def store_data_and_snapshot(cli, label, day):
    store_results(DB, day, [("https://ja.wikipedia.org/wiki/A", f"t {label}", label)], query=label)
    store_results(DB, day, [], query=f"{label} blocked", miss="blocked")
    Path("p.csv").write_text(f"work,week,sales,views\n{label},1,,1")
    Path("c.csv").write_text(f"user,item,clicked\nu,{label},1")
    for command in (
        ("import", "panel", "p.csv"),
        ("import", "clicks", "c.csv"),
        ("snapshot", "create", label),
        ("drift", "--snapshot", label),
    ):
        assert cli(*command).status == 0


def count_table_rows(execute_sql):
    return {
        table: execute_sql(f"select count(*) from {table}")[0][0] for table in list_table_names()
    }


@pytest.fixture
def snapshot_row_counts(cli):
    """Each table's row count at the snapshot `early`."""
    store_data_and_snapshot(cli, "early", "2024-01-01")
    row_counts = count_table_rows(lambda sql: select_rows(DB, sql))
    store_data_and_snapshot(cli, "LATER", "2024-02-02")
    return row_counts


def test_pages_exclude_later_data(snapshot_row_counts):
    live_site, snapshot_site = Client(build_datasette(DB)), Client(build_datasette(DB, "early"))
    paths = [
        "/",
        *(f"-/{page.name}" for page in PAGES),
        *load_documented_views(),
        *build_saved_queries(),
        "-/search?text=t",
    ]
    assert sum("LATER" in live_site.get(path).text for path in paths) >= 12
    for path in paths:
        text = snapshot_site.get(path).text
        assert "LATER" not in text and "2024-02-02" not in text, path
        assert "Snapshot <strong>early</strong>" in text, path
    assert snapshot_site.get_texts("h2", "-/search", text="t") == ["early"]
    assert snapshot_site.get("-/analyses", id=1).status_code == 200
    assert snapshot_site.get("-/analyses", id=2).status_code == 404


def test_sql_excludes_later_table_rows(snapshot_row_counts):
    snapshot_site = Client(build_datasette(DB, "early"))
    # The later `drift` has replaced the snapshot's result tables.
    replaced = {name: 0 for name in snapshot_row_counts if name.startswith("result_")}
    expected = {**snapshot_row_counts, **replaced, "settled": 0}
    assert count_table_rows(snapshot_site.execute_sql) == expected
    assert snapshot_site.get("hit_list_rows").status_code == 403


def test_unknown_snapshot_is_rejected(cli, snapshot_row_counts):
    result = cli("browse", "--snapshot", "never")
    assert result.status == 2 and "no snapshot named 'never'" in result.err
