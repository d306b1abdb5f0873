"""The table model and cell formatting shared by text, Markdown, LaTeX, HTML and JSON output."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

lazy import numpy as np
lazy import pandas as pd

from rankdrift.presentation.text import format_table

COUNT_FORMAT = ",.0f"
DATE_FORMAT = "%Y-%m-%d"

type CellFormat = str | Callable[[Any], str]
"""A `format()` specification, or a function that formats one non-missing value."""


class Column(NamedTuple):
    """The header and formatting of one table column.

    Attributes:
        header: The header text.
        cell_format: "" for text, "s" for text that must not wrap, `DATE_FORMAT` for dates, or any
            other `CellFormat` for numbers.
        is_marks: Whether the cells are sparklines.
        align: Overrides the default alignment, which is right for numbers and otherwise left.
    """

    header: str
    cell_format: CellFormat = ""
    is_marks: bool = False
    align: Literal["l", "r"] | None = None

    @property
    def alignment(self) -> str:
        """The alignment code: "l" or "r"."""
        is_text = self.is_marks or self.cell_format in ("", "s", DATE_FORMAT)
        return self.align or ("l" if is_text else "r")

    @property
    def css_class(self) -> str:
        """The HTML class: "marks", "number", "short" (never wrapped) or "words"."""
        if self.is_marks:
            return "marks"
        if self.alignment == "r":
            return "number"
        return "short" if self.cell_format else "words"


@dataclass(frozen=True)
class Table:
    """Formatted cells, with a renderer for each text format.

    Attributes:
        title: The title, or "" for none.
        columns: The column definitions.
        rows: The formatted cells of each row.
    """

    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[str]]

    @property
    def headers(self) -> list[str]:
        return [column.header for column in self.columns]

    def to_text(self) -> str:
        """Return the title line, if any, and the aligned plain-text table."""
        text = format_table(self.headers, self.rows, self._alignments)
        return f"{self.title}\n{text}" if self.title else text

    def to_markdown(self) -> str:
        """Return the title in bold, if any, and a pipe table."""
        separator = ["--:" if alignment == "r" else ":--" for alignment in self._alignments]
        text = "\n".join(f"| {' | '.join(row)} |" for row in (self.headers, separator, *self.rows))
        return f"**{self.title}**\n\n{text}" if self.title else text

    def to_latex(self) -> str:
        """Return a `tabular` environment without the title. It requires no LaTeX package."""
        header, *body = (
            " & ".join(row).replace("_", r"\_") + r" \\" for row in (self.headers, *self.rows)
        )
        begin, end = rf"\begin{{tabular}}{{{self._alignments}}}", r"\end{tabular}"
        return "\n".join([begin, r"\hline", header, r"\hline", *body, r"\hline", end])

    @property
    def _alignments(self) -> str:
        return "".join(column.alignment for column in self.columns)


def format_cell(value: Any, cell_format: CellFormat = "", missing: str = "-") -> str:
    """Format one value.

    Args:
        value: A scalar.
        cell_format: The format of a non-missing value.
        missing: The text for None, NaN, NA and NaT.

    Returns:
        The cell text.
    """
    if pd.isna(value):
        return missing
    return cell_format(value) if callable(cell_format) else format(value, cell_format)


def format_interval(low: float, high: float, cell_format: CellFormat, missing: str = "-") -> str:
    """Format an interval.

    Args:
        low: The lower bound.
        high: The upper bound.
        cell_format: The format of each bound.
        missing: The text if either bound is missing.

    Returns:
        "LOW to HIGH", or `missing`.
    """
    if pd.isna(low) or pd.isna(high):
        return missing
    return f"{format_cell(low, cell_format)} to {format_cell(high, cell_format)}"


def build_table(
    title: str,
    frame: pd.DataFrame,
    columns: Mapping[Any, Column],
    *,
    missing: str = "-",
    max_rows: int | None = None,
    truncation_hint: str = "",
    drop_empty_columns: bool = True,
) -> Table:
    """Format a DataFrame as a `Table`.

    Args:
        title: The table's title, or "" for none.
        frame: The values.
        columns: The definition of each column of `frame` to include, in display order.
        missing: The text for a missing value.
        max_rows: The row limit. If `frame` exceeds it, the title gains " (10 of 250)".
        truncation_hint: Text added inside those parentheses, such as "--top shows more".
        drop_empty_columns: Whether to omit columns that are absent or entirely missing.

    Returns:
        The formatted table.
    """
    if max_rows is not None and len(frame) > max_rows:
        hint = f"; {truncation_hint}" if truncation_hint else ""
        title += f" ({max_rows:,} of {len(frame):,}{hint})"
        frame = frame.head(max_rows)
    if drop_empty_columns:
        columns = {
            name: column
            for name, column in columns.items()
            if name in frame and frame[name].notna().any()
        }
    cells = [
        [format_cell(value, column.cell_format, missing) for value in frame[name].tolist()]
        for name, column in columns.items()
    ]
    return Table(title, list(columns.values()), list(zip(*cells, strict=True)))


def to_records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Convert a DataFrame to rows for JSON output and templates.

    Args:
        frame: The values. Its index is ignored.

    Returns:
        One dict per row, with built-in Python scalars and None for missing values.
    """
    names = list(frame.columns)
    columns = [_to_python_values(series) for _, series in frame.items()]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _to_python_values(series: pd.Series) -> list[Any]:
    values = series.to_numpy(dtype=object, copy=True)
    values[series.isna().to_numpy()] = None
    if series.dtype == object:
        return [value.item() if isinstance(value, np.generic) else value for value in values]
    return values.tolist()
