"""The rows of `performance_tables` and `performance_rows`."""

from typing import NamedTuple


class PerformanceTable(NamedTuple):
    """A row of `performance_tables`."""

    seq: int
    site: str
    dimensions: str
    search_type: str = "web"
    filters: str = ""
    period: str = ""
    first_date: str | None = None
    last_date: str | None = None
    is_final: bool = True


class PerformanceRow(NamedTuple):
    """A row of `performance_rows`."""

    table_seq: int
    date: str
    query: str
    page: str
    country: str
    device: str
    appearance: str
    clicks: int | None
    impressions: int
    position: float | None
