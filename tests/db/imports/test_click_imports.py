"""Importing logs, and joining their files. Every file here is synthetic."""

import gzip
from itertools import permutations
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdrift.analysis.clicks import generate_log
from rankdrift.db.clicks.joining import join_clicks
from rankdrift.db.clicks.logs import list_log_names, read_log
from rankdrift.db.reading import reading


@pytest.fixture
def import_text(cli):
    def write_and_import(kind, text, *options):
        Path("file.csv").write_text(text.replace(" ", "\n") + "\n", encoding="utf-8")
        return cli("import", kind, "file.csv", *options)

    return write_and_import


def read_stored_log(name=None, snapshot=None):
    with reading("rankdrift.db", snapshot) as data:
        return read_log(data, name)


def get_clicked_positions():
    events = read_stored_log().events
    shown = events[events["shown"]] if "shown" in events else events
    return sorted(shown["position"][shown["clicked"]])


def test_user_and_item_ids_are_independent_strings(cli, import_text):
    import_text("clicks", "user,item,clicked 007,7,1 7,007,0 NA,NA,1")
    result = cli("graph", "--json").json()
    assert sorted(row["user"] for row in result["users"]) == ["007", "7", "NA"]
    assert {row["item"]: row["clicks"] for row in result["items"]} == {"7": 1, "007": 0, "NA": 1}


def test_multi_chunk_gzip_file_round_trips(cli):
    events = generate_log(150_000).events
    Path("log.csv.gz").write_bytes(gzip.compress(events.to_csv(index=False).encode(), 1))
    assert "150,000 impressions" in cli("import", "clicks", "log.csv.gz").out
    with reading("rankdrift.db") as data:
        assert data.connection.execute("select count(*) from event_chunk_rows").fetchone()[0] > 1
    pd.testing.assert_frame_equal(read_stored_log().events.astype(events.dtypes), events)


def test_import_is_idempotent(import_text):
    import_text("clicks", "user,item u,a")
    assert "Nothing changed" in import_text("clicks", "user,item u,a").out
    assert len(read_stored_log().events) == 1


def test_invalid_row_is_reported_and_the_import_rolls_back(import_text):
    import_text("clicks", "user,item u,a")
    result = import_text("clicks", "user,item,position u,b,1 u,c,0")
    assert result.status == 2
    assert "row 3, column position" in result.err
    assert len(read_stored_log().events) == 1


def test_logs_are_isolated_and_support_snapshots_and_undo(cli, import_text):
    import_text("clicks", "user,item u,a", "--log", "old")
    cli("snapshot", "create", "before")
    import_text("clicks", "user,item u,b", "--log", "old")
    import_text("clicks", "user,item u,a", "--log", "new")
    with reading("rankdrift.db") as data:
        assert list_log_names(data) == ["new", "old"]
    assert [len(read_stored_log("old").events), len(read_stored_log(snapshot="before").events)] == [
        2,
        1,
    ]
    assert cli("import", "undo", 1).status == 0
    assert read_stored_log("old").events["item"].tolist() == ["b"]


def test_ctr_is_null_without_both_clicks_and_impressions(cli, import_text):
    for kind, expected in (("clicks", [2, None, None]), ("impressions", [None, 2, None])):
        import_text(kind, "user,item u,a v,a", "--log", kind)
        (item,) = cli("graph", "--json", "--log", kind).json()["items"]
        assert [item["clicks"], item["impressions"], item["ctr"]] == expected


def test_search_id_takes_precedence_over_time(import_text):
    import_text(
        "impressions", "user,item,position,search_id,time u,a,1,s,2025-01-01 u,a,2,t,2025-01-02"
    )
    import_text("clicks", "user,item,search_id,time u,a,s,2025-01-03")
    assert get_clicked_positions() == [1]


def test_click_joins_the_latest_earlier_impression_of_its_user(import_text):
    shown = "u,a,1,2025-01-01 u,a,2,2025-01-02 u,a,3,2025-01-05 v,a,4,2025-01-03 u,b,5,2025-01-03"
    import_text("impressions", f"user,item,position,time {shown}")
    import_text("clicks", "user,item,time u,a,2025-01-04")
    assert get_clicked_positions() == [2]


def test_clicks_without_times_join_distinct_impressions(import_text):
    import_text("impressions", "user,item,position u,a,1 u,a,2 u,a,3 u,b,4 u,b,5")
    import_text("clicks", "user,item,position u,a, u,a, u,b,4")
    assert get_clicked_positions() == [2, 3, 4]


def test_unmatched_and_duplicate_clicks_are_reported_and_excluded_from_ctr(cli, import_text):
    import_text("impressions", "user,item,search_id,time u,a,s,2025-01-02 v,a,t,2025-01-02")
    too_early, other_search, never_shown = "v,a,,2025-01-01", "v,a,x,2025-01-03", "u,b,,"
    duplicate_rows = "u,a,s,2025-01-03 u,a,,2025-01-04"
    import_text(
        "clicks",
        f"user,item,search_id,time {duplicate_rows} {too_early} {other_search} {never_shown}",
    )
    result = cli("graph", "--json")
    items = {row["item"]: (row["ctr"], row["unmatched_clicks"]) for row in result.json()["items"]}
    assert items == {"a": (0.5, 2), "b": (None, 1)}
    assert "1 click on an impression already clicked" in result.err
    assert "Unmatched: 3 clicks" in cli("graph").out


