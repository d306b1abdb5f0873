"""Synthetic result pages and service responses, for the tests of every search source."""

import json

from rankdrift.demo.mock_sites.base import TEMPLATES
from rankdrift.demo.server import MockResponse

KEY = "5ecret0123456789abcdef0123456789"
KEYS = {"SERPAPI_API_KEY": KEY, "SERPER_API_KEY": KEY}
KEYS |= {"DATAFORSEO_LOGIN": "tester@example.org", "DATAFORSEO_PASSWORD": KEY}
CHALLENGE = b'<html><body><form id="captcha-form"></form></body></html>'


def build_results(first, count):
    return [(f"https://s{n}.example/", f"Site {n}", "words") for n in range(first, first + count)]


def build_wikipedia_result(title, language="ja"):
    return (f"https://{language}.wikipedia.org/wiki/{title}", title, "2020/04/01 — 説明です ...")


def render_page(results, query="q", start=0, has_next=True, header=""):
    """Return a rendered result page. An opaque link shows the host ja.wikipedia.org."""
    rows = [
        (url, "ja.wikipedia.org" if url.startswith("/") else url.split("/")[2], title, snippet)
        for url, title, snippet in results
    ]
    content = TEMPLATES.get_template("results.html").render(
        results=rows, query=query, start=start, has_next=has_next
    )
    return (
        f'<!doctype html><html lang="ja"><head><meta charset="utf-8"></head><body>{header}'
        f'<form><input name="q" value="{query}"></form><div id="main">{content}</div>'
        '<div id="footcnt">Synthetic</div></body></html>'
    ).encode()


def build_json_response(value, status=200, **headers):
    return MockResponse(json.dumps(value).encode(), "application/json", status, headers)


def get_search_key(request):
    """Return the query and offset of a search request, or None for any other request."""
    if request.body:
        payload = json.loads(request.body)
        if isinstance(payload, list):
            return payload[0]["keyword"], 0
        return payload["q"], 10 * (payload["page"] - 1)
    if request.path in ("/search", "/search.json"):
        return request.query["q"], int(request.query.get("start", 0))
    return None


def list_requested_searches(sites):
    return list(filter(None, map(get_search_key, sites.requests)))


def build_service_body(source, results, has_next=True, **fields):
    content = [
        {"position": position, "link": url, "title": title, "snippet": snippet}
        for position, (url, title, snippet) in enumerate(results, 1)
    ]
    if source == "dataforseo":
        items = [{"type": "organic", "url": row["link"], "title": row["title"]} for row in content]
        task = {"status_code": 20000, "result": [{"items": items, **fields}]}
        return {"status_code": 20000, "tasks": [task]}
    if source == "serper":
        return {"organic": content, **fields}
    if not content:
        return {"error": "Google hasn't returned any results for this query.", **fields}
    pager = {"current": 1, **({"next": "https://serpapi.example/"} if has_next else {})}
    return {"organic_results": content, "serpapi_pagination": pager, **fields}


def create_service_handler(source, get_results, size=10):
    """Return a handler that mocks a search service, with `size` results per page."""

    def handle_request(request):
        if search_key := get_search_key(request):
            results, first = get_results(search_key[0]), search_key[1] // 10 * size
            has_next = first + size < len(results)
            return build_json_response(
                build_service_body(source, results[first : first + size], has_next)
            )
        return None

    return handle_request
