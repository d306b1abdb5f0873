"""List and retract imports. No row is deleted, so existing snapshots are unaffected."""

import sqlite3
from pathlib import PurePath
from typing import Any, NamedTuple

from rankdrift.core.json_codec import decode_json
from rankdrift.db.storage.decisions import read_decisions, save_decisions
from rankdrift.errors import InputError
lazy from rankdrift.db.imports.panel_weeks import renumber_weeks


class ImportEntry(NamedTuple):
    number: int
    uid: str
    kind: str
    file_name: str
    options: dict[str, Any]
    imported_at: str
    state: str
    """`live`, `undone`, `replaced` where a later import retracted it, or `purged`."""


def create_replacement_marker(uid: str) -> dict[str, str]:
    """Return the value of an `undo` decision that applies while the import `uid` is live."""
    return {"replaced_by": uid}


def list_imports(connection: sqlite3.Connection) -> list[ImportEntry]:
    """Return every import in the database of `connection` with its state, oldest first."""
    undo_decisions = read_decisions(connection, "undo")
    states = {
        uid: "undone" if value is True else "replaced" for uid, value in undo_decisions.items()
    }
    purged_uids = connection.execute("select uid from imports where id in purged_imports")
    states |= {uid: "purged" for (uid,) in purged_uids if uid in states}
    return [
        ImportEntry(
            number, uid, kind, name, decode_json(options), imported_at, states.get(uid, "live")
        )
        for number, uid, kind, name, options, imported_at in connection.execute(
            "select id, uid, kind, file_name, options, imported_at from imports order by id"
        )
    ]


def _match_entries(entries: list[ImportEntry], selector: str) -> list[ImportEntry]:
    matches = [entry for entry in entries if str(entry.number) == selector]
    matches = matches or [entry for entry in entries if entry.file_name == PurePath(selector).name]
    if not matches:
        raise InputError(f"There is no import {selector!r}. See `rankdrift import list`.")
    return matches


def select_retracted_imports(
    connection: sqlite3.Connection, selector: str | None
) -> list[ImportEntry]:
    """Find imports that are no longer live.

    Args:
        connection: An open connection.
        selector: An import number or file name, or None for the latest undone import.

    Returns:
        The matching imports that are not live.

    Raises:
        InputError: There is no such import.
    """
    entries = list_imports(connection)
    if selector is None:
        if undone := [entry for entry in entries if entry.state == "undone"]:
            return undone[-1:]
        raise InputError("There is no undone import to purge. See `rankdrift import list`.")
    matches = _match_entries(entries, selector)
    if retracted := [entry for entry in matches if entry.state != "live"]:
        return retracted
    number = matches[-1].number
    raise InputError(f"Import {number} is live. First run `rankdrift import undo {number}`.")


def _select_entry(entries: list[ImportEntry], selector: str | None) -> ImportEntry:
    live_entries = [entry for entry in entries if entry.state == "live"]
    if selector is None:
        if not live_entries:
            raise InputError("There is no import to undo.")
        return live_entries[-1]
    matches = _match_entries(entries, selector)
    live_matches = [entry for entry in matches if entry.state == "live"]
    if not live_matches:
        raise InputError(f"Import {matches[-1].number} is already {matches[-1].state}.")
    if len(live_matches) > 1:
        numbers = ", ".join(str(entry.number) for entry in live_matches)
        raise InputError(f"{selector} was imported several times. Choose by number: {numbers}.")
    return live_matches[0]


def undo_import(
    connection: sqlite3.Connection, selector: str | None = None
) -> tuple[ImportEntry, list[ImportEntry]]:
    """Retract an import. The caller must then call `update_derived_state`.

    Args:
        connection: The database, in a write transaction.
        selector: An import number or file name, or None for the latest live import.

    Returns:
        The retracted import, and the imports that it had replaced, in their new state.

    Raises:
        InputError: `selector` does not match exactly one live import.
    """
    entries = list_imports(connection)
    entry = _select_entry(entries, selector)
    undo_decisions = read_decisions(connection, "undo")
    replaced_uids = [
        uid
        for uid, value in undo_decisions.items()
        if value == create_replacement_marker(entry.uid)
    ]
    # A later import was never checked against the replaced ones, and might overlap them.
    is_latest = not any(
        other.number > entry.number and (other.kind, other.state) == (entry.kind, "live")
        for other in entries
    )
    save_decisions(
        connection,
        "undo",
        {entry.uid: True, **dict.fromkeys(replaced_uids, None if is_latest else True)},
    )
    if entry.kind == "panel":
        renumber_weeks(connection)
    return entry, [other for other in list_imports(connection) if other.uid in replaced_uids]
