"""The content of the plugin's pages, on synthetic data."""

import codecs
import csv
import io
from dataclasses import replace
from pathlib import Path

import pytest

from rankdrift.browse import summaries
from rankdrift.browse.metadata import load_documented_views
from rankdrift.browse.server import build_datasette
from rankdrift.browse.view_metadata import VIEW_METADATA
from rankdrift.db.queries.saved_queries import build_saved_queries
from rankdrift.db.storage.connection import connect
from support.browse_site import Client, store_results
from support.search_history import build_result_urls, select_rows

WIKI = "https://ja.wikipedia.org/wiki/A"
A, B, C, D = (f"https://{name}.example/" for name in "abcd")
MOVERS_SELECTOR = "section:first-child tbody td.number"


@pytest.fixture
def db(tmp_path):
    connect(tmp_path / "rankdrift.db", create=True).close()
    return tmp_path / "rankdrift.db"


@pytest.fixture
def site(db):
    return Client(build_datasette(db))


def get_change_labels(site, **arguments):
    sides = site.get_page("-/query", query="q", **arguments).css(".sides section")
    return [[" ".join(mark.text().split()) for mark in side.css(".change")] for side in sides]


def test_pages_render_for_empty_database(site):
    assert "no works, searches or clicks yet" in site.get_page("/").text()
    for path in ("/rankdrift", "-/works", "-/queries", "-/search", "-/analyses"):
        assert not site.get_page(path).css(".banner")
    for name in (*load_documented_views(), *build_saved_queries()):
        assert site.get_page(name).css(".zero-results")
    assert site.get("-/work", work="nothing").status_code == 404
    assert site.get("-/analyses", id="x").status_code == 404


def test_every_view_column_has_description(site):
    for name, view in load_documented_views().items():
        assert site.get(f"{name}.json").json()["columns"] == list(view.columns)


def test_overview_updates_after_each_crawl(db, site):
    store_results(db, "2024-01-01", build_result_urls(WIKI, 1))
    assert site.get_texts(MOVERS_SELECTOR, "/") == []
    store_results(db, "2024-01-02", build_result_urls(WIKI, 6))
    assert site.get_texts(MOVERS_SELECTOR, "/") == ["2 → 7", "▼ 5"]
    assert site.get_texts(".cards .state", "/") == ["healthy"]
    store_results(db, "2024-01-03", [], miss="blocked")
    assert site.get_texts(MOVERS_SELECTOR, "/") == ["2 → 7", "▼ 5"]
    assert site.get_texts(".cards .state", "/") == ["blocked"]
    assert [row["outcome"] for row in site.get_rows("what_failed")] == ["blocked"]


def test_overview_limits_long_history_to_recent_period(db, site, monkeypatch):
    monkeypatch.setattr(summaries, "_RECENT_SEARCH_COUNT", 1)
    for day, rank in enumerate([9, 8, 5, 4, 2], 1):
        store_results(db, f"2024-01-0{day}", build_result_urls(WIKI, rank))
    assert site.get_texts(MOVERS_SELECTOR, "/") == ["6 → 3", "▲ 3"]
    assert "2024-01-03 to 2024-01-05" in site.get_page("/").text()


def test_query_page_compares_any_two_dates(db, site):
    store_results(db, "2024-01-01", [A, B, C])
    store_results(db, "2024-01-02", [A, B, C])
    store_results(db, "2024-01-03", [B, D, A])
    expected = [["", "", "gone"], ["▲ 1", "new", "▼ 2"]]
    assert get_change_labels(site) == expected
    assert get_change_labels(site, before="2024-01-03", after="2024-01-01") == expected
    assert get_change_labels(site, before="2024-01-01", after="2024-01-02")[1] == ["same"] * 3
    assert site.get("-/query", query="q", before="2023-01-01").status_code == 404


@pytest.mark.parametrize(
    ("results", "miss", "expected"),
    [
        ([], "blocked", ["", "", ""]),
        ([D], "unknown", ["gone", "", ""]),
        ([D, None, A], "absent", ["", "", ""]),
        ([D], "absent", ["gone"] * 3),
    ],
)
def test_unread_ranks_are_not_marked_gone(db, site, results, miss, expected):
    store_results(db, "2024-01-01", [A, B, C])
    store_results(db, "2024-01-02", results, miss=miss)
    assert get_change_labels(site, before="2024-01-01", after="2024-01-02")[0] == expected


def test_countries_are_separate_lists(db, site):
    store_results(db, "2024-01-01", [WIKI, A])
    store_results(db, "2024-01-02", [B, C, WIKI], country="")
    store_results(db, "2024-01-03", [WIKI, A])
    assert site.get_texts(MOVERS_SELECTOR, "/") == []
    assert site.get_texts(".sides h3", "-/query", query="q") == [
        "2024-01-01 12:00",
        "2024-01-03 12:00",
    ]
    assert site.get_texts(".sides a", "-/query", query="q", country="") == [B, C, WIKI]
    assert site.get("-/query", query="q", country="jp", after="2024-01-02").status_code == 404


