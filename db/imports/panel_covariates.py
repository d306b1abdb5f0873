"""The covariates of `import panel`: the file's further columns, as numbers or as text."""

import dataclasses
import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from rankdrift.db.frames import PANEL_COLUMNS
from rankdrift.db.imports.keyed_rows import Row, select_rows
from rankdrift.errors import InputError
from rankdrift.presentation.text import format_count
from rankdrift.tabular.columns import Column, TableOptions, normalize_header
from rankdrift.tabular.reader import Table

type Covariates = dict[str, dict[int, Any]]
"""For each header, the non-missing values by row number."""

_RESERVED_HEADERS = {normalize_header(name) for name in (*PANEL_COLUMNS, "search_position", "")}
_DIGIT = re.compile(r"[0-9０-９]")


def read_covariates(table: Table, columns: Sequence[Column], options: TableOptions) -> Covariates:
    """Read the columns of a panel file that match none of the standard columns.

    Args:
        table: The opened file. Reserved and repeated headers among its unused ones are skipped.
        columns: The standard columns, which locate the header row.
        options: The options that `table` was opened with.

    Returns:
        The columns that have a value. A column is numeric if every cell is a number or denotes a
        missing value. A cell is missing if duplicate rows disagree on it.
    """
    # A JSON list `tags` has the header `tags.#`. Its fields have several values in one row.
    list_prefixes = tuple(header[:-1] for header in table.unused_headers if header.endswith(".#"))
    headers = {
        f"covariate_{index}": header
        for index, (header, count) in enumerate(Counter(table.unused_headers).items())
        if count == 1
        and not f"{header}.".startswith(list_prefixes)
        and header not in table.headers.values()
        and normalize_header(header) not in _RESERVED_HEADERS
    }
    if not headers:
        return {}
    covariates = [Column(name, "text", optional=True, blank=True) for name in headers]
    table = Table(
        table.file,
        [*(dataclasses.replace(column, blank=True) for column in columns), *covariates],
        dataclasses.replace(options, columns={**options.columns, **headers}),
    )
    rows, works, weeks, *texts = zip(*table.iter_rows("work", "week", *headers), strict=True)
    keys = list(zip(works, weeks, strict=True))
    values_by_header = {}
    for column, cells in zip(covariates, texts, strict=True):
        if any(map(_DIGIT.search, filter(None, cells))):
            # All columns are read again, because the others may determine the decimal mark.
            table.columns[column.name] = dataclasses.replace(column, kind="number")
            try:
                cells = tuple(value for _, value in table.iter_rows(column.name))
            except InputError:
                table.columns[column.name] = column
        if values := _drop_conflicting_cells(rows, keys, cells):
            values_by_header[headers[column.name]] = values
    return values_by_header


def _drop_conflicting_cells(
    rows: Sequence[int], keys: Sequence[object], cells: Sequence[Any]
) -> dict[int, Any]:
    """Return the non-missing `cells` by row number, except where rows of one key disagree."""
    entries = [entry for entry in zip(rows, keys, cells, strict=True) if entry[2] is not None]
    values_by_key = defaultdict(set)
    for _, key, value in entries:
        values_by_key[key].add(value)
    return {row: value for row, key, value in entries if len(values_by_key[key]) == 1}


def build_covariate_rows(rows: Sequence[Row], covariates: Covariates) -> list[Row]:
    """Convert covariates to one row per non-missing cell.

    Args:
        rows: The panel's rows.
        covariates: The result of `read_covariates`.

    Returns:
        Rows with the columns panel, work, week, week_start, name and value.
    """
    return [
        {key: row[key] for key in ("panel", "work", "week", "week_start")}
        | {"name": name, "value": values[row["row"]]}
        for row in rows
        for name, values in covariates.items()
        if row["row"] in values
    ]


def compare_with_stored_covariates(
    connection: sqlite3.Connection, panel: str, rows: Sequence[Row], key: Sequence[str]
) -> list[Row]:
    """Find the covariate values that an import would add or change.

    Args:
        connection: The database.
        panel: The panel's name.
        rows: The result of `build_covariate_rows`.
        key: The columns that identify a week: work, and week or week_start.

    Returns:
        Those of `rows` that differ from the database, with the column stored_value.
    """
    query = """select work, week, week_start, name, value
        from panel_covariates join imported_panel using (panel, work, week) where panel = ?"""
    stored_values = {
        (*map(row.get, key), row["name"]): row["value"]
        for row in (select_rows(connection, query, panel) if rows else ())
    }
    return [
        row | {"stored_value": stored_value}
        for row in rows
        if (stored_value := stored_values.get((*map(row.get, key), row["name"]))) != row["value"]
    ]


def build_covariate_notes(covariates: Covariates, changes: Sequence[Row]) -> list[str]:
    """Build the notices on an import's covariates.

    Args:
        covariates: The result of `read_covariates`.
        changes: The result of `compare_with_stored_covariates`.

    Returns:
        The stored columns with their types, and the counts of replaced values.
    """
    labels = [
        f"{name} ({'text' if isinstance(next(iter(values.values())), str) else 'numeric'})"
        for name, values in covariates.items()
    ]
    notes = [f"Kept for `regress --control`: {', '.join(labels)}."] if labels else []
    replaced_counts = Counter(row["name"] for row in changes if row["stored_value"] is not None)
    return notes + [
        f"The column {name} replaced {format_count(count, 'value')} of earlier imports."
        for name, count in replaced_counts.most_common()
    ]
