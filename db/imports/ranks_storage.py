"""Store an encoded ranks file, and compare its searches with those of earlier imports."""

import sqlite3
from collections.abc import Callable, Iterator
from itertools import batched, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankdrift.core.engines import infer_engine
from rankdrift.core.urls import canonicalize_url
from rankdrift.db.imports.ranks_file import RESULT_KEY, IndexArray, RanksFile, group_rows
from rankdrift.db.storage.records import EngineRow, SearchRow
from rankdrift.db.storage.results import NO_HIT, format_result_ids, intern_results
from rankdrift.db.storage.views import build_engine_expression, build_location_expression
from rankdrift.db.storage.writer import save_rows

_RESULTS_PER_BATCH = 32_768
_SEARCHES_PER_STATEMENT = 2048  # SQLite allows 32,766 parameters.
_HITS_QUERY = """select rank, canonicalize_url(url), title, snippet from hit_rows
    where parse_id = {0}.parse_id and search_seq = {0}.seq"""
_LIST_QUERY = """select first_rank, result_ids from hit_list_rows
    where parse_id = {0}.parse_id and search_seq = {0}.seq"""
_ABSENCES_QUERY = """select site from absence_rows
    where parse_id = {0}.parse_id and search_seq = {0}.seq"""
# Different ids can be the same hit: an earlier version stored URLs as the file spelled them.
_CHANGED_SEARCHES_QUERY = f"""
select s.seq, o.parse_id from search_rows s cross join search_rows o
on (o.parse_id, o.seq) = (
    select n.parse_id, n.seq from search_rows n indexed by search_rows_by_query
    where n.query = s.query and n.observed_at = s.observed_at and n.parse_id < s.parse_id
        and n.language = s.language and n.country = s.country and n.device = s.device
        and n.source = s.source
        and n.parse_id + 0 in (select parse_id from live_parses where import_id is not null)
        and {build_engine_expression("n")} = {build_engine_expression("s")}
        and {build_location_expression("n")} = {build_location_expression("s")}
    order by n.parse_id desc limit 1
)
where s.parse_id = ? and case
    when s.result_count != o.result_count then true
    when o.miss_state = 'unknown'
        and exists ({_ABSENCES_QUERY.format("o")} except {_ABSENCES_QUERY.format("s")}) then true
    when ({_LIST_QUERY.format("s")}) is ({_LIST_QUERY.format("o")}) then false
    else exists ({_HITS_QUERY.format("o")} except {_HITS_QUERY.format("s")})
end
order by s.seq
"""


def find_changed_searches(connection: sqlite3.Connection, parse_id: int) -> list[tuple[int, int]]:
    """Find the searches of a parse that differ from the newest earlier import of the same search.

    Args:
        connection: The database.
        parse_id: The parse of a ranks file.

    Returns:
        Pairs of a search's seq and the earlier import's parse id, in order of seq.
    """
    query = "select 1 from search_rows where parse_id < ? limit 1"
    if not connection.execute(query, [parse_id]).fetchone():
        return []
    connection.create_function("canonicalize_url", 1, lambda url: url and canonicalize_url(url))
    return connection.execute(_CHANGED_SEARCHES_QUERY, [parse_id]).fetchall()


def save_ranks(
    connection: sqlite3.Connection,
    parse_id: int,
    ranks: RanksFile,
    source: str,
    count_snippet_chars: Callable[[str], int | None],
) -> None:
    """Add the searches and hits of `ranks` to a parse.

    Args:
        connection: The database, in a write transaction.
        parse_id: The parse that owns the rows.
        ranks: The result of `encode_ranks`.
        source: The name of the exporting tool.
        count_snippet_chars: Returns the length of a snippet.
    """
    _save_searches(connection, parse_id, ranks.searches, source)
    save_rows(connection, parse_id, "absence_rows", sorted(ranks.absences.depths))
    if len(ranks.seqs):
        result_ids = _save_results(connection, ranks, count_snippet_chars)
        save_rows(connection, parse_id, "hit_list_rows", _iter_hit_lists(ranks, result_ids))


def _save_searches(
    connection: sqlite3.Connection, parse_id: int, searches: dict[str, NDArray[Any]], source: str
) -> None:
    seqs = np.arange(len(searches["date"]))
    columns = searches | {"seq": seqs, "search_seq": seqs, "observed_at": searches["date"]}
    columns["source"] = np.array([source] * len(seqs), object)
    has_engine_row = (searches["engine"] != infer_engine(source)) | (searches["location"] != "")
    for table, fields, indexes in (
        ("search_rows", SearchRow._fields, seqs),
        ("engine_rows", EngineRow._fields, seqs[has_engine_row]),
    ):
        names = [name for name in fields if name in columns]
        rows = zip(*(columns[name][indexes].tolist() for name in names), strict=True)
        save_rows(connection, parse_id, table, rows, names, batch_size=_SEARCHES_PER_STATEMENT)


def _save_results(
    connection: sqlite3.Connection,
    ranks: RanksFile,
    count_snippet_chars: Callable[[str], int | None],
) -> IndexArray:
    """Store each distinct result once, and return the result id of each hit."""
    groups, indexes = group_rows(ranks.hits.values())
    urls, snippets = ranks.hits["url"], ranks.hits["snippet"]
    hosts, articles = np.array(ranks.url_fields, object)[urls.codes[indexes]].T
    char_counts = [None if text is None else count_snippet_chars(text) for text in snippets.values]
    queries, *texts = (ranks.hits[name].decode_rows(indexes) for name in RESULT_KEY)
    snippet_chars = snippets._replace(values=char_counts).decode_rows(indexes)
    results = zip(queries, repeat("organic"), hosts, articles, snippet_chars, *texts, strict=False)
    ids: list[int] = []
    for batch in batched(results, _RESULTS_PER_BATCH, strict=False):
        ids += intern_results(connection, batch)
    return np.array(ids)[groups]


def _iter_hit_lists(ranks: RanksFile, result_ids: IndexArray) -> Iterator[tuple[int, int, str]]:
    """Yield search_seq, first_rank and result_ids for each search that has a hit."""
    starts = np.flatnonzero(np.diff(ranks.seqs, prepend=-1))
    hit_counts = np.diff(starts, append=len(ranks.seqs))
    first_positions = ranks.positions[starts]
    lengths = ranks.positions[starts + hit_counts - 1] - first_positions + 1
    ends = np.cumsum(lengths)
    elements = np.full(ends[-1], NO_HIT, np.int32)
    elements[np.repeat(ends - lengths - first_positions, hit_counts) + ranks.positions] = result_ids
    columns = ranks.seqs[starts], first_positions - 1, ends - lengths, ends
    for seq, first_rank, start, end in zip(*(column.tolist() for column in columns), strict=True):
        yield seq, first_rank, format_result_ids(elements[start:end].tolist())
