"""`rankdrift import search-console`."""

from functools import partial
from typing import Annotated

import typer

from rankdrift.commands.import_output import run_table_import
from rankdrift.commands.options import DEFAULT_DB, Columns, Db, Encoding, Files
from rankdrift.commands.table_options import Dates, Decimal, Sheet
from rankdrift.tabular.columns import TableOptions, parse_column_mapping
lazy from rankdrift.db.imports.search_console import group_export_files, import_search_console

Site = Annotated[
    str | None,
    typer.Option(
        "--site",
        metavar="PROPERTY",
        help="sc-domain:example.org or https://example.org/, if the file does not state it.",
    ),
]
Period = Annotated[
    str | None,
    typer.Option(
        "--date",
        metavar="DAY|FIRST..LAST",
        help="The day or period that the totals cover, if the file does not state it.",
    ),
]


def run_import_search_console(
    files: Files,
    site: Site = None,
    date: Period = None,
    column: Columns = None,
    encoding: Encoding = None,
    date_order: Dates = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    db: Db = DEFAULT_DB,
) -> None:
    """Import Google Search Console's clicks, impressions and mean positions.

    Reads an export in English or Japanese (its zip, directory, workbook or CSV files), rows of the
    API as JSON or CSV, and the bulk export.
    """
    options = TableOptions(parse_column_mapping(column), encoding, date_order, decimal, sheet)
    import_file = partial(import_search_console, site=site, date=date, options=options)
    run_table_import(db, group_export_files(files, options), import_file)
