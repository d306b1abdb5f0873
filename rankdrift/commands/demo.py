"""`rankdrift demo`."""

import shlex
import sys
from contextlib import closing, redirect_stdout
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from rankdrift.errors import InputError
from rankdrift.terminal import print_notice, print_output, show_progress
lazy from rankdrift.cli import build_app
lazy from rankdrift.core import clock
lazy from rankdrift.db.queries.crawl_history import get_first_crawl_date
lazy from rankdrift.db.reading import reading
lazy from rankdrift.db.storage.connection import connect
lazy from rankdrift.db.storage.snapshots import create_snapshot
lazy from rankdrift.db.study.settings import read_stored_study
lazy from rankdrift.demo import files
lazy from rankdrift.demo.dataset import TRUE_RANK_EFFECT, SyntheticDataset
lazy from rankdrift.demo.mock_sites import MockSites
lazy from rankdrift.demo.mock_sites.clickstream import TRUE_REFERRAL_EFFECT
lazy from rankdrift.demo.server import run_server
lazy from rankdrift.report import write_report
lazy from rankdrift.results import analyse_all

_FILE_NAMES = ("study.toml", "served.csv", "ranks.csv", "clicks.csv", "items.csv", "report.html")
_RANK_OPTIONS = ("--source=generated", "--language=ja", "--country=jp", "--device=desktop")


def run_demo(
    output_directory: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="The output directory.")
    ] = Path("rankdrift-demo"),
    # Ignores RANKDRIFT_DB, which refers to a real study.
    db: Annotated[
        Path | None, typer.Option("--db", metavar="FILE", help="Default: rankdrift.db in DIR.")
    ] = None,
) -> None:
    """Run a whole study of generated data against practice sites on this machine."""
    database = db or output_directory / "rankdrift.db"
    study, served, ranks, clicks, items, report = (output_directory / name for name in _FILE_NAMES)
    _check_output_directory(output_directory)
    dataset = SyntheticDataset(_get_reference_date(database))
    output_directory.mkdir(parents=True, exist_ok=True)

    print_notice(f"Crawling practice sites for {len(dataset.works)} generated works.")
    with run_server(MockSites(dataset)) as origin:
        files.write_study(dataset, origin, study)
        crawl_status = _invoke_command(["crawl"], study, database)
    files.write_served_values(dataset, served)
    files.write_rank_history(dataset, ranks)
    files.write_click_log(clicks, items)
    with redirect_stdout(sys.stderr):
        _invoke_command(["import", "ranks", *_RANK_OPTIONS], ranks, database)
        _invoke_command(["import", "clicks", "--log=generated"], clicks, database)
        _invoke_command(["import", "items", "--log=generated"], items, database)

    print_output(
        f"GENERATED DATA. The true rank effect is {TRUE_RANK_EFFECT}; snippet length has none.\n"
        f"On visits from search, the true rank effect is {TRUE_REFERRAL_EFFECT}.\n"
    )
    _analyse_snapshot(database, report)
    print_notice(f"To explore the data: rankdrift browse --db {shlex.quote(str(database))}")
    raise typer.Exit(crawl_status)


def _invoke_command(command: list[str], input_path: Path, database: Path) -> int:
    """Run `rankdrift COMMAND --db DATABASE INPUT_PATH` in this process, and return 0 or 1.

    Any other exit status, such as 130 after Ctrl+C, ends the demo with that status.
    """
    arguments = [*command, f"--db={database}", "--", str(input_path)]
    status = build_app(arguments)(arguments, prog_name="rankdrift", standalone_mode=False) or 0
    if status > 1:
        raise typer.Exit(status)
    return int(status)


def _analyse_snapshot(database: Path, report_path: Path) -> None:
    """Create a snapshot, print its summary and write its report.

    No command does only this: `run` would crawl again, and `report` prints no summary.
    """
    with closing(connect(database)) as connection:
        snapshot = create_snapshot(connection, None)
    with reading(database, snapshot.name) as data:
        with show_progress("Analysing") as update_progress:
            results = analyse_all(data, progress=update_progress)
        print_output(results.summary())
        write_report(data, results, report_path)
    print_notice(f"Snapshot {snapshot.name}. The report is {report_path}.")


def _check_output_directory(directory: Path) -> None:
    """Raise InputError if the demo would overwrite a file that an earlier demo did not write."""
    study = directory / "study.toml"
    if study.is_file() and study.read_bytes().startswith(files.STUDY_HEADER.encode()):
        return
    for name in _FILE_NAMES:
        if (directory / name).exists():
            raise InputError(f"The demo would overwrite {directory / name}. Choose another DIR.")


def _get_reference_date(database: Path) -> date:
    """Return the first crawl date in `database`, or today, so that a rerun serves the same data."""
    if not database.exists():
        return clock.get_utc_date()
    with reading(database) as data:
        if any(data.high_water_mark) and not read_stored_study(data.connection).generated:
            raise InputError(f"{database} holds real data. Give the demo a separate --db.")
        return get_first_crawl_date(data.connection) or clock.get_utc_date()
