"""Replacement of shoppers' ids and queries in an export."""

import secrets
import sqlite3

import pyarrow as pa
import pyarrow.compute as pc

_PERSONAL_COLUMNS = ("user", "query", "search_id")
_WRITE_OPTIONS = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)


def pseudonymize_events(connection: sqlite3.Connection) -> None:
    """Replace each user id, query and search id with a serial number, in all files alike.

    A hash could be reversed by guessing its input. The numbers follow the sort order of the
    values, which determines the analyses' random splits, so their results are unchanged.

    Args:
        connection: The export, with `suspend_append_only` in effect.
    """
    keys = connection.execute("select parse_id, seq from event_chunk_rows").fetchall()
    dictionaries: dict[str, list[pa.Array]] = {name: [] for name in _PERSONAL_COLUMNS}
    for key in keys:
        batch = _read_batch(connection, key)
        for name in dictionaries.keys() & batch.schema.names:
            dictionaries[name].append(batch[name].dictionary.cast(pa.large_string()))
    # With a random label, the pseudonyms of two exports are never mistaken for the same shopper.
    label = secrets.token_hex(3)
    numbers = {name: _number_values(arrays) for name, arrays in dictionaries.items() if arrays}
    offsets = dict.fromkeys(numbers, 0)
    for key in keys:
        batch = _read_batch(connection, key)
        columns = dict(zip(batch.schema.names, batch.columns, strict=True))
        for name in numbers.keys() & columns:
            dictionary = columns[name].dictionary
            digits = numbers[name].slice(offsets[name], len(dictionary)).cast(pa.string())
            offsets[name] += len(dictionary)
            pseudonyms = pc.binary_join_element_wise(
                name, label, pc.utf8_lpad(digits, 10, "0"), "-"
            )
            columns[name] = pa.DictionaryArray.from_arrays(
                columns[name].indices, pseudonyms.cast(dictionary.type)
            )
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batch.schema, options=_WRITE_OPTIONS) as stream:
            stream.write(pa.record_batch(columns, schema=batch.schema))
        connection.execute(
            "update event_chunk_rows set arrow = ? where parse_id = ? and seq = ?",
            [memoryview(sink.getvalue()), *key],
        )


def _read_batch(connection: sqlite3.Connection, key: tuple[int, int]) -> pa.RecordBatch:
    query = "select arrow from event_chunk_rows where parse_id = ? and seq = ?"
    return pa.ipc.open_stream(connection.execute(query, key).fetchone()[0]).read_next_batch()


def _number_values(arrays: list[pa.Array]) -> pa.Array:
    """Return the dense rank of each element of the concatenated `arrays`."""
    encoded = pa.concat_arrays(arrays).dictionary_encode()
    return pc.rank(encoded.dictionary).take(encoded.indices)
