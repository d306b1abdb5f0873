"""`rankdrift import clickstream`."""

from functools import partial
from typing import Annotated

import typer

from rankdrift.commands.import_output import run_table_import
from rankdrift.commands.options import DEFAULT_DB, Db, Files
from rankdrift.errors import InputError
lazy from rankdrift.db.imports.clickstream import import_clickstream

Month = Annotated[
    str | None,
    typer.Option("--month", metavar="YYYY-MM", help="The dump's month, if its name has none."),
]


def run_import_clickstream(files: Files, month: Month = None, db: Db = DEFAULT_DB) -> None:
    """Import monthly dumps of Wikipedia's clickstream.

    The month and language are read from the name, as in clickstream-jawiki-2024-10.tsv.gz. Keeps
    the study's articles, or every article if they are not known yet.
    """
    if month is not None and len(files) > 1:
        raise InputError(f"--month applies to one file, but {len(files)} were given.")
    run_table_import(db, files, partial(import_clickstream, month=month))
