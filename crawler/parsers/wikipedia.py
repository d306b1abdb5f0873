"""Responses of Wikipedia's Action API: title resolution and search results."""

from datetime import date
from typing import Any

from rankdrift.core.json_codec import decode_json
from rankdrift.core.text import normalize_text
from rankdrift.crawler.parsers.responses import ParseError, get_body
from rankdrift.db.storage.records import Fetch, Observation, Parse
from rankdrift.db.storage.writer import to_json


def read_api_response(fetch: Fetch) -> dict[str, Any]:
    payload = decode_json(get_body(fetch))
    if error := payload.get("error"):
        raise ParseError(
            f"Wikipedia's API returned {error.get('code')}: {error.get('info', '')}"[:300]
        )
    return payload


def find_page(payload: dict[str, Any], title: str) -> dict[str, Any] | None:
    """Resolve `title` in an API response.

    Args:
        payload: The decoded response.
        title: The requested title.

    Returns:
        The page object, or None if the title does not resolve to the article namespace.

    Raises:
        ParseError: The response has no page for the title.
    """
    query, title = payload["query"], normalize_text(title)
    for step in ("normalized", "converted", "redirects"):
        mappings = {mapping["from"]: mapping["to"] for mapping in query.get(step, [])}
        while title in mappings:
            title = mappings.pop(title)
    if any(link["title"] == title for link in query.get("interwiki", [])):
        return None
    pages = query["pages"]
    for page in pages.values() if isinstance(pages, dict) else pages:
        if page["title"] == title:
            is_article = "missing" not in page and "invalid" not in page and page["ns"] == 0
            return page if is_article else None
    raise ParseError(f"Wikipedia's response has no page for {title!r}")


def is_disambiguation(page: dict[str, Any]) -> bool:
    return "disambiguation" in page.get("pageprops", {})


def parse_article(observation: Observation) -> Parse:
    fetches = observation.get_responses()
    payloads = [
        read_api_response(fetch) for step, fetch in fetches.items() if step.startswith("title")
    ]
    pages = [find_page(payload, observation.subject) or {} for payload in payloads]
    if not pages[0]:
        return Parse("empty", {"article_rows": [("missing", None, None, "[]")]})
    article = pages[0]["title"]
    if is_disambiguation(pages[0]):
        return Parse("ok", {"article_rows": [("disambiguation", article, None, "[]")]})
    if "continue" in payloads[-1]:
        raise ParseError("the list of redirects does not end")

    redirects = {link["title"] for page in pages for link in page.get("redirects", [])}
    history = find_page(read_api_response(fetches["first revision"]), article) or {}
    created_on = date.fromisoformat(history["revisions"][0]["timestamp"][:10])
    row = ("article", article, str(created_on), to_json(sorted(redirects - {article})))
    return Parse("ok", {"article_rows": [row]})


def parse_proposals(observation: Observation) -> Parse:
    matches = read_api_response(observation.get_responses()["search"])["query"]["search"]
    rows = [(seq, str(page["title"])) for seq, page in enumerate(matches)]
    return Parse("ok" if rows else "empty", {"proposal_rows": rows})
