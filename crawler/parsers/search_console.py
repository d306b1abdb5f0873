"""The rows of one range of days from the Search Analytics API."""

from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from rankdrift.core import clock
from rankdrift.core.json_codec import decode_json
from rankdrift.crawler.parsers.responses import ParseError, get_body
from rankdrift.db.search_console.records import PerformanceRow, PerformanceTable
from rankdrift.db.storage.records import Fetch, Observation, Parse

TOKEN_STEP = "token"
_PROCESSING_DAYS = 4


def read_page(fetch: Fetch) -> dict[str, Any]:
    """Return the JSON object of one response, or raise ParseError with Google's message."""
    try:
        payload = decode_json(get_body(fetch))
    except ParseError as error:
        detail = str(error)
        with suppress(ValueError, LookupError, TypeError):
            detail += f": {decode_json(fetch.body or b'')['error']['message'][:200]}"
        raise ParseError(detail, error.outcome) from None
    except ValueError:
        raise ParseError("the response is not JSON") from None
    if not isinstance(payload, dict) or "error" in payload:
        raise ParseError("the response is not a Search Analytics result")
    return payload


def parse_performance(observation: Observation) -> Parse:
    """Return one table of final days and one of incomplete days, where the range has any."""
    responses = observation.get_responses()
    if TOKEN_STEP in responses:
        raise ParseError(responses[TOKEN_STEP].error or "", "blocked")
    pages = [read_page(fetch) for step, fetch in responses.items() if step.startswith("page")]
    if pages[-1].get("rows"):
        raise ParseError("paging did not end with an empty page")
    request = observation.context["request"]
    first_day, last_day = (date.fromisoformat(request[key]) for key in ("startDate", "endDate"))
    entries = [row for page in pages for row in page.get("rows") or ()]

    stated_days = [page.get("metadata", {}).get("firstIncompleteDate") for page in pages]
    if any(stated_days):
        incomplete_day = date.fromisoformat(min(filter(None, stated_days)))
    else:  # Recent days after the last row may not have been processed at all.
        incomplete_day = clock.parse_date(observation.observed_at) - timedelta(_PROCESSING_DAYS)
        if entries:
            last_row_day = date.fromisoformat(max(row["keys"][0] for row in entries))
            incomplete_day = max(incomplete_day, last_row_day + timedelta(1))

    rows = {}
    for entry in entries:
        day, query, page, country, device = entry["keys"]
        if not first_day <= date.fromisoformat(day) <= last_day:
            raise ParseError(f"the response has a row for {day}, outside the requested range")
        key = (int(day >= str(incomplete_day)), day, query, page, country, device.lower(), "")
        clicks, impressions = round(entry["clicks"]), round(entry["impressions"])
        position = float(entry.get("position") or 0) if impressions else 0
        rows[key] = PerformanceRow(*key, clicks, impressions, position if position >= 1 else None)

    ranges = [
        (first_day, min(last_day, incomplete_day - timedelta(1))),
        (max(first_day, incomplete_day), last_day),
    ]
    table = PerformanceTable(0, observation.context["site"], ",".join(request["dimensions"]))
    tables = [
        table._replace(seq=seq, first_date=str(first), last_date=str(last), is_final=seq == 0)
        for seq, (first, last) in enumerate(ranges)
        if first <= last
    ]
    return Parse(
        "ok" if rows else "empty",
        {"performance_tables": tables, "performance_rows": [rows[key] for key in sorted(rows)]},
    )
