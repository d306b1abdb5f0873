"""The `import queries` command."""

from functools import partial

from rankdrift.commands.import_output import run_table_import
from rankdrift.commands.options import DEFAULT_DB, Columns, Db, Encoding, Files
from rankdrift.commands.table_options import Sheet
from rankdrift.tabular.columns import TableOptions, parse_column_mapping
lazy from rankdrift.db.imports.works import import_queries


def run_import_queries(
    files: Files,
    column: Columns = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    db: Db = DEFAULT_DB,
) -> None:
    """Import queries to track for `drift`.

    Columns: text. Optional: target, a domain, directory or page (default: wikipedia.org).
    """
    options = TableOptions(parse_column_mapping(column), encoding, sheet=sheet)
    run_table_import(db, files, partial(import_queries, options=options))
