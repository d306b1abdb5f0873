"""Collect the state of a study from its database."""

from dataclasses import asdict, dataclass
from typing import Any

lazy import pandas as pd

from rankdrift.core import clock
from rankdrift.crawler.planning.plan import Plan
from rankdrift.crawler.planning.searches import (
    SearchLink,
    describe_skipped_searches,
    find_works_needing_resolution,
    list_search_links,
)
from rankdrift.crawler.sources import Source
from rankdrift.crawler.stages import list_active_sources
from rankdrift.db.queries.health import SourceHealth, read_source_health
from rankdrift.db.queries.inventory import read_inventory
from rankdrift.db.queries.search_history import (
    Correction,
    QuerySetting,
    read_corrections,
    read_query_settings,
)
from rankdrift.db.reading import Reading
from rankdrift.db.study.coverage import WorkCoverage, compute_study_coverage, read_sales_source
from rankdrift.db.study.model import Study
from rankdrift.db.study.settings import read_stored_study
from rankdrift.presentation.coverage import describe_sales_source
from rankdrift.status.next_steps import iter_next_steps
from rankdrift.status.weeks import describe_missing_weeks
lazy from rankdrift.status.formatting import format_status


@dataclass(frozen=True)
class Status:
    study: Study
    active_sources: list[Source]
    works: list[WorkCoverage]
    sources: list[SourceHealth]
    search_links: list[SearchLink]
    inventory: dict[str, dict[str, int]]
    query_settings: list[QuerySetting]
    corrections: list[Correction]
    works_needing_resolution: list[str]
    notices: list[str]
    """Sentences about skipped searches and the sales source."""

    def summary(self, *, show_details: bool = False) -> str:
        return format_status(self, show_details=show_details)

    def to_dict(self) -> dict[str, Any]:
        return {
            "works": [
                {**asdict(work), "weeks_missing": dict(work.weeks_missing)} for work in self.works
            ],
            "sources": [{**asdict(source), "state": source.state} for source in self.sources],
            "search_links": [link._asdict() for link in self.search_links],
            "corrected_queries": [correction._asdict() for correction in self.corrections],
            "notices": self.notices,
            "next_steps": list(iter_next_steps(self)),
            **self.inventory,
        }

    def to_frame(self) -> pd.DataFrame:
        rows = [
            {
                **{
                    key: value
                    for key, value in asdict(work).items()
                    if not isinstance(value, tuple)
                },
                "weeks_missing": describe_missing_weeks(work),
            }
            for work in self.works
        ]
        return pd.DataFrame(rows, dtype=object)


def read_status(reading: Reading) -> Status:
    """Collect the coverage, source health and inventory of a study.

    Args:
        reading: The database, current or at a snapshot.

    Returns:
        The status, with `to_dict` and `to_frame` for JSON and CSV output.

    Raises:
        InputError: The stored study selects a source that is not registered.
    """
    connection = reading.connection
    study = read_stored_study(connection)
    notices = (
        describe_skipped_searches(Plan(connection, study, clock.get_utc_date())),
        describe_sales_source(read_sales_source(connection)),
    )
    return Status(
        study,
        list_active_sources(study),
        compute_study_coverage(connection, clock.get_utc_date()),
        read_source_health(connection),
        list_search_links(connection, study),
        read_inventory(connection),
        read_query_settings(connection),
        read_corrections(connection),
        find_works_needing_resolution(connection, study),
        list(filter(None, notices)),
    )
