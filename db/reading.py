"""Read-only access to a fixed state of the data: a snapshot, or the state at opening."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

lazy import pandas as pd

from rankdrift.db.storage.connection import connect
from rankdrift.db.storage.views import shadow_views
from rankdrift.errors import InputError


class HighWaterMark(NamedTuple):
    """The highest id in each layer."""

    observation_id: int
    parse_id: int
    decision_id: int


def get_high_water_mark(connection: sqlite3.Connection) -> HighWaterMark:
    """Read the current high-water mark.

    Args:
        connection: An open connection.

    Returns:
        The highest id in each layer, or 0 for an empty layer.
    """
    tables = ("observations", "parses", "decisions")
    max_ids = ", ".join(f"(select coalesce(max(id), 0) from {table})" for table in tables)
    return HighWaterMark(*connection.execute(f"select {max_ids}").fetchone())


def compute_selection_digest(connection: sqlite3.Connection) -> str:
    """Return the SHA-256 digest of the selected data, which pruning and export do not change."""
    digest = sha256()
    for query in (
        "select uid || digest from live_parses order by parse_id",
        "select json_array(kind, key, value) from live_decisions order by kind, key",
    ):
        for (line,) in connection.execute(query):
            digest.update(line.encode())
    return digest.hexdigest()


@dataclass(frozen=True)
class Reading:
    """An open database whose views are restricted to `high_water_mark`.

    Attributes:
        path: The database file.
        connection: A read-only connection.
        snapshot: The snapshot's name, or None for the state at opening.
        high_water_mark: The highest ids that the views select.
    """

    path: Path
    connection: sqlite3.Connection
    snapshot: str | None
    high_water_mark: HighWaterMark

    @cached_property
    def digest(self) -> str:
        """The SHA-256 digest of the selected data."""
        query = "select digest from snapshots where name = ?"
        stored = self.connection.execute(query, [self.snapshot]).fetchone()
        return stored[0] if stored else compute_selection_digest(self.connection)

    def read_frame(self, sql: str, parameters: Sequence[object] = ()) -> pd.DataFrame:
        """Run a query.

        Args:
            sql: A select statement.
            parameters: The values of its placeholders.

        Returns:
            The result rows.
        """
        return pd.read_sql(sql, self.connection, params=parameters)


@contextmanager
def reading(path: Path | str, snapshot: str | None = None) -> Iterator[Reading]:
    """Open a database read-only. Later writes do not appear in its views.

    Args:
        path: The database file.
        snapshot: The name of the snapshot to read, or None for the current data.

    Yields:
        A `Reading`, to pass to functions such as `read_panel`.

    Raises:
        InputError: The database or the snapshot does not exist.

    Example:
        with reading("rankdrift.db", "paper") as data:
            panel = read_panel(data)
    """
    path = Path(path)
    with closing(connect(path, read_only=True)) as connection:
        if snapshot is None:
            high_water_mark = get_high_water_mark(connection)
        else:
            high_water_mark = _read_snapshot_high_water_mark(connection, snapshot)
        shadow_views(connection, high_water_mark)
        yield Reading(path, connection, snapshot, high_water_mark)


def _read_snapshot_high_water_mark(connection: sqlite3.Connection, name: str) -> HighWaterMark:
    query = "select observation_id, parse_id, decision_id from snapshots where name = ?"
    row = connection.execute(query, [name]).fetchone()
    if connection.execute("select 1 from purged_snapshots where name = ?", [name]).fetchone():
        raise InputError(f"The snapshot {name!r} was deleted by `rankdrift import purge`.")
    if row is None:
        raise InputError(f"There is no snapshot named {name!r}. See `rankdrift snapshot list`.")
    return HighWaterMark(*row)
