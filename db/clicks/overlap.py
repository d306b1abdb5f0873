"""Compare two files of events by content, where times cannot show whether they overlap."""

from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from rankdrift.db.clicks.chunks import Chunk
from rankdrift.tabular.arrow import build_scalar

type Hashes = npt.NDArray[np.int64]

_OPTIONAL_KEY_COLUMNS = ("clicked", "position", "query", "search_id")
_HASH_MULTIPLIER = 6364136223846793005
_MIN_RUN_ROWS = 2
_MIN_MAJORITY_ROWS = 10
_MAX_RUN_CANDIDATES = 1000


class Overlap(NamedTuple):
    shared_count: int
    """The number of rows that both files have."""
    is_systematic: bool
    """Whether the shared rows are unlikely to be separate events that happen to be equal."""


class FileComparer:
    """Compares other files with the file `chunks`, hashing it once for each set of columns."""

    def __init__(self, chunks: list[Chunk]) -> None:
        self._chunks = chunks
        self._hashes: dict[tuple[str, ...], Hashes] = {}

    def find_overlap(self, others: list[Chunk]) -> Overlap:
        """Compare with the file `others`. An exact copy is no overlap: `read_log` drops it."""
        names, other_names = set(self._chunks[0].column_names), set(others[0].column_names)
        key = ("user", "item", *(n for n in _OPTIONAL_KEY_COLUMNS if n in names & other_names))
        if key not in self._hashes:
            self._hashes[key] = _hash_rows(self._chunks, key)
        hashes, other_hashes = self._hashes[key], _hash_rows(others, key)
        shared_count = _count_shared(hashes, other_hashes)
        is_copy = names == other_names and shared_count == len(hashes) == len(other_hashes)
        if is_copy or not shared_count:
            return Overlap(0, False)
        smaller_count = min(len(hashes), len(other_hashes))
        return Overlap(
            shared_count,
            "search_id" in key
            or shared_count == smaller_count >= _MIN_RUN_ROWS
            or shared_count >= max(_MIN_MAJORITY_ROWS, smaller_count / 2)
            or _is_continued_by(hashes, other_hashes)
            or _is_continued_by(other_hashes, hashes),
        )


def _hash_rows(chunks: list[Chunk], names: tuple[str, ...]) -> Hashes:
    parts = []
    for chunk in chunks:
        hashes = chunk.read_shown().astype(np.int64)
        for name in names:
            hashes = hashes * _HASH_MULTIPLIER + _hash_values(chunk.read_column(name))
        parts.append(hashes)
    return np.concatenate(parts)


def _hash_values(values: pa.Array) -> Hashes:
    encoded = values.dictionary_encode()
    hashes = np.array([*map(hash, encoded.dictionary.to_pylist()), hash(None)], np.int64)
    indices = encoded.indices.fill_null(build_scalar(-1, pa.int32()))
    return np.take(hashes, np.from_dlpack(indices).astype(np.intp))


def _count_shared(hashes: Hashes, other_hashes: Hashes) -> int:
    values, counts = np.unique(hashes, return_counts=True)
    other_values, other_counts = np.unique(other_hashes, return_counts=True)
    indexes = np.searchsorted(values, other_values).clip(max=len(values) - 1)
    return int(np.minimum(counts[indexes], other_counts)[values[indexes] == other_values].sum())


def _is_continued_by(earlier: Hashes, later: Hashes) -> bool:
    """Return whether the last rows of `earlier` are the first rows of `later`."""
    length = min(len(earlier), len(later))
    # A run of n rows starts with later[0] and ends with earlier[-1].
    is_candidate = (earlier[::-1][:length] == later[0]) & (later[:length] == earlier[-1])
    return any(
        run_length >= _MIN_RUN_ROWS and np.array_equal(earlier[-run_length:], later[:run_length])
        for run_length in np.flatnonzero(is_candidate)[:_MAX_RUN_CANDIDATES] + 1
    )
