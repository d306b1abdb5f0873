"""Options of every command that reads a table. The reader's messages refer to them."""

from typing import Annotated

import typer

from rankdrift.tabular.columns import DateOrder, DecimalMark

Dates = Annotated[
    DateOrder | None,
    typer.Option("--date-order", help="How to read 01/02/2024, if the file does not show it."),
]
Decimal = Annotated[
    DecimalMark | None,
    typer.Option("--decimal", help="The decimal mark, if the file does not show it."),
]
Sheet = Annotated[
    str | None, typer.Option("--sheet", metavar="NAME", help="The sheet of a workbook to read.")
]
