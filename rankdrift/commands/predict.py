"""`rankdrift predict`."""

from hashlib import sha256
from pathlib import Path
from typing import Annotated

import typer
lazy import pandas as pd

from rankdrift.analysis.sales.settings import DEFAULT_CTR_CURVE, DEFAULT_LEVEL
from rankdrift.commands.options import DEFAULT_DB, Columns, Csv, Db, Encoding, Json, SnapshotName
from rankdrift.commands.publish import publish_result
from rankdrift.commands.sales_options import (
    Ctr,
    Exclude,
    PanelName,
    Where,
    join_conditions,
    read_curve,
    serialize_curve,
)
from rankdrift.commands.table_options import Decimal, Sheet
from rankdrift.core.text import normalize_text
from rankdrift.db.frames import read_panel
from rankdrift.db.reading import reading
from rankdrift.errors import InputError
from rankdrift.output_paths import check_output_paths
from rankdrift.tabular.columns import TableOptions, parse_column_mapping
from rankdrift.terminal import print_notice
lazy from rankdrift.analysis import sales
lazy from rankdrift.db.imports.panel import read_prediction_inputs
lazy from rankdrift.tabular.files import InputFile

WeeksFile = Annotated[
    Path | None,
    typer.Argument(
        metavar="[FILE]",
        help="Weeks to predict: views, and optionally work, week, search_rank or search_position, "
        "and snippet_chars.",
    ),
]
Views = Annotated[float | None, typer.Option("--views", min=0, help="The week's Wikipedia views.")]
Rank = Annotated[
    int | None,
    typer.Option("--rank", "--search-rank", min=0, help="The article's search rank, from 0."),
]
Position = Annotated[
    int | None,
    typer.Option("--position", "--search-position", min=1, help="Or its position, from 1."),
]
Snippet = Annotated[
    int | None,
    typer.Option("--snippet", "--snippet-chars", min=0, help="Its snippet's length in characters."),
]
Week = Annotated[int | None, typer.Option("--week", min=1, help="The work's week, from 1.")]
Work = Annotated[
    str | None,
    typer.Option("--work", help="A work in the panel, to use its sales before --week."),
]
Level = Annotated[float, typer.Option("--level", help="The intervals' coverage, 0.5 to 0.99.")]


def run_predict(
    file: WeeksFile = None,
    views: Views = None,
    rank: Rank = None,
    position: Position = None,
    snippet: Snippet = None,
    week: Week = None,
    work: Work = None,
    level: Level = DEFAULT_LEVEL,
    db: Db = DEFAULT_DB,
    snapshot: SnapshotName = None,
    panel: PanelName = None,
    ctr: Ctr = DEFAULT_CTR_CURVE,
    where: Where = None,
    exclude: Exclude = None,
    column: Columns = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    as_json: Json = False,
    csv: Csv = None,
) -> None:
    """Predict weekly sales, with intervals, from views, the week and the work's earlier sales.

    Give one week with --views, or a file of weeks. With neither, it predicts the tracked weeks
    that have views but no sales, such as those off the chart.
    """
    check_output_paths(db, csv, inputs=[Path(ctr), file])
    options = {
        "views": views,
        "search_rank": rank,
        "search_position": position,
        "snippet_chars": snippet,
        "week": week,
        "work": None if work is None else normalize_text(work),
    }
    inputs = {name: value for name, value in options.items() if value is not None}
    if inputs and file:
        raise InputError("Give the weeks to predict in a file or in options, not both.")
    if inputs and views is None:
        raise InputError("A prediction needs the week's views. Add --views.")
    if work is not None and week is None:
        raise InputError("--work needs the week to predict. Add --week.")
    new = pd.DataFrame(inputs, index=[1]) if inputs else None
    if file:
        new = _read_weeks(
            file, TableOptions(parse_column_mapping(column), encoding, None, decimal, sheet)
        )
    curve, condition = read_curve(ctr), join_conditions(where)
    with reading(db, snapshot) as data:
        result = sales.predict(
            read_panel(data, panel),
            new,
            level=level,
            ctr=curve,
            where=condition,
            exclude=exclude or (),
            snapshot=snapshot,
        )
        settings = {
            "panel": panel,
            "weeks": inputs if new is None or inputs else sha256(new.to_csv().encode()).hexdigest(),
            "level": level,
            "ctr": serialize_curve(curve),
            "where": condition,
            "exclude": sorted(exclude or ()),
        }
        publish_result(data, "predict", result, settings=settings, as_json=as_json, csv=csv)


def _read_weeks(path: Path, options: TableOptions) -> pd.DataFrame:
    table = read_prediction_inputs(InputFile(path), options)
    for note in table.notes:
        print_notice(note)
    return table.read()
