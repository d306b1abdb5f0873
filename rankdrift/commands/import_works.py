"""The `import works` command."""

from functools import partial

from rankdrift.commands.import_output import run_table_import
from rankdrift.commands.options import DEFAULT_DB, Columns, Db, Encoding, Files, Replace
from rankdrift.commands.table_options import Dates, Sheet
from rankdrift.tabular.columns import TableOptions, parse_column_mapping
lazy from rankdrift.db.imports.works import import_works


def run_import_works(
    files: Files,
    replace: Replace = False,
    column: Columns = None,
    encoding: Encoding = None,
    date_order: Dates = None,
    sheet: Sheet = None,
    db: Db = DEFAULT_DB,
) -> None:
    """Import works to study, beside those in the study file.

    Columns: title, start. Optional: series, isbn, volume (each one or several editions), article,
    query.
    """
    options = TableOptions(parse_column_mapping(column), encoding, date_order, sheet=sheet)
    run_table_import(db, files, partial(import_works, options=options, replace=replace))
