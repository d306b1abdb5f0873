"""The `import sales` command."""

from functools import partial
from typing import Annotated, Literal

import typer

from rankdrift.commands.import_output import run_table_import
from rankdrift.commands.options import DEFAULT_DB, Columns, Db, Encoding, Files, Replace
from rankdrift.commands.table_options import Dates, Decimal, Sheet
from rankdrift.tabular.columns import TableOptions, parse_column_mapping
lazy from rankdrift.db.imports.sales import import_sales
lazy from rankdrift.db.imports.sales_file import SalesLayout


def run_import_sales(
    files: Files,
    period: Annotated[
        Literal["day", "week"] | None,
        typer.Option("--period", help="What one row covers, if the dates do not show it."),
    ] = None,
    coverage: Annotated[
        str | None,
        typer.Option(
            "--coverage",
            metavar="complete|top-N",
            help="A missing row is no sale (complete), or below a chart's cut-off (top-N). "
            "Without this, it is unknown.",
        ),
    ] = None,
    week_ending: Annotated[
        bool, typer.Option("--week-ending", help="Each date is the last day of its week.")
    ] = False,
    repeats: Annotated[
        Literal["add", "once"] | None,
        typer.Option(
            "--repeats",
            help="Rows for one title, store and date are separate sales (add) or copies (once).",
        ),
    ] = None,
    chart: Annotated[
        str | None,
        typer.Option("--chart", metavar="NAME", help="Name a chart that has ranks only."),
    ] = None,
    lag_days: Annotated[
        int,
        typer.Option(
            "--lag",
            min=0,
            max=366,
            metavar="DAYS",
            help="Subtract this from the dates of a chart with ranks only, if they are "
            "publication dates.",
        ),
    ] = 0,
    replace: Replace = False,
    column: Columns = None,
    encoding: Encoding = None,
    date_order: Dates = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    db: Db = DEFAULT_DB,
) -> None:
    """Import daily or weekly sales, for the study's works.

    Columns: date, title, sales. Optional: chart_rank (from 1), isbn, store. Returns are negative.
    A chart with chart_rank and no sales gives estimates of relative demand; list names its lists.
    """
    options = TableOptions(parse_column_mapping(column), encoding, date_order, decimal, sheet)
    layout = SalesLayout(period, coverage, week_ending, repeats, chart, lag_days)
    run_table_import(
        db, files, partial(import_sales, options=options, layout=layout, replace=replace)
    )
