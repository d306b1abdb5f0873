"""Appends to the raw and parsed layers. The caller holds the transaction.

The inserts do not use sqlite-utils, whose import of pandas would add about a second to each crawl.
"""

import os
import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import batched, chain
from operator import itemgetter
from typing import Any

from rankdrift import __version__
from rankdrift.core import clock
from rankdrift.core.json_codec import encode_json
from rankdrift.db.storage.bodies import save_body
from rankdrift.db.storage.records import Observation, Parse
from rankdrift.db.storage.results import encode_hits

_ROWS_PER_STATEMENT = 128
# A process has one schema, and reading it for each parse would double the time of a write.
_COLUMNS_BY_TABLE: dict[str, tuple[str, ...]] = {}


def to_json(value: object) -> str:
    """Serialize `value` in the form that the database stores.

    Args:
        value: Any value that `encode_json` can serialize.

    Returns:
        Compact JSON with sorted keys, so that equal values give equal text.
    """
    return encode_json(value, sort_keys=True).decode()


def _generate_uid() -> str:
    # The timestamp prefix makes the unique index grow at its end.
    return f"{time.time_ns():016x}{os.urandom(8).hex()}"


@lru_cache(maxsize=256)
def _build_insert(table: str, columns: tuple[str, ...], row_count: int = 1) -> str:
    """Return an insert of `row_count` rows, which share the parameter of the first column."""
    names = ", ".join(f'"{column}"' for column in columns)
    placeholders = ", ".join([f"(?1{', ?' * (len(columns) - 1)})"] * row_count)
    return f"insert into {table} ({names}) values {placeholders}"


def insert_row(connection: sqlite3.Connection, table: str, /, **values: object) -> int:
    """Insert `values`, keyed by column name, into `table` and return the new row's id."""
    statement = _build_insert(table, tuple(values))
    row_id = connection.execute(statement, tuple(values.values())).lastrowid
    assert row_id is not None
    return row_id


def save_crawl(connection: sqlite3.Connection, spider: str) -> int:
    """Record the start of a crawl.

    Args:
        connection: A connection in a transaction.
        spider: The spider's name.

    Returns:
        The crawl's id.
    """
    return insert_row(
        connection,
        "crawls",
        uid=_generate_uid(),
        spider=spider,
        started_at=clock.get_timestamp(),
        version=__version__,
    )


def save_import(
    connection: sqlite3.Connection,
    kind: str,
    file_name: str,
    file_sha256: str,
    options: Mapping[str, object],
) -> int:
    """Record the import of a file.

    Args:
        connection: A connection in a transaction.
        kind: The kind of import, such as `sales`.
        file_name: The file's name, for display.
        file_sha256: Hexadecimal digest of the file's content.
        options: The options that affect how the file is parsed.

    Returns:
        The import's id.
    """
    return insert_row(
        connection,
        "imports",
        uid=_generate_uid(),
        kind=kind,
        file_name=file_name,
        sha256=file_sha256,
        options=to_json(options),
        imported_at=clock.get_timestamp(),
    )


def save_observation(
    connection: sqlite3.Connection,
    observation: Observation,
    *,
    crawl_id: int | None = None,
    import_id: int | None = None,
) -> int:
    """Store `observation` with its fetches and bodies.

    Args:
        connection: A connection in a transaction, in which `save_parse` must be called next.
        observation: The observation to store.
        crawl_id: The crawl that made the observation, if any.
        import_id: The import that made the observation, if any.

    Returns:
        The observation's id.
    """
    observation_id = insert_row(
        connection,
        "observations",
        uid=_generate_uid(),
        crawl_id=crawl_id,
        import_id=import_id,
        kind=observation.kind,
        source=observation.source,
        subject=observation.subject,
        context=to_json(observation.context),
        observed_at=observation.observed_at,
    )
    for fetch in observation.fetches:
        insert_row(
            connection,
            "fetches",
            observation_id=observation_id,
            url=fetch.url,
            fetched_at=fetch.fetched_at,
            status=fetch.status,
            headers=to_json(fetch.headers),
            error=fetch.error,
            body_sha256=None if fetch.body is None else save_body(connection, fetch.body),
            step=fetch.step,
        )
    return observation_id


