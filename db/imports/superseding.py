"""The retraction of earlier imports that a new one replaces entirely."""

import sqlite3
from collections.abc import Sequence

from rankdrift.db.imports import keyed
from rankdrift.db.imports.history import create_replacement_marker
from rankdrift.db.storage.decisions import save_decisions


def supersede_imports(
    connection: sqlite3.Connection, parse_id: int, superseded_ids: Sequence[int]
) -> None:
    """Retract the imports of the parses `superseded_ids` while that of `parse_id` is live."""
    new_uid, *superseded_uids = (
        _get_import_uid(connection, parse) for parse in (parse_id, *superseded_ids)
    )
    marker = create_replacement_marker(new_uid)
    save_decisions(connection, "undo", dict.fromkeys(superseded_uids, marker))


def describe_superseded_imports(
    connection: sqlite3.Connection, superseded_ids: Sequence[int]
) -> list[str]:
    """Return a notice for the import of each parse in `superseded_ids`."""
    labels = (keyed.format_import_label(connection, parse) for parse in superseded_ids)
    return [f"It replaces {label} entirely." for label in labels]


def _get_import_uid(connection: sqlite3.Connection, parse_id: int) -> str:
    import_id = keyed.get_import_number(connection, parse_id)
    return connection.execute("select uid from imports where id = ?", [import_id]).fetchone()[0]
