"""The sources of an AI overview, from the page to `drift`."""

import gzip
import json
from html import escape
from pathlib import Path

import pandas as pd
import pytest

from rankdrift.analysis.drift import drift
from rankdrift.crawler.parsers.google import parse_page, without_account
from rankdrift.crawler.parsers.serp import Citation
from support.search_sites import build_results, render_page

SOURCE_DATA = (
    '[["Title","Text","https://t.example/faviconV2?url\\u003dhttps://b.example\\u0026size",'
    '"https://b.example",["B"],"/goto?url\\u003dTOKENTOKEN1"]]'
)
OVERVIEW = f"""<div data-mcpr><div data-subtree="mfc">
<a href="https://a.example/page#:~:text=x">A</a><a href="/goto?url=TOKENTOKEN1"></a>
<a href="https://myactivity.google.com/?user=me">Activity</a><!--{escape(SOURCE_DATA)}-->
{{}}</div></div>"""


def parse_citations(html):
    return parse_page(html, with_citations=True).citations


def test_citations_survive_without_account():
    header = OVERVIEW.format('<a href="/goto?url=TOKENTOKEN2">Some shop</a>')
    html = render_page(build_results(0, 10), header=header)
    stored = without_account(html)
    expected = (Citation("a.example", "https://a.example/page"), Citation("b.example"), Citation())
    assert parse_citations(html) == parse_citations(stored) == expected
    assert b"user=me" not in stored


def test_real_overviews_with_opaque_links(shared_data):
    path = shared_data / "google-goto" / "2026-ws-en-cheap-flights-to-new-york.html.gz"
    hosts = {citation.host for citation in parse_citations(gzip.decompress(path.read_bytes()))}
    names = ("google", "expedia", "momondo", "skyscanner", "kayak", "priceline")
    assert hosts == {f"www.{name}.com" for name in names}


@pytest.mark.parametrize(
    ("target", "expected"),
    [("a.example/page", True), ("b.example", True), ("b.example/x", None), ("c.example", False)],
)
def test_drift_reports_whether_the_target_is_cited(cli, target, expected):
    Path("page.html").write_bytes(render_page(build_results(0, 10), header=OVERVIEW.format("")))
    assert cli("import", "serp", "page.html").status == 0
    result = json.loads(cli("drift", "--target", target, "--json").out)
    [series] = result["series"]
    assert series["is_cited"] is series["points"][0]["is_cited"] is expected
    assert any("An AI overview cites" in text for text in result["findings"]) is (
        expected is not None
    )


def test_unknown_citations_are_not_false():
    searches = pd.DataFrame(
        {
            "search_id": range(5),
            "date": pd.date_range("2026-10-01", periods=5),
            "has_ai_overview": [True, False, None, True, True],
            "citations": ['[["a.example",null]]', None, None, None, "[[null,null]]"],
        }
    ).assign(query="q", depth=10, miss_state="absent")
    results = searches[["search_id"]].assign(position=1, url="https://a.example/")
    result = drift(results, searches, target="a.example")
    assert result.points["is_cited"].tolist() == [True, False, pd.NA, pd.NA, pd.NA]
    assert result.series.loc[0, ["cited_days", "overview_days"]].tolist() == [1, 1]
