"""Read searches, their results and their targets as DataFrames.

Creating Python objects for millions of rows costs more than selecting them, so SQLite
concatenates each column into one value, and Arrow splits it. Hits are not read from the view
`hit_rows`: each distinct result is read once, and NumPy repeats it.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from importlib import import_module
from typing import Any, NamedTuple

lazy import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa
lazy from numpy.typing import NDArray

from rankdrift.core.json_codec import decode_json
from rankdrift.core.list_anomaly import HISTORY_LENGTH
from rankdrift.db.column_blobs import (
    build_concat_sql,
    decode_id_lists,
    decode_integers,
    decode_texts,
)
from rankdrift.db.queries.search_details import read_search_details
from rankdrift.db.reading import Reading
from rankdrift.db.storage.results import NO_HIT, format_result_ids
from rankdrift.db.storage.views import build_engine_expression, build_location_expression
from rankdrift.db.storage.writer import to_json

_SEARCH_KEY_COLUMNS = (
    "query",
    "observed_at",
    "engine",
    "language",
    "country",
    "location",
    "device",
    "source",
)
_SEARCH_TEXT_COLUMNS = (*_SEARCH_KEY_COLUMNS, "miss_state")
_NO_CONDITION = "true"
# `live_searches` tests the parse and the later imports for each row, which triples a full scan.
_ALL_SEARCHES_SUBQUERY = f"""(
    select s.*, s.seq as search_seq, {build_engine_expression("s")} as engine,
        {build_location_expression("s")} as location
    from live_parses p cross join search_rows s on s.parse_id = p.parse_id
)"""


class SearchHistory(NamedTuple):
    """The first four arguments of `rankdrift.analysis.drift.drift`."""

    # Quoted, so that pandas is imported during the query, not at class creation.
    results: "pd.DataFrame"  # noqa: UP037
    searches: "pd.DataFrame"  # noqa: UP037
    tracked: "pd.DataFrame"  # noqa: UP037
    articles: "pd.DataFrame"  # noqa: UP037


def read_search_history(
    reading: Reading,
    *,
    queries: Sequence[str] = (),
    since: date | None = None,
    until: date | None = None,
    with_context: bool = False,
) -> SearchHistory:
    """Read the searches and results that `rankdrift.analysis.drift.drift` analyzes.

    Args:
        reading: The open database or snapshot.
        queries: The queries to read; all if empty.
        since: The first UTC date to read, inclusive.
        until: The last UTC date to read, inclusive.
        with_context: Whether to add the nearest searches outside `since` and `until`, with
            `is_context` true, so that a list at either end of the period is still tested against
            its history.

    Returns:
        The frames results, searches, tracked and articles. The first two are empty if no search
        matches.

    Example:
        ::

            with reading("rankdrift.db") as data:
                result = drift(*read_search_history(data))
    """
    conditions = [_NO_CONDITION]
    if queries:
        conditions.append("query in (select value from json_each(:queries))")
    parameters = {
        "queries": to_json(list(queries)),
        "since": str(since or date.min),
        "until": str(until or date.max),
    }
    if since or until:
        if with_context:
            parameters |= _widen_period(reading, conditions[-1], parameters)
        conditions.append("observed_at >= :since and observed_at <= :until || 'U'")
    with ThreadPoolExecutor(1) as pool:
        # SQLite and Arrow release the GIL, so the worker's tasks overlap this thread's.
        pandas_task = pool.submit(import_module, "pandas")
        id_blob, rank_blob, list_blob, *blobs = _read_search_blobs(
            reading, " and ".join(conditions), parameters
        )
        pandas_task.result()
        search_ids = decode_integers(id_blob)
        order = np.argsort(search_ids, kind="stable")
        search_task = pool.submit(_decode_searches, search_ids, blobs, order)
        first_ranks, id_lists = decode_integers(rank_blob), decode_id_lists(list_blob)
    searches, duplicate_ids = search_task.result()
    if replaced_ids := _read_replaced_ids(reading, duplicate_ids):
        is_live = ~searches["search_id"].isin(replaced_ids).to_numpy()
        searches, order = searches[is_live].reset_index(drop=True), order[is_live]
    searches["corrected_query"] = searches["search_id"].map(_read_corrections(reading))
    searches = searches.assign(**read_search_details(reading.connection, searches["search_id"]))
    if with_context:
        times = searches["observed_at"].cat
        is_selected = times.categories.to_series().between(
            str(since or date.min), f"{until or date.max}U"
        )
        searches["is_context"] = ~is_selected.to_numpy(bool)[times.codes]
    results = _decode_hits(reading, search_ids[order], first_ranks[order], id_lists.take(order))
    tracked = reading.read_frame("select query, target from query_targets order by 1, 2")
    return SearchHistory(results, searches, tracked, _read_articles(reading))


def _read_search_blobs(
    reading: Reading, condition: str, parameters: dict[str, str]
) -> tuple[bytes | None, ...]:
    """Return search_id, first_rank, result_ids, depth, has_ai_overview and the texts, as blobs.

    They may include searches that a later import replaced.
    """
    source = _ALL_SEARCHES_SUBQUERY if condition == _NO_CONDITION else "live_searches"
    aggregates = build_concat_sql(
        "parse_id << 32 | search_seq",
        "ifnull(first_rank, 0)",
        f"ifnull(result_ids, '[{NO_HIT}]')",
        "depth",
        "ifnull(has_ai_overview, -1)",
        *_SEARCH_TEXT_COLUMNS,
    )
    return reading.connection.execute(
        f"""select {aggregates} from {source}
        left join hit_list_rows using (parse_id, search_seq) where {condition}""",
        parameters,
    ).fetchone()


def _decode_searches(
    search_ids: NDArray[np.int64], blobs: Sequence[bytes | None], order: NDArray[np.int64]
) -> tuple[pd.DataFrame, list[int]]:
    """Return the searches in `order`, and the ids of those whose key is not unique.

    `blobs` are depth, has_ai_overview and the texts.
    """
    depths, overview_flags = map(decode_integers, blobs[:2])
    columns = {"search_id": search_ids, "depth": depths}
    columns["has_ai_overview"] = np.where(overview_flags < 0, np.nan, overview_flags)
    texts = dict(zip(_SEARCH_TEXT_COLUMNS, map(decode_texts, blobs[2:]), strict=True))
    searches = pa.table(columns | texts).take(order).to_pandas()
    key_columns = [name for name in _SEARCH_KEY_COLUMNS if len(texts[name].dictionary) > 1]
    is_duplicate = searches.duplicated(key_columns or ["query"], keep=False)
    return searches, searches["search_id"][is_duplicate].tolist()


def _read_replaced_ids(reading: Reading, candidate_ids: list[int]) -> list[int]:
    """Return the `candidate_ids` that are not in `live_searches`."""
    rows = reading.connection.execute(
        """select k.value from json_each(?) k where not exists (select 1 from live_searches
            where parse_id = k.value >> 32 and search_seq = k.value & 4294967295)""",
        [to_json(candidate_ids)],
    )
    return [search_id for (search_id,) in rows]


def _widen_period(reading: Reading, condition: str, parameters: dict[str, str]) -> dict[str, str]:
    """Return `since` and `until`, each moved outward by HISTORY_LENGTH days that have a search."""
    widened = dict(parameters)
    for bound, clause in (
        ("since", "observed_at < :since order by observed_at desc"),
        ("until", "observed_at > :until || 'U' order by observed_at"),
    ):
        sql = f"select observed_at from searches where {condition} and {clause} limit 1"
        for _ in range(HISTORY_LENGTH):
            if row := reading.connection.execute(sql, widened).fetchone():
                widened[bound] = row[0][:10]
    return widened


def _read_corrections(reading: Reading) -> pd.Series:
    sql = "select parse_id << 32 | search_seq, corrected_query from corrected_queries"
    return pd.Series(dict(reading.connection.execute(sql).fetchall()), dtype=str)


def _read_articles(reading: Reading) -> pd.DataFrame:
    return reading.read_frame(
        """select distinct w.query, w.article, json_extract(a.value, '$.host') as host,
            t.value as title
        from works w join live_decisions a on a.kind = 'article' and a.key = w.article,
            json_each(a.value, '$.titles') t
        where w.query is not null order by 1, 2, 4"""
    )


def _decode_hits(
    reading: Reading,
    search_ids: NDArray[np.int64],
    first_ranks: NDArray[np.int64],
    id_lists: pa.ListArray,
) -> pd.DataFrame:
    """Return one row per hit. `id_lists` has each search's result ids."""
    result_ids, offsets = id_lists.flatten().to_numpy(), id_lists.offsets.to_numpy()
    hit_search_ids = np.repeat(search_ids, np.diff(offsets))
    ranks = np.repeat(first_ranks - offsets[:-1], np.diff(offsets))
    ranks += np.arange(len(ranks), dtype=np.int32)
    if not (has_hit := result_ids != NO_HIT).all():
        result_ids, hit_search_ids, ranks = (
            column[has_hit] for column in (result_ids, hit_search_ids, ranks)
        )
    results = _read_results(reading, result_ids)
    columns = {"search_id": hit_search_ids, "search_rank": ranks, **results}
    columns |= _read_cards(reading, hit_search_ids, ranks, results["url"].isna(), results["host"])
    columns["snippet_chars"] = columns.pop("snippet_chars")
    return pd.DataFrame(columns, copy=False)


