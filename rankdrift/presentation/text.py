"""Plain-text formatting for summaries and terminal output. Every layer may import this module."""

from collections.abc import Iterable, Sequence
lazy from textwrap import fill

from rich.cells import cell_len

_LINE_WIDTH = 100


def format_count(count: int, noun: str, plural: str = "") -> str:
    """Format a count with its noun.

    Args:
        count: The number of items.
        noun: The singular noun.
        plural: The plural noun; by default `noun` + "s".

    Returns:
        Text such as "1 row" or "1,200 rows".
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def format_paragraphs(paragraphs: Iterable[str], bullet: str = "") -> str:
    """Wrap each paragraph at 100 columns.

    Args:
        paragraphs: The unwrapped paragraphs.
        bullet: The prefix of each paragraph's first line; later lines are indented to match.

    Returns:
        The wrapped paragraphs, joined by newlines.
    """
    indent = " " * len(bullet)
    return "\n".join(
        fill(
            paragraph,
            _LINE_WIDTH,
            initial_indent=bullet,
            subsequent_indent=indent,
            break_on_hyphens=False,
        )
        for paragraph in paragraphs
    )


def format_table(headers: Sequence[str], rows: Iterable[Sequence[object]], align: str = "") -> str:
    """Align cells in columns by display width (CJK characters count 2), without truncation.

    Args:
        headers: The column headers.
        rows: The cells of each row. None is rendered as an empty cell.
        align: "l" or "r" for each column. Columns beyond its length are left-aligned.

    Returns:
        The header line, a separator line and one line per row.
    """
    lines = [
        ["" if cell is None else " ".join(str(cell).split()) for cell in row]
        for row in (headers, *rows)
    ]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    alignments = align.ljust(len(widths), "l")
    return "\n".join(
        "  ".join(map(_pad_cell, line, widths, alignments, strict=False)).rstrip() for line in lines
    )


def _pad_cell(cell: str, width: int, alignment: str) -> str:
    padding = " " * (width - cell_len(cell))
    return padding + cell if alignment == "r" else cell + padding
