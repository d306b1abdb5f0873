"""Google's results to the requested depth, as DataForSEO reports them in one response."""

from collections.abc import Collection, Iterator
from urllib.parse import parse_qs, unquote, urlsplit

from rankdrift.crawler.paging import PAGE_SIZE
from rankdrift.crawler.parsers.responses import ParseError
from rankdrift.crawler.parsers.serp import ResultPage
from rankdrift.crawler.parsers.services import (
    RATE_LIMIT,
    Json,
    build_service_error,
    build_service_page,
    check_query,
    get_correction,
    read_json,
)
from rankdrift.db.storage.records import Fetch

_SERVICE = "DataForSEO"
_OK = 20000
# After these, later requests would fail too.
_BLOCK_REASON_BY_CODE = {
    **dict.fromkeys((40100, 40104, 40201, 40204, 40207), f"{_SERVICE} refused the credentials"),
    **dict.fromkeys((40200, 40203, 40210), f"the {_SERVICE} balance or cost limit is used up"),
    **dict.fromkeys((40202, 40209), f"{_SERVICE}'s {RATE_LIMIT}"),
}
_SUBSTITUTIONS = ("showing_results_for", "no_results_found_for")


def read_dataforseo(fetch: Fetch, queries: Collection[str] = ()) -> ResultPage:
    task = _read_task(fetch)
    result = task["result"][0]
    spelling = result.get("spell") or {}
    substituted_query = spelling.get("keyword") if spelling.get("type") in _SUBSTITUTIONS else None
    corrected_query = get_correction(substituted_query, queries)
    # The keyword may be echoed as it was sent, decoded, or with a space for each plus sign.
    spellings = [text for query in queries for text in (query, query.replace("+", " "))]
    spellings += map(unquote, queries)
    check_query(_SERVICE, unquote(result.get("keyword") or ""), spellings, corrected_query)
    for query in parse_qs(urlsplit(result.get("check_url") or "").query).get("q", ()):
        check_query(_SERVICE, query, spellings, corrected_query)

    items = result.get("items") or ()
    organic = [item for item in items if item.get("type") == "organic"]
    if max((item.get("rank_group") or 0 for item in organic), default=0) > len(organic):
        raise ParseError(f"{_SERVICE} omitted some organic results")
    features = {item.get("type"): item for item in reversed(items)}
    overview, featured = features.get("ai_overview"), features.get("featured_snippet")
    has_content = overview and any(map(overview.get, ("items", "references", "markdown")))
    # If every requested page was read, Google may have more results.
    read_depth = PAGE_SIZE * (result.get("pages_count") or 0)
    has_all_pages = read_depth >= ((task.get("data") or {}).get("depth") or read_depth + 1)
    return build_service_page(
        _to_result(featured) if featured else {},
        list(map(_to_result, organic)),
        has_next=None if organic and has_all_pages else False,
        has_ai_overview=False if overview is None else True if has_content else None,
        panel_link=features.get("knowledge_graph", {}).get("url") or "",
        corrected_query=corrected_query,
        references=map(_to_result, _iter_references(overview or {})),
    )


def _read_task(fetch: Fetch) -> Json:
    """Return the task, which has a result. Most errors arrive with HTTP 200, at either level."""
    payload = read_json(fetch)
    task: Json = next(iter(payload.get("tasks") or ()), {})
    status = task if task and payload.get("status_code") == _OK else payload
    code = status.get("status_code")
    if fetch.status == 200 and code == _OK and any(task.get("result") or ()):
        return task
    message = code and f"{code} {str(status.get('status_message'))[:200]}"
    if code in _BLOCK_REASON_BY_CODE:
        raise ParseError(f"{_BLOCK_REASON_BY_CODE[code]} ({message})", "blocked")
    raise build_service_error(_SERVICE, fetch, message)


def _to_result(item: Json) -> Json:
    return {
        "link": item.get("url"),
        "title": item.get("title"),
        "snippet": item.get("description"),
        "displayed_link": item.get("breadcrumb") or _get_domain(item),
        "source": item.get("website_name") or item.get("source"),
    }


def _get_domain(item: Json) -> str | None:
    """The domain of an opaque link is Google's own, which does not identify the result."""
    domain = item.get("domain")
    return None if domain and f"{domain}/goto?" in (item.get("url") or "") else domain


def _iter_references(element: Json) -> Iterator[Json]:
    """Yield the sources of an overview and of its nested elements."""
    for key in ("references", "links"):
        yield from element.get(key) or ()
    for key in ("items", "components"):
        for child in element.get(key) or ():
            yield from _iter_references(child)
