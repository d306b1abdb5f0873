"""An in-process Datasette client, and a writer of synthetic searches."""

import asyncio
from urllib.parse import urlencode

from selectolax.lexbor import LexborHTMLParser

from rankdrift.core.urls import parse_url
from rankdrift.db.storage.connection import open_transaction
from rankdrift.db.storage.records import EngineRow, HitRow, Observation, Parse, SearchRow
from rankdrift.db.storage.writer import save_crawl, save_observation, save_parse


class Client:
    def __init__(self, datasette, database="rankdrift"):
        self.datasette, self.database = datasette, database

    def get(self, path, /, **parameters):
        """Request `path`, which is relative to the database unless it starts with a slash."""
        url = path if path.startswith("/") else f"/{self.database}/{path}"
        if parameters:
            url += f"?{urlencode(parameters)}"
        return asyncio.run(self.datasette.client.get(url))

    def get_page(self, path, /, **parameters):
        response = self.get(path, **parameters)
        assert response.status_code == 200, response.text
        return LexborHTMLParser(response.text)

    def get_texts(self, selector, path, /, **parameters):
        nodes = self.get_page(path, **parameters).css(selector)
        return [" ".join(node.text().split()) for node in nodes]

    def get_rows(self, name, /, **parameters):
        response = self.get(f"{name}.json", _shape="array", **parameters)
        assert response.status_code == 200, response.text
        return response.json()

    def execute_sql(self, sql):
        return self.get(f"/{self.database}.json", sql=sql).json()["rows"]


def store_results(
    path, day, results, *, query="q", country="jp", miss="absent", depth=10, engine=None
):
    """Store one search on `day`. Each of `results` is a URL or (url, title, snippet)."""
    observed_at = f"{day}T12:00:00Z"
    hits = [
        HitRow(0, rank, "organic", *parse_url(url or ""), len(snippet or ""), url, title, snippet)
        for rank, result in enumerate(results)
        for url, title, snippet in [result if isinstance(result, tuple) else (result, None, None)]
    ]
    search = SearchRow(
        0, query, "ja", country, "desktop", "browser", observed_at, depth, len(hits), miss
    )
    outcome = miss if miss in ("blocked", "failed") else "ok"
    with open_transaction(path) as connection:
        observation = Observation("search", "browser", query, {}, observed_at)
        crawl_id = save_crawl(connection, "browser")
        observation_id = save_observation(connection, observation, crawl_id=crawl_id)
        rows = {"search_rows": [search], "hit_rows": hits}
        parse = Parse(outcome, rows | ({"engine_rows": [EngineRow(0, engine)]} if engine else {}))
        save_parse(connection, observation_id, parse, 1)
