"""The dictionary encoding of hits: the tables `texts`, `results` and `hit_list_rows`.

The view `hit_rows` decodes them. The caller holds the transaction.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import batched, chain, count, groupby, islice
from operator import itemgetter
from typing import Any
from zlib import crc32

import msgspec

from rankdrift.core.json_codec import decode_json
from rankdrift.db.storage.append_only import suspend_append_only

NO_HIT = 0
"""The element of `result_ids` at a rank that has no hit."""
RESULTS_PER_BATCH = 32_768
"""The number of results to pass to `intern_results` at a time, which bounds memory use."""
DICTIONARY_TABLES = ("results", "texts")
_RESULT_COLUMNS = (
    *("query", "kind", "host", "article", "snippet_chars"),
    *("url_id", "title_id", "snippet_id"),
)
USED_TEXT_IDS_QUERY = " union all ".join(
    f"select {column} from main.results where {column} is not null"
    for column in _RESULT_COLUMNS[5:]
)
"""Selects the id of each text that a row of `results` refers to."""
_ROWS_PER_STATEMENT = 128
_LISTS_PER_BATCH = 16_384

type Result = tuple[Any, ...]
"""query, kind, host, article, snippet_chars, url, title and snippet."""


def format_result_ids(ids: Sequence[int]) -> str:
    """Return `ids` as a compact JSON array, so that equal lists have equal text."""
    return msgspec.json.encode(ids).decode()


def intern_texts(connection: sqlite3.Connection, texts: Sequence[str]) -> list[int]:
    """Return the id of each of the distinct `texts`, and store those that are new."""
    rows = [(crc32(text.encode()), text) for text in texts]
    return _intern_rows(connection, "texts", ("crc32", "text"), rows)


def intern_results(connection: sqlite3.Connection, results: Sequence[Result]) -> list[int]:
    """Return the id of each of the distinct `results`, and store those that are new."""
    texts = [
        text
        for text in dict.fromkeys(chain.from_iterable(result[5:] for result in results))
        if text is not None
    ]
    get_text_id = dict(zip(texts, intern_texts(connection, texts), strict=True)).get
    rows = [(*result[:5], *map(get_text_id, result[5:])) for result in results]
    return _intern_rows(connection, "results", _RESULT_COLUMNS, rows)


def _intern_rows(
    connection: sqlite3.Connection,
    table: str,
    columns: tuple[str, ...],
    rows: Sequence[tuple[Any, ...]],
) -> list[int]:
    """Return the id in `table` of each of the distinct `rows`, after inserting missing ones."""
    (last_id,) = connection.execute(f"select ifnull(max(id), 0) from main.{table}").fetchone()
    ids = [0] * len(rows)
    if last_id:
        for batch in batched(range(len(rows)), _ROWS_PER_STATEMENT, strict=False):
            parameters = [value for index in batch for value in (index, *rows[index])]
            for index, row_id in connection.execute(
                _build_lookup(table, columns, len(batch)), parameters
            ):
                ids[index] = row_id
    new_indexes = [index for index, row_id in enumerate(ids) if not row_id]
    for index, row_id in zip(new_indexes, count(last_id + 1)):
        ids[index] = row_id
    for batch in batched(new_indexes, _ROWS_PER_STATEMENT, strict=False):
        connection.execute(
            f"insert into main.{table} (id, {', '.join(columns)}) "
            + _build_values(len(columns) + 1, len(batch)),
            [value for index in batch for value in (ids[index], *rows[index])],
        )
    return ids


@cache
def _build_values(column_count: int, row_count: int) -> str:
    return "values " + ", ".join([f"({', '.join('?' * column_count)})"] * row_count)


@cache
def _build_lookup(table: str, columns: tuple[str, ...], row_count: int) -> str:
    """Return a query that maps rows of an index and `columns` to the index and the stored id."""
    condition = " and ".join(
        f"t.{name} is v.column{number}" for number, name in enumerate(columns, 2)
    )
    return f"""select v.column1, t.id from ({_build_values(len(columns) + 1, row_count)}) v
        cross join main.{table} t on {condition}"""


def encode_hits(
    connection: sqlite3.Connection, hits: Iterable[Sequence[Any]]
) -> Iterator[tuple[int, int, int, str]]:
    """Store the results of `hits`, and yield their rows of `hit_list_rows`.

    Args:
        connection: A connection in a transaction.
        hits: Tuples of parse_id, search_seq, rank and the fields of a `Result`, sorted by the
            first three.

    Yields:
        parse_id, search_seq, first_rank and result_ids.

    Raises:
        ValueError: A search has two hits at one rank.
    """
    searches = groupby(hits, itemgetter(0, 1))
    while True:
        # A batch holds each distinct result once. Number 0 is NO_HIT.
        numbers: dict[Result, int] = {}
        lists = []
        for (parse_id, search_seq), group in islice(searches, _LISTS_PER_BATCH):
            rows = list(group)
            first_rank = rows[0][2]
            elements = [NO_HIT] * (rows[-1][2] - first_rank + 1)
            for hit in rows:
                if elements[hit[2] - first_rank] != NO_HIT:
                    raise ValueError(f"Search {search_seq} has two hits at rank {hit[2]}.")
                elements[hit[2] - first_rank] = numbers.setdefault(tuple(hit[3:]), len(numbers) + 1)
            lists.append((parse_id, search_seq, first_rank, elements))
            if len(numbers) >= RESULTS_PER_BATCH:
                break
        if not lists:
            return
        ids = [NO_HIT, *intern_results(connection, list(numbers))]
        for parse_id, search_seq, first_rank, elements in lists:
            result_ids = format_result_ids([ids[number] for number in elements])
            yield parse_id, search_seq, first_rank, result_ids


def read_used_result_ids(connection: sqlite3.Connection, from_clause: str) -> set[int]:
    """Return the result ids in the rows of `hit_list_rows` that `from_clause` selects."""
    used_ids: set[int] = set()
    cursor = connection.execute(f"select result_ids {from_clause}")
    while rows := cursor.fetchmany(_LISTS_PER_BATCH):
        used_ids.update(*decode_json(f"[{','.join([text for (text,) in rows])}]"))
    return used_ids - {NO_HIT}


def find_last_ids(connection: sqlite3.Connection, parse_id: int) -> tuple[int, int]:
    """Return the highest result id and text id that the parses up to `parse_id` refer to.

    Ids are assigned in order of first use, so higher ones belong to later parses.
    """
    from_clause = f"from main.hit_list_rows where parse_id <= {parse_id:d}"
    result_id = max(read_used_result_ids(connection, from_clause), default=0)
    (text_id,) = connection.execute(
        """select max(max(ifnull(url_id, 0), ifnull(title_id, 0), ifnull(snippet_id, 0)))
        from main.results where id <= ?""",
        [result_id],
    ).fetchone()
    return result_id, text_id or 0


def delete_unused_results(connection: sqlite3.Connection) -> None:
    """Delete the results and texts that no row of `hit_list_rows` refers to.

    Call this after deleting such rows, and vacuum the database afterwards to erase the text.
    """
    used_ids = read_used_result_ids(connection, "from main.hit_list_rows")
    with suspend_append_only(connection):
        connection.execute(
            "delete from main.results where id not in (select value from json_each(?))",
            [format_result_ids(sorted(used_ids))],
        )
        connection.execute(f"delete from main.texts where id not in ({USED_TEXT_IDS_QUERY})")