def _read_results(reading: Reading, result_ids: NDArray[np.int32]) -> dict[str, Any]:
    """Return url and snippet_chars for `result_ids` and, without a URL, host and article."""
    is_used = np.zeros(result_ids.max(initial=0) + 1, bool)
    is_used[result_ids] = True
    aggregates = build_concat_sql("r.id", "ifnull(snippet_chars, -1)", "ifnull(url_id, 0)")
    ids, chars, url_ids, cards_json = reading.connection.execute(
        f"""select {aggregates}, json_group_array(json_array(r.id, host, article))
            filter (where url_id is null)
        from json_each(?) k cross join results r on r.id = k.value""",
        [format_result_ids(np.flatnonzero(is_used).tolist())],
    ).fetchone()
    used_ids, char_counts = decode_integers(ids), decode_integers(chars)
    snippet_chars = np.full(len(is_used), np.nan)
    snippet_chars[used_ids] = np.where(char_counts < 0, np.nan, char_counts)
    card_ids, hosts, articles = np.array(decode_json(cards_json), object).reshape(-1, 3).T
    url_codes, distinct_url_ids = pd.factorize(decode_integers(url_ids))
    rows = reading.connection.execute(
        """select (select nullif(text, '') from texts where id = k.value)
        from json_each(?) k order by k.rowid""",
        [format_result_ids(distinct_url_ids.tolist())],
    )
    urls = pd.Series([url for (url,) in rows], dtype=str).take(url_codes)
    columns = {
        name: _scatter_texts(texts, indexes, len(is_used))[result_ids]
        if len(indexes)
        else _scatter_texts(texts, indexes, len(result_ids))
        for name, texts, indexes in (
            ("url", urls, used_ids),
            ("host", hosts, card_ids),
            ("article", articles, card_ids),
        )
    }
    return {**columns, "snippet_chars": snippet_chars[result_ids]}


