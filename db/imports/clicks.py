"""Import clicks, impressions and items' categories into a named log."""

import sqlite3
from dataclasses import dataclass
from typing import Literal

from rankdrift.db.imports.event_file import EventFile, EventOptions
from rankdrift.db.imports.event_layouts import ITEM_COLUMN
from rankdrift.db.imports.events import build_event_options, reject_reinterpretation, save_events
from rankdrift.db.imports.registration import find_import, record_import
from rankdrift.db.queries.items import read_item_categories
from rankdrift.db.storage.writer import save_rows
from rankdrift.errors import InputError
from rankdrift.presentation.text import format_count
from rankdrift.tabular.columns import Column, TableOptions
from rankdrift.tabular.files import InputFile
from rankdrift.tabular.reader import Table

LogFileKind = Literal["clicks", "impressions", "items"]

_ITEM_COLUMNS = (
    ITEM_COLUMN,
    Column("category", "text", ("category_path", "カテゴリ", "カテゴリー"), blank=True),
)


@dataclass(frozen=True)
class LogImportResult:
    message: str
    notes: tuple[str, ...] = ()


def import_log_file(
    connection: sqlite3.Connection,
    file: InputFile,
    *,
    kind: LogFileKind,
    log: str,
    table_options: TableOptions,
    replace: bool = False,
    event_options: EventOptions | None = None,
) -> LogImportResult:
    """Add one file to a log, inside the caller's transaction.

    Args:
        connection: The database, in a write transaction.
        file: The file to import.
        kind: The type of the file's rows.
        log: The name of the log.
        table_options: How to read `file`.
        replace: Whether item categories may overwrite those of earlier imports.
        event_options: The first position and event names of `file`, where they are not inferred.

    Returns:
        The message for stdout and the notices for stderr.

    Raises:
        InputError: `log` is blank, or a row is invalid or conflicts with an earlier import.
    """
    if not log.strip():
        raise InputError(f"Invalid --log {log!r}; expected a non-empty name.")
    options = {"log": log, **table_options.to_dict()}
    if kind == "items":
        return _import_items(
            connection, Table(file, _ITEM_COLUMNS, table_options), options, replace
        )
    event_options = event_options or EventOptions()
    events = EventFile(file, table_options, event_options)
    # With event names, both commands store the same rows.
    kind = "clicks" if events.has_event_names else kind
    options |= build_event_options(events, event_options)
    if previous_import := find_import(connection, kind, file, options):
        return _describe_unchanged_log(file, log, previous_import)
    reject_reinterpretation(connection, events, kind, options)
    parse_id = record_import(connection, kind, file, options, subject=log)
    summary, notes = save_events(
        connection, parse_id, events, kind=kind, log=log, options=event_options
    )
    return _describe_import(file, log, summary, notes)


def _describe_import(file: InputFile, log: str, summary: str, notes: list[str]) -> LogImportResult:
    return LogImportResult(f"Imported {summary} from {file.name} into log {log}.", tuple(notes))


def _describe_unchanged_log(file: InputFile, log: str, import_id: int) -> LogImportResult:
    return LogImportResult(
        f"{file.name} is already in log {log} (import {import_id}). Nothing changed."
    )


def _import_items(
    connection: sqlite3.Connection, table: Table, options: dict[str, object], replace: bool
) -> LogImportResult:
    file, log = table.file, str(options["log"])
    previous_import = find_import(connection, "items", file, options)
    if previous_import and not replace:
        return _describe_unchanged_log(file, log, previous_import)
    stored = read_item_categories(connection, log)
    categories: dict[str, str | None] = {}
    changed_rows: dict[str, int] = {}
    for row, item, category in table.iter_rows("item", "category"):
        # An empty category is unknown, so it never conflicts.
        categories[item] = categories.get(item) or category
        if category and category != categories[item]:
            cause = f"item {item} has another category in an earlier row"
            raise table.create_error(row, "category", cause)
        if category and stored.get(item, category) != category:
            changed_rows.setdefault(item, row)
    if changed_rows and not replace:
        item, row = next(iter(changed_rows.items()))
        raise table.create_error(
            row,
            "category",
            f"item {item} has the category {stored[item]} in an earlier import. Give --replace to "
            f"overwrite the category of {format_count(len(changed_rows), 'item')}",
        )
    if previous_import and not changed_rows:
        return _describe_unchanged_log(file, log, previous_import)
    parse_id = record_import(connection, "items", file, options, subject=log)
    save_rows(connection, parse_id, "item_rows", categories.items())
    return _describe_import(file, log, format_count(len(categories), "item"), table.notes)
