"""Transfer a column from SQLite to Arrow as one concatenated blob, without Python objects."""

lazy import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc
lazy from numpy.typing import NDArray

_SEPARATOR = b"\xff"  # never occurs in UTF-8


def build_concat_sql(*columns: str) -> str:
    """Return SQL aggregates that each concatenate one of the non-null `columns` into a blob."""
    separator = f"x'{_SEPARATOR.hex()}'"
    return ", ".join(f"cast(group_concat({column}, {separator}) as blob)" for column in columns)


def decode_integers(blob: bytes | None) -> NDArray[np.int64]:
    """Decode a `blob` of integers. None is the aggregate of no rows."""
    return _split_blob(blob).cast(pa.int64()).to_numpy()


def decode_id_lists(blob: bytes | None) -> pa.ListArray:
    """Decode a `blob` of compact, non-empty JSON arrays of integers."""
    texts = pc.binary_slice(_split_blob(blob), 1, -1)
    return pc.split_pattern(texts, ",").cast(pa.list_(pa.int32()))


def decode_texts(blob: bytes | None) -> pa.DictionaryArray:
    """Decode a `blob` of texts, with dictionary encoding."""
    return _split_blob(blob).view(pa.string()).dictionary_encode()


def _split_blob(blob: bytes | None) -> pa.Array:
    return pc.split_pattern(pa.array([blob], pa.binary()), _SEPARATOR).flatten()
