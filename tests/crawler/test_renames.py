"""Articles that change their title, on a synthetic Wikipedia."""

from datetime import date, timedelta

import pytest
from test_pageviews import get_requested_title
from test_wikipedia import MockWikipedia, build_json_response

from rankdrift.db.storage.connection import open_transaction
from rankdrift.db.storage.records import Observation, Parse
from rankdrift.db.storage.writer import save_crawl, save_observation, save_parse
from rankdrift.db.study.derived_state import update_derived_state
from rankdrift.demo.server import NOT_FOUND

WORK = {"title": "星の本", "start": "2020-01-06"}


def serve_pageviews(sites, wiki, views):
    """`views` maps a title to its first day, last day and daily views."""

    def handle_request(request):
        if not (title := get_requested_title(request)):
            return wiki(request)
        first, last = map(date.fromisoformat, request.path.split("/")[-2:])
        days = (first + timedelta(offset) for offset in range((last - first).days + 1))
        since, until, count = views.get(title, ("", "", 0))
        items = [
            {"article": title, "timestamp": f"{day:%Y%m%d}00", "views": count}
            for day in days
            if since <= str(day) <= until
        ]
        return build_json_response({"items": items}) if items else NOT_FOUND

    sites.override = handle_request


def read_weekly_views(project):
    return [views for (views,) in project.select_rows("select views from panel order by week")]


def test_renamed_article_includes_views_of_former_title(project, sites):
    wiki = MockWikipedia(["星の本シリーズ"], redirects={"星の本": "星の本シリーズ"})
    serve_pageviews(
        sites, wiki, {"星の本": ("2015", "2023", 100), "星の本シリーズ": ("2023", "3000", 90)}
    )
    project.write_study([WORK], weeks=2)
    project.run_command("crawl")
    assert read_weekly_views(project) == [700, 700]


def test_renamed_article_without_redirect_views_gives_null(project, sites):
    wiki = MockWikipedia(["星の本シリーズ"], redirects={"星の本": "星の本シリーズ"})
    serve_pageviews(sites, wiki, {"星の本シリーズ": ("2023", "3000", 90)})
    project.write_study([WORK], weeks=2)
    project.run_command("crawl")
    assert read_weekly_views(project) == [None, None]


def test_days_under_former_title_that_is_a_disambiguation_are_null(project, sites):
    article = "星の本 (小説)"
    views = {article: ("2020-01-22", "3000", 100), "ほしぼん": ("2015", "3000", 1)}
    serve_pageviews(sites, MockWikipedia([article], ["星の本"], {"ほしぼん": article}), views)
    project.write_study([{**WORK, "article": article}], weeks=4)
    project.run_command("crawl")
    assert read_weekly_views(project) == [None, None, None, 707]
    assert project.select_rows("select min(views) from daily_views") == [(101,)]
    assert (
        "1-3 (no row matches the book; the article had no views"
        in project.run_command("status").stdout
    )


def test_rename_during_study_keeps_the_query(project, sites):
    serve_pageviews(sites, MockWikipedia(["星の本"]), {})
    project.write_study([WORK])
    project.run_command("crawl", "--only", "wikipedia")
    with open_transaction(project.db) as connection:
        lookup = Observation("article", "wikipedia", "星の本", {}, "2999-01-01T00:00:00Z")
        observation_id = save_observation(
            connection, lookup, crawl_id=save_crawl(connection, "wikipedia")
        )
        row = ("article", "星の本シリーズ", "2010-05-06", '["星の本"]')
        save_parse(connection, observation_id, Parse("ok", {"article_rows": [row]}), 1)
        update_derived_state(connection)
    assert project.select_rows("select article, query from works") == [("星の本シリーズ", "星の本")]


@pytest.mark.parametrize(
    ("moves", "expected_views"),
    [
        ([("2020-01-13T10:00:00Z", "旧題", "星の本")], [None, None, 35000]),
        (
            [("2020-01-08T10:00:00Z", "旧題", "仮題"), ("2020-01-13T10:00:00Z", "仮題", "星の本")],
            [None, 35000, 35000],
        ),
        (
            [("2020-01-13T10:00:00Z", "仮題", "一時"), ("2020-01-13T10:01:00Z", "一時", "星の本")],
            [35000, 35000, 35000],
        ),
    ],
    ids=["lost title", "lost title before a redirect", "swap through a temporary title"],
)
def test_move_log_masks_days_under_lost_title(project, sites, moves, expected_views):
    wiki = MockWikipedia(["星の本"], ["旧題"], {"仮題": "星の本"}, moves)
    serve_pageviews(sites, wiki, {"星の本": ("2015", "3000", 5000)})
    project.write_study([WORK], weeks=3)
    project.run_command("crawl")
    assert read_weekly_views(project) == expected_views
    if None in expected_views:
        last_day = moves[0][0][:10]
        assert project.select_rows("select * from daily_views where day <= ?", last_day) == []
        assert f"until {last_day} the article was 旧題" in project.run_command("status").stdout
