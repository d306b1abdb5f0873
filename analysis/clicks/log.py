"""Validation of a log's DataFrames, and encoding of its ids as consecutive integers."""

from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankdrift.analysis.clicks.arrays import BoolArray, FloatArray, IntArray, divide_or_nan
from rankdrift.analysis.clicks.settings import DEFAULT_LEVEL, Level
from rankdrift.analysis.frames import is_blank, require_columns, to_floats
from rankdrift.core.unix_time import to_unix_seconds
from rankdrift.errors import InputError
from rankdrift.presentation.clicks.notes import format_count_note

_TIME_FORMAT_ERROR = (
    "Invalid time column; expected all datetimes, all ISO 8601 strings or all Unix timestamps."
)
_BOOLEAN_STRINGS = {"0": False, "1": True, "false": False, "true": True}


@dataclass(frozen=True)
class Scope:
    """The event filter and node granularity of a graph.

    Attributes:
        level: "item", or "category" to use categories as the item nodes.
        depth: The number of leading category levels that define a group, or None for all.
        since: The first UTC date to include.
        until: The last UTC date to include.
    """

    level: Level = DEFAULT_LEVEL
    depth: int | None = None
    since: date | str | None = None
    until: date | str | None = None

    def __post_init__(self) -> None:
        if self.level not in ("item", "category"):
            raise InputError(f"Invalid level={self.level!r}; expected 'item' or 'category'.")
        if self.depth is not None and self.depth < 0:
            raise InputError(f"Invalid depth={self.depth}; expected an integer >= 0.")


@dataclass(frozen=True)
class EncodedLog:
    """A validated log. `user` and `item` hold each event's index into `user_ids` and `item_ids`."""

    events: pd.DataFrame
    user: IntArray
    item: IntArray
    clicked: BoolArray
    shown: BoolArray
    """False for a click whose impression is not in the log."""
    user_ids: pd.Index
    item_ids: pd.Index
    category: pd.Index
    group: IntArray
    level: Level
    notes: tuple[str, ...]

    @property
    def has_impressions(self) -> bool:
        return bool(self.shown.any())

    @property
    def has_click_data(self) -> bool:
        return "clicked" in self.events or "shown" not in self.events

    @property
    def has_rates(self) -> bool:
        return self.has_impressions and self.has_click_data

    def count_events(self, codes: IntArray, code_count: int) -> dict[str, NDArray[Any]]:
        """Count clicks and impressions per code.

        Args:
            codes: The code of each event, such as `self.item`.
            code_count: The number of distinct codes.

        Returns:
            The arrays clicks, impressions and ctr, which are NaN if the log lacks the data, and
            unmatched_clicks if there are any.
        """
        nan_counts = np.full(code_count, np.nan)
        unmatched = np.bincount(codes[~self.shown], minlength=code_count)
        if not self.has_impressions:
            return {"clicks": unmatched, "impressions": nan_counts, "ctr": nan_counts}
        impressions = np.bincount(codes, minlength=code_count) - unmatched
        if not self.has_click_data:
            return {"clicks": nan_counts, "impressions": impressions, "ctr": nan_counts}
        clicks = np.bincount(codes.compress(self.clicked), minlength=code_count) - unmatched
        counts = {
            "clicks": clicks,
            "impressions": impressions,
            "ctr": divide_or_nan(clicks, impressions),
        }
        return counts | ({"unmatched_clicks": unmatched} if unmatched.any() else {})

    def filter_events(self, mask: BoolArray) -> EncodedLog:
        """Return the events selected by `mask`, re-encoded without unreferenced users and items."""
        user, users = pd.factorize(self.user[mask], sort=True)
        item, items = pd.factorize(self.item[mask], sort=True)
        return replace(
            self,
            events=self.events[mask],
            user=user,
            item=item,
            clicked=self.clicked[mask],
            shown=self.shown[mask],
            user_ids=self.user_ids[users],
            item_ids=self.item_ids[items],
            category=self.category[items],
            group=self.group[items],
        )

    @cached_property
    def positions(self) -> IntArray:
        """Each event's position, counted from 1, or 0 if it is unknown."""
        if "position" not in self.events:
            return np.zeros(len(self.user), np.int64)
        column = self.events["position"]
        numbers = to_floats(column)
        with np.errstate(invalid="ignore"):
            integers = np.nan_to_num(numbers).astype(np.int64)
        is_invalid = ~is_blank(column) & ((integers < 1) | (integers != numbers))
        if is_invalid.any():
            raise InputError(
                f"Invalid position={column[is_invalid].iloc[0]}; expected an integer >= 1."
            )
        return integers


