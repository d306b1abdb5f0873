"""Synthetic searches and pageviews, stored as a crawl stores them."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from rankdrift.core.urls import parse_url
from rankdrift.db.storage.records import Fetch, HitRow, Observation, Parse, SearchRow
from rankdrift.db.storage.writer import save_crawl, save_observation, save_parse


def build_hit_row(rank, url):
    """`url` may be None (an unresolved link), or (host,) for one that shows only its host."""
    if not isinstance(url, str):
        return HitRow(0, rank, "organic", url and url[0], None, 50, None, "A title", "A snippet")
    return HitRow(0, rank, "organic", *parse_url(url), 100 + rank, url, "A title", "A snippet")


def store_search(
    connection, observed_at, urls, *, query="q", miss="absent", depth=10, country="jp", body=None
):
    observed_at = observed_at if "T" in observed_at else f"{observed_at}T12:00:00Z"
    search = SearchRow(
        0, query, "ja", country, "desktop", "browser", observed_at, depth, len(urls), miss
    )
    rows = {"search_rows": [search], "hit_rows": [build_hit_row(*pair) for pair in enumerate(urls)]}
    fetch = Fetch("https://search.example/", observed_at, 200, body=body)
    observation = Observation("search", "browser", query, {}, observed_at, [fetch])
    crawl_id = save_crawl(connection, "search")
    observation_id = save_observation(connection, observation, crawl_id=crawl_id)
    outcome = miss if miss in ("blocked", "failed") else "ok"
    save_parse(connection, observation_id, Parse(outcome, rows), 1)
    return observation_id


def build_result_urls(url, rank, length=10):
    """Return `length` placeholder URLs, with `url` at `rank` unless that is None."""
    return [url if index == rank else f"https://site{index}.example/" for index in range(length)]


def store_views(connection, title, views, observed_at="2024-03-01T00:00:00Z", *, misread=False):
    """Store one day's pageviews with their response. `misread` stores an incorrect parse."""
    item = {"article": title, "timestamp": "2024010100", "views": views}
    body = json.dumps({"items": [item]}).encode()
    context = {"first_day": "2024-01-01", "last_day": "2024-01-01", "is_redirect": False}
    fetch = Fetch("https://views.example/", observed_at, 200, body=body, step="range")
    observation = Observation("pageviews", "wikimedia", title, context, observed_at, [fetch])
    crawl_id = save_crawl(connection, "pageviews")
    observation_id = save_observation(connection, observation, crawl_id=crawl_id)
    rows = {"view_rows": [("2024-01-01", views + 1000 * misread)]}
    save_parse(connection, observation_id, Parse("ok", rows), 0 if misread else 1)


def select_rows(path, query):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(query).fetchall()


def dump_database(path):
    with closing(sqlite3.connect(path)) as connection:
        return list(connection.iterdump())


def write_ranks(name, day, urls, query="q"):
    lines = [f"{day},{query},{position},{url}" for position, url in enumerate(urls, 1)]
    Path(name).write_text("\n".join(["date,query,position,url", *lines]))
    return name
