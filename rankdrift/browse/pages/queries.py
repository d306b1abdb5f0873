"""The list of queries, with the recent ranks of each series."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rankdrift.browse.pagination import paginate_rows
from rankdrift.browse.sites import Site
from rankdrift.browse.summaries import get_recent_drift
from rankdrift.db.queries.browsing_pages import (
    read_last_search_times,
)
from rankdrift.db.reading import Reading


def build_context(site: Site, data: Reading, parameters: Mapping[str, str]) -> dict[str, Any]:
    """Return one page of queries. Parameters: `text`, `page`."""
    recent = get_recent_drift(site, data)
    series_by_query = defaultdict(list)
    for row in recent.series:
        series_by_query[row["query"]].append(row)
    last_searched = read_last_search_times(data.connection)
    pagination = paginate_rows(list(last_searched), str, parameters)
    download_rows = [
        row
        for query in pagination.download_rows
        for row in series_by_query.get(query)
        or [{"query": query, "last_date": last_searched[query][:10]}]
    ]
    return {
        "pagination": replace(pagination, download_rows=download_rows),
        "last_searched": last_searched,
        "series": series_by_query,
        "recent": recent,
    }
