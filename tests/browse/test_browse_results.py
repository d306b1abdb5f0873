"""The stored tables of analyses, and the pages that show them."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from rankdrift.analysis.clicks import generate_log
from rankdrift.browse.server import build_datasette
from rankdrift.db.storage.connection import open_transaction
from rankdrift.db.storage.records import Observation, Parse
from rankdrift.db.storage.writer import save_crawl, save_observation, save_parse
from rankdrift.presentation.settings import describe_settings
from support.browse_site import Client, store_results
from support.search_history import build_result_urls, select_rows

DB = Path("rankdrift.db")
USER_PREFIX = "private-user-"


def read_view(name):
    with closing(sqlite3.connect(DB)) as connection:
        connection.row_factory = sqlite3.Row
        return [dict(row) for row in connection.execute(f"select * from {name}")]


def assert_view_matches(name, records, *extra_columns):
    """Assert that every column of the view, except `extra_columns`, equals that of `records`."""
    rows = read_view(name)
    columns = rows[0].keys() - {"analysis_id", *extra_columns}
    assert [{key: row[key] for key in columns} for row in rows] == [
        {key: record[key] for key in columns} for record in records
    ]


def run_json(cli, *arguments):
    result = cli(*arguments, "--json")
    assert result.status == 0, result.err
    return json.loads(result.out)


@pytest.fixture
def site(cli):
    log = generate_log(1500, seed=1)
    events = log.events.assign(user=USER_PREFIX + log.events["user"].astype(str))
    events.to_csv("c.csv", index=False)
    log.items.to_csv("i.csv", index=False)
    assert cli("import", "clicks", "c.csv", "--log", "shop").status == 0
    assert cli("import", "items", "i.csv", "--log", "shop").status == 0
    return Client(build_datasette(DB))


def test_graph_views_and_item_page_equal_the_json(cli, site):
    output = run_json(cli, "graph")
    assert list(read_view("item_scores")[0]) == [
        *("log", "item", "category", "score", "clicks", "impressions"),
        *("expected_clicks", "analysis_id"),
    ]
    parts = ("clicked_score", "category_score", "uniform_score")
    assert_view_matches("item_measures", output["items"], "log", *parts)
    assert_view_matches("user_scores", output["users"], "log")
    assert_view_matches("position_curves", output["positions"], "log")

    item = output["items"][0]
    explained = run_json(cli, "graph", "--explain", item["item"])["parts"]
    measures = read_view("item_measures")[0]
    assert [measures[name] for name in parts] == pytest.approx([row["score"] for row in explained])
    url = site.get_page("item_scores").css_first("td.col-item a").attributes["href"]
    assert float(site.get_texts("#score", url)[0]) == item["score"]
    positions = site.get(f"{url}&format=json").json()
    for name in ("clicks", "impressions", "expected_clicks"):
        assert sum(row[name] for row in positions) == pytest.approx(item[name])
    assert site.get("-/item", item="unknown").status_code == 404


def test_item_page_reports_a_missing_or_outdated_score(cli):
    Path("a.csv").write_text("user,item\nu,007\nv,007")
    Path("b.csv").write_text("user,item\nw,007")
    cli("import", "clicks", "a.csv")
    site = Client(build_datasette(DB))
    assert "no stored score" in site.get("-/item", item="007").text
    cli("graph")
    assert read_view("item_scores")[0]["impressions"] is None
    assert "has changed" not in site.get_page("-/item", item="007").text()
    cli("import", "clicks", "b.csv")
    assert "has changed" in site.get_page("-/item", item="007").text()


def test_later_analysis_replaces_only_the_tables_of_its_log(cli, site):
    cli("import", "clicks", "c.csv", "--log", "other")
    cli("graph", "--scores-only", "--log", "other")
    page_counts = []
    for damping in (0.5, 0.6, 0.7, 0.5):
        output = run_json(cli, "graph", "--scores-only", "--log", "shop", "--damping", damping)
        page_counts.append(select_rows(DB, "pragma page_count")[0][0])
    cli("graph", "--scores-only", "--log", "shop", "--level", "category")
    assert select_rows(DB, "select distinct log, analysis_id from item_scores order by 2") == [
        ("other", 1),
        ("shop", 2),
    ]
    assert_view_matches("item_scores where log = 'shop'", output["items"], "log", "expected_clicks")
    assert page_counts[-1] - page_counts[0] <= 3  # the summaries
    assert read_view("category_scores")
    assert site.get_texts("#tables", "-/analyses", id=3)[0].startswith("None")
    compared = run_json(cli, "graph", "--log", "shop", "--compare", "other")
    assert_view_matches("item_comparisons", compared["items"], "log_a", "log_b")


def test_export_and_purge_leave_no_user_id(cli, site):
    cli("graph", "--scores-only")
    cli("snapshot", "create", "paper")
    assert cli("snapshot", "export", "paper", "out.db").status == 0
    assert USER_PREFIX.encode() not in Path("out.db").read_bytes()
    assert USER_PREFIX.encode() in DB.read_bytes()
    cli("import", "undo", "c.csv")
    assert cli("import", "purge", "c.csv", "--yes").status == 0
    assert read_view("result_user_scores") == read_view("result_item_scores") == []
    assert all(USER_PREFIX.encode() not in path.read_bytes() for path in Path().glob(f"{DB}*"))


def test_analyses_list_names_settings_and_snapshot(cli, site):
    cli("snapshot", "create", "paper")
    cli("graph", "--scores-only", "--depth", "0")
    store_results(DB, "2024-01-01", [])
    cli("drift")
    drift, graph = site.get_texts("td:last-child", "-/analyses")
    assert graph == "Log “shop”; category depth 0; scores only From snapshot paper"
    assert drift.startswith("Default settings From data in no snapshot (digest ")


def test_settings_in_words():
    settings = {"panel": "films", "exclude": ["A", "B"], "level": 0.8, "weeks": {"views": 5}}
    expected = "Panel “films”; excluding “A”, “B”; 80% intervals; for views 5"
    assert describe_settings("predict", settings, None) == expected
    assert describe_settings("regress", {"permutations": 0}, 3) == "0 shuffles; seed 3"


def test_drift_views_equal_the_json(cli):
    for day, rank in enumerate([1] * 12 + [8] * 12 + [None] * 2, 1):
        urls = build_result_urls("https://ja.wikipedia.org/wiki/A", rank)
        store_results(DB, f"2024-01-{day:02}", urls)
    output = run_json(cli, "drift")
    for name in ("series", "shifts", "crossings", "domains"):
        assert_view_matches(f"drift_{name}", output[name])


def test_sales_views_equal_the_json_and_work_page_explains_exclusions(cli):
    rows = [
        f"w{work},{week},{(work + 2) * 50 // week},{(work * 7 % 5 + 3) * 90 // week},{work % 4}"
        for work in range(8)
        for week in (1, 2, 3)
    ]
    rows += ["gaps,1,,5,1", "gaps,2,5,,1", "gaps,3,5,5,1", "unranked,1,5,5,"]
    Path("p.csv").write_text("\n".join(["work,week,sales,views,search_rank", *rows]))
    cli("import", "panel", "p.csv")
    output = run_json(cli, "regress", "--permutations", 0)
    assert_view_matches("sales_models", output["models"], "panel", "searches")
    assert_view_matches(
        "sales_effects", output["evidence"].values(), "panel", "searches", "feature"
    )
    assert {row["panel"] for row in read_view("sales_weekly_models")} == {"imported"}
    predictions = run_json(cli, "predict", "--views", 100)["predictions"]
    assert_view_matches("sales_predictions", predictions, "panel")
    site = Client(build_datasette(DB))
    assert site.get_texts(".reason", "-/work", work="gaps") == [
        "Left out: sales not collected",
        "Left out: views unknown or incomplete",
    ]
    assert "no search rank" in site.get_texts(".reason", "-/work", work="unranked")[0]


def test_overview_shows_the_error_of_a_failing_source(cli):
    store_results(DB, "2024-01-01", [])
    failures = [Parse("failed", detail="HTTP 500"), Parse("failed", permanent=True)]
    for parses in ([Parse("ok")], failures):
        with open_transaction(DB) as connection:
            crawl_id = save_crawl(connection, "wikipedia")
            for index, parse in enumerate(parses):
                lookup = Observation("proposals", "wikipedia", f"q{index}", {}, "2024-01-01")
                observation_id = save_observation(connection, lookup, crawl_id=crawl_id)
                save_parse(connection, observation_id, parse, 1)
    (card,) = Client(build_datasette(DB)).get_texts(".cards .failing", "/")
    assert "HTTP 500" in card and "less than usual" not in card
