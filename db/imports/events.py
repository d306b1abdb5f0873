"""Store a file of impressions and clicks in a log, without counting an event twice."""

import sqlite3
from collections import Counter
from collections.abc import Mapping
from typing import Any

from rankdrift.core.json_codec import decode_json
from rankdrift.db.imports.event_file import EventFile, EventOptions, ZeroPositionError
from rankdrift.db.imports.keyed import format_import_label, get_import_number
from rankdrift.db.storage.writer import save_rows
from rankdrift.errors import InputError
from rankdrift.presentation.text import format_count
lazy from rankdrift.db.clicks.chunks import encode, read_chunks
lazy from rankdrift.db.clicks.overlap import FileComparer

_EVENT_OPTION_NAMES = ("event_names", *EventOptions.__dataclass_fields__)


def build_event_options(events: EventFile, options: EventOptions) -> dict[str, object]:
    """Return the options that determine the rows of `events`, for storage with its import."""
    values = vars(options) | {"event_names": events.has_event_names or None}
    return {name: value for name, value in values.items() if value not in (None, (), "add")}


def reject_reinterpretation(
    connection: sqlite3.Connection, events: EventFile, kind: str, options: Mapping[str, object]
) -> None:
    """Raise InputError if the log has this file with other options, since both would count."""

    def drop_event_options(values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in values.items() if name not in _EVENT_OPTION_NAMES}

    file = events.table.file
    for import_id, stored_kind, stored_options in connection.execute(
        """select id, kind, options from imports
        where kind in ('clicks', 'impressions') and sha256 = ?
        and uid not in (select key from live_decisions where kind = 'undo')""",
        [file.sha256],
    ):
        if (stored_kind == kind or events.has_event_names) and drop_event_options(
            decode_json(stored_options)
        ) == drop_event_options(options):
            raise InputError(
                f"{file.path} is already in log {options['log']}, read with other options. To "
                f"read it again, first run `rankdrift import undo {import_id}`."
            )


def save_events(
    connection: sqlite3.Connection,
    parse_id: int,
    events: EventFile,
    *,
    kind: str,
    log: str,
    options: EventOptions,
) -> tuple[str, list[str]]:
    """Store `events` under `parse_id`.

    Args:
        connection: The database, in a write transaction.
        parse_id: The parse of the file's import.
        events: The file.
        kind: `clicks` or `impressions`: what a row is without `clicked` or an event name.
        log: The name of the log.
        options: The user's first position, and choice for rows that an earlier file has.

    Returns:
        A summary such as `3 impressions with 1 click`, and the notices.

    Raises:
        InputError: A row is invalid, the first position is ambiguous, or an earlier file overlaps.
    """
    earlier_files = dict(
        connection.execute(
            """select p.parse_id, f.first_position from live_parses p
            left join event_file_rows f on f.parse_id = p.parse_id
            where p.kind in ('clicks', 'impressions') and p.subject = ? and p.parse_id < ?""",
            [log, parse_id],
        )
    )
    headers, first_position = events.table.headers, options.first_position
    are_impressions = kind == "impressions" or "clicked" in headers
    expects_zero = 0 in earlier_files.values()
    if headers.get("position", "#").endswith("#"):  # No position, or the order within a list.
        first_position = 1
    connection.execute("savepoint events")
    try:
        counts = _save_chunks(connection, parse_id, events, first_position)
    except ZeroPositionError:
        connection.execute("rollback to events")
        first_position = events.infer_first_position(
            are_impressions=are_impressions, expects_zero=expects_zero
        )
        counts = _save_chunks(connection, parse_id, events, first_position)
    connection.execute("release events")
    if first_position is None and expects_zero and counts["position"]:
        raise InputError(
            f"{events.table.file.path} has no position 0, but other files of log {log} count "
            "from 0. Give --first-position 0 or --first-position 1."
        )

    notes = events.build_notes()
    if first_position == 0:
        save_rows(connection, parse_id, "event_file_rows", [(first_position,)])
        notes.append("The file's positions count from 0, and are stored from 1.")
    if options.repeats is None:
        notes += _check_overlaps(connection, parse_id, list(earlier_files), events)
    if events.has_event_names:
        clicks = format_count(counts["row"] - counts["shown"], "click")
        return f"{format_count(counts['shown'], 'impression')} and {clicks}", notes
    summary = format_count(counts["row"], "impression" if are_impressions else "click")
    if "clicked" in headers:
        summary += f" with {format_count(counts['clicked'], 'click')}"
    elif not are_impressions:
        notes.append(
            "The file has no clicked column, so each row is a click. `rankdrift graph` joins "
            "these with the log's impressions, and reports those that match none."
        )
    return summary, notes


def _save_chunks(
    connection: sqlite3.Connection, parse_id: int, events: EventFile, first_position: int | None
) -> Counter[str]:
    """Store `events`, and count its rows, positions, and true values of `clicked` and `shown`."""
    counts: Counter[str] = Counter()
    for seq, batch in enumerate(events.iter_batches(first_position)):
        save_rows(connection, parse_id, "event_chunk_rows", [(seq, len(batch), encode(batch))])
        counts["row"] += len(batch)
        for name in {"clicked", "shown"}.intersection(batch.schema.names):
            counts[name] += batch[name].true_count
        if "position" in batch.schema.names:
            counts["position"] += len(batch) - batch["position"].null_count
    return counts


def _check_overlaps(
    connection: sqlite3.Connection, parse_id: int, earlier_ids: list[int], events: EventFile
) -> list[str]:
    """Raise InputError for an overlap without times, and return a notice for other equal rows."""
    if not earlier_ids:
        return []
    comparer = FileComparer(read_chunks(connection, parse_id))
    has_times = "time" in events.table.headers
    shared_counts = {}
    for earlier_id in earlier_ids:
        if has_times and "time" in read_chunks(connection, earlier_id, limit=1)[0].column_names:
            continue  # `read_log` deduplicates these by time.
        shared_count, is_systematic = comparer.find_overlap(read_chunks(connection, earlier_id))
        label = format_import_label(connection, earlier_id)
        if is_systematic:
            raise InputError(
                f"{events.table.file.path} overlaps {label}: both have the same "
                f"{format_count(shared_count, 'row')}, and no times that tell events apart. Give "
                "--repeats once to count those rows once, or --repeats add if they are separate "
                "events. If this file replaces the other, first run "
                f"`rankdrift import undo {get_import_number(connection, earlier_id)}`."
            )
        if shared_count:
            shared_counts[label] = shared_count
    if not shared_counts:
        return []
    label = max(shared_counts, key=shared_counts.__getitem__)
    return [
        f"Counted as separate events: {format_count(shared_counts[label], 'row')} that {label} "
        "also has. If the files overlap, undo this import and repeat it with --repeats once."
    ]
