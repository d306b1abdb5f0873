"""`rankdrift run`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from rankdrift.alerts import read_urls
from rankdrift.commands.crawl import Attended, ShardOption, crawl_and_summarize
from rankdrift.commands.options import DEFAULT_DB, DEFAULT_STUDY, Db, StudyFile
from rankdrift.errors import UnavailableSourceError
from rankdrift.output_paths import check_output_paths
from rankdrift.terminal import print_notice, print_output, show_progress
lazy from rankdrift.alerts.delivery import send_alerts
lazy from rankdrift.db.reading import reading
lazy from rankdrift.db.storage.connection import connect
lazy from rankdrift.db.storage.snapshots import create_snapshot
lazy from rankdrift.report import write_report
lazy from rankdrift.results import Results, analyse_all


def run_study(
    study: StudyFile = DEFAULT_STUDY,
    db: Db = DEFAULT_DB,
    report: Annotated[
        Path | None,
        typer.Option(
            "--report", "-o", metavar="FILE", help="Default: report.html beside the database."
        ),
    ] = None,
    shard: ShardOption = "1/1",
    attended: Attended = False,
) -> None:
    """Crawl what is due, take a snapshot, analyse it and write the report.

    If RANKDRIFT_ALERT_URLS is set, also send alerts about lasting shifts, exits and sources that
    stopped working.
    """
    report = report or db.with_name("report.html")
    check_output_paths(db, report, inputs=[study])
    stop_reasons: dict[str, str | None] = {}
    try:
        has_succeeded = crawl_and_summarize(
            study, db, shard=shard, attended=attended, stop_reasons=stop_reasons
        )
    except UnavailableSourceError as error:
        if read_urls():
            send_alerts(db, Results(), {error.source_name or "crawl": str(error)})
        raise
    results = write_snapshot_report(db, report)
    if read_urls():
        has_succeeded &= send_alerts(db, results, stop_reasons)
    if not has_succeeded:
        raise typer.Exit(1)


def write_snapshot_report(database: Path, report: Path) -> Results:
    with closing(connect(database)) as connection:
        snapshot = create_snapshot(connection, None)
    with reading(database, snapshot.name) as data:
        with show_progress("Analysing") as report_progress:
            results = analyse_all(data, progress=report_progress)
        print_output(results.summary())
        write_report(data, results, report)
    print_notice(f"Snapshot {snapshot.name}. The report is {report}.")
    return results
