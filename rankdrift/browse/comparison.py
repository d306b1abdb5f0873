"""Comparison of two searches of one result list."""

import sqlite3
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from typing import NamedTuple
from unicodedata import normalize

import pandas as pd

from rankdrift.core.targets import Target, build_article_url, parse_target
from rankdrift.core.urls import get_site, is_in_domain
from rankdrift.db.queries.browsing_pages import Row, read_search_hits
from rankdrift.errors import InputError


class ComparedSearch(NamedTuple):
    search: Row
    hits: list[Row]
    """In a comparison each hit gains `other_rank`, its rank in the other search or None, and
    `is_absent_from_other`, which is true only if the other search was read to its rank and does
    not list its URL."""


def compare_searches(
    connection: sqlite3.Connection, searches: list[Row], before: str | None, after: str | None
) -> list[ComparedSearch]:
    """Return the two selected searches, oldest first, or one if there is no other to compare.

    `searches` must be sorted oldest first, each with `is_suspect`. `before` and `after` are dates
    or `observed_at` values, and default to the last two days with results.
    """
    later = _find_search(searches, after) if after else _select_best_search(searches)
    day = later["observed_at"][:10]
    if before:
        earlier = _find_search(searches, before)
    elif others := [search for search in searches if search["observed_at"] < day]:
        earlier = _select_best_search(others)
    else:
        earlier = searches[0]
    if earlier is later:
        return [ComparedSearch(later, read_search_hits(connection, later))]
    pair = sorted([earlier, later], key=lambda search: search["observed_at"])
    old, new = (ComparedSearch(search, read_search_hits(connection, search)) for search in pair)
    _annotate_hits(old, new)
    _annotate_hits(new, old)
    return [old, new]


def mark_hits(hits: list[Row], series: list[Row], articles: pd.DataFrame) -> None:
    """Set `is_target` and `listing_number` (2 for a URL's second listing) on each of `hits`.

    `series` holds the list's rows of `Drift.series`, and `articles` is `SearchHistory.articles`.
    """
    titles = {
        (row.article, row.host, normalize("NFC", str(row.title))) for row in articles.itertuples()
    }
    listing_counts: Counter[str] = Counter()
    for hit in hits:
        listing_counts[hit["url"]] += 1
        hit["listing_number"] = listing_counts[hit["url"]] if hit["url"] else 1
        hit["is_target"] = any(
            (row["article"], hit["host"], hit["article"]) in titles
            if row["article"]
            else _matches_target(hit, parse_target(row["target"]))
            for row in series
        )


def _matches_target(hit: Row, target: Target) -> bool:
    if not (hit["host"] and target.matches_host(hit["host"])):
        return False
    url = hit["url"] or (hit["article"] and build_article_url(hit["host"], hit["article"]))
    return target.matches_path(url) if url else not target.path


def _find_search(searches: list[Row], timestamp: str) -> Row:
    matches = [search for search in searches if search["observed_at"].startswith(timestamp)]
    if not matches:
        raise InputError(f"This list has no search on {timestamp}.")
    return _select_best_search(matches)


def _select_best_search(searches: list[Row]) -> Row:
    """Return the latest search, preferring one with results and then one that is not suspect."""
    return max(reversed(searches), key=lambda row: (row["result_count"] > 0, not row["is_suspect"]))


def _annotate_hits(side: ComparedSearch, other: ComparedSearch) -> None:
    get_key = _build_key_function([*side.hits, *other.hits])
    # A result that is listed twice pairs first with first, and second with second.
    ranks: dict[object, deque[int]] = defaultdict(deque)
    for hit in other.hits:
        ranks[get_key(hit)].append(hit["rank"])
    is_comparable = not (side.search["is_suspect"] or other.search["is_suspect"])
    known_depth = _get_known_depth(other)
    other_urls = {hit["url"] for hit in other.hits if hit["url"]}
    for hit in side.hits:
        key = get_key(hit)
        other_ranks = ranks[key] if key and is_comparable else None
        hit["other_rank"] = other_ranks.popleft() if other_ranks else None
        hit["is_absent_from_other"] = (
            other_ranks is not None
            and hit["other_rank"] is None
            and hit["rank"] < known_depth
            and hit["url"] not in other_urls
            and not any(_is_possible_match(hit, other_hit) for other_hit in other.hits)
        )


def _get_site_key(hit: Row) -> str | None:
    return get_site(hit["host"]) if hit["host"] else hit["site_name"]


def _build_key_function(hits: list[Row]) -> Callable[[Row], object]:
    """Return a function that keys a hit by the most precise identifier that its site's hits share.

    That is the URL, the Wikipedia article or the site, as in `drift`.
    """
    without_url = [hit for hit in hits if not hit["url"]]
    sites_without_url = {_get_site_key(hit) for hit in without_url}
    sites_without_article = {_get_site_key(hit) for hit in without_url if not hit["article"]}

    def get_key(hit: Row) -> object:
        site = _get_site_key(hit)
        if site is None or site not in sites_without_url:
            return hit["url"]
        return site, None if site in sites_without_article else hit["article"]

    return get_key


def _is_possible_match(hit: Row, other_hit: Row) -> bool:
    """Return whether two unpaired hits could be the same result, given a missing host."""
    if bool(hit["host"]) == bool(other_hit["host"]):
        return not (hit["host"] or other_hit["site_name"] or other_hit["url"])
    with_host, without_host = (hit, other_hit) if hit["host"] else (other_hit, hit)
    return not (without_host["site_name"] and is_in_domain(with_host["host"], "wikipedia.org"))


def _get_known_depth(side: ComparedSearch) -> int:
    """Return the number of leading ranks whose results are known."""
    contiguous_count = sum(hit["rank"] == index for index, hit in enumerate(side.hits))
    return max(
        contiguous_count, side.search["depth"] if side.search["miss_state"] == "absent" else 0
    )
