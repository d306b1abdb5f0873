"""The decision layer: JSON values by kind and key, where only a change adds a row."""

import sqlite3
from collections.abc import Mapping
from typing import Any

from rankdrift.core import clock
from rankdrift.core.json_codec import decode_json
from rankdrift.db.storage.writer import to_json


def _read_serialized_decisions(connection: sqlite3.Connection, kind: str) -> dict[str, str]:
    query = "select key, value from live_decisions where kind = ? order by key"
    return dict(connection.execute(query, [kind]))


def read_decisions(connection: sqlite3.Connection, kind: str) -> dict[str, Any]:
    """Read the current decisions of one kind.

    Args:
        connection: An open connection.
        kind: The kind of decision, such as `work`.

    Returns:
        The deserialized values by key, in key order.
    """
    return {
        key: decode_json(value)
        for key, value in _read_serialized_decisions(connection, kind).items()
    }


def save_decisions(connection: sqlite3.Connection, kind: str, values: Mapping[str, object]) -> None:
    """Append a decision for each of `values` that differs from the current one.

    Args:
        connection: A connection in a transaction.
        kind: The kind of decision.
        values: The new values by key. None retracts the key.
    """
    stored = _read_serialized_decisions(connection, kind)
    serialized = {key: None if value is None else to_json(value) for key, value in values.items()}
    now = clock.get_timestamp()
    connection.executemany(
        "insert into decisions (kind, key, value, decided_at) values (?, ?, ?, ?)",
        [(kind, key, text, now) for key, text in serialized.items() if text != stored.get(key)],
    )


def replace_decisions(
    connection: sqlite3.Connection, kind: str, values: Mapping[str, object]
) -> None:
    """Save `values`, and retract every other key of `kind`."""
    save_decisions(
        connection, kind, {**dict.fromkeys(_read_serialized_decisions(connection, kind)), **values}
    )
