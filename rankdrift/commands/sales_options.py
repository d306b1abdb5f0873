"""Options that `regress` and `predict` share."""

from pathlib import Path
from typing import Annotated

import typer
lazy import pandas as pd

lazy from rankdrift.analysis.sales.ctr import BUILT_IN_CTR_PERCENTAGES
lazy from rankdrift.tabular.columns import Column
lazy from rankdrift.tabular.files import InputFile
lazy from rankdrift.tabular.reader import Table

PanelName = Annotated[
    str | None, typer.Option("--panel", metavar="NAME", help="Which panel, if there are several.")
]
Ctr = Annotated[
    str,
    typer.Option(
        "--ctr",
        metavar="NAME|FILE",
        help="Click-through curve: netbooster_2014, seoclarity_2021_japan, sistrix_2020, or a "
        "table with the columns position (from 1) and ctr or ctr_percent.",
    ),
]
Where = Annotated[
    list[str] | None,
    typer.Option("--where", metavar="CONDITION", help='Fit only rows that meet it: "week <= 8".'),
]
Exclude = Annotated[
    list[str] | None,
    typer.Option("--exclude", metavar="WORK", help="Leave a work out of the fit. May be repeated."),
]
Controls = Annotated[
    list[str] | None,
    typer.Option(
        "--control",
        metavar="COLUMN",
        help="A further column of the panel to control for: numbers or categories, 'log(COLUMN)', "
        "or 'C(COLUMN)' for numbers that are categories. May be repeated.",
    ),
]


def join_conditions(conditions: list[str] | None) -> str | None:
    """Combine repeated --where conditions with `and`; return None if there are none."""
    if not conditions or len(conditions) == 1:
        return conditions[0] if conditions else None
    return " and ".join(f"({condition})" for condition in conditions)


def read_curve(ctr: str) -> str | pd.DataFrame:
    """Return the table in the file `ctr`, or `ctr` itself if it is built in or not a file."""
    if ctr in BUILT_IN_CTR_PERCENTAGES or not Path(ctr).exists():
        return ctr
    columns = [
        Column("position", "integer", minimum=1),
        Column("ctr", "number", optional=True, minimum=0),
        Column("ctr_percent", "number", optional=True, minimum=0),
    ]
    return Table(InputFile(Path(ctr)), columns).read()


def serialize_curve(curve: str | pd.DataFrame) -> str | dict[str, list[float]]:
    """Return the recorded form of `curve`: its name or its contents, never its path."""
    return curve if isinstance(curve, str) else curve.to_dict("list")