def encode_log(events: pd.DataFrame, items: pd.DataFrame | None, scope: Scope) -> EncodedLog:
    """Validate a log, apply `scope` and encode the ids as integers.

    Args:
        events: The events; see `score_graph`.
        items: Columns item and category, or None.
        scope: The date range, level and category depth.

    Returns:
        The encoded log, with notes on excluded events.

    Raises:
        InputError: If a column is missing or invalid, or no event is in `scope`.
    """
    require_columns(events, ["user", "item"], "log")
    if events.empty:
        raise InputError("The log has no events.")
    notes = []
    if scope.since is not None or scope.until is not None:
        time = parse_event_times(events)
        if undated_count := int(np.isnan(time).sum()):
            notes.append(format_count_note("undated_events", undated_count))
        events = events[_build_date_mask(time, scope)]

    user, user_ids = _encode_ids(events["user"])
    item, item_ids = _encode_ids(events["item"])
    clicked = _parse_booleans(events, "clicked", default="shown" not in events)
    shown = _parse_booleans(events, "shown", default="clicked" in events)
    if not (clicked | shown).all():
        raise InputError("Invalid event with shown=False and clicked=False; one must be True.")
    category = _look_up_categories(item_ids, items)
    depth = scope.depth

    if scope.level == "category":
        path_codes, item_ids = pd.factorize(category, sort=True)
        if item_ids.empty:
            raise InputError("Cannot use level='category': no item in the log has a category.")
        item, category, depth = path_codes[item], item_ids, depth or 0
    elif depth != 0 and (uncategorized_item_count := int(category.isna().sum())):
        notes.append(format_count_note("uncategorized_items", uncategorized_item_count))
    if uncategorized_event_count := int((item < 0).sum()):
        notes.append(format_count_note("uncategorized_events", uncategorized_event_count))
    group = _assign_groups(category, depth)
    nodes = user_ids, item_ids, category, group
    log = EncodedLog(events, user, item, clicked, shown, *nodes, scope.level, tuple(notes))
    return log.filter_events(item >= 0) if uncategorized_event_count else log


def parse_event_times(events: pd.DataFrame) -> FloatArray:
    """Return each event's time in Unix seconds, or NaN. Naive times are interpreted as UTC."""
    if "time" not in events:
        return np.full(len(events), np.nan)
    time = events["time"]
    first_value = time.iloc[[is_blank(time).argmin()]]
    if not np.isnan(to_floats(first_value)[0]):
        return _parse_unix_times(time)
    try:
        timestamps = pd.to_datetime(time, utc=True, format="ISO8601", cache=False)
    except (ValueError, TypeError) as error:
        raise InputError(_TIME_FORMAT_ERROR) from error
    return (timestamps.dt.tz_localize(None).to_numpy() - np.datetime64(0, "s")) / np.timedelta64(
        1, "s"
    )


def _parse_unix_times(time: pd.Series) -> FloatArray:
    """Convert numeric times in seconds, milli-, micro- or nanoseconds to seconds."""
    numbers = to_floats(time)
    if not (np.isfinite(numbers) | is_blank(time)).all():
        raise InputError(_TIME_FORMAT_ERROR)
    return to_unix_seconds(numbers)


def _build_date_mask(time: FloatArray, scope: Scope) -> BoolArray:
    if np.isnan(time).all():
        raise InputError("Cannot apply since or until: the log has no times.")
    day = time // 86_400
    first_day = _parse_epoch_day("since", scope.since, -np.inf)
    last_day = _parse_epoch_day("until", scope.until, np.inf)
    is_in_range = (day >= first_day) & (day <= last_day)
    if not is_in_range.any():
        first_date, last_date = (
            np.datetime64(int(aggregate(day)), "D") for aggregate in (np.nanmin, np.nanmax)
        )
        raise InputError(
            f"No event is in the date range (since={scope.since}, until={scope.until}). "
            f"The log runs from {first_date} to {last_date}."
        )
    return is_in_range


