"""Snapshots: named, immutable states of the data."""

import sqlite3
from dataclasses import asdict, dataclass
from itertools import count

from rankdrift.core import clock
from rankdrift.db.reading import compute_selection_digest, get_high_water_mark
from rankdrift.db.storage.connection import begin_transaction
from rankdrift.db.storage.writer import insert_row
from rankdrift.errors import InputError
lazy from rankdrift.db.study.derived_state import update_derived_state

MAX_NAME_CHARS = 200


@dataclass(frozen=True)
class Snapshot:
    name: str
    created_at: str
    digest: str


def list_snapshots(connection: sqlite3.Connection) -> list[Snapshot]:
    """List the snapshots.

    Args:
        connection: An open connection.

    Returns:
        The snapshots, oldest first.
    """
    query = "select name, created_at, digest from snapshots order by id"
    return [Snapshot(*row) for row in connection.execute(query)]


def create_snapshot(connection: sqlite3.Connection, name: str | None) -> Snapshot:
    """Create a snapshot of the current data.

    Args:
        connection: A writable connection.
        name: The snapshot's name. None uses the UTC date, unless the newest snapshot already
            selects the current data.

    Returns:
        The new snapshot, or the existing one that selects the same data.

    Raises:
        InputError: `name` is invalid, or belongs to a snapshot of different data.
    """
    if name is not None:
        _validate_name(name)
    with begin_transaction(connection):
        update_derived_state(connection)
        digest = compute_selection_digest(connection)
        existing = {snapshot.name: snapshot for snapshot in list_snapshots(connection)}
        purged_names = {row[0] for row in connection.execute("select name from purged_snapshots")}
        if name is None:
            newest = next(reversed(existing.values()), None)
            if newest is not None and newest.digest == digest:
                return newest
            name = _generate_date_name(purged_names.union(existing))
        elif name in existing or name in purged_names:
            if name in existing and existing[name].digest == digest:
                return existing[name]
            raise InputError(
                f"The snapshot {name!r} already names other data, and a snapshot never changes. "
                "Choose another name."
            )
        snapshot = Snapshot(name, clock.get_timestamp(), digest)
        high_water_mark = get_high_water_mark(connection)
        insert_row(connection, "snapshots", **asdict(snapshot), **high_water_mark._asdict())
    return snapshot


def _validate_name(name: str) -> None:
    if not name or name != name.strip() or not name.isprintable() or name.startswith("-"):
        raise InputError(
            f"Invalid snapshot name {name!r}. Use printable text that does not start with a "
            "dash, with no space at either end."
        )
    if len(name) > MAX_NAME_CHARS:
        raise InputError(
            f"The snapshot name has {len(name)} characters; the maximum is {MAX_NAME_CHARS}."
        )


def _generate_date_name(existing_names: set[str]) -> str:
    day = clock.get_utc_date().isoformat()
    names = (day if number == 1 else f"{day}.{number}" for number in count(1))
    return next(name for name in names if name not in existing_names)
