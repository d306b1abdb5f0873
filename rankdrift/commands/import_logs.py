"""`rankdrift import clicks`, `impressions` and `items`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from rankdrift.commands.options import DEFAULT_DB, Columns, Db, Encoding, Files, Replace
from rankdrift.commands.table_options import Dates, Sheet
from rankdrift.tabular.columns import TableOptions, parse_column_mapping
from rankdrift.terminal import print_notice, print_output
lazy from rankdrift.db.imports.clicks import LogFileKind, import_log_file
lazy from rankdrift.db.imports.event_file import EventOptions
lazy from rankdrift.db.imports.registration import import_files

_DEFAULT_LOG = "default"

Log = Annotated[str, typer.Option("--log", metavar="NAME", help="The log that the rows join.")]
FirstPosition = Annotated[
    int | None,
    typer.Option(
        "--first-position",
        min=0,
        max=1,
        metavar="0|1",
        help="The position of the top item, if the file does not show it.",
    ),
]
ImpressionEvents = Annotated[
    list[str] | None,
    typer.Option("--impression-event", metavar="NAME", help="An event name of impressions."),
]
ClickEvents = Annotated[
    list[str] | None, typer.Option("--click-event", metavar="NAME", help="An event name of clicks.")
]
Repeats = Annotated[
    Literal["add", "once"] | None,
    typer.Option(
        "--repeats",
        help="Rows without times that another file has are separate events (add) or copies (once).",
    ),
]


def _create_event_command(kind: LogFileKind, help_text: str) -> Callable[..., None]:
    def run_event_import(
        files: Files,
        log: Log = _DEFAULT_LOG,
        first_position: FirstPosition = None,
        impression_event: ImpressionEvents = None,
        click_event: ClickEvents = None,
        repeats: Repeats = None,
        db: Db = DEFAULT_DB,
        column: Columns = None,
        encoding: Encoding = None,
        date_order: Dates = None,
        sheet: Sheet = None,
    ) -> None:
        options = TableOptions(parse_column_mapping(column), encoding, date_order, sheet=sheet)
        event_options = EventOptions(
            first_position, tuple(impression_event or ()), tuple(click_event or ()), repeats
        )
        _import_log_files(db, files, kind, log, options, event_options=event_options)

    run_event_import.__doc__ = help_text
    return run_event_import


run_import_clicks = _create_event_command(
    "clicks",
    """Import clicks: user, item, [clicked or event, position, query, time, search_id].

    With a clicked column, each row is an impression. With an event column, its name says what a
    row is. Otherwise each row is a click, and joins its impression if the log has it. UBI,
    Metarank and GA4 exports are recognized.
    """,
)
run_import_impressions = _create_event_command(
    "impressions",
    """Import what was shown: user, item, [position, query, time, search_id].

    For shops that export clicks apart. Import the two in either order.
    """,
)


def run_import_items(
    files: Files,
    log: Log = _DEFAULT_LOG,
    db: Db = DEFAULT_DB,
    replace: Replace = False,
    column: Columns = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Import the categories of a log's items: item, category (levels joined by /)."""
    options = TableOptions(parse_column_mapping(column), encoding, sheet=sheet)
    _import_log_files(db, files, "items", log, options, replace=replace)


def _import_log_files(
    db: Path,
    files: list[Path],
    kind: LogFileKind,
    log: str,
    options: TableOptions,
    replace: bool = False,
    event_options: EventOptions | None = None,
) -> None:
    import_file = partial(
        import_log_file,
        kind=kind,
        log=log,
        table_options=options,
        replace=replace,
        event_options=event_options,
    )
    for result in import_files(db, files, import_file):
        for note in result.notes:
            print_notice(note)
        print_output(result.message)
