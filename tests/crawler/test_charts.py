import csv
import re
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdrift.crawler.sources import PARSERS
from rankdrift.db.storage.records import Fetch, Observation
from rankdrift.demo.server import NOT_FOUND, MockRequest, MockResponse
from support.project import MockServer

ORICON = {"source": "oricon", "name": "obb"}


def test_oricon_parser_matches_captured_page(shared_data, project, sites):
    page = (shared_data / "charts" / "oricon-comics-2022-10-31.html").read_text(encoding="utf-8")
    served = MockResponse(page.encode("cp932", "xmlcharrefreplace"), "text/html; charset=Shift_JIS")
    sites.override = lambda request: (
        served if request.path == "/rank/obc/w/2022-10-31/" else NOT_FOUND
    )
    work = {"title": "乙嫁語り", "start": "2022-10-19"}
    project.write_study([work], chart={"source": "oricon", "name": "obc"}, weeks=1)
    project.run_command("crawl", "--only", "charts", status=1)  # its second page was not saved

    with (shared_data / "charts" / "oricon-comics-2022-10-31.expected.csv").open() as file:
        expected = list(csv.reader(file))[1:]
    rows = project.select_rows(
        "select week_start, week_end, chart_rank, title, sales from chart_entries"
    )
    assert [list(map(str, row)) for row in rows] == expected
    assert project.select_rows("select count(isbn), count(released_on) from chart_entries") == [
        (10, 10)
    ]
    assert project.select_rows("select sales_state, cutoff from panel") == [("not_collected", None)]


def render_table(
    rows, headers=("順位", "前週順位", "書名", "累計売上", "推定売上", "ISBN", "発売日")
):
    cells = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    head = "".join(f"<th>{header}</th>" for header in headers)
    advertisement = "<tr><td colspan=7>広告</td></tr>"
    return f"<table><tr><td><table><tr>{head}</tr>{advertisement}{cells}</table></td></tr></table>"


def test_table_columns_are_identified_by_header(project, sites):
    pages = {
        "/chart/20200105/1": [("**1", 9, "月の本", "90,000", "１２,３４５部", "", "2019/1/5")],
        "/chart/20200105/2": [("2位", "-", "星の本（１）", "5", "*,987", "4-00-000000-4", "")],
    }
    sites.override = lambda request: (
        MockResponse(
            render_table(pages[request.path]).encode("euc_jp"), "text/html; charset=EUC-JP"
        )
        if request.path in pages
        else None
    )
    url = sites.origin + "/chart/{week_start:%Y%m%d}/{page}"
    chart = {"source": "table", "url": url, "pages": 2, "week_starts": "sunday"}
    project.write_study([{"title": "星の本", "start": "2020-01-08"}], chart=chart, weeks=1)
    project.run_command("crawl", "--only", "charts")

    assert project.select_rows(
        "select chart_rank, title, sales, isbn, released_on from chart_entries"
    ) == [
        (1, "月の本", 12345, None, "2019-01-05"),
        (2, "星の本（１）", 987, "9784000000000", None),
    ]
    assert project.select_rows("select week_start, sales, cutoff from panel") == [
        ("2020-01-05", 987, 987)
    ]


def test_robots_txt_disallow_prevents_requests(project, sites):
    robots = MockResponse(b"User-agent: *\nDisallow: /rank/\n", "text/plain")
    sites.override = lambda request: robots if request.path == "/robots.txt" else None
    project.write_study(chart=ORICON, weeks=1)
    assert "robots.txt" in project.run_command("crawl", "--only", "charts", status=1).stderr
    assert [request.path for request in sites.requests] == ["/robots.txt"]


def test_challenge_page_stops_only_the_chart_source(project, sites):
    challenge = MockResponse(b"<title>Just a moment...</title>")
    sites.override = lambda request: challenge if request.path.startswith("/rank/") else None
    project.write_study(chart=ORICON)
    assert "challenge" in project.run_command("crawl", status=1).stderr
    assert sum(request.path.startswith("/rank/") for request in sites.requests) == 1
    assert project.select_rows("select count(views), count(sales), count(cutoff) from panel") == [
        (48, 0, 0)
    ]


def test_expired_week_is_requested_once(project, sites):
    sites.override = lambda request: NOT_FOUND if request.path.startswith("/rank/") else None
    project.write_study([{"title": "星の本", "start": "2020-01-08"}], chart=ORICON, weeks=2)
    assert "no longer online" in project.run_command("crawl", "--only", "charts", status=1).stderr
    sites.requests.clear()
    project.run_command("crawl", "--only", "charts")
    assert sites.requests == []

    sites.override = lambda request: None
    project.run_command("crawl", "--only", "charts", "--retry-permanent")
    assert project.select_rows("select count(*) from chart_entries") == [(60,)]


WEEK = date(2020, 1, 6)


