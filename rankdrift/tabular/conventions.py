"""Disambiguate values such as 1.234 and 01/02/2024 from the other values in the file."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from rankdrift.tabular.columns import Column, DateOrder, DecimalMark, TableOptions
from rankdrift.tabular.dates import detect_date_orders
from rankdrift.tabular.numbers import detect_decimal_marks


class FileConventions:
    def __init__(
        self,
        columns: Sequence[Column],
        iter_values: Callable[[Column], Iterator[str]],
        options: TableOptions,
        *,
        groups_with_commas: bool,
    ) -> None:
        """Prepare the inference, which runs on first use.

        Args:
            columns: The columns that the file has.
            iter_values: Iterates over the strings of one column.
            options: The user's `--decimal` and `--date-order`, if any.
            groups_with_commas: Whether the file's delimiter or language excludes decimal commas.
        """
        self._numeric_columns = [
            column for column in columns if column.kind in ("number", "integer")
        ]
        self._options = options
        self._groups_with_commas = groups_with_commas
        self._detect_marks = cache(lambda column: detect_decimal_marks(iter_values(column)))
        self._detect_orders = cache(lambda column: detect_date_orders(iter_values(column)))

    def infer_decimal_mark(self, column: Column, text: str) -> DecimalMark | None:
        """Return the decimal mark of `text` in `column`, or None if it remains ambiguous."""
        if requested := self._options.decimal:
            if self._detect_marks(column) - {requested}:
                raise ValueError(f"other numbers in the column contradict --decimal {requested}")
            return requested
        marks = self._detect_marks(column) or set().union(
            *map(self._detect_marks, self._numeric_columns)
        )
        if marks:
            return next(iter(marks)) if len(marks) == 1 else None
        has_comma = bool(re.search("[,，]", text))
        return "point" if has_comma and self._groups_with_commas else None

    def infer_date_orders(self, column: Column) -> set[DateOrder]:
        """Return the date orders that are consistent with `column` and `--date-order`."""
        orders, requested = self._detect_orders(column), self._options.date_order
        if not orders:
            raise ValueError("the column mixes orders of day and month. Write dates as 2017-10-06")
        if requested and requested not in orders:
            raise ValueError(f"other dates in the column contradict --date-order {requested}")
        return {requested} if requested else orders
