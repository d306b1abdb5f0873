"""`--target` on `import ranks`, `report` and `browse`."""

from pathlib import Path

import pytest

from rankdrift.browse.server import build_datasette
from support.browse_site import Client
from support.search_history import select_rows, write_ranks

DB = Path("rankdrift.db")
A, B, C = (f"https://{name}.example/" for name in "abc")


def get_targets(cli, *arguments):
    return [row["target"] for row in cli("drift", "--json", *arguments).json()["targets"]]


@pytest.fixture
def imported(cli):
    files = (
        write_ranks("1.csv", "2025-01-01", [A, B, C]),
        write_ranks("2.csv", "2025-01-02", [B, A, B]),
    )
    assert cli("import", "ranks", *files, "--target", "https://B.example/").status == 0


def test_suggested_target_can_be_added_replaced_and_undone(cli):
    path = write_ranks("own.csv", "2025-01-01", [A, "https://blog.a.example/"])
    assert "again with --target a.example" in cli("import", "ranks", path).err
    assert cli("snapshot", "create", "before").status == 0
    assert cli("import", "ranks", path, "--target", "typo.example").status == 0
    assert "tracking a.example" in cli("import", "ranks", path, "--target", "a.example").out
    assert "Nothing changed" in cli("import", "ranks", path, "--target", "a.example").out
    assert "--target" not in cli("import", "ranks", path).err
    assert get_targets(cli) == ["a.example"]
    assert get_targets(cli, "--snapshot", "before") == ["wikipedia.org"]
    assert select_rows(DB, "select * from tracked_queries") == []  # so no crawl searches them
    assert cli("import", "undo").status == 0
    assert select_rows(DB, "select * from query_targets") == []


@pytest.mark.parametrize("command", [["report"], ["browse"], ["import", "ranks", "a.csv"]])
def test_invalid_target_exits_with_status_2(cli, command):
    result = cli(*command, "--target", "example")
    assert (result.status, "--target 'example' is not a domain" in result.err) == (2, True)


def test_merge_keeps_the_targets(cli, imported):
    assert cli("merge", DB, "--db", "merged.db").status == 0
    assert get_targets(cli, "--db", "merged.db") == ["b.example"]


def test_report_tracks_the_given_target(cli, imported):
    assert cli("report", "--target", "a.example").status == 0
    html = Path("report.html").read_text(encoding="utf-8")
    assert "a.example has climbed in 0 series, fallen in 1" in html
    assert "--target a.example" in html
    assert "Visibility over time" in html


def test_site_keeps_the_chosen_target_in_its_links(imported):
    client = Client(build_datasette(DB, target="a.example"))
    assert client.get_texts("#targets td", "-/overview") == ["a.example", "1", "0", "▲ 0 ▼ 1"]
    assert client.get_texts("#targets td", "-/overview", target="")[0] == "b.example"
    page = client.get_page("-/queries", target="C.example")
    links = page.css("main td a, .bar a[href*='/-/']")
    assert {link.attributes["href"].count("target=c.example") for link in links} == {1}
    assert client.get("-/queries", target="<b>").status_code == 404
    assert client.get_texts("tr.target td", "-/visibility")[:3] == ["a.example", "42.2%", "32.9%"]


def test_comparison_marks_a_second_listing_and_the_target(imported):
    page = Client(build_datasette(DB)).get_page("-/query", query="q")
    assert [node.text() for node in page.css(".results .target .rank")] == ["2", "1", "3"]
    changes = [node.text().replace("\xa0", "") for node in page.css(".results .change")]
    assert changes == ["", "", "gone", "▲1", "▼1", ""]
    assert [node.text() for node in page.css(".repeat")] == ["Second listing of this URL"]
