"""The Shoseki source, on generated pages and on one recorded week."""

import csv
import gzip
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdrift.core.demand import interpolate_copies
from rankdrift.crawler.sources import PARSERS
from rankdrift.db.storage.records import Fetch, Observation
from rankdrift.demo.server import NOT_FOUND, MockResponse

WEEK = date(2022, 10, 24)
ISBNS = ("9784840215855", "9784041002926", "9784840114400", "9784000000000")
GUIDE = "※2位以下の目安<br>2位1,600/4位400"
INDEX_PATH = "/blog-category-6.html"


def format_heading(week):
    end = week + timedelta(6)
    return f"{week.year}年{week.month}/{week.day}-{end.month}/{end.day} 売上BEST4"


def render_entry(week=WEEK, guide=GUIDE, row_count=4):
    titles = ("月の本", "星の本　２", "A B C", "星の本")
    rows = "".join(
        f'{rank} <a href="/shop">{isbn}</a><img src=""> {title} 出版社 作者 2022.1.{rank}<br>'
        for rank, (isbn, title) in enumerate(zip(ISBNS[:row_count], titles, strict=False), 1)
    )
    return (
        f'<div class="content"><h2 class="entry_header">{format_heading(week)}</h2>'
        f'<div class="entry_body">\n {rows}<br>{guide}<div>Share</div></div></div>'
    )


def render_index(weeks, footer=""):
    items = "".join(
        f'<li><a href="http://blog.example/blog-entry-{week}.html">{format_heading(week)}</a></li>'
        for week in weeks
    )
    return f'<ul class="list_body">{items}</ul>{footer}'


def serve_pages(sites, pages):
    sites.override = lambda request: (
        MockResponse(pages[request.path].encode()) if request.path in pages else NOT_FOUND
    )


def parse_entry(html):
    fetch = Fetch("http://blog.example/", "", 200, body=html.encode(), step="page 1")
    context = {"chart": "shoseki:comics", "week_start": str(WEEK)}
    observation = Observation("chart", "shoseki", "", context, "2022-11-08T00:00:00Z", [fetch])
    return PARSERS["chart"].parse_observation(observation)


def test_recorded_week_gives_its_rows(shared_data, project, sites):
    directory = shared_data / "shoseki"
    entry = gzip.decompress((directory / "week-2022-10-24.html.gz").read_bytes()).decode()
    index = (directory / "index-2022-11.html").read_text(encoding="utf-8")
    serve_pages(sites, {INDEX_PATH: index, "/blog-entry-4148.html": entry})
    work = {"title": "チェンソーマン", "start": "2022-10-25", "isbn": "9784088817804"}
    # Its 14th volume is listed without a number.
    other_work = {"title": "乙嫁語り", "start": "2022-10-25"}
    project.write_study([work, other_work], chart={"source": "shoseki"}, weeks=1)
    project.run_command("crawl", "--only", "charts")

    with (directory / "week-2022-10-24.expected.csv").open(encoding="utf-8") as file:
        expected = [
            (int(rank), isbn, title, str(date(*map(int, released.split(".")))))
            for rank, isbn, title, released in list(csv.reader(file))[1:]
        ]
    query = "select chart_rank, isbn, title, released_on from chart_entries order by chart_rank"
    assert project.select_rows(query) == expected
    assert project.select_rows(
        "select estimate, sales_basis from chart_estimates where chart_rank in (30, 100, 500)"
    ) == [(20400, "interpolated"), (7750, "interpolated"), (1550, "interpolated")]
    assert project.select_rows("select sales_state, cutoff from panel order by work") == [
        ("on_chart", 1550),
        ("not_collected", None),
    ]
    assert project.select_rows("select sales_basis from sales_estimates") == [("extrapolated",)]


