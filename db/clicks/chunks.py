"""The storage format of events: compressed Arrow chunks with dictionary-encoded ids."""

import sqlite3
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc
lazy import pandas as pd

_DICTIONARY_COLUMNS = {"user", "item", "query", "search_id"}
_WRITE_OPTIONS = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)


@dataclass(frozen=True)
class Chunk:
    kind: str
    event_count: int
    arrow: bytes

    @cached_property
    def column_names(self) -> list[str]:
        return pa.ipc.open_stream(self.arrow).schema.names

    @property
    def has_clicks(self) -> bool:
        """Whether the chunk records clicks, so that an impression without one was not clicked."""
        return "clicked" in self.column_names or not self.read_shown().all()

    def read_shown(self) -> npt.NDArray[np.bool_]:
        """Return whether each event is an impression, rather than a separate click."""
        if "shown" in self.column_names:
            return np.from_dlpack(self.read_column("shown").cast(pa.uint8())).astype(bool)
        return np.full(
            self.event_count, self.kind == "impressions" or "clicked" in self.column_names
        )

    def read_column(self, name: str) -> pa.Array:
        read_options = pa.ipc.IpcReadOptions(
            included_fields=[self.column_names.index(name)], use_threads=False
        )
        return pa.ipc.open_stream(self.arrow, options=read_options).read_next_batch()[0]


def read_chunks(connection: sqlite3.Connection, parse_id: int, limit: int = -1) -> list[Chunk]:
    """Read the chunks of one imported file, or the first `limit` of them."""
    rows = connection.execute(
        """select o.kind, r.event_count, r.arrow from parses p
        join observations o on o.id = p.observation_id
        join event_chunk_rows r on r.parse_id = p.id where p.id = ? order by r.seq limit ?""",
        [parse_id, limit],
    )
    return [Chunk(*row) for row in rows]


def encode(events: pa.RecordBatch) -> memoryview:
    """Serialize one chunk of events.

    Args:
        events: Columns user and item, and any of clicked or shown, position, query, time and
            search_id.

    Returns:
        A zstd-compressed Arrow IPC stream with one record batch.
    """
    columns = {name: events[name] for name in events.schema.names}
    for name in columns.keys() & _DICTIONARY_COLUMNS:
        columns[name] = columns[name].cast(pa.large_string()).dictionary_encode()
    if "position" in columns:
        columns["position"] = columns["position"].cast(pa.int32())
    batch = pa.RecordBatch.from_arrays(list(columns.values()), list(columns))
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema, options=_WRITE_OPTIONS) as stream:
        stream.write(batch)
    return memoryview(sink.getvalue())


def decode_column(chunks: list[Chunk], name: str) -> pd.Series | None:
    """Concatenate column `name` of `chunks`, with nulls for chunks that lack it.

    Return None if the column has no non-null value.
    """
    arrays = [chunk.read_column(name) if name in chunk.column_names else None for chunk in chunks]
    non_null_arrays = [
        array for array in arrays if array is not None and array.null_count < len(array)
    ]
    if not non_null_arrays:
        return None
    filled_arrays = [
        pa.nulls(chunk.event_count, non_null_arrays[0].type) if array is None else array
        for chunk, array in zip(chunks, arrays, strict=True)
    ]
    if name in _DICTIONARY_COLUMNS:
        return pd.Series(_to_categorical(filled_arrays), copy=False)
    return pa.chunked_array(filled_arrays).to_pandas(
        types_mapper={pa.bool_(): pd.BooleanDtype()}.get
    )


def _to_categorical(arrays: list[pa.DictionaryArray]) -> pd.Categorical:
    """Concatenate `arrays` with sorted categories, so codes are independent of chunking."""
    unified = pa.concat_arrays([array.dictionary for array in arrays]).dictionary_encode()
    order = pc.sort_indices(unified.dictionary).to_numpy()
    sorted_indexes = np.empty(len(order), np.int32)
    sorted_indexes[order] = np.arange(len(order))
    ends = np.cumsum([len(array.dictionary) for array in arrays])
    code_maps = np.split(sorted_indexes[unified.indices.to_numpy()], ends[:-1])
    codes = [
        np.append(code_map, np.int32(-1))[array.indices.fill_null(-1).to_numpy()]
        for array, code_map in zip(arrays, code_maps, strict=True)
    ]
    ids = pd.Index(unified.dictionary.take(order).to_pandas())
    return pd.Categorical.from_codes(np.concatenate(codes), ids, validate=False)
