"""Assign each row of an export to its site, dimensions, filters and period."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from rankdrift.core.search_console import DIMENSIONS, normalize_site
from rankdrift.core.text import casefold_text
from rankdrift.db.search_console.periods import (
    Period,
    create_month_period,
    create_period,
    parse_period,
)
from rankdrift.db.search_console.records import PerformanceTable
from rankdrift.db.search_console.tables import (
    MemberContent,
    iter_records,
    normalize_device,
    normalize_search_type,
)
from rankdrift.errors import InputError
from rankdrift.tabular.reader import Table

_DATE_FILTERS = ("date", "date range", "time range", "日付", "期間")
_TYPE_FILTERS = ("search type", "検索タイプ")
_PERIOD_COLUMNS = {"date", "period", "week", "hour", "start_date", "end_date"}
_RELATIVE_PERIOD = re.compile(r"(?i)(\d\d|[2-9])[ _]?(d|日)|\d[ _]?(w|m|か月)")
_TYPES_WITHOUT_POSITION = ("discover", "google_news")
# Columns that cannot be a dimension: a rate, a row index or the time of a download.
_NON_DIMENSION_HEADER = re.compile(r"(?i).*ctr.*|クリック率|id|index|unnamed.*|.*(ed[_ ]?at|stamp)")


class Metrics(NamedTuple):
    clicks: int | None
    impressions: int
    position: float | None


@dataclass
class Export:
    """The rows of an import by table, each keyed by `DIMENSIONS`. An unstated site is ""."""

    tables: dict[PerformanceTable, dict[tuple[str, ...], Metrics]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def add_tables(export: Export, members: Sequence[MemberContent], option: Period | None) -> None:
    """Add the rows of `members`, which share their filters, to `export`.

    Args:
        export: The rows that were read so far.
        members: The files of one directory, or one file.
        option: The value of `--date`, for tables that do not state their period.

    Raises:
        InputError: A row is invalid, or two rows contradict each other.
    """
    filters = [pair for member in members for pair in member.filters]
    tables = [pair for member in members for pair in member.tables]
    label = next((value for name, value in filters if casefold_text(name) in _DATE_FILTERS), "")
    search_type = next(
        (value for name, value in filters if casefold_text(name) in _TYPE_FILTERS), ""
    )
    restrictions = [
        f"{name}: {value}"
        for name, value in filters
        if casefold_text(name) not in _DATE_FILTERS + _TYPE_FILTERS
    ]
    charts = [table for table, side in tables if not side and _is_chart(table)]
    period = _select_period(label, charts if filters else [], option)
    if option and period != option and any(_lacks_period(table) for table, _ in tables):
        export.notes.append(
            f"The export states its period ({period and period.label}), so its totals are not "
            f"stored as --date {option.label}."
        )
    for table, side in tables:
        table_filters = [*restrictions, *[f"Comparison: {side}"] * bool(side)]
        if "clicks" not in table.headers:  # for example the report of generative AI features
            table_filters.append("Metrics: no clicks")
        table_period = parse_period(side) if side else period
        rows = _iter_rows(table, table_period, search_type, table_filters)
        _merge_rows(export, table, rows)


def _lacks_period(table: Table) -> bool:
    return _PERIOD_COLUMNS.isdisjoint(table.headers)


def _is_chart(table: Table) -> bool:
    """Return whether `table` has one total per date, week or hour."""
    return not _lacks_period(table) and table.headers.keys().isdisjoint(DIMENSIONS[1:])


def _select_period(label: str, charts: list[Table], option: Period | None) -> Period | None:
    """Return the period of an export's totals. The export's own dates precede `option`."""
    if (stated := parse_period(label)).last_date:
        return stated
    periods = [period for chart in charts for _, _, period in _iter_periods(chart) if period]
    days = [day for period in periods for day in period[1:] if day]
    if days:
        dates = create_period(min(days), max(days))
        return dates._replace(label=f"{label} ({dates.label})") if label else dates
    if label and option and option.is_day:
        return Period(f"{label} (until {option.label})", None, option.last_date)
    return option or (stated if label else None)


def _iter_periods(table: Table) -> Iterator[tuple[int, dict[str, Any], Period | None]]:
    """Yield each row's number, values and period. The period is None if `table` has none."""
    times = sorted({time for _, time in table.iter_rows("date") if time})
    days = sorted({time.date() for time in times})
    is_hourly = len(days) < len(times)
    is_regular = _is_chart(table) and len(days) > 2
    is_weekly = is_regular and all((last - first).days == 7 for first, last in pairwise(days))
    is_monthly = is_regular and all(day.day == 1 for day in days)

    # In a log of periodic downloads, `date` is the day of the download.
    is_download_log = "start_date" in table.headers and all(
        time and end_date and time.date() >= end_date
        for _, time, end_date in table.iter_rows("date", "end_date")
    )

    @cache
    def get_period(start: date) -> Period:
        if is_monthly:
            return create_month_period(start)
        return create_period(start, start + timedelta(6 * is_weekly))

    parse_label, period = cache(parse_period), None
    for row, values in iter_records(table):
        if "hour" in values or (is_hourly and "date" in values):
            label = " ".join(str(values[name]) for name in ("date", "hour") if name in values)
            day = parse_label(label[:10]).first_date
            period = Period(f"hour {label}", day, day)
        elif "date" in values and _RELATIVE_PERIOD.search(values.get("period", "")):
            period = Period(f"{values['period']} (as of {values['date'].date()})")
        elif "date" in values and not is_download_log:
            period = get_period(values["date"].date())
        elif "start_date" in values and "end_date" in values:
            period = create_period(values["start_date"], values["end_date"])
        elif "week" in values:
            period = parse_label(values["week"])
            period = Period(f"week {period.label}") if period.is_day else period
        elif "period" in values:
            period = parse_label(values["period"])
        elif "start_date" in values or "end_date" in values:
            name = "start_date" if "start_date" in values else "end_date"
            period = Period(f"{name} {values[name]}")
        elif not _lacks_period(table) and "impressions" in values:
            name = next(name for name in table.headers if name in _PERIOD_COLUMNS)
            raise table.create_error(row, name, "it is empty, but a value is required")
        yield row, values, period


