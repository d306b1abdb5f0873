"""The report's section on Search Console."""

from collections.abc import Iterator

from rankdrift.presentation.search_console import LEGEND, TITLE, iter_tables
from rankdrift.presentation.text import format_count
from rankdrift.report.blocks import Block, Section, TableBlock, Text
from rankdrift.results import Results

_PURPOSE = (
    "How have the site's positions and clicks changed, by Google's own count? A position here is "
    "the mean over a day's impressions."
)


def build_performance_sections(results: Results) -> Iterator[Section]:
    """Yield the section on Search Console, if `results` has that analysis."""
    if (result := results.performance) is not None:
        blocks: list[Block] = [*map(TableBlock, iter_tables(result)), Text(LEGEND, is_note=True)]
        yield Section("search-console", TITLE, result.findings(), blocks, purpose=_PURPOSE)


def describe_performance_data(results: Results) -> Iterator[str]:
    """Yield the bullet point about Search Console's rows, if `results` has any series."""
    if (result := results.performance) is not None and not result.series.empty:
        yield (
            f"{TITLE}. {format_count(len(result.points), 'daily mean position')}, and "
            f"{format_count(int(result.series['gaps'].sum()), 'gap')} between them."
        )