def test_engines_of_one_source_are_separate_lists(db, site):
    store_results(db, "2024-01-01", [(WIKI, "title", None), A])
    store_results(db, "2024-01-02", [B, C, (WIKI, "title", None)], engine="bing")
    store_results(db, "2024-01-02", [(WIKI, "title", None), A])
    assert site.get_texts(MOVERS_SELECTOR, "/") == []
    links = site.get_page("-/query", query="q").css(".choices a")
    assert [link.text() for link in links] == [
        "bing · browser · ja · jp · desktop (1 search)",
        "browser · ja · jp · desktop (2 searches)",
    ]
    assert site.get_texts(".sides a", links[0].attributes["href"]) == [B, C, "title"]
    assert site.get_texts("mark", "-/search", text="title") == ["title", "title"]
    for name in ("latest_wikipedia_ranks", "site_ranks"):
        rows = site.get_rows(name, domain="wikipedia.org")
        assert [(row["engine"], row["rank"]) for row in rows] == [("bing", 2), ("google", 0)]


def test_saved_queries_return_expected_rows(db, site):
    store_results(db, "2024-01-01", [(WIKI, "A", "old")])
    store_results(db, "2024-01-02", ["https://notwikipedia.org/", (WIKI, "A", "new")])
    store_results(db, "2024-01-02", [A], query="other")
    ranks = site.get_rows("latest_wikipedia_ranks")
    assert [(row["state"], row["rank"]) for row in ranks] == [("absent", None), ("ranked", 1)]
    assert [row["rank"] for row in site.get_rows("site_ranks", domain="Wikipedia.org")] == [1]
    assert [row["host"] for row in site.get_rows("top_sites", day="2024-01-01")] == [
        "ja.wikipedia.org"
    ]
    assert [row["snippet"] for row in site.get_rows("snippet_history", query="q")] == ["old", "new"]


def test_work_page_renders_missing_values_as_dashes(cli, site):
    Path("p.csv").write_text("work,week,sales,views,cutoff\n猫,1,1200,0,\n猫,2,,7,300\n猫,3,,,")
    assert cli("import", "panel", "p.csv").status == 0
    (link,) = site.get_page("-/works").css("td a")
    assert site.get_texts("td:nth-child(2), td:nth-child(3)", link.attributes["href"]) == [
        *("1,200", "0", "≤ 300", "7", "–", "–")
    ]
    assert site.get_rows("best_sellers")[0]["sales"] == 1200


def test_filters_match_computed_integer_columns(project):
    project.write_study(chart={"source": "oricon", "name": "obb"})
    project.run_command("crawl")
    store_results(project.db, "2024-01-01", build_result_urls(WIKI, 2))
    site = Client(build_datasette(project.db))
    for view in ("works", "panel", "wikipedia_ranks", "crawl_log"):
        for column, value in site.get_rows(view)[0].items():
            if isinstance(value, int):
                assert site.get_rows(view, **{column: value}), (view, column)
    work = project.sites.dataset.works[0].title
    assert len(site.get_page("-/work", work=work).css(".week")) == 12


def test_pages_show_click_counts_and_stored_analyses(cli, db, site):
    Path("c.csv").write_text("user,item,clicked\nu,x,1\nv,x,0\nv,y,0")
    assert cli("import", "clicks", "c.csv").status == 0
    assert site.get_texts("td", "-/clicks") == ["x", "1", "2", "50.0%", "y", "0", "1", "0.0%"]
    store_results(db, "2024-01-01", [WIKI])
    output = cli("drift").out
    (link,) = site.get_page("-/analyses").css("td a")
    assert site.get_page(link.attributes["href"]).css_first("pre").text() == output.rstrip("\n")


def test_large_view_is_counted_only_when_filtered(db, monkeypatch):
    metadata = replace(VIEW_METADATA["search_results"], max_counted_rows=15)
    monkeypatch.setitem(VIEW_METADATA, "search_results", metadata)
    site = Client(build_datasette(db))
    for day in ("2024-01-01", "2024-01-02"):
        store_results(db, day, build_result_urls(WIKI, 0))
    unfiltered_page = site.get_page("search_results")
    assert len(unfiltered_page.css("tbody tr")) == 20 and not unfiltered_page.css(".facet-info")
    assert [link.text() for link in unfiltered_page.css("th a")] == ["observed_at\xa0▲"]
    assert "_nocount" not in unfiltered_page.html
    filtered_page = site.get_page(unfiltered_page.css_first(".message-info a").attributes["href"])
    assert "10 rows" in filtered_page.text() and filtered_page.css(".facet-info")


def test_csv_export_escapes_formulas(db, site):
    store_results(db, "2024-01-01", [(A, "=1+1", "@x")])
    for response in (
        site.get("search_results.csv"),
        site.get("search_results.csv", _stream=1),
        site.get("/rankdrift.csv", sql="select title, snippet from search_results"),
    ):
        assert response.content.startswith(codecs.BOM_UTF8)
        (row,) = csv.DictReader(io.StringIO(response.content.decode("utf-8-sig")))
        assert (row["title"], row["snippet"]) == ("'=1+1", "'@x")
    assert site.get_rows("search_results")[0]["title"] == "=1+1"


def test_stored_body_is_served_as_attachment(cli, db, site):
    Path("p.csv").write_text("work,week,sales,views\n<script>alert(1)</script>,1,1,1")
    assert cli("import", "panel", "p.csv").status == 0
    ((digest,),) = select_rows(db, "select sha256 from bodies")
    response = site.get(f"bodies/{digest}.blob", _blob_column="zstd")
    assert response.headers["content-type"] == "application/binary"
    assert response.headers["content-disposition"].startswith("attachment")
    assert "bodies" not in site.get_page("/rankdrift").css_first("main").text()
