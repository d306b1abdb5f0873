"""One page of Google's results, as Serper reports it."""

from collections.abc import Collection

from rankdrift.crawler.parsers.serp import ResultPage
from rankdrift.crawler.parsers.services import (
    build_service_error,
    build_service_page,
    check_query,
    get_correction,
    read_json,
)
from rankdrift.db.storage.records import Fetch


def read_serper(fetch: Fetch, queries: Collection[str] = ()) -> ResultPage:
    payload = read_json(fetch)
    organic, message = payload.get("organic"), payload.get("message") or payload.get("error")
    is_error = message or payload.get("statusCode", 200) != 200
    if fetch.status != 200 or is_error or not isinstance(organic, list):
        raise build_service_error("Serper", fetch, message)
    substituted_query = payload.get("searchInformation", {}).get("showingResultsFor")
    corrected_query = get_correction(substituted_query, queries)
    check_query("Serper", payload.get("searchParameters", {}).get("q"), queries, corrected_query)
    return build_service_page(
        payload.get("answerBox", {}),
        organic,
        # Serper reports no pager and no AI overview. Only an empty page shows the end.
        has_next=None if organic else False,
        has_ai_overview=None,
        panel_link=payload.get("knowledgeGraph", {}).get("descriptionLink", ""),
        corrected_query=corrected_query,
    )
