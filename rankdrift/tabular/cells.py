"""Parse cells into Python values of their column's kind. Imports no heavy library."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, time, timedelta
from itertools import filterfalse
from typing import Any, Protocol

from rankdrift.core.isbn import normalize_isbn
from rankdrift.core.text import casefold_text
from rankdrift.core.unix_time import UNITS_PER_SECOND, infer_unix_unit
from rankdrift.tabular.columns import Column, DateOrder, DecimalMark
from rankdrift.tabular.dates import parse_datetime, parse_partial_date
from rankdrift.tabular.numbers import parse_number

_NULL_MARKERS = (
    "na",
    "n/a",
    "#n/a",
    "nan",
    "null",
    "none",
    "\\n",
    "-",
    "–",
    "—",
    "―",
    "ー",
    "不明",
)
_BOOLEANS = {
    **dict.fromkeys(("1", "1.0", "true", "t", "yes", "y", "はい", "あり", "有", "○", "〇"), True),
    **dict.fromkeys(("0", "0.0", "false", "f", "no", "n", "いいえ", "なし", "無", "×"), False),
}
MAX_MAGNITUDE = 10**15  # Integers below this are exact as floats.
_ROUNDED_ID = r"^[0-9]([.,][0-9]+)?E\+[0-9][0-9]$"
_MAX_CACHED_VALUES = 200_000


class InvalidCellError(Exception):
    """The cell at `index` of a batch is invalid; `cause` is the message for the user."""

    def __init__(self, index: int, cause: str) -> None:
        self.index, self.cause = index, cause


class Conventions(Protocol):
    """Number and date formats inferred from the file. Inference may need another pass over it."""

    def infer_decimal_mark(self, column: Column, text: str) -> DecimalMark | None: ...
    def infer_date_orders(self, column: Column) -> set[DateOrder]: ...


class CellParser:
    """Parses and validates the cells of `column`, calling the parser once per distinct text."""

    def __init__(self, column: Column, conventions: Conventions) -> None:
        self.column = column
        self._parse_text = _create_text_parser(column, conventions)
        is_text = column.kind in ("text", "id")
        self._null_markers = {*column.null_values, *(() if is_text else _NULL_MARKERS)}
        self._values: dict[str, Any] = {}

    def parse_cells(self, cells: Sequence[str]) -> list[Any]:
        """Return the value of each of `cells`, None if missing. Raises InvalidCellError."""
        if len(self._values) > _MAX_CACHED_VALUES:
            self._values.clear()
        for cell in filterfalse(self._values.__contains__, cells):
            text = cell.strip()
            try:
                self._values[cell] = self._parse_cell(text)
            except ValueError as error:
                if not self.column.invalid_as_null:
                    cause = str(error).replace(text, f"{text[:60]}…" if len(text) > 200 else text)
                    raise InvalidCellError(cells.index(cell), cause) from error
                self._values[cell] = None
        return list(map(self._values.__getitem__, cells))

    def _parse_cell(self, text: str) -> Any:
        column = self.column
        if not text or (self._null_markers and casefold_text(text) in self._null_markers):
            if column.blank:
                return None
            cause = f"{text!r} denotes a missing value" if text else "it is empty"
            raise ValueError(f"{cause}, but a value is required")
        value = self._parse_text(text)
        if column.is_in_range(value):
            return value
        if column.minimum is not None and value < column.minimum:
            raise ValueError(f"{text!r} is below the minimum, {column.minimum:,}")
        raise ValueError(f"{text!r} is above the maximum, {column.maximum:,}")


def _create_text_parser(column: Column, conventions: Conventions) -> Callable[[str], Any]:
    def parse_float(text: str) -> float:
        value = parse_number(text, lambda text: conventions.infer_decimal_mark(column, text))
        if abs(value) >= MAX_MAGNITUDE:
            raise ValueError(f"{text!r} is too large")
        return value

    def parse_integer(text: str) -> int:
        if not (value := parse_float(text)).is_integer():
            raise ValueError(f"{text!r} is not an integer")
        return int(value)

    def parse_timestamp(text: str) -> datetime:
        return _parse_unix_time(text) or parse_datetime(
            text, lambda: conventions.infer_date_orders(column)
        )

    parsers: dict[str, Callable[[str], Any]] = {
        "text": str,
        "id": _parse_id,
        "isbn": normalize_isbn,
        "number": parse_float,
        "integer": parse_integer,
        "boolean": _parse_boolean,
        "date": lambda text: parse_timestamp(text).date(),
        "partial_date": lambda text: parse_partial_date(
            text, lambda: conventions.infer_date_orders(column)
        ),
        "time": lambda text: _to_utc(parse_timestamp(text)),
        "dated_time": lambda text: _to_utc_within_date(parse_timestamp(text)),
    }
    return column.normalizer or parsers[column.kind]


def _parse_id(text: str) -> str:
    if re.match(_ROUNDED_ID, text):
        raise ValueError(
            f"{text!r} is an id that a spreadsheet rounded, and its digits are lost; "
            "export it again with the column formatted as text"
        )
    return text


def _parse_boolean(text: str) -> bool:
    if (value := _BOOLEANS.get(casefold_text(text))) is None:
        raise ValueError(f"{text!r} is not 1 or 0, true or false, yes or no")
    return value


def _parse_unix_time(text: str) -> datetime | None:
    if re.fullmatch(r"[0-9]{9,19}(\.[0-9]+)?", text) and (unit := infer_unix_unit(float(text))):
        return datetime(1970, 1, 1) + timedelta(seconds=float(text) / UNITS_PER_SECOND[unit])
    return None


def _to_utc(timestamp: datetime) -> datetime:
    return timestamp.astimezone(UTC).replace(tzinfo=None) if timestamp.tzinfo else timestamp


def _to_utc_within_date(timestamp: datetime) -> datetime:
    day_start, day_end = (
        datetime.combine(timestamp, time()),
        datetime.combine(timestamp, time(23, 59, 59)),
    )
    return min(max(_to_utc(timestamp), day_start), day_end)
