"""`import serp` with JSON that was saved from SerpApi and Serper."""

import json
from compression import zstd
from pathlib import Path

from support.search_sites import KEY, build_results, build_service_body
from support.table_samples import select_rows


def build_serpapi_response(first=0, **parameters):
    return build_service_body(
        "serpapi",
        build_results(first, 10),
        search_metadata={"created_at": "2026-10-01 09:00:00 UTC"},
        search_parameters={"engine": "google", "q": "lamp", "start": first, **parameters},
    )


def write_json(name, value):
    Path(name).write_text(json.dumps(value), encoding="utf-8")
    return name


def test_pages_are_joined_by_location_and_stored_without_the_key(cli):
    for location in ("Kyoto", "Osaka"):
        for first in (0, 10):
            response = build_serpapi_response(first, location_requested=location, api_key=KEY)
            response["serpapi_pagination"]["next"] = f"https://serpapi.example/?api_key={KEY}"
            write_json(f"{location}{first}.json", {**response, "note": KEY})
    write_json("manifest.json", {"other": 1})
    assert cli("import", "serp", ".").status == 0
    assert select_rows(
        "select location, source, observed_at, result_count from live_searches order by 1"
    ) == [(location, "serpapi", "2026-10-01T09:00:00Z", 20) for location in ("Kyoto", "Osaka")]
    bodies = [zstd.decompress(body) for (body,) in select_rows("select zstd from bodies")]
    assert KEY.encode() not in b"".join([*bodies, Path("rankdrift.db").read_bytes()])


def test_each_response_of_a_serper_batch_is_imported_once(cli):
    batch = [
        build_service_body("serper", build_results(0, 3), searchParameters={"q": query})
        for query in ("one", "two")
    ]
    for _ in range(2):
        result = cli("import", "serp", write_json("batch.json", batch), "--date", "2026-10-01")
    assert result.out.count("already imported") == 2
    assert select_rows("select query, miss_state from searches order by 1") == [
        ("one", "unknown"),
        ("two", "unknown"),
    ]


def test_unusable_responses_are_rejected(cli):
    paths = [
        write_json("news.json", build_serpapi_response(tbm="nws")),
        write_json("error.json", {**build_serpapi_response(), "error": "Timeout"}),
        write_json("empty.json", build_service_body("serpapi", [], search_parameters={"q": "a"})),
        write_json("other.json", [1]),
        write_json("valid.json", build_serpapi_response()),
    ]
    result = cli("import", "serp", *paths)
    assert result.status == 1 and "4 pages of 5" in result.err
    assert select_rows("select result_count from searches") == [(10,)]


def test_recorded_responses(cli, shared_data):
    paths = [path for path in (shared_data / "services").glob("ser*") if "spec" not in path.name]
    assert cli("import", "serp", *paths).status == 0
    assert len(select_rows("select id from imports")) == len(paths) == 9
    assert ("www.thekitchn.com",) in select_rows("select host from ai_overview_citations")
