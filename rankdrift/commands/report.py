"""`rankdrift report`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated, Literal

import typer

from rankdrift.commands.options import DEFAULT_DB, Db, SnapshotName
from rankdrift.commands.sales_options import Controls, Exclude, Where, join_conditions
from rankdrift.commands.target_option import Target, parse_target_option
from rankdrift.db.reading import Reading, reading
from rankdrift.db.storage.connection import connect
from rankdrift.errors import InputError, StorageError
from rankdrift.output_paths import check_output_paths
from rankdrift.presentation.text import format_count
from rankdrift.terminal import print_notice, print_output, show_progress
lazy from rankdrift.db.frames import list_panel_names
lazy from rankdrift.db.storage.snapshots import create_snapshot, list_snapshots
lazy from rankdrift.report.writing import write_figures, write_report
lazy from rankdrift.results import Results, analyse_all, format_sales_title

Output = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="FILE", help="Default: report.html beside the database."
    ),
]
Figures = Annotated[
    Path | None,
    typer.Option("--figures", metavar="DIR", help="Also write each figure to this directory."),
]
FigureFormat = Annotated[
    Literal["svg", "png", "pdf"] | None,
    typer.Option("--format", help="The format of --figures. Default: svg."),
]


def run_report(
    target: Target = None,
    where: Where = None,
    exclude: Exclude = None,
    control: Controls = None,
    output: Output = None,
    figures: Figures = None,
    figure_format: FigureFormat = None,
    db: Db = DEFAULT_DB,
    snapshot: SnapshotName = None,
) -> None:
    """Write one self-contained HTML file with the findings, figures and tables.

    Runs each analysis for which there is data. --where, --exclude and --control apply to the sales
    analysis. Without --snapshot it takes one, so that the report can be made again.
    """
    target = parse_target_option(target)
    if figure_format and figures is None:
        raise InputError(
            f"--format {figure_format} requires --figures DIR. The report is always HTML."
        )
    if figures is not None and figures.exists() and not figures.is_dir():
        raise InputError(f"--figures {figures} is not a directory.")

    path = output or db.parent / "report.html"
    if db.exists():  # Otherwise the missing database is the error to report.
        check_output_paths(db, path)
    if snapshot is None:
        snapshot = _ensure_snapshot(db)
    with reading(db, snapshot) as data:
        with show_progress("Analysing") as update_progress:
            results = analyse_all(
                data,
                progress=update_progress,
                target=target,
                where=join_conditions(where),
                exclude=exclude or (),
                controls=control or (),
            )
        if where or exclude or control:
            _require_sales_result(data, results)
        for title, reason in results.not_run:
            print_notice(f"{title} (not run): {reason}")
        write_report(data, results, path)
        print_output(f"Wrote {path}" + (f" from snapshot {snapshot}." if snapshot else "."))
        if figures is not None:
            paths = write_figures(data, results, figures, figure_format or "svg")
            print_output(f"Wrote {format_count(len(paths), 'figure')} to {figures}.")


def _require_sales_result(data: Reading, results: Results) -> None:
    """Raise `InputError` with the cause if the sales options were applied to no panel."""
    if results.sales:
        return
    titles = {format_sales_title(panel) for panel in list_panel_names(data)}
    reasons = dict.fromkeys(reason for title, reason in results.not_run if title in titles)
    raise InputError(
        " ".join(reasons)
        or "--where, --exclude and --control apply to the sales analysis, and there are no sales."
    )


def _ensure_snapshot(database: Path) -> str | None:
    """Return a new snapshot's name or, if `database` is read-only, an equal one's or None."""
    try:
        with closing(connect(database)) as connection:
            return create_snapshot(connection, None).name
    except StorageError as error:
        with reading(database) as data:
            matches = [
                snapshot
                for snapshot in list_snapshots(data.connection)
                if snapshot.digest == data.digest
            ]
        if matches:
            return matches[-1].name
        print_notice(f"No snapshot was taken. {error}")
        return None
