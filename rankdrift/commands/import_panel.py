"""The `import panel` command."""

from functools import partial
from typing import Annotated

import typer

from rankdrift.commands.import_output import run_table_import
from rankdrift.commands.options import DEFAULT_DB, Columns, Db, Encoding, Files, Replace
from rankdrift.commands.table_options import Dates, Decimal, Sheet
from rankdrift.tabular.columns import TableOptions, parse_column_mapping
lazy from rankdrift.db.imports.panel import import_panel


def run_import_panel(
    files: Files,
    name: Annotated[
        str, typer.Option("--panel", metavar="NAME", help="Keeps separate panels apart.")
    ] = "imported",
    replace: Replace = False,
    column: Columns = None,
    encoding: Encoding = None,
    date_order: Dates = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    db: Db = DEFAULT_DB,
) -> None:
    """Import weekly sales and views, ready for `regress`.

    Columns: work, week (1, 2, ... or a date), sales, views. Optional: search_rank (from 0) or
    search_position (from 1), snippet_chars, cutoff. Empty sales are off the chart, not zero.
    Other columns are kept for `regress --control`.
    """
    options = TableOptions(parse_column_mapping(column), encoding, date_order, decimal, sheet)
    run_table_import(db, files, partial(import_panel, options=options, name=name, replace=replace))
