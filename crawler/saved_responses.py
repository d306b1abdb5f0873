"""Read a saved response of SerpApi or Serper, and remove its API key."""

import re
from datetime import UTC, datetime
from typing import Any, NamedTuple

from rankdrift.core.countries import normalize_country
from rankdrift.core.json_codec import decode_json, encode_json
from rankdrift.core.text import normalize_text
from rankdrift.crawler.paging import PAGE_SIZE
from rankdrift.db.imports.serp import UnusablePageError

SIGNATURE = re.compile(rb'"search(?:_p|P)arameters"')
"""Occurs in every response of either service."""

_SOURCE_BY_KEY = {"search_parameters": "serpapi", "searchParameters": "serper"}
# Only what the parsers read is stored, so a key that a script added elsewhere is dropped.
_STORED_KEYS = frozenset(
    {
        *("search_metadata", "search_parameters", "search_information", "organic_results"),
        *("answer_box", "knowledge_graph", "ai_overview", "pagination", "serpapi_pagination"),
        *("searchParameters", "searchInformation", "organic", "answerBox", "knowledgeGraph"),
        *("error", "message", "statusCode"),
    }
)
# The endpoints and files are links that open the search without a key.
_SECRET_NAME = re.compile(r".*(?:key|secret|authorization|_endpoint|_file)", re.IGNORECASE)
_KEY_PARAMETER = re.compile(r"((?:api|secret)[_-]?key(?:=|%3D))[\w-]+", re.IGNORECASE)


class SavedResponse(NamedTuple):
    source: str
    body: bytes
    """Without the API key."""
    query: str | None
    start: int
    """The offset of the first result."""
    served_at: datetime | None
    settings: dict[str, str | None]
    """Language, country, device and location, where the response gives them."""


def read_responses(content: bytes) -> list[SavedResponse]:
    """Return the responses in a JSON file: one, an array as Serper's batch has, or one per line.

    Raises:
        UnusablePageError: `content` has anything but web search responses of either service.
    """
    encoding = "utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    try:
        payloads = _decode_payloads(content.decode(encoding))
        return [_read_response(payload) for payload in payloads or [{}]]
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise UnusablePageError(f"this is not a valid JSON response ({error})") from error


def _decode_payloads(text: str) -> list[Any]:
    try:
        document = decode_json(text)
    except ValueError:
        return [decode_json(line) for line in text.split("\n") if line.strip()]
    return document if isinstance(document, list) else [document]


def _read_response(payload: dict[str, Any]) -> SavedResponse:
    key = next((key for key in _SOURCE_BY_KEY if key in payload), None)
    if key is None:
        raise UnusablePageError("this JSON is not a search response of SerpApi or Serper")
    source, parameters = _SOURCE_BY_KEY[key], payload[key]
    engine, search_type = parameters.get("engine", "google"), parameters.get("type", "search")
    if engine not in ("google", "google_light") or search_type != "search" or "tbm" in parameters:
        raise UnusablePageError("this response is not of Google's web results")
    page_size = int(parameters.get("num") or PAGE_SIZE)
    start = int(parameters.get("start") or page_size * (int(parameters.get("page") or 1) - 1))
    if start < 0 or (start and page_size != PAGE_SIZE):
        raise UnusablePageError(
            f"this page starts at result {start + 1} and has num={page_size}. "
            f"Only pages of {PAGE_SIZE} results can be joined"
        )
    location = parameters.get("location_requested") or parameters.get("location")
    settings = {
        "language": parameters.get("hl") and parameters["hl"].lower(),
        "country": parameters.get("gl") and normalize_country(parameters["gl"]),
        "device": parameters.get("device", "desktop").lower(),
        "location": normalize_text(location or parameters.get("uule") or ""),
    }
    created_at = payload.get("search_metadata", {}).get("created_at")
    served_at = created_at and datetime.fromisoformat(created_at[:19]).replace(tzinfo=UTC)
    stored = _remove_secrets({name: payload[name] for name in payload if name in _STORED_KEYS})
    query = parameters.get("q") and str(parameters["q"])
    return SavedResponse(source, encode_json(stored), query, start, served_at, settings)


def _remove_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            name: _remove_secrets(child)
            for name, child in value.items()
            if not _SECRET_NAME.fullmatch(name)
        }
    if isinstance(value, list):
        return list(map(_remove_secrets, value))
    return _KEY_PARAMETER.sub(r"\1REDACTED", value) if isinstance(value, str) else value