def _iter_rows(
    table: Table, default_period: Period | None, search_type: str, filters: list[str]
) -> Iterator[tuple[int, PerformanceTable, tuple[str, ...], Metrics]]:
    """Yield each row's number, table, key and metrics."""
    dimensions = [name for name in DIMENSIONS[1:] if name in table.headers]
    default_period = default_period or Period(f"unknown ({table.file.name})")
    get_device = cache(normalize_device)

    @cache
    def get_scope(
        site: str, type_name: str, row_filter: str, period: Period | None, is_final: bool
    ) -> PerformanceTable:
        """`period` is None for a day. A table of days gets its dates when it is saved."""
        label, *days = period or Period("")
        first_date, last_date = (str(day) if day else None for day in days)
        return PerformanceTable(
            0,
            site and normalize_site(site),
            ",".join(dimensions if period else ["date", *dimensions]),
            normalize_search_type(type_name),
            "; ".join(filter(None, [*filters, row_filter])),
            *(label, first_date, last_date, is_final),
        )

    for row, values, row_period in _iter_periods(table):
        if "impressions" not in values:
            if values.get("clicks"):
                raise table.create_error(row, "impressions", "it is empty, but there are clicks")
            continue  # Google leaves the metrics of a day without data empty.
        period = row_period or default_period
        is_day = period.is_day
        try:
            scope = get_scope(
                values.get("site", ""),
                values.get("search_type", search_type),
                values.get("filters", ""),
                None if is_day else period,
                (period.last_date or date.min) < values.get("first_incomplete_date", date.max),
            )
        except ValueError as error:
            raise table.create_error(row, "site", str(error)) from error
        values |= {"date": period.label * is_day, "device": get_device(values.get("device", ""))}
        key = tuple(values.get(name, "") for name in DIMENSIONS)
        yield row, scope, key, _parse_metrics(table, row, values, scope.search_type)


def _parse_metrics(table: Table, row: int, values: dict[str, Any], search_type: str) -> Metrics:
    impressions, position = values["impressions"], values.get("position")
    if not impressions or search_type in _TYPES_WITHOUT_POSITION:
        position = None
    elif "sum_position" in values:  # The bulk export sums 0-based positions.
        position = values["sum_position"] / impressions + 1
    elif position and position < 1:
        raise table.create_error(row, "position", f"{position} is below the minimum, 1")
    return Metrics(values.get("clicks"), impressions, position or None)


def _merge_rows(
    export: Export,
    table: Table,
    rows: Iterator[tuple[int, PerformanceTable, tuple[str, ...], Metrics]],
) -> None:
    """Add `rows` to `export`. A repeated key is summed or replaced, depending on the layout."""
    is_bulk = "sum_position" in table.headers
    # The interface decodes URLs and the reader trims queries, so distinct rows can share a key.
    is_interface = any(re.match("(?i)top |上位の", header) for header in table.headers.values())
    unknown_headers = [
        header for header in table.unused_headers if not _NON_DIMENSION_HEADER.fullmatch(header)
    ]
    seen_keys, replaced_count = set(), 0
    for row, scope, key, metrics in rows:
        stored_rows = export.tables.setdefault(scope, {})
        if previous := stored_rows.get(key):
            if is_bulk or (is_interface and _lacks_period(table) and (scope, key) in seen_keys):
                metrics = _sum_metrics(previous, metrics)
            elif unknown_headers or (previous != metrics and (_lacks_period(table) or not key[0])):
                raise _create_repeat_error(table, row, key, unknown_headers)
            else:
                replaced_count += 1
        stored_rows[key] = metrics
        if is_interface:
            seen_keys.add((scope, key))
    if replaced_count:
        export.notes.append(
            f"{table.file.path}: repeated rows are not summed; the last of each is used "
            f"({replaced_count:,} replaced)."
        )


def _create_repeat_error(
    table: Table, row: int, key: tuple[str, ...], unknown_headers: list[str]
) -> InputError:
    cause = f"an earlier row also has the totals of {', '.join(filter(None, key)) or 'the site'}"
    if unknown_headers:
        cause += (
            f". If {' or '.join(unknown_headers[:5])} distinguishes them, map it with "
            "--column date=HEADER, --column period=HEADER or --column filters=HEADER"
        )
    else:
        cause += ". Import each period separately, with its --date"
    return table.create_error(row, None, cause)


def _sum_metrics(*parts: Metrics) -> Metrics:
    clicks = [part.clicks for part in parts if part.clicks is not None]
    weights = [(part.position, part.impressions) for part in parts if part.position]
    position_sum = sum(position * impressions for position, impressions in weights)
    return Metrics(
        sum(clicks) if len(clicks) == len(parts) else None,
        sum(part.impressions for part in parts),
        position_sum / sum(impressions for _, impressions in weights) if weights else None,
    )
