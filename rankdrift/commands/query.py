"""`rankdrift query`."""

from typing import Annotated

import typer

from rankdrift.commands.options import DEFAULT_DB, Db
from rankdrift.db.study.titles import clean_query
from rankdrift.terminal import print_output


def run_query(
    titles: Annotated[list[str], typer.Argument(metavar="TITLE...", help="Wikipedia titles.")],
    db: Db = DEFAULT_DB,
) -> None:
    """Print the search query for each title, one per line. Needs no database."""
    for title in titles:
        print_output(clean_query(title))
