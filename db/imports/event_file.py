"""Read a click log's file: select its impressions and clicks, and count positions from 1."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from rankdrift.db.imports.event_layouts import (
    DEFAULT_LAYOUT,
    EVENT_COLUMNS,
    LAYOUTS,
    UNSET_VALUE,
    EventLayout,
)
from rankdrift.errors import InputError
from rankdrift.presentation.text import format_count
from rankdrift.tabular.columns import TableOptions, normalize_header
from rankdrift.tabular.files import InputFile
from rankdrift.tabular.reader import Table
lazy from rankdrift.tabular.arrow import build_array, build_scalar

_MAX_LISTED_NAMES = 8
# Lists that count from 0 have position 0 about as often as position 1. A placeholder does not.
_MAX_POSITION_COUNT_RATIO = 2


@dataclass(frozen=True)
class EventOptions:
    """The command options that describe a file's events. Unset ones are inferred from the file."""

    first_position: int | None = None
    impression_events: tuple[str, ...] = ()
    click_events: tuple[str, ...] = ()
    repeats: Literal["add", "once"] | None = None


class ZeroPositionError(Exception):
    """A file has position 0, and its first position is not known yet."""


class EventFile:
    """A file of events. With `has_event_names`, it may hold both impressions and clicks.

    Args:
        file: The file to read.
        table_options: How to read `file`.
        options: The names of its events.

    Raises:
        InputError: A column is missing, or `options` names events and the file has none.
    """

    def __init__(self, file: InputFile, table_options: TableOptions, options: EventOptions) -> None:
        self.table = table = Table(file, EVENT_COLUMNS, table_options, LAYOUTS)
        has_named_events = options.impression_events or options.click_events
        if {"clicked", "event"} <= table.headers.keys():
            prefers_names = has_named_events or table_options.columns.get("event")
            table.ignore_column("clicked" if prefers_names else "event")
        self.has_event_names = "event" in table.headers
        if has_named_events and not self.has_event_names:
            raise InputError(
                f"{file.path} has no column of event names for --impression-event or "
                "--click-event. Map one with --column event=HEADER."
            )
        layout = table.layout if isinstance(table.layout, EventLayout) else DEFAULT_LAYOUT
        # Each event name's value of `shown`. A name in an option overrides the layout's.
        self._is_impression = {
            normalize_header(name): is_impression
            for names, is_impression in (
                (() if options.impression_events else layout.impression_events, True),
                (() if options.click_events else layout.click_events, False),
                (options.impression_events, True),
                (options.click_events, False),
            )
            for name in names
        }
        self._skipped_counts: Counter[str] = Counter()
        self._incomplete_count = self._unknown_position_count = 0

    def iter_batches(self, first_position: int | None) -> Iterator[pa.RecordBatch]:
        """Yield the events with positions from 1 and, if the file names them, with `shown`.

        Raises:
            ZeroPositionError: `first_position` is None, and a position is 0.
            InputError: A row is invalid, or none is an impression or a click.
        """
        self._unknown_position_count = 0
        for batch in self._iter_selected_batches():
            if "position" in self.table.headers:
                positions = self._shift_positions(batch["position"], first_position)
                batch = batch.drop_columns("position").append_column("position", positions)
            yield batch.drop_columns("row")

    def infer_first_position(self, *, are_impressions: bool, expects_zero: bool) -> int:
        """Return 0 for a file that has position 0, unless that may mean an unknown position.

        Args:
            are_impressions: Whether rows without an event name are impressions.
            expects_zero: Whether other files of the log count from 0.

        Raises:
            InputError: The file does not show what position 0 means.
        """
        counts: Counter[int] = Counter()
        first_row = None
        for batch in self._iter_selected_batches():
            is_zero = pc.equal(batch["position"], build_scalar(0, pa.int64()))
            if first_row is None and is_zero.true_count:
                first_row = batch["row"].filter(is_zero)[0].as_py()
            if self.has_event_names or are_impressions:
                shown = batch.filter(batch["shown"]) if self.has_event_names else batch
                counts += _count_values(shown["position"])
        rarer_count, commoner_count = sorted((counts[0], counts[1]))
        if expects_zero or 0 < commoner_count <= _MAX_POSITION_COUNT_RATIO * rarer_count:
            return 0
        raise self.table.create_error(
            first_row or 0,
            "position",
            "0 may be the first position or an unknown one. Give --first-position 0 if positions "
            "count from 0, or --first-position 1 if they count from 1",
        )

    def build_notes(self) -> list[str]:
        """Return the notices on the file, and on the rows that the last pass skipped."""
        notes = self.table.notes
        if self._skipped_counts:
            notes.append(
                f"Skipped, as neither impressions nor clicks: {self._format_skipped_names()}. "
                "--impression-event and --click-event select other names."
            )
        if self._incomplete_count:
            count_text = format_count(self._incomplete_count, "event")
            notes.append(f"Skipped: {count_text} without a user or an item.")
        if self._unknown_position_count:
            count_text = format_count(self._unknown_position_count, "event")
            notes.append(f"Position 0 is read as unknown in {count_text}.")
        return notes

    def _iter_selected_batches(self) -> Iterator[pa.RecordBatch]:
        if not self.has_event_names:
            yield from self.table.iter_batches()
            return
        self._skipped_counts.clear()
        self._incomplete_count = 0
        is_empty = True
        for batch in self.table.iter_batches(self._select_events):
            is_empty = False
            yield batch.drop_columns("event").append_column("shown", self._classify(batch["event"]))
        if is_empty and self._incomplete_count:
            raise InputError(f"{self.table.file.path} has no event with both a user and an item.")
        if is_empty:
            raise InputError(
                f"{self.table.file.path} has no known name of an impression or a click in the "
                f"column {self.table.headers['event']}: {self._format_skipped_names()}. Give "
                "--impression-event NAME and --click-event NAME, or --column event= to ignore it."
            )

    def _classify(self, names: pa.Array) -> pa.Array:
        """Return true for an impression, false for a click, and null for any other event."""
        encoded = names.dictionary_encode()
        keys = map(normalize_header, encoded.dictionary.to_pylist())
        return build_array([self._is_impression.get(key) for key in keys], pa.bool_()).take(
            encoded.indices
        )

    def _select_events(self, texts: pa.RecordBatch) -> pa.RecordBatch:
        is_selected = self._classify(texts["event"]).is_valid()
        skipped_names = _count_values(texts["event"].filter(pc.invert(is_selected)))
        self._skipped_counts.update({name or "(no name)": n for name, n in skipped_names.items()})
        events = texts.filter(is_selected)
        unset = build_scalar(UNSET_VALUE, pa.string())
        complete_events = events.filter(
            pc.and_(pc.not_equal(events["user"], unset), pc.not_equal(events["item"], unset))
        )
        self._incomplete_count += len(events) - len(complete_events)
        return complete_events

    def _shift_positions(self, positions: pa.Array, first_position: int | None) -> pa.Array:
        if first_position == 0:
            return pc.add(positions, build_scalar(1, pa.int64()))
        is_zero = pc.equal(positions, build_scalar(0, pa.int64()))
        if not is_zero.true_count:
            return positions
        if first_position is None:
            raise ZeroPositionError
        self._unknown_position_count += is_zero.true_count
        return pc.if_else(is_zero, build_scalar(None, pa.int64()), positions)

    def _format_skipped_names(self) -> str:
        commonest = self._skipped_counts.most_common(_MAX_LISTED_NAMES)
        text = ", ".join(f"{name[:40]} ({count:,})" for name, count in commonest)
        omitted_count = len(self._skipped_counts) - len(commonest)
        return text + (f" and {format_count(omitted_count, 'other name')}" if omitted_count else "")


def _count_values(values: pa.Array) -> Counter[Any]:
    return Counter({pair["values"]: pair["counts"] for pair in values.value_counts().to_pylist()})