def render_oricon_pages(week=WEEK):
    first = f"/rank/obb/w/{week + timedelta(14)}/"
    paths = (first, f"{first}p/2/", f"{first}p/3/")
    return [
        MockServer().mock_sites(MockRequest(path, {}, {})).body.decode("cp932") for path in paths
    ]


def parse_chart(pages, source="oricon", observed_at="2020-01-21T00:00:00Z"):
    fetches = [
        Fetch(
            "",
            "",
            200,
            {"Content-Type": "text/html; charset=utf-8"},
            page.encode(),
            step=f"page {number}",
        )
        for number, page in enumerate(pages, 1)
    ]
    context = {"chart": source, "week_start": str(WEEK), "pages": len(pages)}
    return PARSERS["chart"].parse_observation(
        Observation("chart", source, "", context, observed_at, fetches)
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("box-rank-entry", "entry"),
        ("推定売上部数", "ポイント"),
        ('class="title"', 'class="name"'),
        ('class="date"', ""),
        ('<p class="num">14</p>', '<p class="num">15</p>'),
    ],
)
def test_changed_layout_fails_the_parse(old, new):
    changed = parse_chart([page.replace(old, new) for page in render_oricon_pages()])
    assert (changed.outcome, changed.permanent) == ("failed", False)


def test_wrong_week_or_repeated_page_fails_the_parse():
    other_week = parse_chart(render_oricon_pages(WEEK + timedelta(7)))
    assert other_week.outcome == "failed" and not other_week.rows["chart_rows"]
    assert parse_chart([render_oricon_pages()[0]] * 3).outcome == "failed"


def test_chart_without_pager_is_parsed_completely():
    pages = [re.sub("<nav>.*</nav>", "", page) for page in render_oricon_pages()]
    assert len(parse_chart(pages).rows["chart_rows"]) == 30


def test_masked_sales_or_missing_headers_fail_the_parse():
    assert (
        parse_chart([render_table([(1, 1, "星の本", 5, "*****", "", "")])], "table").outcome
        == "failed"
    )
    page = render_table([(1, "星の本", 5)], ("順位", "著者", "推定売上"))
    assert parse_chart([page], "table").outcome == "failed"


def test_table_without_sales_gives_relative_demand():
    ranks = render_table([(1, "星の本", 700), (2, "月の本", 650)], ("順位", "書名", "価格"))
    rows = parse_chart([ranks], "table").rows["chart_rows"]
    assert [(round(row.sales), row.sales_basis) for row in rows] == [
        (1000, "power_law"),
        (551, "power_law"),
    ]
    sales = render_table([(1, "雲の本", 5)], ("順位", "書名", "推定売上"))
    rows = parse_chart([ranks + sales], "table").rows["chart_rows"]
    assert [(row.title, row.sales) for row in rows] == [("雲の本", 5)]


@given(st.integers(0, 2), st.floats(0, 1))
def test_truncated_page_gives_no_incorrect_row(page_index, fraction):
    pages = render_oricon_pages()
    all_rows = parse_chart(pages).rows["chart_rows"]
    pages[page_index] = pages[page_index][: int(fraction * len(pages[page_index]))]
    truncated = parse_chart(pages)
    rows = truncated.rows["chart_rows"]
    assert [row[:6] for row in rows] == [row[:6] for row in all_rows[: len(rows)]]
    assert truncated.outcome != "ok" or len(rows) == 30


def test_changed_chart_url_is_crawled_again(project, sites):
    def handle_request(request):
        sales = {"/comics": 900, "/books": 40}.get(request.path.removesuffix("/2020-01-06"))
        return sales and MockResponse(render_table([(1, 1, "星の本", 5, sales, "", "")]).encode())

    sites.override = handle_request
    for name, sales in (("comics", 900), ("books", 40), ("comics", 900)):
        chart = {"source": "table", "url": f"{sites.origin}/{name}/{{week_start}}"}
        project.write_study([{"title": "星の本", "start": "2020-01-08"}], chart=chart, weeks=1)
        project.run_command("crawl", "--only", "charts")
        assert project.select_rows("select sales from panel") == [(sales,)]
    assert "Nothing is due" in project.run_command("crawl", "--only", "charts").stderr


def test_crawled_sales_override_absence_from_imported_chart(project, sites):
    page = MockResponse(render_table([(1, 1, "星の本", 5, 40, "", "")]).encode())
    sites.override = lambda request: page if request.path == "/2020-01-06" else None
    works = [{"title": title, "start": "2020-01-08"} for title in ("星の本", "月の本")]
    chart = {"source": "table", "url": sites.origin + "/{week_start}"}
    project.write_study(works, chart=chart, weeks=1)
    project.run_command("crawl", "--only", "charts")
    (project.directory / "top.csv").write_text("date,title,sales\n2020-01-06,月の本,90\n", "utf-8")
    project.run_command("import", "sales", "top.csv", "--period", "week", "--coverage", "top-1")
    assert project.select_rows("select sales from panel where work = '星の本'") == [(40,)]
