"""Which searches are due, and the request counts that `crawl --dry-run` estimates."""

import json
import re
from contextlib import contextmanager
from datetime import UTC, datetime

import time_machine

from rankdrift.core import clock
from rankdrift.crawler.parsers.search import parse_search
from rankdrift.crawler.planning.plan import Shard
from rankdrift.crawler.planning.searches import list_search_links, plan_search_jobs
from rankdrift.crawler.session import CrawlOptions, open_session
from rankdrift.db.storage.connection import begin_transaction
from rankdrift.db.storage.decisions import read_decisions, save_decisions
from rankdrift.db.storage.records import Fetch, Observation
from rankdrift.db.study.model import Study
from support.search_sites import (
    KEYS,
    build_results,
    build_service_body,
    build_wikipedia_result,
    create_service_handler,
    list_requested_searches,
    render_page,
)

MONDAY = datetime(2026, 1, 5, 12, tzinfo=UTC)
WORK = {"title": "Kino", "start": "2026-01-01"}


@contextmanager
def open_test_session(directory, shard="1/1", search=None, **settings):
    study = Study.model_validate({"search": {"source": "serpapi", **(search or {})}, **settings})
    with open_session(
        study, directory / "rankdrift.db", CrawlOptions(Shard.parse(shard))
    ) as session:
        yield session


def get_due_goals(session):
    session.commit_observations()
    return {job.subject: job.context["until"] for job in plan_search_jobs(session.plan)}


def store_search(session, query, results, has_next=True, status=200):
    (job,) = [job for job in plan_search_jobs(session.plan) if job.subject == query]
    body = json.dumps(build_service_body("serpapi", results, has_next)).encode()
    fetch = Fetch("", clock.get_timestamp(), status, {}, body, step="page 1")
    observation = Observation(
        "search", "serpapi", query, job.context, clock.get_timestamp(), [fetch]
    )
    session.add_observation(observation, parse_search(observation))
    session.commit_observations()


def set_article(session, *titles):
    """Store the decisions that the Wikipedia stage would make."""
    with begin_transaction(session.plan.connection) as connection:
        work = read_decisions(connection, "work")["Kino"]
        save_decisions(
            connection, "work", {"Kino": {**work, "article": titles[0], "query": "Kino"}}
        )
        article = {"host": "ja.wikipedia.org", "titles": titles, "created_on": "2020-01-01"}
        save_decisions(connection, "article", {titles[0]: article})


def test_title_search_is_reused_if_it_determines_the_rank(tmp_path):
    with open_test_session(tmp_path, works=[WORK]) as session:
        assert get_due_goals(session) == {"Kino": [[]]}
        store_search(
            session,
            "Kino",
            [build_wikipedia_result("Kino", "en"), build_wikipedia_result("Kino's_Journey")],
        )
        assert get_due_goals(session) == {}
        set_article(session, "Kino (novel)", "Kino's Journey")
        assert get_due_goals(session) == {}
        set_article(session, "Kino (film)")
        assert get_due_goals(session) == {"Kino": [["Kino (film)"]]}


def test_explicit_article_skips_title_search_and_tracked_title_has_no_goal(tmp_path):
    works = [WORK, {**WORK, "title": "B", "article": "B"}, {**WORK, "title": "C", "exclude": True}]
    with open_test_session(tmp_path, works=works, queries=[{"text": "Kino"}]) as session:
        assert get_due_goals(session) == {"Kino": []}


def test_query_is_due_for_each_period_and_setting(tmp_path):
    queries = [{"text": "q"}, {"text": "q", "target": "example.org"}]
    with time_machine.travel(MONDAY) as traveller:
        with open_test_session(tmp_path, queries=queries) as session:
            store_search(session, "q", [], status=500)
            store_search(session, "q", build_results(0, 3), has_next=False)
        for day, changed, is_due in [
            (11, {}, False),
            (11, {"country": "us"}, True),
            (11, {"search": {"device": "mobile"}}, True),
            (11, {"search": {"source": "serper"}}, True),
            (11, {"search": {"depth": 50}}, True),
            (12, {}, True),
            (31, {"search": {"every": "month"}}, False),
        ]:
            traveller.move_to(MONDAY.replace(day=day))
            with open_test_session(tmp_path, queries=queries, **changed) as session:
                assert bool(get_due_goals(session)) == is_due, (day, changed)


def test_shards_partition_the_searches(tmp_path):
    works = [{**WORK, "title": f"work {n}"} for n in range(9)]
    queries = [{"text": f"query {n}"} for n in range(9)]
    shard_queries = []
    for shard in ("1/2", "2/2"):
        with open_test_session(tmp_path, shard, works=works, queries=queries) as session:
            shard_queries.append(set(get_due_goals(session)))
    assert (
        all(shard_queries)
        and len(shard_queries[0]) + len(shard_queries[1])
        == len(shard_queries[0] | shard_queries[1])
        == 18
    )


def test_search_links_advance_with_each_imported_page(tmp_path, cli):
    def list_link_urls():
        with open_test_session(tmp_path, works=[WORK]) as session:
            set_article(session, "Kino")
            return [link.url for link in list_search_links(session.plan.connection, session.study)]

    first = "https://www.google.com/search?q=Kino&hl=ja&gl=jp"
    assert list_link_urls() == [first]
    (tmp_path / "1.html").write_bytes(render_page(build_results(0, 9), "Kino"))
    assert cli("import", "serp", "1.html").status == 0
    assert list_link_urls() == [f"{first}&start=10"]
    (tmp_path / "2.html").write_bytes(
        render_page([build_wikipedia_result("Kino")], "Kino", start=10)
    )
    assert cli("import", "serp", "2.html").status == 0
    assert list_link_urls() == []


def test_dry_run_bounds_the_request_count_and_writes_nothing(project, sites, cli):
    def read_bounds():
        rows = re.findall(r"^(\w+) +(\d+) +\d+ +(\w+)$", cli("crawl", "--dry-run").out, re.M)
        return {name: (int(low), float(high.replace("open", "inf"))) for name, low, high in rows}

    sites.override = create_service_handler(
        "serpapi", sites.mock_sites.build_search_results, size=8
    )
    settings = {"search": {"source": "serpapi"}, "chart": {"source": "oricon"}}
    project.write_study(**settings)
    estimated = read_bounds()
    assert sites.requests == [] and [file.name for file in project.directory.iterdir()] == [
        "study.toml"
    ]
    project.run_command("crawl", env=KEYS)
    actual = dict(project.select_rows("select source, count(*) from crawl_log group by 1"))
    assert actual.keys() == estimated.keys()
    assert all(estimated[name][0] <= actual[name] <= estimated[name][1] for name in actual)
    assert actual["serpapi"] == len(list_requested_searches(sites))
    assert "Nothing is due" in cli("crawl", "--dry-run").out

    before = project.db.read_bytes()
    project.write_study(**settings, queries=[{"text": "new"}])
    assert read_bounds()["serpapi"] == (1, 7)
    assert project.db.read_bytes() == before
