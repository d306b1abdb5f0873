"""Store synthetic searches whose results are URLs or cards without a URL."""

from typing import NamedTuple

from rankdrift.core.urls import parse_url
from rankdrift.db.storage.decisions import save_decisions
from rankdrift.db.storage.records import HitRow, Observation, Parse, SearchRow
from rankdrift.db.storage.writer import save_crawl, save_observation, save_parse

WIKIPEDIA_HOST = "ja.wikipedia.org"


class Card(NamedTuple):
    """A result without a URL. `is_host_inferred` means that it displays no URL either."""

    host: str | None = None
    article: str | None = None
    site_name: str | None = None
    is_host_inferred: bool = False


def store_results(
    connection, day, results, *, query="q", miss_state="absent", engine=None, corrected_query=None
):
    """Store one search on `day` of January 2024. Each of `results` is a URL or a `Card`."""
    time = f"2024-01-{day:02}T12:00:00Z"
    search = SearchRow(
        0, query, "ja", "jp", "desktop", "browser", time, 10, len(results), miss_state
    )
    rows = {"search_rows": [search], "hit_rows": [], "card_rows": []}
    for rank, result in enumerate(results):
        url = result if isinstance(result, str) else None
        card = Card(*parse_url(url)) if url else result
        hit = HitRow(0, rank, "organic", card.host, card.article, 40 + rank, url, "Title", None)
        rows["hit_rows"].append(hit)
        if not url:
            display_url = f"{card.host} › path" if card.host and not card.is_host_inferred else None
            rows["card_rows"].append((0, rank, display_url, card.site_name))
    if engine:
        rows["engine_rows"] = [(0, engine)]
    if corrected_query:
        rows["correction_rows"] = [(0, corrected_query)]
    observation = Observation("search", "browser", query, {}, time)
    crawl_id = save_crawl(connection, "browser")
    observation_id = save_observation(connection, observation, crawl_id=crawl_id)
    outcome = miss_state if miss_state in ("blocked", "failed") else "ok"
    save_parse(connection, observation_id, Parse(outcome, rows), 1)


def store_work(connection):
    """Store the work "Work", with the query "q" and the redirect "Old name"."""
    save_decisions(connection, "work", {"Work": {"article": "Work", "query": "q"}})
    article = {"host": WIKIPEDIA_HOST, "titles": ["Work", "Old name"]}
    save_decisions(connection, "article", {"Work": article})