def _read_cards(
    reading: Reading,
    search_ids: NDArray[np.int64],
    ranks: NDArray[np.int64],
    lacks_url: NDArray[np.bool_],
    hosts: pd.Categorical,
) -> dict[str, Any]:
    """Return site_name and is_host_inferred, which are set only for hits without a URL."""
    indexes = np.flatnonzero(lacks_url)
    keys = np.column_stack([search_ids[indexes] >> 32, search_ids[indexes] & 2**32 - 1])
    rows = reading.connection.execute(
        """select k.key, site_name, display_url is null from json_each(?) k cross join card_rows
        on (parse_id, search_seq, rank) = (k.value ->> 0, k.value ->> 1, k.value ->> 2)""",
        [to_json(np.column_stack([keys, ranks[indexes]]).tolist())],
    ).fetchall()
    offsets, site_names, lacks_display_url = np.array(rows, object).reshape(-1, 3).T
    indexes = indexes[offsets.astype(np.int64)]
    has_host = hosts.codes[indexes] >= 0
    is_host_inferred = np.zeros(len(ranks), bool)
    is_host_inferred[indexes] = has_host & lacks_display_url.astype(bool)
    return {
        "site_name": _scatter_texts(site_names[~has_host], indexes[~has_host], len(ranks)),
        "is_host_inferred": is_host_inferred,
    }


def _scatter_texts(texts: Any, indexes: NDArray[Any], length: int) -> pd.Categorical:
    """Return a column of `length` rows that has `texts` at `indexes`, and is missing elsewhere."""
    text_codes, categories = pd.factorize(pd.Series(texts, dtype=str))
    codes = np.full(length, -1, np.min_scalar_type(-len(categories) - 1))
    codes[indexes.astype(np.int64)] = text_codes
    return pd.Categorical.from_codes(codes, categories, validate=False)
