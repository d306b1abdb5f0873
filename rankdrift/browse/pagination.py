"""Text filtering and pagination of in-memory rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

_PAGE_SIZE = 100


@dataclass(frozen=True)
class Pagination:
    """One page of the rows that contain `filter_text`."""

    rows: Sequence[Any]
    match_count: int
    filter_text: str
    page_number: int
    page_count: int
    download_rows: Sequence[Any]
    """The matching rows of all pages. A page whose rows are not mappings replaces them."""


def paginate_rows(
    rows: Sequence[Any], get_text: Callable[[Any], str], parameters: Mapping[str, str]
) -> Pagination:
    """Apply the `text` and `page` of `parameters` to `rows`. An invalid `page` is clamped.

    A row matches if `get_text(row)` contains `text`, ignoring case.
    """
    text = parameters.get("text", "").strip()
    if text:
        rows = [row for row in rows if text.casefold() in get_text(row).casefold()]
    page_count = max(ceil(len(rows) / _PAGE_SIZE), 1)
    requested = parameters.get("page", "")[:9]
    page_number = min(max(int(requested), 1), page_count) if requested.isdecimal() else 1
    offset = (page_number - 1) * _PAGE_SIZE
    page_rows = rows[offset : offset + _PAGE_SIZE]
    return Pagination(page_rows, len(rows), text, page_number, page_count, rows)
