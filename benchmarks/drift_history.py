"""Generate a long search history."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np

from rankdrift.db.storage.connection import open_transaction
from rankdrift.db.storage.records import Observation, Parse
from rankdrift.db.storage.writer import save_crawl, save_observation, save_parse

QUERIES = 1000
DAYS = 365
RESULTS = 10
PAGES = 16
SNIPPET = "Generated words that stand in for the snippet of a search result, at its length. " * 2


def build_hits(query_index: int) -> list[tuple]:
    hits = []
    for page_index in range(PAGES):
        host = (
            f"www.site{(query_index * 7 + page_index * 131) % 3000}.example"
            if page_index
            else "en.wikipedia.org"
        )
        url = f"https://{host}/wiki/Generated_page_{query_index}_{page_index}"
        article = None if page_index else f"Generated page {query_index} 0"
        snippet = SNIPPET[: 120 + 2 * page_index]
        title = f"Generated page {page_index} about query {query_index} - a site"
        hits.append(("organic", host, article, len(snippet), url, title, snippet))
    return hits


def generate(path: Path, query_count: int, day_count: int) -> None:
    """Write `query_count` queries for `day_count` days to the database at `path`.

    Each search is one observation, as in a daily crawl. One query in five has a step in its rank.
    """
    generator = np.random.default_rng(1)
    hits = [build_hits(query) for query in range(query_count)]
    latent_ranks = generator.uniform(0, PAGES, (query_count, PAGES))
    latent_ranks[:, 0] = generator.uniform(0, 8, query_count)
    step_days = generator.integers(0, 5 * day_count, query_count)
    with open_transaction(path) as connection:
        for day in range(day_count):
            latent_ranks[step_days == day, 0] += 4
            orders = np.argsort(latent_ranks + generator.normal(0, 0.8, latent_ranks.shape))[
                :, :RESULTS
            ].tolist()
            observed_at = f"{date(2025, 1, 1) + timedelta(day)}T03:00:00Z"
            crawl_id = save_crawl(connection, "search")
            for query, order in enumerate(orders):
                text = f"generated query {query}"
                context = (text, "en", "us", "desktop", "serper", observed_at)
                rows = {
                    "search_rows": [(0, *context, RESULTS, RESULTS, "absent", 0, 0, 0)],
                    "hit_rows": [(0, rank, *hits[query][page]) for rank, page in enumerate(order)],
                }
                observation = Observation("search", "serper", text, {}, observed_at)
                observation_id = save_observation(connection, observation, crawl_id=crawl_id)
                save_parse(connection, observation_id, Parse("ok", rows), 1)
