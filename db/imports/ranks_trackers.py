"""Read another tracker's export as rows of `import ranks`."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any, NamedTuple

from rankdrift.core.countries import find_country_code, normalize_country, normalize_language
from rankdrift.core.text import casefold_text, normalize_text
from rankdrift.db.imports.ranks_columns import COLUMNS
from rankdrift.db.imports.ranks_layouts import (
    DEVICE_BY_LABEL,
    FIELDS,
    LAYOUTS,
    LOCATION_FIELDS,
    ORGANIC_KINDS,
    RESULT_FIELDS,
    SEMRUSH_TRACKING,
    TrackerLayout,
)
from rankdrift.db.imports.ranks_positions import encode_position
from rankdrift.errors import InputError
from rankdrift.presentation.text import format_count
from rankdrift.tabular.columns import Column, TableOptions
from rankdrift.tabular.decoding import TextFile
from rankdrift.tabular.files import InputFile
from rankdrift.tabular.reader import Table

_SEARCH_FIELDS = ("query", "title", "snippet", "language", "country", "device", "engine")
ROW_NAMES = (*_SEARCH_FIELDS, "location", "site", "date", "position", "url")
"""The values that follow the row number in each row of `TrackerFile.iter_rows`."""
_EMPTY_TEXTS = ("-", "null", "undefined")
# SerpBear stamps a new keyword as updated, before its first search.
_MAX_CREATION_TIME = timedelta(milliseconds=100)

type Record = dict[str, Any]


class _ResultGroup(NamedTuple):
    """The columns of one date, named `prefix` and a field, and the values that a header gives."""

    prefix: str
    site: str | None = None
    date: datetime | None = None


def find_layout(table: Table) -> TrackerLayout | None:
    """Return the layout of `table`, which was opened with `LAYOUTS`, or None for a plain file."""
    if isinstance(table.layout, TrackerLayout):
        return table.layout
    is_dated = "position" not in table.headers and _map_dated_headers(SEMRUSH_TRACKING, table)[0]
    return SEMRUSH_TRACKING if is_dated else None


def _map_dated_headers(
    layout: TrackerLayout, table: Table
) -> tuple[list[_ResultGroup], dict[str, str]]:
    """Return a group for each site and date in the headers, and the header of each column."""
    groups, mapping = list[_ResultGroup](), {}
    for header in table.unused_headers:
        if match := layout.dated_header and layout.dated_header.fullmatch(header):
            headers = {name: match["stem"] + end for name, end in layout.dated_suffixes.items()}
            if headers["url"] in table.unused_headers and (day := _parse_day(match["date"])):
                prefix = f"{len(groups)}_"
                groups.append(_ResultGroup(prefix, match["site"], day))
                mapping[f"{prefix}position"] = header
                mapping |= {
                    prefix + name: text
                    for name, text in headers.items()
                    if text in table.unused_headers
                }
    return groups, mapping


def _parse_day(text: str | None) -> datetime | None:
    with suppress(ValueError):
        return datetime.strptime(text or "", "%Y%m%d")
    return None


def _normalize_country(text: str) -> str:
    """Accept a Google domain's suffix too, such as `co.uk`. `com` is no country's."""
    suffix = text.lower().removeprefix("com.").removeprefix("co.")
    return "" if suffix == "com" else normalize_country(suffix)


def _create_column(name: str, layout: TrackerLayout) -> Column:
    field = name.rpartition("_")[2]
    normalizers = {
        "position": partial(
            encode_position, unranked_values=layout.unranked_values, depth=layout.depth
        ),
        "kind": casefold_text,
        "country": _normalize_country,
        "language": normalize_language,
        "device": lambda text: DEVICE_BY_LABEL.get(text.lower(), text.lower()),
        **dict.fromkeys(LOCATION_FIELDS, normalize_text),
    }
    if field in ("query", "engine"):
        return next(column for column in COLUMNS if column.name == field)
    return Column(
        name,
        "dated_time" if field in ("date", "added") else "text",
        optional=True,
        blank=True,
        null_values=() if field in ("position", "title", "snippet") else _EMPTY_TEXTS,
        normalizer=normalizers.get(field),  # type: ignore[arg-type]
    )


class TrackerFile:
    """An export in one of the layouts.

    Attributes:
        table: The file's table, for its notes and errors.
        name_defaults: The site, country, device and date that the file's name gives.
    """

    def __init__(self, table: Table, layout: TrackerLayout, options: TableOptions) -> None:
        """Reopen `table`, in which `find_layout` found `layout`, with that layout's columns."""
        self._layout, self._options = layout, options
        self._groups, mapping = _map_dated_headers(layout, table)
        names = ["query", *mapping] if mapping else FIELDS
        self._groups = self._groups or [_ResultGroup(""), _ResultGroup("previous_")]
        self.table = Table(
            table.file,
            [_create_column(name, layout) for name in names],
            replace(options, columns={**mapping, **options.columns}),
            () if mapping else LAYOUTS,
        )
        self.table.layout = layout
        if "previous_date" not in self.table.headers:
            for name in self.table.headers.keys() & {f"previous_{name}" for name in RESULT_FIELDS}:
                self.table.ignore_column(name)
        self.name_defaults = _read_file_name(table.file, layout)
        self.has_dates = bool(mapping) or "date" in self.table.headers
        self._feature_counts = Counter[str]()
        self._undated_count = 0

    @property
    def notes(self) -> Iterator[str]:
        """Notices about the rows that `iter_rows` omitted."""
        if counts := self._feature_counts:
            kinds = ", ".join(kind[:40] for kind, _ in counts.most_common(5))
            yield f"Not imported: {format_count(counts.total(), 'position')} in features ({kinds})."
        if self._undated_count:
            rows = format_count(self._undated_count, "unranked row")
            yield f"Not imported: {rows} without a date. --date supplies one."

    def iter_rows(self, default_date: datetime | None) -> Iterator[tuple[Any, ...]]:
        """Yield a row number and `ROW_NAMES` for each organic result or absence.

        Args:
            default_date: The date of rows that have none.

        Raises:
            InputError: A cell is invalid, a ranked row has no date, or no row remains.
        """
        is_empty = True
        for number, record in self._read_unquoted_records() or self._iter_table_records():
            search = (*(record.get(name) or None for name in _SEARCH_FIELDS), _join_place(record))
            for group in self._groups:
                date, position, url, kind = (record.get(group.prefix + n) for n in RESULT_FIELDS)
                is_previous = group.prefix == "previous_"
                if is_previous and not (date and "previous_position" in self.table.headers):
                    continue
                if position is None and "" in self._layout.unranked_values:
                    position = str(-self._layout.depth)
                is_ranked = int(position or 0) > 0
                if is_ranked and kind and kind not in ORGANIC_KINDS:
                    self._feature_counts[kind] += 1
                elif date := date or group.date or default_date:
                    if not is_ranked and abs(date - (record.get("added") or datetime.min)) < (
                        _MAX_CREATION_TIME
                    ):
                        position = None
                    is_empty = False
                    yield number, *search, group.site or record.get("site"), date, position, url
                elif is_ranked:
                    raise self.table.create_error(number, "date", "it is empty; add --date")
                else:
                    self._undated_count += 1
        if is_empty:
            raise InputError(
                " ".join([f"{self.table.file.path} has no organic rank.", *self.notes])
            )

    def _iter_table_records(self) -> Iterator[tuple[int, Record]]:
        names = list(self.table.columns)
        for number, *values in self.table.iter_rows(*names):
            yield number, dict(zip(names, values, strict=True))

    def _read_unquoted_records(self) -> list[tuple[int, Record]]:
        """Return [] unless every line matches `unquoted_row`, as after a spreadsheet saved it."""
        pattern, records = self._layout.unquoted_row, []
        if pattern is None or self._options.columns:
            return []
        try:
            text = "".join(TextFile(self.table.file, self._options.encoding).iter_blocks())
        except InputError:  # A workbook. `table` reports any other cause.
            return []
        for number, line in enumerate(text.split("\n")[1:], 2):
            if match := pattern.fullmatch(line.strip()):
                try:
                    records.append((number, self._convert_cells(match.groupdict())))
                except ValueError as error:
                    raise self.table.create_error(number, None, str(error)) from error
            elif line.strip():
                return []
        return records

    def _convert_cells(self, cells: Mapping[str, str]) -> Record:
        # A country's name can contain the separator, as in "Korea, Republic of".
        parts = cells["place"].split(", ")
        lengths = range(min(len(parts), 3), 1, -1)
        length = next((n for n in lengths if find_country_code(", ".join(parts[:n]))), 1)
        region_length = length + ("region" in self.table.headers)
        texts = {
            **cells,
            "country": ", ".join(parts[:length]),
            "region": ", ".join(parts[length:region_length]),
            "location": ", ".join(parts[region_length:]),
        }
        record: Record = {}
        for name, column in self.table.columns.items():
            if column.kind == "dated_time":
                record[name] = datetime.fromisoformat(texts[name]).replace(tzinfo=None)
            elif (text := texts[name].strip()) and text not in column.null_values:
                record[name] = (column.normalizer or str)(text)
        return record


def _join_place(record: Record) -> str | None:
    """Return the location, or None if it is only the country."""
    location = ", ".join(filter(None, map(record.get, LOCATION_FIELDS)))
    is_country = len(location) > 2 and find_country_code(location) == (record.get("country") or "?")
    return None if is_country else location or None


def _read_file_name(file: InputFile, layout: TrackerLayout) -> dict[str, Any]:
    match = layout.file_name and layout.file_name.match(file.path.name)
    values: dict[str, Any] = dict(match.groupdict()) if match else {}
    values["country"] = normalize_country(values["country"]) if "country" in values else None
    values["date"] = _parse_day(values.get("date"))
    return {name: value for name, value in values.items() if value}
