"""Convert saved responses of the Search Analytics API to flat tables."""

import re
from ast import literal_eval
from collections.abc import Iterator
from typing import Any

from rankdrift.core.json_codec import decode_json, encode_json
from rankdrift.db.search_console.archives import MemoryFile
from rankdrift.errors import InputError
from rankdrift.tabular.decoding import TextFile
from rankdrift.tabular.files import InputFile
from rankdrift.tabular.reader import Table

_MAX_DOCUMENT_BYTES = 256 * 1024**2
_MAX_DEPTH = 4
_KEY_PATTERNS = {
    "date": r"\d{4}-\d\d-\d\d",
    "hour": r"\d{4}-\d\d-\d\dT.+",
    "page": r"(https?|android-app)://.+",
    "device": r"(?i)desktop|mobile|tablet",
    "appearance": r"[A-Z][A-Z_]{3,}",
}
# A column of three-letter queries has the form of a country column, but none of these values.
_COMMON_COUNTRIES = {"usa", "jpn", "gbr", "deu", "fra", "ind", "bra", "aus", "esp", "kor", "zzz"}
_REQUEST_FIELDS = {
    "site": ("siteUrl", "site_url", "site", "property"),
    "start_date": ("startDate", "start_date"),
    "end_date": ("endDate", "end_date"),
    "search_type": ("searchType", "search_type"),
    "filters": ("dimensionFilterGroups",),
}
_SEARCH_TYPES = ("web", "image", "video", "news", "discover", "googlenews", "google_news")


def flatten_responses(file: InputFile, encoding: str | None) -> list[InputFile] | None:
    """Return a JSON Lines file for each list of rows in `file`, or None if it is not JSON.

    The request's site, dates, type and filters become columns, where they are saved with the rows.
    """
    with file.open_decompressed() as stream:
        if not re.match(rb"[\s\0\xef\xbb\xbf\xff\xfe]*[\[{]", stream.read(256)):
            return None
    text_file = TextFile(file, encoding)
    with text_file.file.open_decompressed() as stream:
        content = stream.read(_MAX_DOCUMENT_BYTES + 1)
    try:
        document = decode_json(content.decode(text_file.encoding).removeprefix("\ufeff"))
    except ValueError:
        return None  # The table reader reads JSON Lines, and reports invalid JSON.
    tables: list[InputFile] = [
        MemoryFile(
            file.path / name, b"\n".join(map(encode_json, _flatten_rows(file, rows, fields)))
        )
        for name, rows, fields in _iter_row_lists(document, {}, ())
    ]
    if not tables:
        raise InputError(f"{file.path} has no Search Console rows with impressions.")
    return tables


def flatten_key_column(table: Table) -> InputFile:
    """Return a JSON Lines file of `table`, whose column `keys` has lists as pandas writes them."""
    rows = []
    for row, *values in table.iter_rows(*table.headers):
        record = dict(zip(table.headers, values, strict=True))
        text = record["keys"]
        try:
            keys = literal_eval(text[:10_000]) if text.startswith(("['", '["')) else [text]
            rows.append(record | {"keys": list(map(str, keys))})
        except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
            raise table.create_error(row, "keys", "it is not a list of strings") from None
    lines = map(encode_json, _flatten_rows(table.file, rows, {}))
    return MemoryFile(table.file.path, b"\n".join(lines))


def _iter_row_lists(
    value: Any, fields: dict[str, Any], path: tuple[str, ...]
) -> Iterator[tuple[str, list[Any], dict[str, Any]]]:
    """Yield the name, rows and enclosing fields of each list of rows in `value`."""
    if len(path) > _MAX_DEPTH:
        return
    if isinstance(value, dict):
        if not path and "impressions" in value and list not in map(type, value.values()):
            yield "", [value], fields
        for section in (value, *map(value.get, ("request", "metadata", "period", "dateRange"))):
            if isinstance(section, dict):
                fields = fields | section
        for key, child in value.items():
            yield from _iter_row_lists(child, fields, (*path, "" if key == "rows" else key))
    elif isinstance(value, list) and value and all(isinstance(row, dict) for row in value):
        if "impressions" in map(str.lower, value[0]):
            yield ".".join(filter(None, path)).replace("/", " "), value, fields
        else:
            for child in value:
                yield from _iter_row_lists(child, fields, (*path, ""))


def _flatten_rows(
    file: InputFile, rows: list[dict[str, Any]], fields: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    constants = {
        name: value if isinstance(value, str) else encode_json(value).decode()
        for name, keys in _REQUEST_FIELDS.items()
        for key in keys
        if (value := fields.get(key)) and name not in rows[0]
    }
    if str(fields.get("type")).lower() in _SEARCH_TYPES:
        constants["search_type"] = fields["type"]
    if day := fields.get("firstIncompleteDate") or fields.get("first_incomplete_date"):
        constants["first_incomplete_date"] = day
    keys = [row.get("keys") or [] for row in rows]
    if any(not isinstance(key, list) or len(key) != len(keys[0]) for key in keys):
        raise InputError(f"{file.path}: `keys` must be a list of the same length in every row.")
    names = fields.get("dimensions")
    if not isinstance(names, list) or len(names) != len(keys[0]):
        names = _infer_dimensions(file, keys)
    for row, key in zip(rows, keys, strict=True):
        values = {name: value for name, value in row.items() if name != "keys"}
        yield constants | dict(zip(map(str, names), key, strict=True)) | values


def _infer_dimensions(file: InputFile, keys: list[list[Any]]) -> list[str]:
    """Return the dimension of each index of `keys`, because a response does not name them."""
    names, country_indexes = [], []
    for index, column in enumerate(zip(*keys, strict=True)):
        values = set(map(str, column))
        matches = [
            name
            for name, pattern in (_KEY_PATTERNS | {"country": "[a-z]{3}"}).items()
            if all(re.fullmatch(pattern, value) for value in values)
        ]
        if matches == ["country"] and values.isdisjoint(_COMMON_COUNTRIES):
            country_indexes.append(index)
            matches = []
        names.append(matches[0] if matches else "query")
    if names.count("query") > 1 and len(country_indexes) == 1:
        names[country_indexes[0]] = "country"
    if len(set(names)) < len(names):
        raise InputError(
            f"{file.path}: the dimensions of the keys {keys[0]} are ambiguous. Add the request's "
            'list beside "rows", such as "dimensions": ["date", "query"].'
        )
    return names
