"""Splitting of tables that are wider than a printed page."""

from rich.cells import cell_len

from rankdrift.presentation.tables import Table

# A4 within the margins of report.css, in digits of the widest common system font (DejaVu Sans).
_PAGE_WIDTH_CHARS = 104
_PADDING_CHARS = 1.6
_HALF_WIDTH_CHARACTERS = ",. "
_WRAPPED_TEXT_CHARS = 14
_BOLD_WIDTH_RATIO = 1.1


def split_table(table: Table) -> list[Table]:
    """Split a table by columns into parts that each fit the page.

    Args:
        table: A table whose first column identifies the row.

    Returns:
        The parts, each starting with the first column. A table that fits has one part.
    """
    widths = [_estimate_width(table, index) for index in range(len(table.columns))]
    groups = _group_columns(widths, _PAGE_WIDTH_CHARS)
    # The narrowest limit that needs no further part gives parts of similar width.
    for max_width in range(_PAGE_WIDTH_CHARS // 2, _PAGE_WIDTH_CHARS):
        if len(balanced_groups := _group_columns(widths, max_width)) == len(groups):
            groups = balanced_groups
            break
    return [
        Table(
            table.title,
            [table.columns[index] for index in group],
            [[row[index] for index in group] for row in table.rows],
        )
        for group in groups
    ]


def _group_columns(widths: list[float], max_width: int) -> list[list[int]]:
    """Return the column indexes of each part."""
    groups = [[0]] if widths else []
    for index in range(1, len(widths)):
        group = groups[-1]
        if len(group) > 1 and sum(widths[member] for member in group) + widths[index] > max_width:
            groups.append([0])
        groups[-1].append(index)
    return groups


def _measure_text(text: str) -> float:
    return cell_len(text) - sum(map(text.count, _HALF_WIDTH_CHARACTERS)) / 2


def _estimate_width(table: Table, index: int) -> float:
    """Return the minimum width of a column in characters, allowing for wrapped text."""
    column = table.columns[index]
    cell_width = max((_measure_text(row[index]) for row in table.rows), default=0)
    if column.css_class == "words":
        cell_width = min(cell_width, _WRAPPED_TEXT_CHARS)
    header_width = max(map(cell_len, column.header.split()), default=0) * _BOLD_WIDTH_RATIO
    return max(cell_width, header_width) + _PADDING_CHARS