@pytest.mark.parametrize(
    ("link", "second_path"),
    [("", "/blog-category-2-1.html"), ('<a href="/?cat=2&page=1">次のページ</a>', "/")],
)
def test_archive_of_a_sister_site(project, sites, link, second_path):
    weeks = [WEEK - timedelta(weeks=offset) for offset in (0, 2, 3)]
    pages = {f"/blog-entry-{week}.html": render_entry(week) for week in weeks}
    pages |= {"/blog-category-2.html": render_index(weeks[:2], link)}
    serve_pages(sites, pages | {second_path: render_index(weeks[2:])})
    chart = {"source": "shoseki", "url": f"{sites.origin}/blog-category-2.html"}
    work = {"title": "星の本", "start": str(weeks[-1]), "isbn": ISBNS[3]}
    project.write_study([work, {"title": "月の本", "start": work["start"]}], chart=chart, weeks=4)
    result = project.run_command("crawl", "--only", "charts", status=1)

    assert "no entry among the listed weeks" in result.stdout + result.stderr
    # Without an ISBN, the unnumbered 月の本 may be any volume.
    assert project.select_rows("select work, week, sales from panel where sales is not null") == [
        ("星の本", week, 400) for week in (1, 2, 4)
    ]
    paths = [request.path for request in sites.requests]
    assert sorted(paths) == sorted([*pages, second_path, "/robots.txt"])
    assert "Nothing is due" in project.run_command("crawl", "--only", "charts").stderr


def test_robots_txt_is_obeyed(project, sites):
    serve_pages(sites, {"/robots.txt": "User-agent: *\nDisallow: /", INDEX_PATH: render_index([])})
    project.write_study([{"title": "星の本", "start": str(WEEK)}], chart={"source": "shoseki"})
    result = project.run_command("crawl", "--only", "charts", status=1)
    assert "robots.txt" in result.stdout + result.stderr
    assert [request.path for request in sites.requests] == ["/robots.txt"]


def test_copies_are_labelled_estimates():
    assert [row[3:] for row in parse_entry(render_entry()).rows["chart_rows"]] == [
        (1, "月の本", 6400, ISBNS[0], "2022-01-01", "extrapolated"),
        (2, "星の本　２", 1600, ISBNS[1], "2022-01-02", "interpolated"),
        (3, "A B C", 711, ISBNS[2], "2022-01-03", "interpolated"),
        (4, "星の本", 400, ISBNS[3], "2022-01-04", "interpolated"),
    ]


def test_page_without_a_guide_gives_relative_demand():
    rows = parse_entry(render_entry(guide="")).rows["chart_rows"]
    assert {row.sales_basis for row in rows} == {"power_law"}
    assert [row.sales for row in rows[:2]] == pytest.approx([1000, 550.95], abs=0.01)


@pytest.mark.parametrize(
    ("html", "cause"),
    [
        (render_entry()[:250], "no closing"),
        (render_entry(guide="", row_count=3), "3 of its 4 rows"),
        (render_entry(guide="2位160/4位400"), "do not fall"),
        (render_entry(WEEK + timedelta(7)), "week from 2022-10-31"),
        (render_entry().replace("<br>2 ", "<br>"), "rank 3 appears"),
        ("<div>Just a moment</div>", "challenge"),
    ],
)
def test_invalid_page_gives_no_rows(html, cause):
    parse = parse_entry(html)
    assert parse.outcome != "ok" and cause in parse.detail and not parse.rows["chart_rows"]


@given(
    st.lists(st.integers(1, 60), min_size=3, max_size=3, unique=True),
    st.lists(st.integers(1, 100_000), min_size=3, max_size=3),
)
def test_interpolation_is_monotonic_and_exact_at_the_guide(ranks, copies):
    guide = list(zip(sorted(ranks), sorted(copies, reverse=True), strict=True))
    estimates = [interpolate_copies(rank, guide)[0] for rank in range(guide[0][0], 70)]
    assert estimates == sorted(estimates, reverse=True)
    assert [(rank, interpolate_copies(rank, guide)[0]) for rank, _ in guide] == guide
