"""Parsing that the JSON responses of all search services share."""

import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any

from rankdrift.core.json_codec import decode_json
from rankdrift.core.snippets import count_snippet_chars
from rankdrift.core.text import to_comparison_key
from rankdrift.core.urls import canonicalize_url, is_in_domain, parse_url
from rankdrift.crawler.parsers.google.citations import build_citation
from rankdrift.crawler.parsers.google.identification import identify_card, is_wikipedia_name
from rankdrift.crawler.parsers.google.links import LinkTarget, parse_link
from rankdrift.crawler.parsers.responses import ParseError
from rankdrift.crawler.parsers.serp import Citation, Kind, Result, ResultPage
from rankdrift.db.storage.records import Fetch

Json = Mapping[str, Any]

RATE_LIMIT = "rate limit or quota was reached"
NO_ORGANIC_RESULTS = "the response has no organic results"

_QUOTA_ERROR = re.compile(
    r"run out of searches|not enough credits|out of credits|quota", re.IGNORECASE
)
_KEY_ERROR = re.compile(r"invalid api.key|unauthorized", re.IGNORECASE)
_RESULT_KEYS = ("link", "title", "snippet", "displayed_link", "displayedLink")


def read_json(fetch: Fetch) -> Json:
    """Return the decoded body, or {} if it is not a JSON object."""
    with suppress(ValueError):
        if isinstance(payload := decode_json(fetch.body or b""), dict):
            return payload
    return {}


def build_service_error(service: str, fetch: Fetch, message: object) -> ParseError:
    """An exhausted quota and a rejected key are `blocked`, since later requests fail too."""
    if fetch.error:
        return ParseError(fetch.error)
    excerpt = " ".join(str(message or "").split())[:200]
    summary = f"HTTP {fetch.status}{excerpt and ': '}{excerpt}"
    if fetch.status == 402 or _QUOTA_ERROR.search(excerpt):
        return ParseError(f"the {service} quota is used up ({summary})", "blocked")
    if fetch.status in (401, 403) or _KEY_ERROR.search(excerpt):
        return ParseError(f"{service} refused the API key ({summary})", "blocked")
    if fetch.status == 429:
        return ParseError(f"{service}'s {RATE_LIMIT} ({summary})", "blocked")
    return ParseError(f"{service} gave no result list ({summary})")


def check_query(
    service: str, served_query: str | None, queries: Collection[str], correction: str | None = None
) -> None:
    """Raise ParseError if `served_query` is neither one of `queries` nor their `correction`."""
    expected = {to_comparison_key(query) for query in (*queries, correction) if query}
    if queries and served_query and to_comparison_key(served_query) not in expected:
        raise ParseError(f"{service} returned results for another query, {served_query[:200]!r}")


def get_correction(substituted_query: str | None, queries: Collection[str]) -> str | None:
    """Return `substituted_query`, unless it is blank or equals the first of `queries`."""
    correction = _collapse_whitespace(substituted_query)
    return None if correction == _collapse_whitespace(next(iter(queries), None)) else correction


def _collapse_whitespace(text: str | None) -> str | None:
    return " ".join((text or "").split()) or None


def build_service_page(
    answer_box: Json,
    organic: Collection[Json],
    *,
    has_next: bool | None,
    has_ai_overview: bool | None,
    panel_link: str,
    corrected_query: str | None,
    references: Iterable[Json] = (),
) -> ResultPage:
    """Ranks follow the order of the list, since `position` may or may not run across pages.

    `references` are the AI overview's sources, with the keys of a result.
    """
    rows = [row for row in organic if row and any(map(row.get, _RESULT_KEYS))]
    if organic and not rows:
        raise ParseError("every result in the response is blank")
    entries: list[tuple[Kind, Json]] = [("organic", row) for row in rows]
    is_featured = bool(answer_box.get("link")) and _is_external_link(answer_box["link"])
    if is_featured:
        if duplicate := next((row for row in rows if _is_same_result(row, answer_box)), None):
            entries.remove(("organic", duplicate))
        entries.insert(0, ("featured", {**(duplicate or {}), **answer_box}))
    return ResultPage(
        "ok" if entries else "empty",
        "" if rows else NO_ORGANIC_RESULTS,
        results=tuple(_build_result(rank, *entry) for rank, entry in enumerate(entries)),
        has_next=has_next,
        has_ai_overview=has_ai_overview,
        has_featured_snippet=is_featured,
        has_wikipedia_panel=is_in_domain(parse_url(panel_link)[0] or "", "wikipedia.org"),
        corrected_query=corrected_query,
        citations=tuple(dict.fromkeys(map(_read_citation, references))),
    )


def _read_citation(reference: Json) -> Citation:
    result = _build_result(0, "organic", reference)
    return build_citation(result.url) if result.url else Citation(result.host)


def _is_external_link(link: str) -> bool:
    return parse_link(link, b"") is not None


def _is_same_result(first_row: Json, second_row: Json) -> bool:
    """A /goto token differs at each occurrence, so results without a URL are compared by card."""
    first, second = (_build_result(0, "organic", row) for row in (first_row, second_row))
    if first.url and second.url:
        return canonicalize_url(first.url) == canonicalize_url(second.url)
    return bool(first.title) and (first.host, first.title) == (second.host, second.title)


def _build_result(rank: int, kind: Kind, entry: Json) -> Result:
    """A result with no usable link keeps its rank, so that the ranks below it stay right."""
    target = parse_link(entry.get("link") or "", b"") or LinkTarget()
    title = _collapse_whitespace(entry.get("title")) or ""
    display_url = _collapse_whitespace(entry.get("displayed_link") or entry.get("displayedLink"))
    source = entry.get("source")
    site_name = _collapse_whitespace(source) if isinstance(source, str) else None
    host, article = (
        parse_url(target.url) if target.url else identify_card(title, display_url, site_name)
    )
    if host is None and is_wikipedia_name(site_name or ""):
        site_name = None  # a site name without a host would rule Wikipedia out
    snippet = _collapse_whitespace(entry.get("snippet") or " ".join(entry.get("list") or ()))
    return Result(
        rank=rank,
        kind=kind,
        url=target.url,
        host=host,
        goto=target.goto,
        title=title,
        snippet=snippet,
        snippet_chars=count_snippet_chars(snippet) if snippet else None,
        article=article,
        display_url=display_url,
        site_name=site_name,
    )
