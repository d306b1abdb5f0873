"""Reads of stored observations and their response bodies."""

import sqlite3
from collections.abc import Collection
from typing import NamedTuple

from rankdrift.core.json_codec import decode_json
from rankdrift.db.storage.bodies import read_body
from rankdrift.db.storage.records import Fetch, Observation
from rankdrift.db.storage.writer import to_json


class StoredObservation(NamedTuple):
    """An observation, with the outcome and digest of its latest parse."""

    observation_id: int
    kind: str
    outcome: str
    digest: str
    size_bytes: int
    is_pruned: bool


def list_observations(
    connection: sqlite3.Connection, kinds: Collection[str]
) -> list[StoredObservation]:
    """List the observations, excluding those of undone imports.

    Args:
        connection: An open connection.
        kinds: The kinds of observation to include.

    Returns:
        The observations in id order.
    """
    rows = connection.execute(
        """select p.observation_id, p.kind, p.outcome, p.digest, ifnull(sum(b.size_bytes), 0),
            count(b.sha256) < count(f.body_sha256)
        from live_parses p left join fetches f on f.observation_id = p.observation_id
        left join bodies b on b.sha256 = f.body_sha256
        where p.kind in (select value from json_each(?))
        group by p.observation_id order by p.observation_id""",
        [to_json(list(kinds))],
    )
    return [StoredObservation(*row) for row in rows]


def read_observation(connection: sqlite3.Connection, observation_id: int) -> Observation | None:
    """Read an observation with its fetches and bodies.

    Args:
        connection: An open connection.
        observation_id: The observation's id.

    Returns:
        The observation, or None if one of its bodies has been pruned.

    Raises:
        DamagedBodyError: A body does not match its digest.
    """
    kind, source, subject, context, observed_at = connection.execute(
        "select kind, source, subject, context, observed_at from observations where id = ?",
        [observation_id],
    ).fetchone()
    fetches = []
    for url, fetched_at, status, headers, error, step, digest in connection.execute(
        """select url, fetched_at, status, headers, error, step, body_sha256
        from fetches where observation_id = ? order by id""",
        [observation_id],
    ).fetchall():
        body = None if digest is None else read_body(connection, digest)
        if digest is not None and body is None:
            return None
        fetches.append(Fetch(url, fetched_at, status, decode_json(headers), body, error, step))
    return Observation(kind, source, subject, decode_json(context), observed_at, fetches)
