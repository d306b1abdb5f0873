"""Validate the input frames, and encode their values as integers."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankdrift.analysis.drift.columns import (
    SECONDS_PER_DAY,
    CodeArray,
    IntArray,
    encode_texts,
    map_codes,
    parse_integers,
    parse_ranks,
    parse_snippet_chars,
    parse_times,
)
from rankdrift.analysis.frames import require_columns
from rankdrift.core.engines import DEFAULT_ENGINE
from rankdrift.core.ranks import MAX_POSITION, is_complete_list
from rankdrift.core.urls import SIMPLE_URL_PATTERN, SPECIAL_URL_PATTERN, canonicalize_url, parse_url
from rankdrift.errors import InputError

LIST_KEYS = ["query", "engine", "language", "country", "location", "device", "source"]
# From least to most informative.
STATES = ["failed", "blocked", "suspect", "unknown", "absent", "ranked"]
FAILED, BLOCKED, SUSPECT, UNKNOWN, ABSENT, RANKED = range(6)
_MISS_STATES = ["failed", "blocked", "unknown", "absent"]
_CASE_INSENSITIVE_KEYS = ("engine", "language", "country", "device")


@dataclass(frozen=True)
class History:
    """Searches and their hits, with text values encoded as indexes. A code of -1 is unknown.

    Attributes:
        lists: One row per distinct combination of `LIST_KEYS`, sorted.
        searches: The columns list, time, day, depth, miss_state, is_context, first_hit (an index
            into `hits`) and identified_count (the number of leading hits that have a URL, a host
            or a site name).
        hits: The columns search, rank, host, url, label, is_host_inferred and snippet_chars,
            sorted by search and rank.
        hosts: The value of each host code.
        urls: The value of each URL code.
        labels: The value of each label code. Only a hit without a URL has a label: its Wikipedia
            article if it has a host, and otherwise its site name.
    """

    lists: pd.DataFrame
    searches: pd.DataFrame
    hits: pd.DataFrame
    hosts: list[str]
    urls: pd.Index
    labels: list[str]


def encode_history(results: pd.DataFrame, searches: pd.DataFrame | None) -> History:
    """Validate and encode `results` and `searches`, as described in `drift`.

    If `searches` is None, the searches are derived from the rows of `results`.
    """
    require_columns(results, ["url"], "table of results")
    if (results if searches is None else searches).empty:
        raise InputError("There are no searches to analyse.")
    ranks = parse_ranks(results)
    with ThreadPoolExecutor(1) as pool:
        # A pandas object is not thread-safe, so the worker gets its own shallow copy.
        encoded_searches = pool.submit(_encode_searches, results.copy(deep=False), searches)
        url_codes, urls = _encode_urls(results["url"])
        host_codes, hosts = _encode_hosts(results, url_codes, urls)
        label_codes, labels = _encode_labels(results, url_codes, host_codes)
    lists, search_rows, search_indexes = encoded_searches.result()
    columns = {"search": search_indexes, "rank": ranks, "host": host_codes, "url": url_codes}
    columns |= {"label": label_codes, "is_host_inferred": _flag_inferred_hosts(results, url_codes)}
    hits = pd.DataFrame({**columns, "snippet_chars": parse_snippet_chars(results)}, copy=False)
    is_unranked = hits["rank"].to_numpy() < 0
    unranked_searches = hits["search"].to_numpy()[is_unranked]
    if len(unranked_searches):
        hits = hits[~is_unranked].reset_index(drop=True)
    hits = _sort_hits(hits, lists, search_rows)

    hit_counts = np.bincount(hits["search"].to_numpy(), minlength=len(search_rows))
    first_hit = np.cumsum(hit_counts) - hit_counts
    search_rows = search_rows.assign(
        day=search_rows["time"] // SECONDS_PER_DAY,
        first_hit=first_hit,
        identified_count=_count_identified_hits(hits, first_hit, hit_counts),
    )
    if searches is None:
        search_rows = search_rows.assign(
            **_infer_search_coverage(hits, hosts, hit_counts, unranked_searches)
        )
    else:
        search_rows = search_rows.assign(
            depth=parse_integers(searches["depth"], 0), miss_state=_encode_miss_states(searches)
        )
    search_rows["is_context"] = False
    if searches is not None and "is_context" in searches:
        search_rows["is_context"] = searches["is_context"].to_numpy(bool)
    return History(lists, search_rows, hits, hosts, urls, labels)


def to_dates(days: IntArray) -> NDArray[np.datetime64]:
    """Convert `days` since the Unix epoch to timestamps."""
    return (days * SECONDS_PER_DAY).astype("datetime64[s]")


def flag_run_ends(*keys: IntArray) -> NDArray[np.bool_]:
    """Return a mask of the last row of each run of rows with equal `keys`."""
    is_last = np.ones(len(keys[0]), bool)
    is_last[:-1] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return is_last


def _encode_searches(
    results: pd.DataFrame, searches: pd.DataFrame | None
) -> tuple[pd.DataFrame, pd.DataFrame, IntArray]:
    """Return the lists, each search's list and time, and the search index of each of `results`."""
    if searches is None:
        require_columns(results, ["query"], "table of results")
        lists, list_ids = _encode_lists(results)
        rows = pd.DataFrame({"list": list_ids, "time": parse_times(results)})
        search_indexes = rows.groupby(["list", "time"], sort=False).ngroup().to_numpy()
        return lists, rows.drop_duplicates(ignore_index=True), search_indexes
    require_columns(searches, ("search_id", "query", "depth", "miss_state"), "table of searches")
    require_columns(results, ["search_id"], "table of results")
    lists, list_ids = _encode_lists(searches)
    search_indexes = _get_search_indexes(results, searches)
    return lists, pd.DataFrame({"list": list_ids, "time": parse_times(searches)}), search_indexes


