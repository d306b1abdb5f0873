"""`rankdrift regress`."""

from pathlib import Path
from typing import Annotated

import typer

from rankdrift.analysis.sales.settings import (
    DEFAULT_CTR_CURVE,
    DEFAULT_PERMUTATIONS,
    DEFAULT_SEED,
    RegressSettings,
)
from rankdrift.commands.options import DEFAULT_DB, Csv, Db, Json, Seed, SnapshotName
from rankdrift.commands.publish import publish_result
from rankdrift.commands.sales_options import (
    Controls,
    Ctr,
    Exclude,
    PanelName,
    Where,
    join_conditions,
    read_curve,
    serialize_curve,
)
from rankdrift.core.output_files import write_file
from rankdrift.db.frames import read_panel
from rankdrift.db.reading import reading
from rankdrift.output_paths import check_output_paths
from rankdrift.terminal import show_progress
lazy from rankdrift.analysis import sales

Without = Annotated[
    list[str] | None,
    typer.Option(
        "--without",
        metavar="rank|snippet",
        help="Skip those models, and so keep the works that lack the value.",
    ),
]
Permutations = Annotated[
    int, typer.Option("--permutations", min=0, help="Shuffles in each test; 0 skips the tests.")
]
Markdown = Annotated[
    Path | None, typer.Option("--markdown", metavar="FILE", help="Also write the tables to this.")
]
Latex = Annotated[
    Path | None, typer.Option("--latex", metavar="FILE", help="Also write the tables to this.")
]


def run_regress(
    db: Db = DEFAULT_DB,
    snapshot: SnapshotName = None,
    panel: PanelName = None,
    ctr: Ctr = DEFAULT_CTR_CURVE,
    where: Where = None,
    exclude: Exclude = None,
    without: Without = None,
    control: Controls = None,
    permutations: Permutations = DEFAULT_PERMUTATIONS,
    seed: Seed = DEFAULT_SEED,
    as_json: Json = False,
    csv: Csv = None,
    markdown: Markdown = None,
    latex: Latex = None,
) -> None:
    """Model weekly sales from Wikipedia views, and test whether rank and snippet length matter.

    Prints the four tables of Sakurai and Tajima, with nested errors, permutation tests and each
    effect's interval. A search rank counts from 0.
    """
    check_output_paths(db, csv, markdown, latex, inputs=[Path(ctr)])
    curve, condition = read_curve(ctr), join_conditions(where)
    with reading(db, snapshot) as data:
        with show_progress("Shuffling") as report_progress:
            result = sales.regress(
                read_panel(data, panel),
                ctr=curve,
                where=condition,
                exclude=exclude or (),
                without=without or (),
                controls=control or (),
                permutations=permutations,
                seed=seed,
                snapshot=snapshot,
                progress=report_progress,
            )
        for path, render in ((markdown, result.to_markdown), (latex, result.to_latex)):
            if path:
                write_file(path, render())
        settings = RegressSettings(
            panel=panel,
            ctr=serialize_curve(curve),
            where=condition,
            exclude=exclude or (),
            without=without or (),
            permutations=permutations,
            controls=control or (),
        ).to_dict()
        publish_result(
            data, "regress", result, settings=settings, seed=seed, as_json=as_json, csv=csv
        )
