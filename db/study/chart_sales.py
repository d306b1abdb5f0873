"""Weekly sales of a book in the crawled chart."""

import re
import sqlite3
from collections import Counter, defaultdict
from datetime import date

from rankdrift.core.text import casefold_text
from rankdrift.db.study.model import Study, Work
from rankdrift.db.study.volume_support import Listing, ListingExtent
from rankdrift.db.study.volumes import Catalog, VolumeChoice
from rankdrift.db.study.weeks import NOT_COLLECTED, WeekSales

# Shoseki cuts a title after 19 characters, which can turn volume 12 into volume 1.
_UNCUT_FIRST_VOLUME = re.compile(r".{1,16} 1")


def get_book_kind(study: Study) -> str:
    """Return the study's `book_kind`. Selecting a chart of comics implies `comic`."""
    return "comic" if study.chart.is_comic_chart else study.book_kind


class ChartSales:
    """Sales in the crawled weeks of the study's chart."""

    def __init__(self, connection: sqlite3.Connection, study: Study) -> None:
        self._chart = chart = study.chart
        rows = connection.execute(
            """select week_start, title, coalesce(isbn, ''), coalesce(released_on, ''), sales,
                sales_basis
            from live_chart_parses p cross join chart_rows r on r.parse_id = p.parse_id
            where chart = ?""",
            [chart.key],
        ).fetchall()
        # Copies and relative demand have different scales, so the rarer of the two is not used.
        unit_counts = Counter(basis == "power_law" for *_, basis in rows)
        self.is_relative_demand = unit_counts[True] > unit_counts[False]
        self._sales: dict[Listing, dict[str, list[WeekSales]]] = defaultdict(
            lambda: defaultdict(list)
        )
        last_entries: dict[str, WeekSales] = {}
        for week, title, isbn, released_on, sales, basis in rows:
            if (basis == "power_law") == self.is_relative_demand:
                entry = WeekSales("on_chart", sales, basis=basis)
                self._sales[Listing(title, isbn, released_on)][week].append(entry)
                if sales <= last_entries.setdefault(week, entry).sales:
                    last_entries[week] = entry
        complete_weeks = connection.execute(
            """select json_extract(context, '$.week_start') from live_parses
            where kind = 'chart' and outcome = 'ok' and json_extract(context, '$.chart') = ?""",
            [chart.key],
        )
        self._cutoff_entries = {
            week: last_entries[week] for (week,) in complete_weeks if week in last_entries
        }
        self._catalog = Catalog(
            self._sales,
            self._has_shared_period,
            self._get_extent,
            get_book_kind(study),
            is_comic_chart=chart.is_comic_chart,
        )

    def match_work(self, work: Work, article: str | None) -> VolumeChoice:
        """Select the listings of `work`. Shoseki's titles alone rarely identify a volume."""
        choice = self._catalog.match_work(work, article)
        if self._chart.source != "shoseki" or work.isbn or work.volume:
            return choice
        reason = "the chart's titles are cut short and may lack the volume, so it needs an isbn"
        if choice.state == "unlisted":
            return VolumeChoice("unmatched", reason=reason)
        titles = (casefold_text(book.title) for book in choice.listings)
        if choice.state == "found" and not all(map(_UNCUT_FIRST_VOLUME.fullmatch, titles)):
            return VolumeChoice("doubtful", reason=reason, candidates=choice.listings)
        return choice

    def _get_extent(self, listings: list[Listing]) -> ListingExtent:
        return ListingExtent("top", max(week for book in listings for week in self._sales[book]))

    def _has_shared_period(self, listings: list[Listing]) -> bool:
        weeks = [
            week for book in listings for week, rows in self._sales[book].items() for _ in rows
        ]
        return len(set(weeks)) < len(weeks)

    def compute_weeks(self, listings: list[Listing], starts: list[date]) -> list[WeekSales]:
        return [self._compute_week(listings, start.isoformat()) for start in starts]

    def _compute_week(self, listings: list[Listing], week: str) -> WeekSales:
        entries = [entry for book in listings for entry in self._sales[book].get(week, [])]
        last_entry = self._cutoff_entries.get(week, NOT_COLLECTED)
        if not entries and last_entry == NOT_COLLECTED:
            return NOT_COLLECTED
        # "extrapolated" sorts before "interpolated", so a sum takes its least reliable basis.
        basis = min(filter(None, (entry.basis for entry in entries or [last_entry])), default=None)
        return WeekSales(
            "on_chart" if entries else "below_cutoff",
            sum(entry.sales or 0 for entry in entries) if entries else None,
            last_entry.sales,
            basis,
            basis and self._chart.key,
        )
