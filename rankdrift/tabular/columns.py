"""Column declarations, and their matching to a file's headers. Imports no heavy library."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from typing import Literal

from rankdrift.core.text import casefold_text
from rankdrift.errors import InputError

Kind = Literal[
    "text",
    "id",
    "number",
    "integer",
    "boolean",
    "date",
    "partial_date",
    "time",
    "dated_time",
    "isbn",
]
DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal["point", "comma"]


@dataclass(frozen=True)
class Column:
    """The declaration of one input column: its canonical name, kind and constraints."""

    name: str
    kind: Kind
    aliases: tuple[str, ...] = ()
    """Alternative headers. Matching ignores case, width, spaces and punctuation."""
    optional: bool = False
    """Whether the file may omit the column."""
    blank: bool = False
    """Whether a cell may be empty. Independent of `optional`."""
    null_values: tuple[str, ...] = ()
    """Case-folded strings that denote a missing value."""
    minimum: float | None = None
    maximum: float | None = None
    normalizer: Callable[[str], str] | None = None
    """Applied to each distinct string. It raises ValueError with the cause to reject one."""
    invalid_as_null: bool = False
    """Whether the column is a hint: an invalid cell is missing, and the first match is used."""
    matches_nested: bool = False
    """Whether the end of a nested field's path may match, as in `properties.product_id`."""
    expands_list: bool = False
    """Whether a record in which this column is inside a list is one row per list element."""

    def is_in_range(self, value: float) -> bool:
        """Return whether `value` is within `minimum` and `maximum`, where they are set."""
        return (self.minimum is None or value >= self.minimum) and (
            self.maximum is None or value <= self.maximum
        )


@dataclass(frozen=True)
class Layout:
    """The headers of another tool's export, which take precedence over the columns' aliases."""

    name: str
    signatures: tuple[tuple[str, ...], ...]
    """A file has this layout if it has all the headers of any one signature."""
    headers: Mapping[str, tuple[str, ...]]
    """Column name to headers. A row's value is the first of their cells that is not empty."""


@dataclass(frozen=True)
class TableOptions:
    """The command options that control how a file is read."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """Canonical column name to the file's header. An empty header skips the column."""
    encoding: str | None = None
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    sheet: str | None = None

    def to_dict(self) -> dict[str, object]:
        """Return the options that were set, for storage with an import."""
        return {name: value for name, value in asdict(self).items() if value}


def parse_column_mapping(pairs: Sequence[str] | None) -> dict[str, str]:
    """Parse the values of `--column`.

    Args:
        pairs: `OURS=THEIRS` strings, or None.

    Returns:
        A mapping from canonical column name to the file's header.

    Raises:
        InputError: A pair has no `=`, or a name is mapped to two headers.
    """
    mapping: dict[str, str] = {}
    for pair in pairs or ():
        name, separator, mapped_header = (part.strip() for part in pair.partition("="))
        if not separator:
            raise InputError(f"Invalid --column {pair}; expected OURS=THEIRS, such as title=Name.")
        if mapping.setdefault(name.lower(), mapped_header) != mapped_header:
            raise InputError(f"--column maps {name} to two different headers.")
    return mapping


@lru_cache(maxsize=4096)
def normalize_header(header: str) -> str:
    """Return `header` case-folded, without spaces or punctuation."""
    # % is kept, because `ctr` and `ctr %` are different quantities.
    return re.sub(r"[^\w%#]|_", "", casefold_text(header))


def match_layout(
    headers: Sequence[str], layouts: Sequence[Layout]
) -> tuple[Layout | None, dict[str, list[int]]]:
    """Return the first of `layouts` that `headers` have, and its columns' indexes."""
    indexes = {normalize_header(header[:200]): index for index, header in enumerate(headers)}
    for layout in layouts:
        if any(set(map(normalize_header, names)) <= indexes.keys() for names in layout.signatures):
            return layout, {
                name: [
                    indexes[key]
                    for key in dict.fromkeys(map(normalize_header, names))
                    if key in indexes
                ]
                for name, names in layout.headers.items()
            }
    return None, {}


def match_headers(
    headers: Sequence[str], columns: Sequence[Column], mapping: Mapping[str, str]
) -> dict[str, list[int]]:
    """Return each column's candidate indexes: by `mapping`, else by name, else by alias."""
    keys = [normalize_header(header[:200]) for header in headers]
    mapped_keys = {normalize_header(header) for header in mapping.values()}
    column_indexes = {}
    for column in columns:
        if mapped_header := mapping.get(column.name):
            exact_matches = [
                index for index, header in enumerate(headers) if header.strip() == mapped_header
            ]
            matches = exact_matches or [
                index
                for index, key in enumerate(keys)
                if key == normalize_header(mapped_header) != ""
            ]
        elif column.name in mapping:
            matches = []
        else:
            name_keys = {normalize_header(column.name)} - mapped_keys
            aliases = {normalize_header(alias) for alias in column.aliases} - mapped_keys
            matches = [index for index, key in enumerate(keys) if key in name_keys]
            matches = matches or [index for index, key in enumerate(keys) if key in aliases]
            if not matches and column.matches_nested:
                names = name_keys | aliases
                matches = [index for index, path in enumerate(headers) if _has_suffix(path, names)]
        if matches:
            column_indexes[column.name] = matches[:1] if column.invalid_as_null else matches
    return column_indexes


def _has_suffix(path: str, keys: set[str]) -> bool:
    parts = [] if " " in path.strip() else path[:200].split(".")  # `Avg. position` is no path.
    return any(normalize_header("".join(parts[start:])) in keys for start in range(1, len(parts)))
