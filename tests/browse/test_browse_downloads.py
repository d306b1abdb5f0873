"""Each download has the number of rows that its page states."""

import csv
import io
import re
from pathlib import Path

import pytest
from datasette.app import Datasette

from rankdrift.browse import datasette_adapter
from rankdrift.browse.server import build_datasette
from rankdrift.core.json_codec import decode_json
from support.browse_site import Client, store_results
from support.search_history import build_result_urls, select_rows

DB = Path("rankdrift.db")
WORK_COUNT = 1100
COUNTING_SQL = "with recursive n(i) as (select 1 union all select i + 1 from n {}) select i from n"


@pytest.fixture
def site(cli):
    rows = [f"=w{work},{week},{work},9" for work in range(WORK_COUNT) for week in (1, 2)]
    Path("p.csv").write_text("\n".join(["work,week,sales,views", *rows]))
    assert cli("import", "panel", "p.csv").status == 0
    return Client(build_datasette(DB))


def parse_download(response):
    assert response.status_code == 200, response.text
    if "csv" in response.headers["content-type"]:
        return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))
    if "plain" in response.headers["content-type"]:
        return [decode_json(line) for line in response.content.splitlines()]
    content = response.json()
    return content["rows"] if isinstance(content, dict) else content


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("panel", 2 * WORK_COUNT),
        ("panel?week=2&_sort_desc=sales&_size=5&_next=10", WORK_COUNT),
        ("panel?sales__lt=3&_col=work", 6),
        ("best_sellers", WORK_COUNT),
        ("/rankdrift?sql=select+*+from+panel+where+week+%3D+:week;&week=1", WORK_COUNT),
        ("/rankdrift?sql=select+work+from+panel+limit+1500", 1500),
        ("-/works?page=2", WORK_COUNT),
        ("-/works?text=w109", 11),
    ],
)
def test_every_link_has_the_stated_row_count(site, path, expected):
    page = site.get_page(path)
    assert f"all {expected:,} rows" in page.css_first(".export-links").text()
    urls = [link.attributes["href"] for link in page.css(".export-links a, #export a")]
    urls = [url for url in urls if re.search(r"[.=](csv|json)", url)]
    if form := page.css_first("#export form"):
        fields = (field.attributes for field in form.css("[type=hidden]"))
        query = "&".join(f"{field['name']}={field['value']}" for field in fields)
        urls.append(f"{form.attributes['action']}?{query}")
    assert len(urls) >= 2
    for url in urls:
        assert len(parse_download(site.get(url))) == expected, url


def test_only_csv_escapes_formulas(site):
    sql = """select work as "=name", -1 as number, x'00ff' as bytes from panel limit 1"""
    expected = {"'=name": "'=w0", "number": "-1", "bytes": "AP8="}
    assert parse_download(site.get("/rankdrift.csv", sql=sql)) == [expected]
    assert parse_download(site.get("/rankdrift.json", sql=sql, _stream="on")) == [
        ["=w0", -1, "AP8="]
    ]
    assert parse_download(site.get("-/works", format="csv"))[0]["work"] == "'=w0"


def test_json_api_is_still_paginated(site):
    content = site.get("panel.json").json()
    assert len(content["rows"]) == 100 and content["next_url"]
    assert len(parse_download(site.get("panel.csv", _size=5))) == 5


def test_timeout_is_an_error_and_is_stated_beside_the_link(site, monkeypatch):
    monkeypatch.setattr(datasette_adapter, "_DOWNLOAD_TIMEOUT_FACTOR", 0.1)
    sql = COUNTING_SQL.format("")
    assert "over 0.1 seconds" in site.get_texts(".export-links", "/rankdrift", sql=sql)[0]
    response = site.get("/rankdrift.csv", sql=sql)
    assert response.status_code == 400 and "timed out" in response.text


def test_size_limit_is_an_error(site):
    limited = Client(Datasette([str(DB)], settings={"max_csv_mb": 1}))
    response = limited.get("/rankdrift.csv", sql="select hex(zeroblob(500)) from panel")
    assert response.status_code == 400 and "limit of 1 MB" in response.text


def test_download_is_read_only_and_checks_permissions(site):
    for sql in ("delete from settled", "with x as (select 1) delete from parses", "select nothing"):
        assert site.get("/rankdrift.csv", sql=sql).status_code == 400
    assert select_rows(DB, "select count(*) from panel") == [(2 * WORK_COUNT,)]
    private = Client(Datasette([str(DB)], metadata={"allow": {"id": "root"}}))
    for path in ("panel.csv", "panel.json?_stream=on", "-/works?format=csv"):
        assert private.get(path).status_code == 403


def test_pages_of_searches_download_their_rows(site):
    for query in "ab":
        store_results(DB, "2024-01-01", build_result_urls("https://a.example/", 0), query=query)
    rows = parse_download(site.get("-/queries", format="csv"))
    assert [(row["query"], row["last_date"]) for row in rows] == [
        ("a", "2024-01-01"),
        ("b", "2024-01-01"),
    ]
    domains = parse_download(site.get("-/visibility", format="json", text="a.example"))
    assert [row["domain"] for row in domains] == ["a.example"]
