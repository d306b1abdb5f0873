"""Read nested records, from JSON or Parquet, as a table.

A nested field's header is its path, such as `product.id`. The fields of a list's elements are
named alike (`items.id`), and `items.#` is an element's position, from 1. A list of
`{"key": …, "value": …}` or `{"name": …, "value": …}` pairs is read as an object.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rankdrift.errors import InputError
from rankdrift.tabular.files import InputFile
from rankdrift.tabular.grid import MAX_COLUMNS, Batch, ColumnSpec, format_cells

type Record = dict[str, Any]
type FieldPath = tuple[str, ...]
type RecordBlock = tuple[Sequence[int], list[Record]]

_POSITION_KEY = "#"
_MAX_DEPTH = 8
_CONTAINER_TYPES = frozenset((dict, list))


class RecordFields:
    """The fields of a file's records, in order of first appearance."""

    def __init__(self, file: InputFile) -> None:
        self._file = file
        self.paths: dict[FieldPath, None] = {}
        self._list_paths: set[FieldPath] = set()

    def add_keys(self, keys: Iterable[str]) -> None:
        """Add top-level fields that hold neither an object nor a list."""
        self.paths |= dict.fromkeys((key,) for key in keys)
        if len(self.paths) > 2 * MAX_COLUMNS:
            raise InputError(
                f"{self._file.path} has more than the limit of {MAX_COLUMNS:,} columns."
            )

    def add_records(self, records: Iterable[Record]) -> None:
        """Add every field of `records`."""
        for record in records:
            self._add_object(record, ())
            self.add_keys(())

    def _add_object(self, record: Record, parent: FieldPath) -> None:
        for key, value in record.items():
            if type(value) in _CONTAINER_TYPES:
                self._add_value(value, (*parent, key))
            else:
                self.paths[*parent, key] = None

    def _add_value(self, value: Any, path: FieldPath) -> None:
        value = _convert_pairs(value)
        if type(value) not in _CONTAINER_TYPES or len(path) >= _MAX_DEPTH:
            self.paths[path] = None
        elif type(value) is dict:
            self._add_object(value, path)
        elif value:
            self._list_paths.add(path)
            for element in value:
                self._add_value(None if type(element) is list else element, path)
            self.paths[*path, _POSITION_KEY] = None

    def list_paths(self) -> list[FieldPath]:
        """Return the paths, except that of an object which is null in some records."""
        parents = {path[:-1] for path in self.paths if path[-1] != _POSITION_KEY}
        parents = {path[:length] for path in parents for length in range(1, len(path) + 1)}
        return [path for path in self.paths if path not in parents]

    def create_batches(
        self, blocks: Iterable[RecordBlock], specs: Mapping[int, ColumnSpec]
    ) -> Iterator[Batch[int]]:
        """Yield the cells that `specs` selects, by index in `list_paths()`, from `blocks`."""
        paths = self.list_paths()
        expanded_paths = [paths[index] for index, spec in specs.items() if spec.expands_list]
        list_path = next((found for path in expanded_paths if (found := self._find_list(path))), ())
        for rows, records in blocks:
            elements: list[tuple[int | None, Any]] = []
            if list_path:
                rows, records, elements = _expand_lists(rows, records, list_path)
            cells = {}
            for index, spec in specs.items():
                path = paths[index]
                if not list_path or path[: len(list_path)] != list_path:
                    values = _get_values(records, path)
                elif path == (*list_path, _POSITION_KEY):
                    values = [position for position, _ in elements]
                else:
                    values = _get_values([value for _, value in elements], path[len(list_path) :])
                self._require_scalars(rows, values, path)
                cells[index] = format_cells(values, spec.is_numeric)
            yield Batch(rows, cells)

    def _find_list(self, path: FieldPath) -> FieldPath:
        """Return the path of the outermost list that contains the field `path`, or ()."""
        prefixes = (path[:length] for length in range(1, len(path) + 1))
        return next((prefix for prefix in prefixes if prefix in self._list_paths), ())

    def _require_scalars(self, rows: Sequence[int], values: list[Any], path: FieldPath) -> None:
        if _CONTAINER_TYPES.isdisjoint(map(type, values)):
            return
        index = next(index for index, value in enumerate(values) if type(value) in _CONTAINER_TYPES)
        raise InputError(
            f"{self._file.path}, row {rows[index]}, column {'.'.join(path)}: "
            "it has several values, but one is expected."
        )


def _convert_pairs(value: Any) -> Any:
    """Return a list of key and value pairs as a dict, and any other `value` unchanged."""
    if type(value) is not list or not value:
        return value
    fields = {}
    for pair in value:
        if type(pair) is not dict or len(pair) != 2 or "value" not in pair:
            return value
        key, content = pair.get("key", pair.get("name")), pair["value"]
        if type(key) is not str:
            return value
        if type(content) is dict and all(name.endswith("_value") for name in content):
            # GA4 has a field for each type, such as string_value, of which one is set.
            content = next((typed for typed in content.values() if typed is not None), None)
        fields[key] = content
    return fields


def _get_values(records: list[Any], path: FieldPath) -> list[Any]:
    """Return the field `path` of each record: None if it is absent, a list if it is repeated."""
    values = records
    for key in path:
        values = [
            value.get(key) if type(value) is dict else _get_field(value, key) for value in values
        ]
    if list in map(type, values):
        return [_unwrap_list(value) for value in values]
    return values


def _get_field(value: Any, key: str) -> Any:
    value = _unwrap_list(_convert_pairs(value))
    if type(value) is dict:
        return value.get(key)
    return value if type(value) is list else None


def _unwrap_list(value: Any) -> Any:
    return next(iter(value), None) if type(value) is list and len(value) <= 1 else value


def _expand_lists(
    rows: Sequence[int], records: list[Record], path: FieldPath
) -> tuple[list[int], list[Record], list[tuple[int | None, Any]]]:
    """Repeat each row and record for each (position, element) of its list at `path`."""
    expanded_rows, expanded_records = [], []
    elements: list[tuple[int | None, Any]] = []
    for row, record, parent in zip(rows, records, _get_values(records, path[:-1]), strict=True):
        value = _get_field(parent, path[-1])
        is_list = type(value) is list and value
        numbered = list(enumerate(value, 1)) if is_list else [(None, _unwrap_list(value))]
        expanded_rows += [row] * len(numbered)
        expanded_records += [record] * len(numbered)
        elements += numbered
    return expanded_rows, expanded_records, elements