def _count_identified_hits(
    hits: pd.DataFrame, first_hit: IntArray, hit_counts: IntArray
) -> IntArray:
    """Return each search's number of hits before the first skipped rank or unidentified hit."""
    search, rank, url, host, label = (
        hits[key].to_numpy() for key in ("search", "rank", "url", "host", "label")
    )
    is_break = (url < 0) & (host < 0) & (label < 0)
    follows_skipped_rank = np.zeros(len(hits), bool)
    follows_skipped_rank[1:] = rank[1:] - rank[:-1] != 1
    starts = first_hit[hit_counts > 0]
    follows_skipped_rank[starts] = rank[starts] != 0
    rows = np.flatnonzero(is_break | follows_skipped_rank)
    counts = hit_counts.copy()
    np.minimum.at(counts, search[rows], rows - first_hit[search[rows]])
    return counts


def _encode_urls(column: pd.Series) -> tuple[CodeArray, pd.Index]:
    """Return codes into the distinct canonical URLs of `column`, with -1 for a missing URL."""
    codes, urls = encode_texts(column)
    needs_parsing = ~urls.str.fullmatch(SIMPLE_URL_PATTERN) | urls.str.contains(SPECIAL_URL_PATTERN)
    raw_urls = urls[needs_parsing].tolist()
    canonical_urls = [canonicalize_url(url) for url in raw_urls]
    if canonical_urls == raw_urls:
        return codes, urls
    values = urls.to_numpy(object, copy=True)
    values[needs_parsing] = canonical_urls
    merged_codes, urls = pd.factorize(pd.Index(values, dtype=str))
    return map_codes(codes, merged_codes), urls


def _encode_labels(
    results: pd.DataFrame, url_codes: CodeArray, host_codes: CodeArray
) -> tuple[CodeArray, list[str]]:
    """Return codes into the articles and site names that identify hits without a URL."""
    codes = np.full(len(results), -1, np.int32)
    labels: list[str] = []
    for column, is_selected in (("article", host_codes >= 0), ("site_name", host_codes < 0)):
        if column in results and (rows := is_selected & (url_codes < 0)).any():
            column_codes, texts = encode_texts(results[column][rows])
            codes[rows] = np.where(column_codes < 0, -1, column_codes + len(labels))
            labels += [normalize("NFC", text) for text in texts.tolist()]
    return codes, labels


def _encode_lists(frame: pd.DataFrame) -> tuple[pd.DataFrame, IntArray]:
    """Return the sorted distinct `LIST_KEYS` of `frame`, and each row's index into them."""
    list_ids = np.zeros(len(frame), np.int64)
    encoded = {
        key: encode_texts(frame[key], to_lower=key in _CASE_INSENSITIVE_KEYS)
        for key in LIST_KEYS
        if key in frame
    }
    if "engine" in encoded:
        codes, engines = encoded["engine"]
        merged_codes, engines = pd.factorize(engines.insert(len(engines), DEFAULT_ENGINE))
        encoded["engine"] = merged_codes[codes], engines  # code -1 selects the appended default
    if (encoded["query"][0] < 0).any():
        raise InputError("A row has no query: the query column must not be blank.")
    for codes, texts in encoded.values():
        list_ids, distinct_ids = pd.factorize(list_ids * (len(texts) + 1) + codes + 1)
    sample_rows = np.empty(len(distinct_ids), np.int64)
    sample_rows[list_ids] = np.arange(len(frame))
    labels = {
        key: np.append(texts, "")[codes[sample_rows]] for key, (codes, texts) in encoded.items()
    }
    labels.setdefault("engine", np.full(len(sample_rows), DEFAULT_ENGINE))
    lists = pd.DataFrame({key: labels.get(key, "") for key in LIST_KEYS}, dtype=str)
    lists = lists.sort_values(LIST_KEYS)
    return lists.reset_index(drop=True), np.argsort(lists.index.to_numpy())[list_ids]


