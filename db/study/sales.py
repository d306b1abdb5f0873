"""Weekly sales of a book, from imported files."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from itertools import pairwise

from rankdrift.db.study.model import Study
from rankdrift.db.study.volume_support import Listing, ListingExtent
from rankdrift.db.study.volumes import Catalog
from rankdrift.db.study.weeks import NOT_COLLECTED, WeekSales, list_week_dates

# A longer run of days without rows in a daily file is missing data, not a store closure.
_MAX_CLOSURE_DAYS = 6
# The rows of the parse ?1: all of them, or those of the rank-only chart ?2.
_FILE_ROWS = "from sales_rows where parse_id = ?1 and (?2 is null or store = ?2)"


@dataclass(eq=False)
class _SalesFile:
    period_days: int
    coverage: str
    listings: set[Listing] = field(default_factory=set)
    stores: set[str] = field(default_factory=set)
    days: set[str] = field(default_factory=set)
    cutoffs: dict[tuple[str, str], float] = field(default_factory=dict)

    def has_any_listing(self, listings: Iterable[Listing]) -> bool:
        return not self.listings.isdisjoint(listings)


class ImportedSales:
    """Sales from all active imports. A missing row's meaning depends on its file's coverage.

    With `rank_chart`, it has that rank-only chart's relative demand instead of reported sales.
    """

    def __init__(
        self, connection: sqlite3.Connection, study: Study, rank_chart: str | None = None
    ) -> None:
        files = {
            parse_id: _SalesFile(period_days, coverage)
            for parse_id, period_days, coverage in connection.execute(
                """select f.parse_id, f.period_days, f.coverage from live_parses p
                cross join sales_file_rows f on f.parse_id = p.parse_id where p.kind = 'sales'"""
            )
        }
        release_dates = {
            (title, isbn): released_on
            for title, isbn, released_on in connection.execute(
                "select title, isbn, released_on from live_release_dates"
            )
        }
        self._connection, self._rank_chart = connection, rank_chart
        self._sales: dict[Listing, dict[tuple[str, str, int], float]] = {}
        get_listing = cache(lambda book: Listing(book[0], book[1], release_dates.get(book, "")))
        for parse_id, file in files.items():
            if _has_estimates(connection, parse_id) != (rank_chart is not None):
                continue
            parameters = [parse_id, rank_chart]
            books = connection.execute(f"select distinct title, isbn {_FILE_ROWS}", parameters)
            file.listings.update(map(get_listing, books))
            query = f"select distinct store, day, null {_FILE_ROWS}"
            if file.coverage == "top":
                query = f"select store, day, min(sales) {_FILE_ROWS} group by store, day"
            for store, day, cutoff in connection.execute(query, parameters):
                file.stores.add(store)
                file.days.add(day)
                if cutoff is not None:
                    file.cutoffs[store, day] = cutoff
        self._files = {parse_id: file for parse_id, file in files.items() if file.listings}
        self._files_by_period: dict[tuple[str, int], list[_SalesFile]] = defaultdict(list)
        for file in self._files.values():
            if file.period_days == 1 and file.coverage == "complete":
                file.days = _fill_closed_days(file.days)
            for day in file.days:
                self._files_by_period[day, file.period_days].append(file)
        self._overlapping_files = {
            file: {other for other in self._files.values() if file.has_any_listing(other.listings)}
            for file in self._files.values()
        }
        listings = set().union(*(file.listings for file in self._files.values()))
        self.catalog = Catalog(listings, self._has_shared_period, self._get_extent, study.book_kind)

    def _read_sales(self, book: Listing) -> dict[tuple[str, str, int], float]:
        """Return the sales of `book` by (store, first day, days). Each book is read once."""
        if book not in self._sales:
            # Not sales_entries: a row that a later file repeats counts for its file's coverage.
            self._sales[book] = {
                (store, day, file.period_days): sales
                for parse_id, file in sorted(self._files.items())
                if book in file.listings
                for store, day, sales in self._connection.execute(
                    f"select store, day, sales {_FILE_ROWS} and title = ?3 and isbn = ?4",
                    [parse_id, self._rank_chart, book.title, book.isbn],
                )
            }
        return self._sales[book]

    def _get_extent(self, listings: list[Listing]) -> ListingExtent:
        coverages = (f.coverage for f in self._files.values() if f.has_any_listing(listings))
        return ListingExtent(
            min(coverages, key=("complete", "top", "listed").index),
            max(day for book in listings for _, day, _ in self._read_sales(book)),
        )

    @property
    def is_chart_history(self) -> bool:
        """Whether every file is a weekly top-N, which a crawled chart can continue."""
        return all((f.period_days, f.coverage) == (7, "top") for f in self._files.values())

    def get_first_weekday(self, listings: list[Listing]) -> int | None:
        """Return the most common start weekday in the weekly files for `listings`, or None."""
        files = self._find_covering_files(listings)
        days = sorted(day for file in files if file.period_days == 7 for day in file.days)
        weekdays = Counter(date.fromisoformat(day).weekday() for day in days)
        return weekdays.most_common(1)[0][0] if weekdays else None

    def _has_shared_period(self, listings: list[Listing]) -> bool:
        periods = [period for book in listings for period in self._read_sales(book)]
        return len(set(periods)) < len(periods)

    def _find_covering_files(self, listings: list[Listing]) -> set[_SalesFile]:
        """Return the files that contain `listings`, and those that share a title with them.

        Monthly exports share titles. A file of another publisher's titles does not cover the book.
        """
        listing_files = [file for file in self._files.values() if file.has_any_listing(listings)]
        charts = {file for file in self._files.values() if file.coverage == "top"}
        return (
            set().union(*(self._overlapping_files[file] for file in listing_files))
            if listing_files
            else charts
        )

    def compute_weeks(self, listings: list[Listing], starts: list[date]) -> list[WeekSales]:
        sales_by_period: dict[tuple[str, str, int], float] = defaultdict(int)
        for book in listings:
            for key, sales in self._read_sales(book).items():
                sales_by_period[key] += sales
        files = self._find_covering_files(listings)
        stores = {store for store, _, _ in sales_by_period}
        stores.update(store for file in files if file.coverage == "top" for store in file.stores)

        def compute_period(store: str, day: str, length: int) -> WeekSales:
            covering_files = [
                file
                for file in self._files_by_period.get((day, length), [])
                if file in files and store in file.stores
            ]
            cutoffs = [
                file.cutoffs[store, day] for file in covering_files if (store, day) in file.cutoffs
            ]
            if (store, day, length) in sales_by_period:
                return WeekSales(
                    "on_chart", sales_by_period[store, day, length], min(cutoffs, default=None)
                )
            if any(file.coverage == "complete" for file in covering_files):
                return WeekSales("on_chart", 0)
            return WeekSales("below_cutoff", None, min(cutoffs)) if cutoffs else NOT_COLLECTED

        def compute_store_week(store: str, days: tuple[str, ...]) -> WeekSales:
            weekly_sales = compute_period(store, days[0], 7)
            if weekly_sales != NOT_COLLECTED:
                return weekly_sales
            return _sum_sales([compute_period(store, day, 1) for day in days])

        def compute_week(days: tuple[str, ...]) -> WeekSales:
            # Rows without a store are already the total of all stores.
            if "" in stores and (total := compute_store_week("", days)) != NOT_COLLECTED:
                return total
            return _sum_sales([compute_store_week(store, days) for store in sorted(stores - {""})])

        return [compute_week(list_week_dates(start)) for start in starts]


def list_rank_charts(connection: sqlite3.Connection) -> list[str]:
    """Return the sorted names of the imported charts that have ranks only."""
    parses = connection.execute("select parse_id from live_parses where kind = 'sales'").fetchall()
    query = "select distinct store from sales_rows where parse_id = ?"
    return sorted(
        {
            name
            for (parse_id,) in parses
            if _has_estimates(connection, parse_id)
            for (name,) in connection.execute(query, [parse_id])
        }
    )


def _has_estimates(connection: sqlite3.Connection, parse_id: int) -> bool:
    """Return whether a file is a rank-only chart. Its rows are all estimates, or none is."""
    query = "select sales_basis is not null from sales_rows where parse_id = ? limit 1"
    return bool(connection.execute(query, [parse_id]).fetchone() == (1,))


def _fill_closed_days(days: set[str]) -> set[str]:
    """Return `days` plus each gap of at most `_MAX_CLOSURE_DAYS` days between them."""
    filled = set(days)
    for earlier, later in pairwise(map(date.fromisoformat, sorted(days))):
        if (later - earlier).days - 1 <= _MAX_CLOSURE_DAYS:
            filled.update(list_week_dates(earlier)[: (later - earlier).days])
    return filled


def _sum_sales(parts: list[WeekSales]) -> WeekSales:
    """Sum `parts` over days or stores. If one is below a cut-off, the sum is an upper bound."""
    if not parts or NOT_COLLECTED in parts:
        return NOT_COLLECTED
    if len(parts) == 1:
        return parts[0]
    total = sum((part.cutoff if part.sales is None else part.sales) or 0 for part in parts)
    if any(part.sales is None for part in parts):
        return WeekSales("below_cutoff", None, total)
    return WeekSales("on_chart", total)
