"""`import panel`: each work's weekly sales and views, ready for the regressions."""

import dataclasses
import re
import sqlite3
from collections import defaultdict

from rankdrift.core.ranks import MAX_POSITION, MAX_RANK, MAX_SNIPPET_CHARS
from rankdrift.core.text import normalize_text, to_comparison_key
from rankdrift.db.frames import STUDY_PANEL
from rankdrift.db.imports import aliases, keyed, keyed_rows, panel_covariates
from rankdrift.db.imports.keyed_rows import Row
from rankdrift.db.imports.panel_weeks import compute_week_number, find_first_dates, renumber_weeks
from rankdrift.errors import InputError
from rankdrift.presentation.text import format_count
from rankdrift.tabular.columns import Column, TableOptions, normalize_header
from rankdrift.tabular.files import InputFile
from rankdrift.tabular.reader import Table

_VALUE_COLUMNS = ["sales", "views", "search_rank", "snippet_chars", "cutoff"]
_AMBIGUOUS_RANK_HEADERS = {"rank", "ranking", "順位", "ランク", "検索順位"}
_DATE_PATTERN = re.compile(r"\w\W+\w+\W+\w|\d{8}|\d-?[Ww]\d|年")
_WEEK_NUMBER_HEADERS = ("week_number", "week_no", "週", "週目")
_WEEK_HEADERS = (*_WEEK_NUMBER_HEADERS, "week_start", "date", *aliases.DATE_HEADERS)
_VIEW_HEADERS = ("pageviews", "wikipedia_views", "pv", "閲覧数", "閲覧回数", "ページビュー")
_MAX_WEEK = 10_000


def _create_search_column(
    name: str, *header_aliases: str, minimum: int = 0, maximum: int
) -> Column:
    return Column(
        name,
        "integer",
        header_aliases,
        optional=True,
        blank=True,
        null_values=aliases.UNRANKED_VALUES,
        minimum=minimum,
        maximum=maximum,
    )


_WORK = Column(
    "work", "text", ("title", "film", "movie", *aliases.TITLE_HEADERS), normalizer=normalize_text
)
_VIEWS = Column("views", "number", _VIEW_HEADERS, blank=True, minimum=0)
_SEARCH_COLUMNS = (
    _create_search_column("search_rank", maximum=MAX_RANK),
    _create_search_column("search_position", "position", minimum=1, maximum=MAX_POSITION),
    _create_search_column(
        "snippet_chars",
        "snippet_length",
        "スニペット長",
        "スニペット文字数",
        maximum=MAX_SNIPPET_CHARS,
    ),
)
_COLUMNS = (
    _WORK,
    Column("week", "text", _WEEK_HEADERS),
    Column(
        "sales", "number", aliases.SALES_HEADERS, blank=True, null_values=aliases.UNRANKED_VALUES
    ),
    _VIEWS,
    *_SEARCH_COLUMNS,
    Column("cutoff", "number", ("足切り",), optional=True, blank=True, minimum=0),
)
_PREDICTION_COLUMNS = (
    dataclasses.replace(_VIEWS, blank=False),
    dataclasses.replace(_WORK, optional=True, blank=True),
    Column("week", "integer", _WEEK_NUMBER_HEADERS, optional=True, blank=True, minimum=1),
    *_SEARCH_COLUMNS,
)


def read_prediction_inputs(file: InputFile, options: TableOptions) -> Table:
    """Open a table of inputs for `predict`.

    Args:
        file: A panel without sales. Only `views` is required, and `week` must be a number.
        options: How to read `file`.

    Returns:
        The table, with its rows not yet read.

    Raises:
        InputError: `views` is missing, or a rank column could count from either 0 or 1.
    """
    table = Table(file, _PREDICTION_COLUMNS, options)
    _reject_ambiguous_rank(table, options)
    return table


