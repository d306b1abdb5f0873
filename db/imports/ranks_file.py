"""Validate the rows of a ranks file in one pass, and group them into searches and hits."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankdrift.core.ranks import MAX_POSITION, is_complete_list
from rankdrift.core.urls import canonicalize_url, parse_url
from rankdrift.db.imports.ranks_absences import Absences, find_absences
from rankdrift.db.imports.ranks_chunks import Chunk, EncodedColumn
from rankdrift.errors import InputError

SEARCH_KEY = ("query", "language", "country", "location", "device", "engine", "date")
RESULT_KEY = ("query", "url", "title", "snippet")
_NORMALIZERS: dict[str, Callable[[Any], Any]] = {
    "date": lambda time: f"{time.isoformat(timespec='seconds')}Z",
    "position": int,
    "url": canonicalize_url,
    "snippet": lambda text: " ".join(text.split()),
}

type IndexArray = NDArray[np.int64]
type ErrorFactory = Callable[[int, str, str], InputError]
"""Creates an error from a row number, a column name and a cause, as `Table.create_error` does."""


@dataclass(frozen=True)
class RanksFile:
    """The searches and hits of a file. Hits are sorted by seq and position, without duplicates.

    Attributes:
        searches: The columns SEARCH_KEY, first_row, result_count, depth and miss_state, by seq.
        seqs: The search of each hit.
        positions: The position of each hit, from 1.
        hits: The columns RESULT_KEY, by hit.
        url_fields: The host and the Wikipedia article for each of `hits["url"].values`.
        absences: The sites that the file states are not within a search's depth.
    """

    searches: dict[str, NDArray[Any]]
    seqs: IndexArray
    positions: IndexArray
    hits: dict[str, EncodedColumn]
    url_fields: list[tuple[str | None, str | None]]
    absences: Absences


class _ColumnBuilder:
    """Concatenates chunks of a column. Values with the same normal form share a code."""

    def __init__(self, normalize: Callable[[Any], Any] | None, default: object) -> None:
        self._normalize = normalize
        self._values: list[Any] = [normalize(default) if normalize and default else default]
        self._codes: dict[Any, int] = {None: 0, self._values[0]: 0}
        self._arrays: list[NDArray[np.int32]] = []

    def append_chunk(self, column: EncodedColumn) -> None:
        known = self._codes
        codes = [
            known[value] if value in known else self._add_value(value) for value in column.values
        ]
        self._arrays.append(np.array(codes, np.int32)[column.codes])

    def build_column(self, row_count: int) -> EncodedColumn:
        arrays, self._arrays = self._arrays, []
        codes = np.concatenate(arrays) if arrays else np.zeros(row_count, np.int32)
        return EncodedColumn(codes, self._values)

    def _add_value(self, value: Any) -> int:
        normalized = self._normalize(value) if self._normalize else value
        normalized = value if normalized == value else normalized  # Keeps one copy in memory.
        code = self._codes[value] = self._codes.setdefault(normalized, len(self._values))
        if code == len(self._values):
            self._values.append(normalized)
        return code


def encode_ranks(
    chunks: Iterable[Chunk],
    defaults: Mapping[str, object],
    create_error: ErrorFactory,
    *,
    site_hints: Sequence[str] = (),
    is_single_site: bool = False,
) -> RanksFile:
    """Group rows into searches. Memory use is that of the distinct texts, plus integers per row.

    Args:
        chunks: At least one chunk. All have the same subset of the `COLUMNS` of `ranks_columns`.
        defaults: The date, language, country, location, device and engine of rows without one.
        create_error: Creates the error for an invalid row.
        site_hints: Sites whose positions the file may list, in order of precedence.
        is_single_site: Whether the file is known to have no complete list. Such a tool lists
            sitelinks at the position of their result, so the first URL of a position is kept.

    Returns:
        The searches and their hits.

    Raises:
        InputError: A ranked row has no valid URL, or a search has two URLs at one position.
    """
    row_numbers, columns = _concatenate_chunks(chunks, {**defaults, "position": 0})
    seqs, first_indexes = group_rows([columns[name] for name in SEARCH_KEY])
    searches: dict[str, NDArray[Any]] = {
        name: columns[name].decode_rows(first_indexes) for name in SEARCH_KEY
    }
    searches["first_row"] = row_numbers[first_indexes]
    positions = np.array(columns["position"].values)[columns["position"].codes]

    urls = columns["url"]
    url_fields = [parse_url(url) if url else (None, None) for url in urls.values]
    sites = _encode_sites([host for host, _ in url_fields])[urls.codes]
    if (is_invalid := (positions > 0) & (sites < 0)).any():
        url = urls.values[urls.codes[is_invalid.argmax()]]
        cause = "it is empty" if url is None else f"{url[:80]!r} is not a URL"
        raise create_error(row_numbers[is_invalid.argmax()], "url", cause)

    hosts = urls._replace(values=[host for host, _ in url_fields])
    absences = find_absences(seqs, positions, hosts, columns["site"], site_hints)
    url_codes = np.zeros_like(urls.codes) if is_single_site else urls.codes
    indexes = _sort_hits(seqs, positions, url_codes, row_numbers, create_error)
    has_unranked_row = np.bincount(seqs[positions <= 0], minlength=len(first_indexes)) > 0
    seqs, positions = seqs[indexes], positions[indexes]
    searches |= _measure_coverage(
        seqs, positions, sites[indexes], has_unranked_row | is_single_site
    )
    for (seq, _), depth in sorted(absences.depths.items(), key=lambda item: -item[1]):
        searches["depth"][seq] = depth  # The smallest depth is last, and holds for every site.
    hits = {name: columns[name]._replace(codes=columns[name].codes[indexes]) for name in RESULT_KEY}
    return RanksFile(searches, seqs, positions, hits, url_fields, absences)


def group_rows(columns: Iterable[EncodedColumn]) -> tuple[IndexArray, IndexArray]:
    """Number the distinct rows of `columns` in order of first occurrence.

    Returns:
        The group number of each row, and the index of each group's first row.
    """
    keys: Any = np.int64(0)
    key_count = 1
    for codes, values in columns:
        if key_count * len(values) >= 2**63:
            distinct_keys, keys = np.unique(keys, return_inverse=True)
            key_count = len(distinct_keys)
        keys, key_count = keys * len(values) + codes, key_count * len(values)
    distinct_keys, groups = np.unique(keys, return_inverse=True)
    first_indexes = np.full(len(distinct_keys), len(groups))
    np.minimum.at(first_indexes, groups, np.arange(len(groups)))
    order = np.argsort(first_indexes)
    return np.argsort(order)[groups], first_indexes[order]


def _concatenate_chunks(
    chunks: Iterable[Chunk], defaults: Mapping[str, object]
) -> tuple[IndexArray, dict[str, EncodedColumn]]:
    builders = {
        name: _ColumnBuilder(_NORMALIZERS.get(name), defaults.get(name))
        for name in (*SEARCH_KEY, *RESULT_KEY, "position", "site")
    }
    number_arrays = []
    for chunk in chunks:
        number_arrays.append(chunk.row_numbers)
        for name in builders.keys() & chunk.columns.keys():
            builders[name].append_chunk(chunk.columns[name])
    row_numbers = np.concatenate(number_arrays)
    columns = {name: builder.build_column(len(row_numbers)) for name, builder in builders.items()}
    return row_numbers, columns


def _encode_sites(hosts: list[str | None]) -> NDArray[np.int32]:
    """Return a code for each host without its `www.` prefix, or -1 if it is not a valid host."""
    codes: dict[str, int] = defaultdict(lambda: len(codes))
    return np.array(
        [
            codes[host.removeprefix("www.")] if host and "." in host and " " not in host else -1
            for host in hosts
        ],
        np.int32,
    )


def _sort_hits(
    seqs: IndexArray,
    positions: IndexArray,
    urls: NDArray[np.int32],
    row_numbers: IndexArray,
    create_error: ErrorFactory,
) -> IndexArray:
    """Return the index of the first row of each hit, in order of seq and position."""
    indexes = np.flatnonzero(positions > 0)
    keys = (seqs * (MAX_POSITION + 1) + positions)[indexes]
    if (keys[1:] > keys[:-1]).all():
        return indexes
    _, offsets, groups = np.unique(keys, return_index=True, return_inverse=True)
    first_indexes = indexes[offsets]
    if (has_other_url := urls[indexes] != urls[first_indexes][groups]).any():
        offset = has_other_url.argmax()
        cause = (
            f"row {row_numbers[first_indexes[groups[offset]]]} has another URL at position "
            f"{positions[indexes[offset]]} of the same search. If they are two searches, add a "
            "time, country, location, language, device or engine"
        )
        raise create_error(row_numbers[indexes[offset]], "url", cause)
    return first_indexes


def _measure_coverage(
    seqs: IndexArray,
    positions: IndexArray,
    sites: NDArray[np.int32],
    has_unranked_row: NDArray[np.bool_],
) -> dict[str, NDArray[Any]]:
    """Return the result_count, depth and miss_state of each search, from its sorted hits."""
    search_count = len(has_unranked_row)
    result_count = np.bincount(seqs, minlength=search_count)
    depth = np.zeros(search_count, np.int64)
    np.maximum.at(depth, seqs, positions)
    follows_other_site = (seqs[1:] == seqs[:-1]) & (sites[1:] != sites[:-1])
    is_complete = is_complete_list(
        result_count=result_count,
        depth=depth,
        has_unranked_row=has_unranked_row,
        has_multiple_sites=np.bincount(seqs[1:][follows_other_site], minlength=search_count) > 0,
    )
    states = np.array(["unknown", "absent"], object)[is_complete.astype(np.int8)]
    return {"result_count": result_count, "depth": depth, "miss_state": states}
