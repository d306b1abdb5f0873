"""The HTML report of a database that has data for every section."""

import pytest
from selectolax.lexbor import LexborHTMLParser

from rankdrift.db.reading import reading
from rankdrift.report import write_report
from rankdrift.results import analyse_all
from support import browser_checks
from support.report_data import JAPANESE, LINK, MATHS, SCRIPT, populate_database


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    directory = tmp_path_factory.mktemp("report")
    with reading(populate_database(directory / "rankdrift.db")) as data:
        results = analyse_all(data)
        write_report(data, results, directory / "report.html")
    return directory / "report.html", results


@pytest.fixture(scope="module")
def page(report):
    return LexborHTMLParser(report[0].read_text(encoding="utf-8"))


def get_texts(page, selector):
    return [node.text() for node in page.css(selector)]


def get_table_rows(page, title):
    (table,) = (node for node in page.css(".scroll") if node.attributes["aria-label"] == title)
    return [get_texts(row, "td") for row in table.css("tbody tr")]


def test_first_section_lists_every_finding(report, page):
    results = report[1]
    sections = [node.id for node in page.css("section")]
    assert sections == ["findings", "coverage", "sales", "drift", "clicks", "again"]
    (log,) = results.logs.values()
    analyses = [results.sales[SCRIPT], results.drift, log.evaluation]
    assert {line for analysis in analyses for line in analysis.findings()} <= set(
        get_texts(page, "#findings li")
    )
    assert not page.css(".banner")


def test_report_contains_every_figure(page):
    assert set(get_texts(page, "figcaption strong")) >= {
        "Weeks per work",
        "RMSE against c: search rank",
        "RMSE against c: snippet length",
        "Click-through curve",
        "Weekly RMSE: search rank",
        "Weekly RMSE: snippet length",
        "Predicted by baseline",
        "Effects, with 95% intervals",
        "Shuffling search rank among works",
        "Biggest movers",
        JAPANESE,
        "Score against CTR",
        "A corner of the graph",
    }
    assert len(page.css("figure")) == len(page.css("figure svg"))


def test_tables_match_analysis_results(report, page):
    regression = report[1].sales[SCRIPT]
    assert [table.number for table in regression.tables()] == [1, 2, 3, 4]
    html_rows = [get_texts(row, "td") for row in page.css("#sales tbody tr")]
    for table in (*regression.tables(), *regression.over_time.tables()):
        assert all(row in html_rows for row in map(list, table.to_table().rows))
    assert [JAPANESE, "2", "7", "down 5"] in get_table_rows(page, "Biggest movers")
    (log,) = report[1].logs.values()
    items = log.evaluation.items["item"].tolist()
    assert [row[0] for row in get_table_rows(page, "Top 10 items")] == items[:10]
    assert [row[0] for row in get_table_rows(page, "Bottom 10 items")] == items[-10:]


def test_every_group_of_findings_states_its_question(page):
    purposes = get_texts(page, ".finding .purpose")
    assert len(purposes) == len(page.css(".finding"))
    assert all("?" in purpose for purpose in purposes)


def test_notebook_output_has_report_tables_and_figures(report, page):
    results = report[1]
    output = LexborHTMLParser(results._repr_html_())
    assert not output.css("script, img, b")
    for selector in ("td", "figcaption"):
        expected_texts = [
            text
            for anchor in ("sales", "drift", "clicks")
            for text in get_texts(page, f"#{anchor} {selector}")
        ]
        assert get_texts(output, selector) == expected_texts
    drift_output = LexborHTMLParser(results.drift._repr_html_())
    assert get_texts(drift_output, "td") == get_texts(page, "#drift td")


def test_untrusted_text_is_escaped(page):
    assert not page.css("script, img, b, iframe, foreignObject")
    assert all(node.attributes["href"].startswith("#") for node in page.css("a, use"))
    for selector in ("svg text", "td", "figcaption strong"):
        assert {SCRIPT, LINK, MATHS, JAPANESE} <= set(get_texts(page, selector))


def test_report_omits_user_ids(report, page):
    assert "@example.org" not in report[0].read_text(encoding="utf-8")
    assert "user A" in get_texts(page, "svg text")


def test_ids_are_unique_and_links_resolve(page):
    ids = [node.id for node in page.css("[id]")]
    assert len(ids) == len(set(ids))
    assert {node.attributes["href"][1:] for node in page.css("a, use")} <= set(ids)


def test_report_has_no_layout_errors_at_either_width(report):
    with browser_checks.launch_chromium() as browser:
        for width in browser_checks.WIDTHS:
            with browser_checks.open_page(browser, report[0].as_uri(), width) as visit:
                for summary in visit.page.locator("summary").all():
                    summary.click()
                assert visit.find_errors() == []
                assert visit.page.locator("svg.chart").first.is_visible()
