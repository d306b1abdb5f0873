"""Reading of stored click logs as DataFrames."""

import sqlite3
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa

from rankdrift.db.clicks.chunks import Chunk, decode_column, read_chunks
from rankdrift.db.clicks.joining import (
    drop_duplicate_files,
    drop_overlapping_events,
    join_clicks,
)
from rankdrift.db.clicks.untimed import count_untimed_repeats, drop_untimed_repeats
from rankdrift.db.queries.items import read_item_categories
from rankdrift.db.reading import Reading
from rankdrift.errors import InputError
from rankdrift.presentation.text import format_count

DETAIL_COLUMNS = ("position", "query", "time", "search_id")


@dataclass(frozen=True)
class ClickLog:
    """One log, merged from all of its imported files.

    Attributes:
        name: The log's name.
        events: Columns user and item and, if present, position (from 1), query, time (UTC) and
            search_id. With a `clicked` column each row is an impression, except that a row with
            `shown` False is a click that matched no impression. With neither column each row is a
            click. With only `shown`, clicks are unknown.
        items: Columns item and category.
        notes: Notes on events that were deduplicated or dropped in the merge.
    """

    name: str
    events: pd.DataFrame
    items: pd.DataFrame
    notes: tuple[str, ...]


def list_log_names(reading: Reading) -> list[str]:
    """List the logs that have events.

    Args:
        reading: The open database or snapshot.

    Returns:
        The log names in ascending order.
    """
    query = """select distinct subject from live_parses
        where kind in ('clicks', 'impressions') order by subject"""
    return [name for (name,) in reading.connection.execute(query)]


def read_log(
    reading: Reading, name: str | None = None, details: Collection[str] = DETAIL_COLUMNS
) -> ClickLog:
    """Read one log. The result is independent of the import order.

    Args:
        reading: The open database or snapshot.
        name: The log's name. It may be None if there is only one log.
        details: The optional event columns to read. Fewer columns make a large log faster to read.

    Returns:
        The log's events and items.

    Raises:
        InputError: If there is no log, or `name` does not identify one.

    Example:
        >>> with reading("rankdrift.db") as data:
        ...     log = read_log(data)
    """
    name = _resolve_log_name(list_log_names(reading), name)
    files, overlapping_indexes = _read_files(reading.connection, name)
    rows = _decode_files(files, DETAIL_COLUMNS if len(files) > 1 else details)
    notes = []
    events = drop_overlapping_events(drop_duplicate_files(rows))
    events = drop_untimed_repeats(events, overlapping_indexes)
    if repeat_count := len(rows) - len(events):
        notes.append(
            f"Counted once: {format_count(repeat_count, 'event')} that several files hold."
        )
    if repeat_count := count_untimed_repeats(events, overlapping_indexes):
        notes.append(
            f"Counted separately: {format_count(repeat_count, 'event')} that another file also "
            "has, with no time to compare. If the files overlap, import with --repeats once."
        )
    del rows, events["file"]
    if not events["shown"].any():
        del events["clicked"], events["shown"]
    elif not any(chunk.has_clicks for file in files for chunk in file):
        del events["clicked"]
    else:
        events, repeat_count = join_clicks(events)
        if repeat_count:
            notes.append(
                f"Not counted: {format_count(repeat_count, 'click')} "
                "on an impression already clicked."
            )
        if events["shown"].all():
            del events["shown"]
    events = events.drop(columns=list({*DETAIL_COLUMNS} - {*details}), errors="ignore")
    pa.default_memory_pool().release_unused()
    items = read_stored_items(reading.connection, name)
    return ClickLog(name, events.reset_index(drop=True), items, tuple(notes))


def read_stored_items(connection: sqlite3.Connection, log: str) -> pd.DataFrame:
    """Read each item's latest non-null category.

    Args:
        connection: A connection with the `live_parses` view.
        log: The log's name.

    Returns:
        Columns item and category, sorted by item.
    """
    rows = list(read_item_categories(connection, log).items())
    return pd.DataFrame(rows, columns=["item", "category"], dtype="str")


def _resolve_log_name(names: list[str], name: str | None) -> str:
    if not names:
        raise InputError("There is no click log. Import one with `rankdrift import clicks`.")
    if name is None and len(names) == 1:
        return names[0]
    if name is None or name not in names:
        cause = "There are several logs" if name is None else f"There are no events in log {name!r}"
        raise InputError(f"{cause}. Choose one with --log: {', '.join(names)}.")
    return name


def _read_files(connection: sqlite3.Connection, log: str) -> tuple[list[list[Chunk]], list[int]]:
    """Return each file's chunks, and the indexes of the files imported with `--repeats once`."""
    # A merged database can contain the same import twice. Ordering by content hash instead of id
    # makes the result independent of the import order.
    files = connection.execute(
        """select min(p.parse_id), json_extract(i.options, '$.repeats') = 'once'
        from live_parses p join imports i on i.id = p.import_id
        where p.kind in ('clicks', 'impressions') and p.subject = ?
        group by p.digest order by i.sha256, p.digest""",
        [log],
    ).fetchall()
    overlapping_indexes = [index for index, (_, is_once) in enumerate(files) if is_once]
    return [read_chunks(connection, parse_id) for parse_id, _ in files], overlapping_indexes


def _decode_files(files: list[list[Chunk]], details: Collection[str]) -> pd.DataFrame:
    """Return the rows of all `files`, with the columns `shown`, `clicked` and `file` (an index)."""
    chunks = list(chain.from_iterable(files))
    columns = {name: decode_column(chunks, name) for name in ("user", "item", "clicked", *details)}
    event_counts = [sum(chunk.event_count for chunk in file) for file in files]
    shown = np.concatenate([chunk.read_shown() for chunk in chunks])
    clicked = columns["clicked"]
    columns["clicked"] = (
        ~shown if clicked is None else clicked.fillna(False).to_numpy(bool) | ~shown
    )
    file_indexes = np.arange(len(files), dtype=np.min_scalar_type(len(files)))
    present_columns = {name: values for name, values in columns.items() if values is not None}
    return pd.DataFrame(
        {**present_columns, "shown": shown, "file": file_indexes.repeat(event_counts)}, copy=False
    )