def _infer_search_coverage(
    hits: pd.DataFrame, hosts: list[str], hit_counts: IntArray, unranked_searches: IntArray
) -> dict[str, IntArray]:
    """Return each search's depth and miss_state, inferred from `hits` as in `import ranks`."""
    search = hits["search"].to_numpy()
    depth = np.zeros(len(hit_counts), np.int64)
    np.maximum.at(depth, search, hits["rank"].to_numpy() + 1)
    sites, _ = pd.factorize(pd.Series([*(host.removeprefix("www.") for host in hosts), ""]))
    precedes_other_site = ~flag_run_ends(search) & flag_run_ends(sites[hits["host"].to_numpy()])
    is_complete = is_complete_list(
        result_count=hit_counts,
        depth=depth,
        has_unranked_row=np.bincount(unranked_searches, minlength=len(hit_counts)) > 0,
        has_multiple_sites=np.bincount(search[precedes_other_site], minlength=len(hit_counts)) > 0,
    )
    return {"depth": depth, "miss_state": np.where(is_complete, ABSENT, UNKNOWN)}


def _get_search_indexes(results: pd.DataFrame, searches: pd.DataFrame) -> IntArray:
    """Return the row index in `searches` of each row of `results`."""
    ids = pd.Index(searches["search_id"])
    if not ids.is_unique:
        raise InputError(f"Two searches have the same search_id, {ids[ids.duplicated()][0]}.")
    result_ids = results["search_id"]
    # The results of a search are usually adjacent, so each run of equal ids is looked up once.
    is_last = np.ones(len(results), bool)
    if result_ids.dtype == np.int64:
        is_last = flag_run_ends(result_ids.to_numpy())
    last_rows = np.flatnonzero(is_last)
    indexes = ids.get_indexer(result_ids.array[last_rows])
    if (indexes < 0).any():
        unknown_id = result_ids.iloc[last_rows[indexes < 0][0]]
        raise InputError(f"A result has search_id {unknown_id}, which no search has.")
    return np.repeat(indexes, np.diff(last_rows, prepend=-1))


def _encode_miss_states(searches: pd.DataFrame) -> IntArray:
    invalid_states = searches["miss_state"][~searches["miss_state"].isin(_MISS_STATES)]
    if not invalid_states.empty:
        raise InputError(
            f"miss_state must be one of {', '.join(_MISS_STATES)}, not {invalid_states.iloc[0]!r}."
        )
    return pd.Index(STATES).get_indexer(searches["miss_state"])


def _encode_hosts(
    results: pd.DataFrame, url_codes: CodeArray, urls: pd.Index
) -> tuple[CodeArray, list[str]]:
    """Return codes into the distinct hosts, from each URL or else from the `host` column."""
    values, codes = urls, url_codes
    if "host" in results and (lacks_url := url_codes < 0).any():
        card_codes, card_hosts = encode_texts(results["host"][lacks_url])
        values, codes = urls.append(card_hosts), url_codes.copy()
        codes[lacks_url] = np.where(card_codes < 0, -1, card_codes + len(urls))
    # Strip the paths first: there are far fewer distinct origins to parse than URLs.
    origin_codes, origins = pd.factorize(values.str.replace(r"([^/:])/.*", r"\1", regex=True))
    host_codes, hosts = encode_texts(
        pd.Series([parse_url(origin)[0] for origin in origins.tolist()], dtype=str)
    )
    return map_codes(codes, host_codes[origin_codes]), hosts.tolist()


def _flag_inferred_hosts(results: pd.DataFrame, url_codes: CodeArray) -> NDArray[np.bool_]:
    """Return a mask of the hits without a URL whose host was inferred from a site name."""
    if "is_host_inferred" not in results:
        return np.zeros(len(results), bool)
    return results["is_host_inferred"].to_numpy(bool, na_value=False) & (url_codes < 0)


def _sort_hits(hits: pd.DataFrame, lists: pd.DataFrame, searches: pd.DataFrame) -> pd.DataFrame:
    """Return `hits` sorted by search and rank, without duplicate rows."""
    search_indexes, ranks = hits["search"].to_numpy(), hits["rank"].to_numpy()
    previous, current = search_indexes[:-1], search_indexes[1:]
    if ((current > previous) | ((current == previous) & (ranks[1:] > ranks[:-1]))).all():
        return hits
    sort_key = search_indexes * (MAX_POSITION + 1) + ranks
    order = np.argsort(sort_key, kind="stable")
    hits, sort_key = hits.take(order), sort_key[order]
    is_kept = flag_run_ends(sort_key)
    conflicts = hits[flag_run_ends(sort_key, hits["url"].to_numpy()) & ~is_kept]
    if not conflicts.empty:
        search = searches.iloc[conflicts["search"].iloc[0]]
        raise InputError(
            f"{lists['query'][search['list']]!r} has two URLs at position "
            f"{conflicts['rank'].iloc[0] + 1} on {pd.Timestamp(search['time'], unit='s').date()}. "
            f"Distinguish the searches by one of: time, {', '.join(LIST_KEYS[1:])}."
        )
    return hits[is_kept].reset_index(drop=True)
