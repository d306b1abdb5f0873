"""Store the alerts of a run, then deliver each to every destination once."""

import secrets
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from rankdrift.alerts import URL_VARIABLE, read_urls
from rankdrift.alerts.destinations import (
    DeliveryError,
    hash_url,
    load_notifier,
    send_message,
)
from rankdrift.alerts.events import describe_outage, iter_rank_events, select_new_alerts
from rankdrift.core import clock
from rankdrift.db.queries.health import read_source_health
from rankdrift.db.storage.alerts import (
    Alert,
    complete_alerts,
    list_isolated_failures,
    read_alerts,
    record_delivery,
    resolve_alerts,
    save_alerts,
)
from rankdrift.db.storage.connection import begin_transaction, connect
from rankdrift.db.storage.lock import acquire_crawl_lock
from rankdrift.presentation.alerts import format_outage_alert
from rankdrift.presentation.text import format_count
from rankdrift.results import Results
from rankdrift.terminal import print_notice

_MAX_BODY_LENGTH = 1500  # Discord accepts 2,000 characters.


def send_alerts(database: Path, results: Results, stop_reasons: Mapping[str, str | None]) -> bool:
    """Send the new and the undelivered alerts to the URLs in the environment.

    Args:
        database: The database file.
        results: The analyses of this run.
        stop_reasons: For each source that this run crawled, why it was stopped early, or None.

    Returns:
        False if a destination is invalid or did not receive an alert.
    """
    urls = read_urls()
    with acquire_crawl_lock(database), closing(connect(database)) as connection:
        with begin_transaction(connection):
            salt = _record_alerts(connection, results, stop_reasons)
        pending = [alert for alert in read_alerts(connection) if alert.message]
        destination_ids = [hash_url(url, salt) for url in urls]
        has_succeeded = True
        for number, (url, destination_id) in enumerate(zip(urls, destination_ids, strict=True), 1):
            name = f"URL {number} of {URL_VARIABLE}"
            alerts = [alert for alert in pending if destination_id not in alert.delivered_to]
            try:
                notifier = load_notifier(url)
                for batch in _iter_batches(alerts):
                    title = f"rankdrift: {format_count(len(batch), 'alert')}"
                    send_message(notifier, title, "\n".join(str(alert.message) for alert in batch))
                    with begin_transaction(connection):
                        record_delivery(connection, batch, destination_id)
            except DeliveryError as error:
                print_notice(f"Cannot send alerts to {name}: {error}. The next run tries again.")
                has_succeeded = False
            else:
                if alerts:
                    print_notice(f"Sent {format_count(len(alerts), 'alert')} to {name}.")
        with begin_transaction(connection):
            alerts = read_alerts(connection)
            complete_alerts(
                connection,
                [alert for alert in alerts if {*alert.delivered_to} >= {*destination_ids}],
            )
    return has_succeeded


def _record_alerts(
    connection: sqlite3.Connection, results: Results, stop_reasons: Mapping[str, str | None]
) -> str:
    """Store the new alerts, and return the database's salt for `hash_url`."""
    today, stored = clock.get_utc_date(), read_alerts(connection)
    if not stored:
        stored = [Alert("start", secrets.token_hex(8), today)]
        save_alerts(connection, stored)
    start = stored[0]
    health_by_source = {health.source: health for health in read_source_health(connection)}
    open_outages = {
        alert.subject: alert for alert in stored if alert.kind == "outage" and not alert.is_resolved
    }
    for source, stop_reason in stop_reasons.items():
        health = health_by_source.get(source)
        cause = stop_reason or (
            health and describe_outage(health, list_isolated_failures(connection, source))
        )
        if cause and source not in open_outages:
            message = format_outage_alert(source, cause, today)
            save_alerts(connection, [Alert("outage", source, today, message)])
        elif not cause and source in open_outages:
            resolve_alerts(connection, [open_outages[source]])
    events = list(iter_rank_events(results))
    save_alerts(connection, select_new_alerts(events, stored, start.event_date, today))
    return start.subject


def _iter_batches(alerts: Sequence[Alert]) -> Iterator[list[Alert]]:
    """Yield consecutive `alerts` whose messages fit in one body."""
    batch: list[Alert] = []
    for alert in alerts:
        if batch and sum(len(str(item.message)) + 1 for item in (*batch, alert)) > _MAX_BODY_LENGTH:
            yield batch
            batch = []
        batch.append(alert)
    if batch:
        yield batch
