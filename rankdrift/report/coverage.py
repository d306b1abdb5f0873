"""The report's section on data coverage and exclusions."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import date

import pandas as pd

from rankdrift.db.queries.health import read_source_health
from rankdrift.db.reading import Reading
from rankdrift.db.study.coverage import WorkCoverage, compute_study_coverage, read_sales_source
from rankdrift.presentation.coverage import describe_duplicate, describe_sales_source
from rankdrift.presentation.tables import COUNT_FORMAT, Column
from rankdrift.presentation.text import format_count
from rankdrift.report.blocks import Block, Bullets, Section, build_table_blocks
from rankdrift.report.sections import describe_analysis_data
from rankdrift.results import Results
from rankdrift.status import describe_missing_weeks

_EXCLUSION_COLUMNS = {
    "description": Column("reason"),
    "rows": Column("weeks", COUNT_FORMAT),
    "works": Column("works", COUNT_FORMAT),
}
_WORK_COLUMNS = {
    "work": Column("work"),
    "article": Column("article"),
    "volume": Column("book"),
    "rank": Column("rank (from 0)", "s"),
    "weeks_used": Column("weeks used", COUNT_FORMAT),
    "missing": Column("weeks left out"),
}
_SOURCE_COLUMNS = {
    "source": Column("source", "s"),
    "state": Column("state", "s"),
    "last_success": Column("last success (UTC)", "s"),
    "observations": Column("asked in last crawl", COUNT_FORMAT),
    "failed": Column("failed", COUNT_FORMAT),
    "given_up": Column("expired", COUNT_FORMAT),
}


def build_coverage_section(reading: Reading, results: Results, day: date) -> Section:
    """Build the coverage section. `day` determines which weeks have ended."""
    works = compute_study_coverage(reading.connection, day)
    sources = pd.DataFrame(
        {
            **asdict(source),
            "state": source.state,
            "last_success": source.last_success and source.last_success[:10],
            "failed": len(source.problems),
        }
        for source in read_source_health(reading.connection)
    )
    blocks: list[Block] = []
    sales_source = describe_sales_source(read_sales_source(reading.connection))
    if lines := [
        *_describe_study(works),
        *filter(None, [sales_source]),
        *describe_analysis_data(results),
    ]:
        blocks.append(Bullets(lines))
    for panel, result in results.sales.items():
        panel_suffix = f" of panel {panel}" if len(results.sales) > 1 else ""
        title = f"Weeks{panel_suffix} left out of the sales tables"
        blocks += build_table_blocks(title, result.left_out_counts, _EXCLUSION_COLUMNS)
    blocks += build_table_blocks("Sources", sources, _SOURCE_COLUMNS)
    blocks += build_table_blocks(
        "Each work of the study", _build_work_frame(works), _WORK_COLUMNS, is_collapsed=True
    )
    unhealthy_sources = [] if sources.empty else sources[sources["state"] != "healthy"].itertuples()
    findings = [
        f"The source {source.source} is marked “{source.state}” after its last crawl, so data may "
        "be missing."
        for source in unhealthy_sources
    ]
    return Section("coverage", "Data, and what was left out", findings, blocks)


def _describe_study(works: list[WorkCoverage]) -> Iterator[str]:
    if works:
        excluded_count = sum(work.excluded for work in works)
        yield (
            f"The study lists {format_count(len(works), 'work')}: "
            f"{sum(work.article is not None for work in works):,} with a Wikipedia article, "
            f"{sum(work.weeks_with_sales > 0 for work in works):,} with sales and "
            f"{sum(work.search_state == 'ranked' for work in works):,} with a search rank"
            + (f"; {excluded_count:,} excluded." if excluded_count else ".")
        )


def _build_work_frame(works: list[WorkCoverage]) -> pd.DataFrame:
    return pd.DataFrame(
        {"work": work.work, "missing": describe_duplicate(work) or "excluded"}
        if work.excluded
        else {
            "work": work.work,
            "article": work.article or f"({work.article_state})",
            "volume": work.volume or f"({work.volume_state})",
            "rank": str(work.search_rank) if work.search_state == "ranked" else work.search_state,
            "weeks_used": work.weeks_used,
            "missing": describe_missing_weeks(work),
        }
        for work in works
    )
