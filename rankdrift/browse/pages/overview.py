"""The front page: crawl health and recent rank changes."""

from collections.abc import Mapping
from typing import Any

from rankdrift.browse.sites import Site
from rankdrift.browse.summaries import get_recent_drift
from rankdrift.core import clock
from rankdrift.db.queries.health import read_source_health
from rankdrift.db.reading import Reading
from rankdrift.db.study.coverage import compute_study_coverage


def build_context(site: Site, data: Reading, parameters: Mapping[str, str]) -> dict[str, Any]:
    """Return the overview's variables. The page has no parameters."""
    coverage = compute_study_coverage(data.connection, clock.get_utc_date())
    return {
        "sources": read_source_health(data.connection),
        "works": [work for work in coverage if not work.excluded],
        "recent": get_recent_drift(site, data),
    }
