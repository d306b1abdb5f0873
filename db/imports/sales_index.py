"""Sales rows by book and store, to find those that count the same copies under different keys."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from rankdrift.core.text import to_comparison_key
from rankdrift.db.imports.aliases import TOTAL_LABELS

_ALL_STORES = {*TOTAL_LABELS, "all", "allstores", "計", "全店", "全店舗", "全店計"}
_CACHE_SIZE = 200_000


class SalesRow(NamedTuple):
    """The columns of `sales_rows`, whose key is the first four, and the row's origin."""

    title: str
    isbn: str
    day: str
    store: str
    sales: Any
    """A number, or None in a file's row without a figure."""
    chart_rank: int | None
    released_on: str | None
    number: int
    """The row number in a file, or the parse id of a stored row."""


STORED_COLUMNS = SalesRow._fields[:-1]
get_day = attrgetter("day")
get_title_key = lru_cache(_CACHE_SIZE)(to_comparison_key)


@lru_cache(_CACHE_SIZE)
def get_store_key(store: str) -> str:
    """Return the comparison key of `store`, which is '' for a total of all stores."""
    key = to_comparison_key(store)
    return "" if key in _ALL_STORES else key


@lru_cache(_CACHE_SIZE)
def shift_day(day: str, day_count: int) -> str:
    """Return the date `day_count` days after `day`, both as YYYY-MM-DD."""
    return date.fromordinal(get_ordinal(day) + day_count).isoformat()


@lru_cache(_CACHE_SIZE)
def get_ordinal(day: str) -> int:
    """Return the day number of the date `day`."""
    return date.fromisoformat(day).toordinal()


class SalesIndex:
    """`rows` as series: the rows of one book and store, by day and then in their given order."""

    def __init__(self, rows: Iterable[SalesRow]) -> None:
        # A book's key is its ISBN or, without one, its title key.
        self._books: dict[str, dict[str, list[SalesRow]]] = defaultdict(lambda: defaultdict(list))
        self._isbns_by_title: dict[str, dict[str, None]] = defaultdict(dict)
        for row in rows:
            book_key = get_title_key(row.title)
            if row.isbn:
                self._isbns_by_title[book_key][row.isbn] = None
                book_key = row.isbn
            self._books[book_key][get_store_key(row.store)].append(row)
        self.series = [series for stores in self._books.values() for series in stores.values()]
        for series in self.series:
            series.sort(key=get_day)

    def has_book(self, title: str, isbn: str) -> bool:
        """Return whether any row has `isbn` or a spelling of `title`."""
        title_key = get_title_key(title)
        return isbn in self._books or title_key in self._books or title_key in self._isbns_by_title

    def find_overlaps(
        self, row: SalesRow, row_period_days: int, period_days: int
    ) -> Iterator[SalesRow]:
        """Yield the rows, of `period_days` each, with the book, the store and a day of `row`.

        An empty ISBN matches any ISBN of the title, and a total matches any store.
        """
        title_key, store_key = get_title_key(row.title), get_store_key(row.store)
        first_day, end_day = (
            shift_day(row.day, 1 - period_days),
            shift_day(row.day, row_period_days),
        )
        isbns = [row.isbn] if row.isbn else self._isbns_by_title.get(title_key, ())
        for book_key in (title_key, *isbns):
            stores = self._books.get(book_key, {})
            for key in (store_key, "") if store_key else stores:
                if not (series := stores.get(key)):
                    continue
                start = bisect_left(series, first_day, key=get_day)
                for other in series[start : bisect_left(series, end_day, start, key=get_day)]:
                    if row.isbn or get_title_key(other.title) == title_key:
                        yield other