def import_panel(
    connection: sqlite3.Connection,
    file: InputFile,
    options: TableOptions,
    *,
    name: str = "imported",
    replace: bool = False,
) -> keyed.ImportResult:
    """Import weekly sales and views into a panel, with any further columns as covariates.

    Args:
        connection: The database, in a write transaction.
        file: The file to import.
        options: How to read `file`.
        name: The name of the panel.
        replace: Whether rows may overwrite the values of earlier imports.

    Returns:
        The import's number, summary and notices.

    Raises:
        InputError: `name` is blank or reserved, or a row is invalid or conflicts.
    """
    if not name.strip() or name == STUDY_PANEL:
        raise InputError(
            f"Invalid --panel {name!r}; expected a non-empty name other than {STUDY_PANEL!r}, "
            "which is reserved for the study's works."
        )
    table = Table(file, _COLUMNS, options)
    _reject_ambiguous_rank(table, options)
    rows = _read_panel_rows(table, name)
    existing = keyed_rows.select_rows(
        connection, "select * from imported_panel where panel = ?", name
    )
    _check_week_kinds(connection, table, rows, existing)
    key = ["work", "week"]
    if table.columns["week"].kind == "date":
        key = ["work", "week_start"]
        _assign_week_numbers(table, rows, [row for row in existing if row["week_start"]])
    pairs = keyed_rows.pair_rows(rows, existing, key)
    changed_count = keyed_rows.count_changed_rows(
        connection, table, pairs, _VALUE_COLUMNS, replace=replace
    )
    covariates = panel_covariates.read_covariates(table, _COLUMNS, options)
    covariate_rows = panel_covariates.build_covariate_rows(rows, covariates)
    covariate_changes = panel_covariates.compare_with_stored_covariates(
        connection, name, covariate_rows, key
    )
    table.unused_headers = [header for header in table.unused_headers if header not in covariates]

    def save_panel_rows(parse_id: int) -> None:
        names = ["panel", "work", "week", "week_start", *_VALUE_COLUMNS]
        keyed_rows.save_columns(connection, parse_id, "panel_rows", rows, names)
        names = ["panel", "work", "week", "name", "value"]
        keyed_rows.save_columns(connection, parse_id, "panel_covariate_rows", covariate_rows, names)
        renumber_weeks(connection)

    work_count_text = format_count(len({row["work"] for row in rows}), "work")
    return keyed.save_import_once(
        connection,
        "panel",
        table,
        {"panel": name, **options.to_dict()},
        save_panel_rows,
        changed_count=changed_count,
        content=f"{format_count(len(rows), 'week')} of {work_count_text} in the panel {name!r}",
        is_outdated=bool(covariate_changes),
        notes=panel_covariates.build_covariate_notes(covariates, covariate_changes),
    )


def _reject_ambiguous_rank(table: Table, options: TableOptions) -> None:
    if {"search_rank", "search_position"} & {*table.headers, *options.columns}:
        return
    for header in table.unused_headers:
        if normalize_header(header) in _AMBIGUOUS_RANK_HEADERS:
            raise InputError(
                f"{table.file.path}: the column {header} is ambiguous. Give --column "
                f"search_rank={header} if the first search result is 0, --column "
                f"search_position={header} if it is 1, or --column search_rank= to ignore it."
            )


def _read_panel_rows(table: Table, panel: str) -> list[Row]:
    week = table.columns["week"]
    is_dated = _DATE_PATTERN.search(next(table.iter_rows("week"))[1])
    table.columns["week"] = (
        dataclasses.replace(week, kind="date")
        if is_dated
        else dataclasses.replace(week, kind="integer", minimum=1, maximum=_MAX_WEEK)
    )
    rows = keyed_rows.read_rows(table, ["work", "week", *_VALUE_COLUMNS, "search_position"])
    for row in rows:
        row |= {"panel": panel, "week_start": row["week"] if is_dated else None}
        if (position := row.pop("search_position")) is not None:
            if row["search_rank"] not in (None, position - 1):
                cause = "it must be one more than search_rank, which counts from 0"
                raise table.create_error(row["row"], "search_position", cause)
            row["search_rank"] = position - 1
    rows = keyed_rows.drop_duplicate_rows(table, rows, ["work", "week"])
    _check_work_names(table, rows)
    return rows


def _check_work_names(table: Table, rows: list[Row]) -> None:
    row_numbers: dict[str, dict[object, int]] = defaultdict(dict)
    for row in rows:
        row_numbers[row["work"]][row["week"]] = row["row"]
    spellings: dict[str, str] = {}
    for work, rows_by_week in row_numbers.items():
        first_row = min(rows_by_week.values())
        if to_comparison_key(work) in aliases.TOTAL_LABELS:
            cause = f"{work!r} is a total, not a work. Remove the row"
            raise table.create_error(first_row, "work", cause)
        first_spelling = spellings.setdefault(to_comparison_key(work), work)
        # Two works may differ only in case, but then they would share a week.
        if first_spelling != work and rows_by_week.keys().isdisjoint(row_numbers[first_spelling]):
            cause = f"{work!r} is spelled {first_spelling!r} above. Use one spelling"
            raise table.create_error(first_row, "work", cause)


def _check_week_kinds(
    connection: sqlite3.Connection, table: Table, rows: list[Row], existing: list[Row]
) -> None:
    is_dated = table.columns["week"].kind == "date"
    other_kind = [row for row in existing if bool(row["week_start"]) != is_dated]
    for row, stored in keyed_rows.pair_rows(rows, other_kind, ["work"]):
        raise table.create_error(
            row["row"],
            "week",
            f"{keyed.format_import_label(connection, stored['parse_id'])} gives the weeks of "
            f"{row['work']!r} as {'numbers' if is_dated else 'dates'}, so these cannot be aligned "
            "with them. Undo that import, or use another --panel",
        )


def _assign_week_numbers(table: Table, rows: list[Row], existing: list[Row]) -> None:
    first_dates = find_first_dates([*rows, *existing])
    for row in (*rows, *existing):
        week, work = compute_week_number(row, first_dates), row["work"]
        if not week.is_integer():
            raise table.create_error(
                row.get("row") or next(other["row"] for other in rows if other["work"] == work),
                "week",
                f"{row['week_start']} and {first_dates[row['panel'], work]}, the first week of "
                f"{work!r}, are not a multiple of 7 days apart. A panel has one row per week; "
                "for daily sales use `rankdrift import sales`",
            )
        row["week"] = int(week)
