"""The result of a table import, and references to earlier imports in its messages."""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from rankdrift.db.imports.registration import find_import, record_import
from rankdrift.errors import InputError
from rankdrift.tabular.reader import Table


@dataclass(frozen=True)
class ImportResult:
    """The result of importing one file."""

    number: int
    """The number in `import list`; that of the earlier import if nothing changed."""
    content: str | None
    """A summary such as `12 rows of 3 works`, or None if the file was already imported."""
    notes: Sequence[str] = ()


def get_import_number(connection: sqlite3.Connection, parse_id: int) -> int:
    query = """select import_id from observations
        where id = (select observation_id from parses where id = ?)"""
    return connection.execute(query, [parse_id]).fetchone()[0]


def format_import_label(connection: sqlite3.Connection, parse_id: int) -> str:
    """Return a label such as `import 3 (sales.csv)` for the import of `parse_id`."""
    number = get_import_number(connection, int(parse_id))
    (name,) = connection.execute("select file_name from imports where id = ?", [number]).fetchone()
    return f"import {number} ({name})"


def create_conflict_error(
    table: Table, row: int, column: str, cause: str, count_text: str
) -> InputError:
    advice = f"Earlier imports conflict on {count_text}. Give --replace to overwrite them"
    return table.create_error(row, column, f"{cause}. {advice}")


def save_import_once(
    connection: sqlite3.Connection,
    kind: str,
    table: Table,
    options: Mapping[str, object],
    save_parse_rows: Callable[[int], None],
    *,
    changed_count: int,
    content: str,
    is_outdated: bool = False,
    notes: Sequence[str] = (),
) -> ImportResult:
    """Record the file and call `save_parse_rows(parse_id)`, unless its import is current.

    An earlier import of the file is current if `changed_count` is 0 and `is_outdated` is false.
    """
    previous_import = find_import(connection, kind, table.file, options)
    if previous_import and not changed_count and not is_outdated:
        return ImportResult(previous_import, None)
    parse_id = record_import(connection, kind, table.file, options)
    save_parse_rows(parse_id)
    if changed_count:
        content += f"; {changed_count:,} replaced earlier ones"
    return ImportResult(get_import_number(connection, parse_id), content, [*table.notes, *notes])
