"""Erasure of an undone import's file and rows.

Its rows in `imports`, `observations` and `parses` remain. They have none of the file's content,
and a reused id would put later data into existing snapshots.
"""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

from rankdrift.core import clock
from rankdrift.db.imports.history import ImportEntry, select_retracted_imports
from rankdrift.db.storage.append_only import suspend_append_only
from rankdrift.db.storage.bodies import delete_bodies
from rankdrift.db.storage.connection import begin_transaction
from rankdrift.db.storage.decisions import save_decisions
from rankdrift.db.storage.migrations import list_row_tables
from rankdrift.db.storage.result_tables import delete_unreproducible_tables
from rankdrift.db.storage.results import delete_unused_results
from rankdrift.db.storage.writer import to_json
from rankdrift.errors import InputError, StorageError

_BUSY_TIMEOUT_MILLISECONDS = 30_000
_OBSERVATION_IDS = "select id from observations where import_id in (select value from json_each(?))"
_BODY_KEYS = f"select body_sha256 from fetches where observation_id in ({_OBSERVATION_IDS})"


@dataclass(frozen=True)
class PurgePlan:
    entries: list[ImportEntry]
    snapshot_names: list[str]
    """The snapshots that select one of the imports, and so cannot be kept."""
    sharing_numbers: list[int]
    """Other imports of the same file, which keep it stored."""


def plan_purge(connection: sqlite3.Connection, selectors: Sequence[str | None]) -> PurgePlan:
    """Determine what a purge would erase.

    Args:
        connection: An open connection.
        selectors: Import numbers or file names. None selects the latest undone import.

    Returns:
        The imports, and what depends on them.

    Raises:
        InputError: A selector matches no import that is undone or replaced.
    """
    matches = (entry for name in selectors for entry in select_retracted_imports(connection, name))
    entries = {entry.number: entry for entry in matches}
    numbers = to_json(list(entries))
    snapshots = connection.execute(
        """select name from snapshots s where exists (
            select 1 from imports i join observations o on o.import_id = i.id
            where i.id in (select value from json_each(?)) and o.id <= s.observation_id and (
                select value from decisions
                where kind = 'undo' and key = i.uid and id <= s.decision_id order by id desc
            ) is null
        ) order by id""",
        [numbers],
    )
    sharing = connection.execute(
        f"""select distinct o.import_id from observations o
        join fetches f on f.observation_id = o.id
        where o.import_id not in (select value from json_each(?)) and o.import_id is not null
            and f.body_sha256 in ({_BODY_KEYS}) order by 1""",
        [numbers, numbers],
    )
    return PurgePlan(
        list(entries.values()), [name for (name,) in snapshots], [number for (number,) in sharing]
    )


def purge_imports(connection: sqlite3.Connection, plan: PurgePlan) -> None:
    """Erase the imports, delete the snapshots that select them, and rewrite the database file.

    Args:
        connection: A writable connection that is not in a transaction.
        plan: The result of `plan_purge`, as the user confirmed it.

    Raises:
        InputError: `plan` is out of date.
        StorageError: The deletion or the rewrite failed.
    """
    with begin_transaction(connection):
        if plan_purge(connection, [str(entry.number) for entry in plan.entries]) != plan:
            raise InputError("Another process changed the database. Nothing was erased; try again.")
        with suspend_append_only(connection):
            _delete_snapshots(connection, plan.snapshot_names)
            delete_unreproducible_tables(connection)
            _delete_rows(connection, to_json([entry.number for entry in plan.entries]))
            for entry in plan.entries:
                _erase_derived_rows(connection, entry)
                connection.execute("replace into purged_imports values (?)", [entry.number])
        delete_unused_results(connection)
        # Undoing the import that replaced one must not restore it.
        save_decisions(connection, "undo", {entry.uid: True for entry in plan.entries})
    _erase_free_space(connection, plan.entries[0].number)


def _delete_snapshots(connection: sqlite3.Connection, names: list[str]) -> None:
    for name in names:
        connection.execute("delete from snapshots where name = ?", [name])
        connection.execute("delete from analyses where snapshot = ?", [name])
        connection.execute(
            "insert into purged_snapshots values (?, ?)", [name, clock.get_timestamp()]
        )


def _delete_rows(connection: sqlite3.Connection, numbers: str) -> None:
    """Delete the parsed rows, fetches and bodies of the imports in the JSON list `numbers`."""
    parse_ids = f"select id from parses where observation_id in ({_OBSERVATION_IDS})"
    for table in list_row_tables(connection):
        connection.execute(f"delete from {table} where parse_id in ({parse_ids})", [numbers])
    connection.execute(f"update parses set detail = null where id in ({parse_ids})", [numbers])
    digests = {digest for (digest,) in connection.execute(_BODY_KEYS, [numbers]) if digest}
    connection.execute(
        f"delete from fetches where observation_id in ({_OBSERVATION_IDS})", [numbers]
    )
    digests.difference_update(
        key for (key,) in connection.execute("select body_sha256 from fetches")
    )
    delete_bodies(connection, digests)


def _erase_derived_rows(connection: sqlite3.Connection, entry: ImportEntry) -> None:
    """Erase the analyses and superseded decisions from the time in which `entry` was live."""
    (undone_at,) = connection.execute(
        "select max(decided_at) from decisions where kind = 'undo' and key = ?", [entry.uid]
    ).fetchone()
    period = [entry.imported_at, undone_at]
    connection.execute(
        "delete from analyses where snapshot is null and created_at between ? and ?", period
    )
    # These rows keep their ids too. The second update erases retractions that have no effect now.
    erase = """update decisions as d set kind = 'purged', key = '', value = null
        where kind not in ('study', 'undo')"""
    connection.execute(
        f"""{erase} and value is not null and decided_at between ? and ? and id not in (
            select max(n.id) from decisions n join (
                select decision_id from snapshots union select max(id) from decisions
            ) h on n.id <= h.decision_id group by n.kind, n.key, h.decision_id)""",
        period,
    )
    connection.execute(
        f"""{erase} and value is null and not exists (select 1 from decisions n
            where n.kind = d.kind and n.key = d.key and n.id < d.id and n.value is not null)"""
    )


def _erase_free_space(connection: sqlite3.Connection, number: int) -> None:
    """Rewrite the file and empty the WAL, since both still contain the deleted rows."""
    connection.execute(f"pragma busy_timeout = {_BUSY_TIMEOUT_MILLISECONDS}")
    try:
        connection.execute("vacuum")
        if connection.execute("pragma wal_checkpoint(truncate)").fetchone()[0]:
            raise sqlite3.OperationalError("another process is reading the database")
    except sqlite3.OperationalError as error:
        raise StorageError(
            f"The rows are deleted, but can still be recovered from the file: {error}. "
            f"Purge import {number} again to erase them."
        ) from error