def save_parse(
    connection: sqlite3.Connection,
    observation_id: int,
    parse: Parse,
    parser_version: int,
    *,
    digest: str | None = None,
) -> int:
    """Store `parse` with its rows. It supersedes the observation's earlier parses.

    Args:
        connection: A connection in a transaction.
        observation_id: The observation that was parsed.
        parse: The parser's outcome and rows.
        parser_version: The version of the parser.
        digest: Replaces the digest of `parse` if rows are added later with `save_rows`.

    Returns:
        The parse's id.
    """
    parse_id = insert_row(
        connection,
        "parses",
        observation_id=observation_id,
        parser_version=parser_version,
        outcome=parse.outcome,
        detail=parse.detail,
        permanent=parse.permanent,
        digest=digest or parse.compute_digest(),
        parsed_at=clock.get_timestamp(),
    )
    for table in sorted(parse.rows, key=lambda table: table == "hit_rows"):
        save_rows(connection, parse_id, table, parse.rows[table])
    return parse_id


def save_rows(
    connection: sqlite3.Connection,
    parse_id: int,
    table: str,
    rows: Iterable[Sequence[Any]],
    columns: Sequence[str] | None = None,
    *,
    batch_size: int = _ROWS_PER_STATEMENT,
) -> None:
    """Add `rows` to a parse.

    Args:
        connection: A connection in a transaction.
        parse_id: The parse that owns the rows.
        table: The name of a row table, or `hit_rows`. Hits have the fields of `HitRow`. They must
            be saved after their search, and in one call for each search.
        rows: Tuples of values, without `parse_id`.
        columns: The column name of each value. It defaults to the fields of named tuples, and for
            plain tuples to the table's columns after `parse_id`.
        batch_size: The rows per statement. SQLite journals each page that a statement changes, so
            a larger batch is faster for many rows that are not in the order of an index.
    """
    if table == "hit_rows":
        table, rows = "hit_list_rows", _encode_hit_rows(connection, parse_id, rows)
    # A multi-row statement is about twice as fast as executemany().
    for batch in batched(rows, batch_size, strict=False):
        columns = (
            columns
            or getattr(batch[0], "_fields", None)
            or _get_row_columns(connection, table)[: len(batch[0])]
        )
        connection.execute(
            _build_insert(table, ("parse_id", *columns), len(batch)),
            [parse_id, *chain.from_iterable(batch)],
        )


def _encode_hit_rows(
    connection: sqlite3.Connection, parse_id: int, rows: Iterable[Sequence[Any]]
) -> list[tuple[Any, ...]]:
    """Return the rows of `hit_list_rows`, without `parse_id`, for the `HitRow` tuples `rows`."""
    queries = dict(
        connection.execute("select seq, query from search_rows where parse_id = ?", [parse_id])
    )
    hits = (
        (parse_id, search_seq, rank, queries.get(search_seq, ""), *fields)
        for search_seq, rank, *fields in sorted(rows, key=itemgetter(0, 1))
    )
    return [row[1:] for row in encode_hits(connection, hits)]


def _get_row_columns(connection: sqlite3.Connection, table: str) -> tuple[str, ...]:
    """Return the column names of `table` after `parse_id`, from the cache if possible."""
    if not _COLUMNS_BY_TABLE.get(table):
        _COLUMNS_BY_TABLE[table] = tuple(list_columns(connection, table)[1:])
    return _COLUMNS_BY_TABLE[table]


def list_columns(connection: sqlite3.Connection, table: str) -> list[str]:
    """Return the column names of `table` in the main database, in declaration order."""
    rows = connection.execute("select name from pragma_table_info(?, 'main')", [table])
    return [name for (name,) in rows]
