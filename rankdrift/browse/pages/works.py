"""The list of works, from the study and from imported panels."""

from collections.abc import Mapping
from operator import itemgetter
from typing import Any

from rankdrift.browse.pagination import paginate_rows
from rankdrift.browse.sites import Site
from rankdrift.browse.summaries import get_work_coverage
from rankdrift.db.frames import STUDY_PANEL
from rankdrift.db.queries.browsing_pages import list_imported_works
from rankdrift.db.reading import Reading


def build_context(site: Site, data: Reading, parameters: Mapping[str, str]) -> dict[str, Any]:
    """Return one page of works. Parameters: `text`, `page`."""
    rows = [{**vars(row), "panel": STUDY_PANEL} for row in get_work_coverage(site, data).values()]
    rows += list_imported_works(data.connection)
    return {"pagination": paginate_rows(rows, itemgetter("work"), parameters)}
