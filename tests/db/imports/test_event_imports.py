"""Event logs as shops export them. The files are synthetic, except those from `shared_data`."""

import gzip
import json
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rankdrift.db.clicks import read_log
from rankdrift.db.reading import reading
from support.table_samples import assert_input_error, write_lines

HEADER = "user,item,clicked"


def read_stored_log():
    with reading("rankdrift.db") as data:
        return read_log(data)


def read_events(*columns):
    return [tuple(row) for row in read_stored_log().events[list(columns)].to_numpy()]


def write_records(*records):
    return write_lines("events.jsonl", *map(json.dumps, records))


def build_ga4_event(name, second, *items):
    return {
        "event_name": name,
        "event_timestamp": (1_700_000_000 + second) * 10**6,
        "user_id": None,
        "user_pseudo_id": "12.34",
        "event_params": [{"key": "search_term", "value": {"int_value": None, "string_value": "q"}}],
        "items": [{"item_id": item, "item_list_index": index} for item, index in items],
    }


@pytest.mark.parametrize("file_format", ["json", "parquet"])
def test_ga4_export_has_one_impression_per_listed_item(cli, file_format):
    records = [
        build_ga4_event("view_item_list", 0, ("a", "0"), ("b", "1"), ("(not set)", "(not set)")),
        build_ga4_event("click", 1),
        build_ga4_event("select_item", 2, ("b", "1")),
        build_ga4_event("view_item", 3, ("a", "(not set)")),
    ]
    path = write_records(*records)
    if file_format == "parquet":
        pq.write_table(pa.Table.from_pylist(records), path)
    result = cli("import", "clicks", path)
    assert "GA4" in result.err and "view_item (1)" in result.err and "1 event without" in result.err
    assert read_events("item", "position", "query", "clicked") == [
        ("a", 1, "q", False),
        ("b", 2, "q", True),
    ]
    assert "Nothing changed" in cli("import", "impressions", path).out


def test_metarank_click_joins_its_ranking(cli):
    items = [{"id": "a"}, {"id": "b"}]
    path = write_records(
        {"event": "item", "id": "e1", "item": "a", "fields": [{"name": "x", "value": [1, 2]}]},
        {"event": "ranking", "id": "r1", "user": "u", "items": items},
        {"event": "ranking", "id": "r2", "user": "u", "items": items[:1]},
        {"event": "interaction", "ranking": "r1", "user": "u", "type": "click", "item": "a"},
        {"event": "interaction", "ranking": "r1", "user": "u", "type": "purchase", "item": "b"},
    )
    cli("import", "clicks", path)
    assert read_events("search_id", "item", "position", "clicked") == [
        ("r1", "a", 1, True),
        ("r1", "b", 2, False),
        ("r2", "a", 1, False),
    ]


def test_ubi_bulk_file_skips_index_lines_and_queries(cli):
    def build_event(name, item, ordinal):
        attributes = {"object": {"object_id": item}, "position": {"ordinal": ordinal}}
        return {"action_name": name, "client_id": "c", "event_attributes": attributes}

    events = [("impression", "a", 0), ("impression", "b", 1), ("click", "a", 0), ("sort", None, -1)]
    query = {"client_id": "c", "user_query": "q", "event_attributes": None}
    cli("import", "clicks", write_records({"index": {}}, query, *(build_event(*e) for e in events)))
    assert read_events("item", "position", "clicked") == [("a", 1, True), ("b", 2, False)]


def test_unknown_event_names_require_options(cli):
    records = [{"action": name, "who": {"user_id": "u"}, "product": {"id": 7}} for name in "st"]
    path = write_records(*records)
    assert_input_error(cli("import", "clicks", path), "s (1), t (1)", "--click-event")
    cli("import", "clicks", path, "--impression-event=s")
    assert "clicked" not in read_stored_log().events
    options = ["--impression-event=s", "--click-event=t"]
    assert_input_error(cli("import", "clicks", path, *options), "import undo 1")
    cli("import", "undo", 1)
    cli("import", "clicks", path, *options)
    assert read_events("user", "item", "clicked") == [("u", "7", True)]


def test_first_position_is_inferred_only_from_evidence(cli):
    def import_positions(kind, positions, *options):
        lines = (f"{kind}{positions},i{index},{value}" for index, value in enumerate(positions))
        return cli("import", kind, write_lines("p.csv", "user,item,position", *lines), *options)

    assert_input_error(import_positions("impressions", "12121210"), "row 9", "--first-position")
    assert "count from 0" in import_positions("impressions", "012").err
    assert_input_error(import_positions("impressions", "45"), "no position 0")
    assert "unknown in 1 event" in import_positions("impressions", "70", "--first-position=1").err
    assert sorted(read_stored_log().events["position"].dropna()) == [1, 2, 3, 7]


@pytest.mark.parametrize(("repeats", "expected_count"), [("once", 7), ("add", 9)])
def test_overlap_without_times_requires_the_repeats_option(cli, repeats, expected_count):
    lines = [f"u{number},a,{number % 2}" for number in range(7)]
    cli("import", "clicks", write_lines("a.csv", HEADER, *lines[:5]))
    path = write_lines("b.csv", HEADER, *lines[3:])
    assert_input_error(cli("import", "clicks", path), "overlaps import 1 (a.csv)", "2 rows")
    cli("import", "clicks", path, "--repeats", repeats)
    log = read_stored_log()
    assert len(log.events) == expected_count and "2 events" in log.notes[0]


def test_isolated_equal_row_is_counted_with_a_notice(cli):
    cli("import", "clicks", write_lines("a.csv", HEADER, "u,a,1", "v,a,0", "w,a,0"))
    result = cli("import", "clicks", write_lines("b.csv", HEADER, "x,a,1", "v,a,0", "y,a,0"))
    assert "separate events: 1 row" in result.err
    assert len(read_stored_log().events) == 6


@pytest.mark.parametrize("name", ["ga4.csv", "metarank.jsonl", "zero-based.csv"])
def test_shared_case_has_two_impressions_and_one_click(cli, shared_data, name):
    cli("import", "clicks", shared_data.parent / "cases" / "events" / name)
    assert read_events("item", "clicked") == [("a", True), ("b", False)]


def test_ubi_sample_matches_the_json_module(cli, shared_data):
    path = Path(shared_data, "clicks", "ubi", "events.ndjson.gz")
    assert "1,999 impressions and 287 clicks" in cli("import", "clicks", path).out
    expected = {"impression": Counter(), "click": Counter()}
    for event in map(json.loads, gzip.decompress(path.read_bytes()).splitlines()):
        if event.get("action_name") in expected:
            fields = event["event_attributes"]
            key = event["client_id"], event["query_id"], fields["object"]["object_id"]
            expected[event["action_name"]][*key, fields["position"]["ordinal"] + 1] += 1
    events = read_events("user", "search_id", "item", "position", "shown", "clicked")
    assert Counter(event[:4] for event in events if event[4]) == expected["impression"]
    assert {event[:3] for event in events if event[5]} == {key[:3] for key in expected["click"]}