def _parse_epoch_day(name: str, value: date | str | None, default: float) -> float:
    if value is None:
        return default
    try:
        day = value if isinstance(value, date) else date.fromisoformat(value)
    except ValueError as error:
        raise InputError(
            f"Invalid {name}={value!r}; expected a date such as 2025-01-31."
        ) from error
    return day.toordinal() - date(1970, 1, 1).toordinal()


def _encode_ids(column: pd.Series) -> tuple[IntArray, pd.Index]:
    if column.hasnans:
        raise InputError(
            f"Column {column.name} has a missing value. If NA is an id, read the file with "
            "keep_default_na=False."
        )
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, distinct_values = _encode_small_integers(column.array.codes)
        return codes, column.cat.categories[distinct_values]
    values = column.to_numpy() if pd.api.types.is_integer_dtype(column) else None
    if values is not None and values.min() >= 0 and values.max() < 4 * len(values):
        codes, distinct_values = _encode_small_integers(values)
        return codes, pd.Index(distinct_values)
    codes, ids = pd.factorize(column, sort=True)
    return codes.astype(np.int32), ids


def _encode_small_integers(values: IntArray) -> tuple[IntArray, IntArray]:
    """Return codes and distinct values for small non-negative integers, without hashing."""
    is_present = np.zeros(int(values.max()) + 1, bool)
    is_present[values] = True
    return (is_present.cumsum(dtype=np.int32) - 1)[values], np.flatnonzero(is_present)


def _parse_booleans(events: pd.DataFrame, name: str, *, default: bool) -> BoolArray:
    if name not in events:
        return np.full(len(events), default)
    column = events[name]
    if column.dtype == bool:
        return column.to_numpy()
    if not pd.api.types.is_numeric_dtype(column):
        codes, values = pd.factorize(column, use_na_sentinel=False)
        parsed_values = [_BOOLEAN_STRINGS.get(str(value).lower(), value) for value in values]
        column = pd.Series(parsed_values).take(codes)
    if not (is_valid := ((column == 0) | (column == 1)).fillna(False)).all():
        invalid_value = column[~is_valid].tolist()[0]
        raise InputError(f"Invalid {name}={invalid_value!r}; expected 0, 1, True or False.")
    return column.to_numpy(bool)


def _look_up_categories(item_ids: pd.Index, items: pd.DataFrame | None) -> pd.Index:
    if items is None or not len(items):
        return pd.Index([None] * len(item_ids), dtype="str")
    require_columns(items, ["item", "category"], "table of items")
    codes, paths = pd.factorize(items["category"])
    normalized_paths = [
        "/".join(filter(None, map(str.strip, str(path).split("/")))) or None for path in paths
    ]
    ids = pd.Index(items["item"])
    if not (pd.api.types.is_numeric_dtype(ids) and pd.api.types.is_numeric_dtype(item_ids)):
        ids, item_ids = ids.astype("str"), item_ids.astype("str")
    category_by_item = pd.Series(
        pd.array([*normalized_paths, None], dtype="str")[codes], ids
    ).dropna()
    if not category_by_item.index.is_unique:
        category_by_item = category_by_item[~category_by_item.reset_index().duplicated().to_numpy()]
        if len(duplicate_ids := category_by_item.index[category_by_item.index.duplicated()]):
            raise InputError(f"Item {duplicate_ids[0]} has more than one category.")
    return pd.Index(category_by_item.reindex(item_ids))


def _assign_groups(category: pd.Index, depth: int | None) -> IntArray:
    if depth == 0:
        return np.zeros(len(category), np.intp)
    codes, paths = pd.factorize(category)
    path_groups, _ = pd.factorize(pd.Index(["/".join(path.split("/")[:depth]) for path in paths]))
    # Each item without a category forms a singleton group.
    singleton_groups = len(paths) + np.cumsum(codes < 0)
    return np.where(codes < 0, singleton_groups, np.append(path_groups, 0)[codes])
