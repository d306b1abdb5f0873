"""`rankdrift status`."""

from typing import Annotated

import typer

from rankdrift.commands.options import DEFAULT_DB, Csv, Db, Json, SnapshotName
from rankdrift.commands.publish import print_result
from rankdrift.db.reading import reading
lazy from rankdrift.status import read_status


def run_status(
    db: Db = DEFAULT_DB,
    snapshot: SnapshotName = None,
    as_json: Json = False,
    csv: Csv = None,
    details: Annotated[
        bool, typer.Option("--details", help="List every work, even in a study of more than 50.")
    ] = False,
) -> None:
    """Show each work's article, query, volume and coverage, what failed, and what to do next."""
    with reading(db, snapshot) as data:
        status = read_status(data)
        print_result(data, status, status.summary(show_details=details), as_json=as_json, csv=csv)
