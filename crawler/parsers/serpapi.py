"""One page of Google's results, as SerpApi reports it."""

from collections.abc import Collection
from urllib.parse import parse_qs, urlsplit

from rankdrift.crawler.parsers.serp import ResultPage
from rankdrift.crawler.parsers.services import (
    Json,
    build_service_error,
    build_service_page,
    check_query,
    get_correction,
    read_json,
)
from rankdrift.db.storage.records import Fetch

_NO_RESULTS_MESSAGE = "hasn't returned any results"
_UNLOADED_OVERVIEW_KEYS = {"page_token", "serpapi_link", "error"}


def read_serpapi(fetch: Fetch, queries: Collection[str] = ()) -> ResultPage:
    payload = read_json(fetch)
    error, organic = payload.get("error"), payload.get("organic_results")
    information = payload.get("search_information", {})
    is_fully_empty = information.get("organic_results_state") == "Fully empty"
    is_empty = not organic and (_NO_RESULTS_MESSAGE in str(error) if error else is_fully_empty)
    is_listed = isinstance(organic, list) and not error
    is_error = payload.get("search_metadata", {}).get("status") == "Error" and not is_empty
    if fetch.status != 200 or is_error or not (is_empty or is_listed):
        raise build_service_error("SerpApi", fetch, error)

    pagers = [payload[key] for key in ("serpapi_pagination", "pagination") if key in payload]
    next_urls = [url for pager in pagers if (url := pager.get("next") or pager.get("next_link"))]
    # The other fields repeat the request even where Google searched for something else.
    pager_queries = [q for url in next_urls for q in parse_qs(urlsplit(url).query).get("q", ())]
    corrected_query = get_correction(_get_substituted_query(information, pager_queries), queries)
    check_query("SerpApi", payload.get("search_parameters", {}).get("q"), queries)
    for pager_query in pager_queries:
        check_query("SerpApi", pager_query, queries, corrected_query)

    answer_box = payload.get("answer_box", {})
    return build_service_page(
        # Other types are Google's own widgets: the weather, a calculator, a dictionary.
        answer_box if answer_box.get("type", "organic_result") == "organic_result" else {},
        organic or (),
        has_next=bool(next_urls) if pagers or not organic else None,
        has_ai_overview=_has_ai_overview(payload),
        panel_link=payload.get("knowledge_graph", {}).get("source", {}).get("link", ""),
        corrected_query=corrected_query,
        references=(payload.get("ai_overview") or {}).get("references") or (),
    )


def _get_substituted_query(information: Json, pager_queries: list[str]) -> str | None:
    """`spelling_fix` also holds "Did you mean" suggestions, which leave the query as it was."""
    spelling_fix, state = information.get("spelling_fix"), information.get("organic_results_state")
    is_applied = not state or "fixed spelling" in state or spelling_fix in pager_queries
    return information.get("showing_results_for") or (spelling_fix if is_applied else None)


def _has_ai_overview(payload: Json) -> bool | None:
    """Return None for an overview that has not loaded."""
    if "ai_overview" not in payload:
        return False
    return True if set(payload["ai_overview"] or ()) - _UNLOADED_OVERVIEW_KEYS else None