def test_events_are_deduplicated_across_files_but_not_within_a_file(import_text):
    duplicate_rows = "u,a,0,2025-01-02 u,a,0,2025-01-02"
    import_text(
        "clicks", f"user,item,clicked,time u,a,0,2025-01-01 {duplicate_rows} u,b,0,2025-01-02"
    )
    import_text(
        "clicks", f"user,item,clicked,time {duplicate_rows} u,b,1,2025-01-02 u,a,0,2025-01-03"
    )
    log = read_stored_log()
    assert log.events.groupby("item")["clicked"].agg(["size", "sum"]).values.tolist() == [
        [4, 0],
        [1, 1],
    ]
    assert log.notes == ("Counted once: 3 events that several files hold.",)


def test_events_with_other_search_ids_or_no_time_are_not_deduplicated(import_text):
    import_text("impressions", "user,item,search_id,time u,a,s,2025-01-01 u,b,s,")
    import_text("impressions", "user,item,search_id,time u,a,t,2025-01-01 u,b,s,")
    assert len(read_stored_log().events) == 4


def test_overlapping_files_in_any_order_match_the_single_file_result(cli):
    events = generate_log(3000).events.drop_duplicates(["search_id", "item"])
    shown = events.drop(columns="clicked")
    clicks = events.loc[events["clicked"], ["user", "item", "time", "search_id"]]
    files = {"all": events, "a": shown[:1500], "b": shown[1000:], "c": clicks}
    for name, frame in files.items():
        frame.to_csv(name, index=False)
    cli("import", "clicks", "all", "--log", "combined")
    results = []
    for order in permutations("abc"):
        log = ("--log", "".join(order))
        for name in order:
            cli("import", "clicks" if name == "c" else "impressions", name, *log)
        results.append(cli("graph", "--json", *log).json() | {"provenance": None})
    assert all(result == results[0] for result in results)
    assert cli("graph", *log).out == cli("graph", "--log", "combined").out


@given(st.lists(st.tuples(*[st.integers(0, 2)] * 2, st.integers(0, 9), st.booleans()), min_size=1))
def test_join_by_time_matches_a_reference_implementation(rows):
    frame = pd.DataFrame(rows, columns=["user", "item", "time", "shown"])
    frame = frame.astype({"user": "category", "item": "category"}).assign(clicked=~frame["shown"])
    marked, unmatched = set(), set()
    for index, (*pair, time, shown) in enumerate(rows):
        earlier = [
            (row[2], row_index)
            for row_index, row in enumerate(rows)
            if row[3] and [*row[:2]] == pair and row[2] <= time
        ]
        if not shown:
            marked.add(max(earlier)[1]) if earlier else unmatched.add(index)
    joined, _ = join_clicks(frame)
    assert set(joined.index[joined["clicked"]]) == marked | unmatched
    assert set(joined.index[~joined["shown"]]) == unmatched


def test_changed_category_requires_replace(import_text):
    import_text("clicks", "user,item u,a")
    first, second = "item,category a,x b,y", "item,category a,z b,"
    import_text("items", first)
    result = import_text("items", second)
    assert (result.status, "--replace" in result.err) == (2, True)
    import_text("items", second, "--replace")
    assert read_stored_log().items.values.tolist() == [["a", "z"], ["b", "y"]]
    import_text("items", first, "--replace")
    assert read_stored_log().items["category"].tolist() == ["x", "y"]
    assert "Nothing changed" in import_text("items", first, "--replace").out


def test_conflicting_categories_in_one_file_are_rejected(import_text):
    result = import_text("items", "item,category a,x a,x a,y")
    assert (result.status, "row 4" in result.err) == (2, True)


def test_merge_and_export_preserve_a_log_without_duplicating_imports(cli, import_text):
    for database in ("rankdrift.db", "other.db"):
        import_text("clicks", "user,item,clicked u,a,1 v,a,0 v,b,1", "--db", database)
        import_text("items", "item,category a,x b,x", "--db", database)
    before = cli("graph").out
    assert cli("merge", "other.db").status == 0
    cli("snapshot", "create", "both")
    cli("snapshot", "export", "both", "shared.db", "--no-pseudonymize")
    assert cli("graph", "--db", "shared.db").out == before


def test_reformatted_file_without_times_is_deduplicated(import_text):
    import_text("clicks", "user,item,clicked a,x,1 a,y,0 a,y,0")
    import_text("clicks", "User;Item;Clicked a;y;no a;y;no a;x;yes")
    assert len(read_stored_log().events) == 3
    import_text("clicks", "user,item,clicked a,x,1 a,y,0 a,y,1")
    assert len(read_stored_log().events) == 6
