"""Find a file's header: the sheet or delimiter, and the row, that match the most columns."""

from collections.abc import Sequence
from typing import NamedTuple

from rankdrift.errors import InputError
from rankdrift.tabular.columns import Column, Layout, TableOptions, match_headers, match_layout
from rankdrift.tabular.files import InputFile
from rankdrift.tabular.formats import create_grids
from rankdrift.tabular.grid import MAX_COLUMNS, Grid


class Header(NamedTuple):
    """A row of `grid.head`, matched to the declared columns."""

    grid: Grid
    row_index: int
    column_indexes: dict[str, list[int]]
    missing_names: list[str]
    layout: Layout | None

    @property
    def headers(self) -> list[str]:
        return [header.strip() for header in self.grid.head[self.row_index]]

    def get_score(self) -> tuple[bool, int, int]:
        """Return a sort key: no missing column, then most matches, then earliest row."""
        return (
            not self.missing_names,
            len(self.column_indexes),
            -self.row_index if self.column_indexes else 0,
        )


def find_header(
    file: InputFile,
    columns: Sequence[Column],
    options: TableOptions,
    layouts: Sequence[Layout] = (),
) -> Header:
    """Return the best header of `file`. Only a layout's column can have several indexes."""
    names = [column.name for column in columns]
    for name, mapped_header in options.columns.items():
        if name not in names:
            raise InputError(
                f"--column {name}={mapped_header}: {name!r} is not a known column "
                f"({', '.join(names)}). Put the column name first, then the file's header."
            )
    required_names = [
        column.name for column in columns if not column.optional or options.columns.get(column.name)
    ]
    candidates = []
    for grid in create_grids(file, options):
        for row_index, cells in enumerate(grid.head):
            if any(map(str.strip, cells)):
                column_indexes = match_headers(cells[:MAX_COLUMNS], columns, options.columns)
                layout, layout_indexes = match_layout(cells[:MAX_COLUMNS], layouts)
                column_indexes |= {
                    name: indexes
                    for name, indexes in layout_indexes.items()
                    if name in names and name not in options.columns
                }
                column_indexes = {name: found for name, found in column_indexes.items() if found}
                missing_names = [name for name in required_names if name not in column_indexes]
                candidates.append(Header(grid, row_index, column_indexes, missing_names, layout))
                if len(column_indexes) == len(columns):
                    break  # No later row can have a higher score.
    if not candidates:
        raise InputError(f"{file.path} is empty.")
    best = max(
        candidates, key=lambda candidate: (candidate.get_score(), sum(map(bool, candidate.headers)))
    )
    if best.missing_names:
        raise _create_missing_column_error(file, best, options)
    if len(best.headers) > MAX_COLUMNS:
        raise InputError(f"{file.path} has more than the limit of {MAX_COLUMNS:,} columns.")
    sheet_names = {
        candidate.grid.sheet_name: 0
        for candidate in candidates
        if not candidate.missing_names and hasattr(candidate.grid, "sheet_name")
    }
    if len(sheet_names) > 1:
        raise InputError(
            f"{file.path} has several sheets with these columns: {', '.join(sheet_names)}. "
            "Import each with --sheet NAME."
        )
    for name, indexes in best.column_indexes.items():
        is_from_layout = best.layout and name in best.layout.headers and name not in options.columns
        if len(indexes) > 1 and not is_from_layout:
            duplicates = " and ".join(
                f"{best.headers[index]!r} (column {index + 1})" for index in indexes
            )
            raise InputError(
                f"{file.path}, row {best.row_index + 1}: {duplicates} could each be {name}. "
                f"Choose with --column {name}=HEADER, or rename one."
            )
    return best


def _create_missing_column_error(
    file: InputFile, best: Header, options: TableOptions
) -> InputError:
    expected = " or ".join(repr(options.columns.get(name) or name) for name in best.missing_names)
    actual = ", ".join(header[:40] for header in best.headers[:30] if header)
    return InputError(
        f"{file.path} has no column {expected}. Read as {best.grid.description}, its row "
        f"{best.row_index + 1} has: {actual}. Map a header with "
        f"--column {best.missing_names[0]}=HEADER, or add a header row."
    )
