"""The `alerts` table. The caller holds the transaction."""

import sqlite3
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from rankdrift.core.json_codec import decode_json


class Alert(NamedTuple):
    """An event. `id` and `delivered_to` are set once it is stored."""

    kind: str
    subject: str
    event_date: date
    message: str | None = None
    id: int = 0
    delivered_to: tuple[str, ...] = ()
    is_resolved: bool = False


def read_alerts(connection: sqlite3.Connection) -> list[Alert]:
    """Return every stored alert, oldest first."""
    query = """select kind, subject, event_date, message, id, delivered_to, is_resolved
        from alerts order by id"""
    return [
        Alert(
            kind,
            subject,
            date.fromisoformat(day),
            text,
            row_id,
            tuple(decode_json(ids)),
            bool(flag),
        )
        for kind, subject, day, text, row_id, ids, flag in connection.execute(query)
    ]


def save_alerts(connection: sqlite3.Connection, alerts: Iterable[Alert]) -> None:
    """Store `alerts` as undelivered."""
    connection.executemany(
        "insert into alerts (kind, subject, event_date, message) values (?, ?, ?, ?)",
        [(alert.kind, alert.subject, str(alert.event_date), alert.message) for alert in alerts],
    )


def resolve_alerts(connection: sqlite3.Connection, alerts: Iterable[Alert]) -> None:
    """Record that the sources of `alerts` work again."""
    statement = "update alerts set is_resolved = 1 where id = ?"
    connection.executemany(statement, [(alert.id,) for alert in alerts])


def record_delivery(
    connection: sqlite3.Connection, alerts: Iterable[Alert], destination_id: str
) -> None:
    """Record that the destination with `destination_id` received `alerts`."""
    connection.executemany(
        "update alerts set delivered_to = json_insert(delivered_to, '$[#]', ?) where id = ?",
        [(destination_id, alert.id) for alert in alerts],
    )


def complete_alerts(connection: sqlite3.Connection, alerts: Iterable[Alert]) -> None:
    """Erase the messages of `alerts`, so that no destination receives them again."""
    statement = "update alerts set message = null, delivered_to = '[]' where id = ?"
    connection.executemany(statement, [(alert.id,) for alert in alerts])


def list_isolated_failures(connection: sqlite3.Connection, source: str) -> set[str]:
    """Return the subjects that failed in the last crawl of `source` in which others succeeded."""
    query = """select subject from live_parses where outcome = 'failed' and crawl_id = (
        select id from crawls c where spider = ? and exists (
            select 1 from live_parses p where p.crawl_id = c.id and p.outcome in ('ok', 'empty')
        ) order by started_at desc, id desc limit 1)"""
    return {subject for (subject,) in connection.execute(query, [source])}
