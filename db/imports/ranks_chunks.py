"""The reading stage of `import ranks`: rows as chunks of dictionary-encoded columns.

Nothing here imports pandas, and a small file is read without Arrow. Either import would take
longer than the rest of the command.
"""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy import pyarrow as pa

from rankdrift.tabular.reader import Table

_SMALL_FILE_BYTES = 256 * 1024
_ROWS_PER_CHUNK = 65_536
# A larger chunk repeats fewer texts of the previous chunks, but needs more memory.
_BYTES_PER_CHUNK = 32 * 1024**2


class EncodedColumn(NamedTuple):
    """A column whose value in row `i` is `values[codes[i]]`, which is None if missing."""

    codes: NDArray[np.int32]
    values: list[Any]

    def decode_rows(self, indexes: NDArray[np.integer]) -> NDArray[np.object_]:
        """Return the values in the rows at `indexes`."""
        return np.array(self.values, object)[self.codes[indexes]]


class Chunk(NamedTuple):
    """Consecutive rows, with the file's row number of each. The numbers may repeat."""

    row_numbers: NDArray[np.int64]
    columns: dict[str, EncodedColumn]


def read_chunks(table: Table) -> Iterator[Chunk]:
    """Yield the rows of `table`, which has one row per result."""
    if table.file.size < _SMALL_FILE_BYTES:
        yield from encode_rows(table.iter_rows(*table.columns), list(table.columns))
        return
    # Arrow releases the GIL, so one chunk is encoded while the next is read.
    with ThreadPoolExecutor(1) as pool:
        yield from pool.map(_encode_batches, _group_batches(table.iter_batches()), buffersize=1)


def _group_batches(batches: Iterable[pa.RecordBatch]) -> Iterator[list[pa.RecordBatch]]:
    group, byte_count = [], 0
    for batch in batches:
        group.append(batch)
        byte_count += batch.get_total_buffer_size()
        if byte_count >= _BYTES_PER_CHUNK:
            yield group
            group, byte_count = [], 0
    if group:
        yield group


def encode_rows(rows: Iterable[Sequence[Any]], names: Sequence[str]) -> Iterator[Chunk]:
    """Yield chunks of `rows`, each of which has a row number and then a value for each name."""
    for batch in batched(rows, _ROWS_PER_CHUNK, strict=False):
        row_numbers, *columns = zip(*batch, strict=True)
        encoded = dict(zip(names, map(_encode_values, columns), strict=True))
        yield Chunk(np.array(row_numbers), encoded)


def _encode_values(values: Sequence[Any]) -> EncodedColumn:
    codes: dict[Any, int] = {}
    indexes = [codes.setdefault(value, len(codes)) for value in values]
    return EncodedColumn(np.array(indexes, np.int32), list(codes))


def _encode_batches(batches: list[pa.RecordBatch]) -> Chunk:
    table = pa.Table.from_batches(batches)
    columns = {}
    for name in table.drop_columns("row").column_names:
        # All the arrays share one dictionary.
        arrays = table[name].dictionary_encode(null_encoding="encode").chunks
        codes = np.concatenate([np.from_dlpack(array.indices) for array in arrays], dtype=np.int32)
        columns[name] = EncodedColumn(codes, arrays[-1].dictionary.to_pylist())
    return Chunk(np.concatenate([np.from_dlpack(array) for array in table["row"].chunks]), columns)
