"""Every Python name in the documentation of 0.1.0 works as it was documented."""

import dataclasses
import subprocess
import sys
from configparser import ConfigParser
from importlib import import_module, metadata

import pandas as pd
import pytest
from scrapy.settings import Settings
from scrapy.spiderloader import SpiderLoader

from rankdrift.analysis import charts
from rankdrift.analysis.clicks import compare_logs, evaluate_graph, generate_log, score_graph
from rankdrift.analysis.drift import drift
from rankdrift.analysis.sales import predict, regress
from rankdrift.analysis.sales.simulate import generated_panel
from rankdrift.crawler.parsers.google import describe_page, parse_page, without_account
from rankdrift.db.clicks import read_log
from rankdrift.db.frames import read_panel
from rankdrift.db.reading import reading
from rankdrift.db.searches import read_search_history
from rankdrift.errors import InputError
from rankdrift.report import write_report
from rankdrift.results import analyse_all
from support.paths import FIXTURES, ROOT, SHARED_DATA

CHART_NAMES = (
    "to_bytes to_svg weeks_per_work rmse_against_c click_through_curve weekly_rmse "
    "predicted_against_actual permutation_distribution effect_intervals rank_over_time "
    "biggest_movers last_ranks score_against clicks_by_position small_graph work_timeline"
)
RELEASED_NAMES = {
    "analysis.sales": "regress predict",
    "analysis.sales.simulate": "generated_panel",
    "analysis.drift": "drift",
    "analysis.clicks": "generate_log score_graph evaluate_graph compare_logs",
    "analysis.charts": CHART_NAMES,
    "crawler.parsers.google": "parse_page describe_page without_account",
    "db.reading": "reading",
    "db.frames": "read_panel",
    "db.searches": "read_search_history",
    "db.clicks": "read_log",
    "results": "analyse_all",
    "report": "write_report",
    "errors": "InputError",
}
CTR_TABLE = pd.DataFrame({"position": [1, 2, 3], "ctr": [0.3, 0.2, 0.1]})
RELEASED_PATHS = [
    f"rankdrift.{module}:{name}"
    for module, names in RELEASED_NAMES.items()
    for name in names.split()
]


def assert_has_members(value, names):
    assert [name for name in names.split() if not hasattr(value, name)] == []


@pytest.fixture(scope="module")
def panel():
    return generated_panel(seed=1, rank_effect=0.5)


@pytest.fixture(scope="module")
def log():
    return generate_log(2000, seed=1, ctr=0.1)


@pytest.mark.parametrize("path", RELEASED_PATHS)
def test_name_is_a_definition_and_not_an_alias(path):
    module, name = path.split(":")
    definition = getattr(import_module(module), name)
    assert definition.__name__ == name
    assert definition.__module__.startswith(module)


@pytest.mark.usefixtures("shared_data")
def test_names_match_the_published_list():
    lines = (SHARED_DATA.parent / "released-api.txt").read_text().splitlines()
    paths = [line.split()[0] for line in lines if line.startswith("rankdrift.")]
    assert {path for path in paths if ":" in path} == set(RELEASED_PATHS)


def test_regress_accepts_its_keywords_and_returns_its_members(panel):
    excluded = panel["work"].iloc[0]
    options = {"where": "week <= 10", "exclude": [excluded], "snapshot": "name", "ctr": CTR_TABLE}
    result = regress(panel, without=["snippet"], permutations=19, seed=1, **options)
    assert_has_members(
        result,
        "models weekly c_curves ctr_curve predictions effects drivers works left_out "
        "left_out_counts notes over_time",
    )
    for method in ("summary", "to_dict", "findings", "tables", "to_markdown", "to_latex"):
        assert getattr(result, method)()
    assert not result.to_frame().empty
    assert excluded not in set(result.predictions["work"])
    for test in (result.evidence["rank"].pooled, result.evidence["rank"].weekly):
        assert test.observed > 0 and len(test.shuffled) == 19 and 0 < test.p <= 1
    assert charts.to_bytes(charts.rmse_against_c(result, "rank"), "pdf").startswith(b"%PDF")


def test_predict_accepts_its_keywords(panel):
    result = predict(panel, level=0.8, ctr=CTR_TABLE, where="week <= 10", exclude=[], snapshot="a")
    assert result.summary() and result.to_dict() and not result.to_frame().empty


def test_invalid_panel_raises_input_error():
    with pytest.raises(InputError):
        regress(pd.DataFrame({"work": ["a"]}))


def test_click_functions_return_their_members(log):
    assert_has_members(log, "events items curve")
    scores = score_graph(log.events, log.items, depth=1)
    assert scores.explain(item=log.events["item"].iloc[0]).summary()
    assert not scores.items.empty and scores.subgraph() is not None
    evaluation = evaluate_graph(log.events, log.items)
    assert_has_members(evaluation, "underperforming_items positions")
    assert evaluation.findings()
    assert compare_logs(log.events, log.events, log.items).summary()


def test_google_parser_returns_its_fields():
    html = (FIXTURES / "google" / "desktop.html").read_bytes()
    page = parse_page(html, status=200, url="https://www.google.com/search?q=a")
    assert_has_members(
        page,
        "outcome detail results has_next has_ai_overview has_featured_snippet has_wikipedia_panel",
    )
    assert_has_members(page.results[0], "rank kind url host goto title snippet snippet_chars")
    assert list(dataclasses.asdict(describe_page(without_account(html)))) == [
        *("query", "language", "country", "device", "start", "served_at", "is_other_vertical")
    ]


def test_database_readers_feed_the_analyses(cli, tmp_path, panel, log):
    panel.drop(columns="true_sales").to_csv("panel.csv", index=False)
    log.events.to_csv("clicks.csv", index=False)
    (tmp_path / "ranks.csv").write_text(
        "date,query,position,url\n2026-01-01,q,1,https://example.org/\n"
        "2026-01-02,q,1,https://other.example/\n2026-01-02,q,2,https://example.org/\n"
    )
    for kind in ("panel", "clicks", "ranks"):
        assert cli("import", kind, f"{kind}.csv").status == 0
    assert cli("snapshot", "create", "first").status == 0

    with reading("rankdrift.db", "first") as data:
        assert len(read_panel(data)) == len(panel)
        assert_has_members(read_log(data), "events items")
        results, searches, tracked, articles = read_search_history(data)
        result = drift(results, searches, tracked, articles, target="example.org")
    assert result.points["rank"].tolist() == [0, 1]
    assert_has_members(result, "series movers crossings shifts list_changes lists")
    assert result.summary() and result.findings()

    with reading("rankdrift.db") as data:
        analyses = analyse_all(data)
        write_report(data, analyses, "report.html")
    assert len(analyses.sales) == 1 and "<svg" in (tmp_path / "report.html").read_text("utf-8")


def test_configured_import_paths_resolve():
    config = ConfigParser()
    config.read(ROOT / "scrapy.cfg")
    assert config["settings"]["default"] == "rankdrift.crawler.settings"
    settings = Settings()
    settings.setmodule("rankdrift.crawler.settings")
    assert settings["BOT_NAME"] == "rankdrift"
    assert "study" in SpiderLoader.from_settings(settings).list()
    entry_points = {point.value: point for point in metadata.distribution("rankdrift").entry_points}
    assert callable(entry_points["rankdrift.cli:main"].load())
    assert hasattr(entry_points["rankdrift.browse.plugin"].load(), "register_routes")
    version = subprocess.check_output([sys.executable, "-m", "rankdrift", "--version"], text=True)
    assert version.startswith("rankdrift ")
