"""A week of a chart, assembled from its pages."""

from dataclasses import replace
from datetime import date
from itertools import count
from typing import NamedTuple

from rankdrift.core.clock import parse_date
from rankdrift.crawler.parsers.charts import (
    DAYS_ONLINE,
    DAYS_TO_PUBLICATION,
    ChartEntry,
    ChartPage,
    WeekNotFoundError,
)
from rankdrift.crawler.parsers.responses import ParseError
from rankdrift.crawler.sources import SOURCES, load_object
from rankdrift.db.storage.records import ChartRow, Observation, Parse


class EstimatedChartRow(NamedTuple):
    """A row of `chart_rows` whose `sales` is an estimate."""

    seq: int
    chart: str
    week_start: str
    chart_rank: int
    title: str
    sales: float
    isbn: str | None
    released_on: str | None
    sales_basis: str


def read_chart_page(observation: Observation, page_number: int) -> ChartPage:
    fetch = observation.get_responses().get(f"page {page_number}")
    if page_number == 1 and fetch and fetch.status in (404, 410):
        raise WeekNotFoundError(f"HTTP {fetch.status}")
    page_reader = SOURCES[observation.source].page_reader
    assert page_reader is not None
    page: ChartPage = load_object(page_reader)(observation, page_number)
    week = date.fromisoformat(observation.context["week_start"])
    if page.week_starts and week not in page.week_starts:
        raise WeekNotFoundError(f"the page is of the week from {page.week_starts[0]}")
    return page


def _check_ranks(entries: list[ChartEntry]) -> None:
    """Raise ParseError unless ranks are consecutive from 1, apart from gaps after a tie."""
    previous = ChartEntry(0, "", 0, None, None)
    for position, entry in enumerate(entries, 1):
        is_tie = entry.chart_rank == previous.chart_rank and entry != previous
        if entry.chart_rank not in (position, previous.chart_rank + 1) and not is_tie:
            raise ParseError(f"rank {entry.chart_rank} appears where rank {position} is expected")
        previous = entry


def parse_chart_week(observation: Observation) -> Parse:
    """Keep the rows of the pages before an invalid one. Only a complete chart is `ok`."""
    chart, week = observation.context["chart"], observation.context["week_start"]
    entries: list[ChartEntry] = []
    parse = Parse("ok")
    try:
        for page_number in count(1):
            page = read_chart_page(observation, page_number)
            _check_ranks(entries + page.entries)
            if len({entry.sales_basis == "power_law" for entry in entries + page.entries}) > 1:
                raise ParseError(f"page {page_number} and page 1 differ in having a sales column")
            entries += page.entries
            if not page.has_next:
                break
    except ParseError as error:
        parse = error.to_parse()
        age_days = (parse_date(observation.observed_at) - date.fromisoformat(week)).days
        if isinstance(error, WeekNotFoundError) and age_days > DAYS_TO_PUBLICATION + DAYS_ONLINE:
            parse = Parse("failed", detail=f"no longer online ({error})", permanent=True)
    rows = [_build_row(seq, chart, week, entry) for seq, entry in enumerate(entries)]
    return replace(parse, rows={"chart_rows": rows})


def _build_row(seq: int, chart: str, week: str, entry: ChartEntry) -> ChartRow | EstimatedChartRow:
    """A reported row omits `sales_basis`, so the digests of stored parses stay valid."""
    row = EstimatedChartRow(seq, chart, week, *entry)
    return ChartRow._make(row[:-1]) if entry.sales_basis == "reported" else row
