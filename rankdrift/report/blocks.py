"""The content blocks of a report. templates/blocks.html has one macro per block `kind`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from rankdrift.analysis.charts.labels import format_label
from rankdrift.presentation.tables import Column, Table, build_table

_MAX_ROWS = 1000
_MISSING_CELL = "–"


@dataclass(frozen=True)
class Heading:
    kind: ClassVar = "heading"
    text: str


@dataclass(frozen=True)
class Text:
    """A paragraph of trusted text. Text between backticks is rendered as code."""

    kind: ClassVar = "text"
    text: str
    is_note: bool = False


@dataclass(frozen=True)
class Bullets:
    kind: ClassVar = "bullets"
    lines: Sequence[str]


@dataclass(frozen=True)
class TableBlock:
    kind: ClassVar = "table"
    table: Table
    is_collapsed: bool = False


class Chart(NamedTuple):
    name: str
    """Combined with the section's anchor to form the exported file name."""
    title: str
    caption: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class Charts:
    kind: ClassVar = "charts"
    charts: Sequence[Chart]


Block = Heading | Text | Bullets | TableBlock | Charts


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    findings: Sequence[str]
    """Listed at the top of the report."""
    blocks: Sequence[Block]
    credit: str = ""
    purpose: str = ""
    """Precedes the findings: the question that they answer, and the terms that they use."""

    @property
    def charts(self) -> list[Chart]:
        return [
            chart for block in self.blocks if isinstance(block, Charts) for chart in block.charts
        ]


def build_table_blocks(
    title: str,
    frame: pd.DataFrame,
    columns: Mapping[str, Column],
    *,
    max_rows: int = _MAX_ROWS,
    is_collapsed: bool = False,
) -> Iterable[TableBlock]:
    """Format a DataFrame as a table block, omitting absent and entirely missing columns.

    Args:
        title: The table title.
        frame: The values.
        columns: The definition of each column to include.
        max_rows: The row limit; the title states the total if `frame` exceeds it.
        is_collapsed: Whether to render the table in a closed `<details>` element.

    Yields:
        One block, or none if `frame` is empty.
    """
    if frame.empty:
        return
    table = build_table(title, frame, columns, missing=_MISSING_CELL, max_rows=max_rows)
    rows = [[format_label(cell) for cell in row] for row in table.rows]
    yield TableBlock(replace(table, rows=rows), is_collapsed)
