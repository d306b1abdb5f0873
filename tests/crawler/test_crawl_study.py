"""End to end, without a search source: chart, Wikipedia, pageviews, panel."""

from datetime import timedelta

ORICON = {"source": "oricon", "name": "obb"}


def test_panel_matches_served_data(project, sites):
    project.write_study(chart=ORICON)
    project.run_command("crawl")

    expected = []
    for work in sites.dataset.works:
        for number, week in enumerate(work.weeks, 1):
            chart = sites.dataset.build_chart(week)
            sales = {book.isbn: book.sales for book in chart}.get(work.isbn)
            row = (
                work.title,
                number,
                str(week),
                sales,
                work.get_weekly_views(week),
                chart[-1].sales,
            )
            expected.append(row)
    panel = project.select_rows("select work, week, week_start, sales, views, cutoff from panel")
    assert sorted(panel) == sorted(expected)
    by_day = """select p.views - sum(d.views), count(*) from panel p join works using (work)
        join daily_views d using (article)
        where day between week_start and date(week_start, '+6 days') group by work, week"""
    assert project.select_rows(by_day) == [(0, 7)] * len(expected)
    assert sorted(project.select_rows("select work, article, query, volume from works")) == sorted(
        (work.title, work.article, work.query, work.volume) for work in sites.dataset.works
    )


def test_all_responses_are_stored_and_second_crawl_sends_no_request(project, sites):
    project.write_study(chart=ORICON)
    project.run_command("crawl")
    stored_count = project.select_rows(
        "select count(*) from fetches join bodies on sha256 = body_sha256"
    )
    assert stored_count == [(len(sites.requests),)]
    decisions = project.select_rows("select count(*) from decisions")

    sites.requests.clear()
    assert "Nothing is due" in project.run_command("crawl").stderr
    assert sites.requests == []
    assert project.select_rows("select count(*) from decisions") == decisions


def test_editing_the_study_updates_the_panel(project, sites):
    first, second, *_ = sites.dataset.works
    project.write_study([{"title": first.title, "start": str(first.start)}])
    project.run_command("crawl")
    earlier = str(second.start - timedelta(7))
    project.write_study([{"title": first.title, "start": earlier, "article": second.redirect}])
    project.run_command("crawl")

    assert project.select_rows("select article from works") == [(second.article,)]
    weeks = [second.weeks[0] - timedelta(7), *second.weeks[:-1]]
    views = project.select_rows("select views from panel order by week")
    assert views == [(second.get_weekly_views(week),) for week in weeks]


def test_only_option_crawls_one_stage(project, sites):
    project.write_study(chart=ORICON)
    project.run_command("crawl", "--only", "wikipedia")
    assert {request.path for request in sites.requests} == {"/w/api.php"}


def test_user_agent_includes_version_and_contact(project, sites):
    project.write_study(chart=ORICON)
    project.run_command("crawl")
    (agent,) = {request.headers["User-Agent"] for request in sites.requests}
    assert agent.startswith("rankdrift/") and "(tests@example.org) Scrapy/" in agent


def test_crawl_without_contact_sends_no_request(project, sites):
    project.write_study(chart=ORICON, contact="")
    assert "contact" in project.run_command("crawl", status=2).stderr
    assert sites.requests == []


def test_crawl_rejects_different_study(project, sites):
    project.write_study()
    project.run_command("crawl")
    project.write_study(language="en")
    assert "different study" in project.run_command("crawl", status=2).stderr
    project.write_study([{"title": "別の作品", "start": "2020-01-06"}])
    assert "different study" in project.run_command("crawl", status=2).stderr
    assert len(project.select_rows("select * from works")) == len(sites.dataset.works)


def test_scrapy_crawl_runs_one_spider(project, sites):
    project.write_study()
    env = {"SCRAPY_SETTINGS_MODULE": "rankdrift.crawler.settings"}
    for name in ("wikipedia", "pageviews"):
        project.run_command("crawl", name, module="scrapy", env=env)
    assert project.select_rows("select count(views) from panel") == [
        (12 * len(sites.dataset.works),)
    ]
