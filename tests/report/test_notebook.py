"""The HTML that Jupyter displays for each result."""

import subprocess
import sys
from functools import cache

import pandas as pd
import pytest
from selectolax.lexbor import LexborHTMLParser

from rankdrift.analysis.clicks import compare_logs, evaluate_graph, generate_log, score_graph
from rankdrift.analysis.sales import predict, regress
from rankdrift.analysis.sales.simulate import generated_panel
from support import browser_checks
from support.report_data import MATHS, SCRIPT


def build_panel():
    panel = generated_panel(1, works=6, weeks=3)[["work", "week", "sales", "views"]]
    return panel.assign(work=SCRIPT + panel["work"])


@cache
def build_events(ctr=0.1):
    events = generate_log(3000, ctr=ctr).events
    return events.assign(
        item=SCRIPT + events["item"].astype(str), user=MATHS + events["user"].astype(str)
    )


def render(result):
    return LexborHTMLParser(result._repr_html_())


def get_texts(page, selector):
    return [node.text() for node in page.css(selector)]


def test_regression_has_findings_tables_and_figures():
    result = regress(build_panel(), permutations=0)
    page = render(result)
    assert set(result.findings()) <= set(get_texts(page, "li"))
    rows = [get_texts(row, "td") for row in page.css("tbody tr")]
    assert all(list(row) in rows for table in result.tables() for row in table.to_table().rows)
    assert page.css("svg.chart")


@pytest.mark.parametrize(
    ("analyse", "has_figure"),
    [
        (lambda: predict(build_panel(), pd.DataFrame({"work": [SCRIPT], "views": 900})), True),
        (lambda: score_graph(build_events()), True),
        (lambda: evaluate_graph(build_events()), True),
        (lambda: compare_logs(build_events(), build_events(0.4)), True),
        (lambda: score_graph(build_events()).explain(item=f"{SCRIPT}0"), False),
    ],
    ids=["predict", "score_graph", "evaluate_graph", "compare_logs", "explain"],
)
def test_result_displays_untrusted_text_as_text(analyse, has_figure):
    page = render(analyse())
    assert not page.css("script")
    assert any(SCRIPT in text for text in get_texts(page, "td, .table-title"))
    assert not {"nan", "None", "<NA>"} & set(get_texts(page, "td, text"))
    assert bool(page.css("svg.chart")) == has_figure


def test_prediction_states_omitted_row_count():
    page = render(predict(build_panel(), pd.DataFrame({"views": range(100, 170)})))
    assert "the other 10." in page.text()
    assert "row 1" in get_texts(page, "svg text")


def test_styles_do_not_affect_host_page(tmp_path):
    host = "<ul><li>host</li></ul><table><tr><td class=words>host</td></tr></table><summary>host"
    script = """() => [...document.querySelectorAll('body, #host *')].map(element => {
        const style = getComputedStyle(element);
        return [style.margin, style.padding, style.font, style.color, style.minWidth];
    })"""
    path = tmp_path / "notebook.html"
    path.write_text(f'<meta charset="utf-8"><div id=host>{host}</summary></div><div id=output>')
    with (
        browser_checks.launch_chromium() as browser,
        browser_checks.open_page(browser, path.as_uri(), browser_checks.PHONE_WIDTH) as visit,
    ):
        expected_styles = visit.page.evaluate(script)
        html = compare_logs(build_events(), build_events(0.4))._repr_html_()
        visit.page.evaluate("html => { output.innerHTML = html }", html)
        assert visit.page.evaluate(script) == expected_styles
        assert visit.find_errors() == []


def test_result_classes_do_not_import_renderer():
    code = (
        "import sys, rankdrift.analysis.sales.result;"
        "print({'jinja2', 'matplotlib', 'rankdrift.report'} & set(sys.modules))"
    )
    output = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert output.stdout == "set()\n"
