"""Daily views of one title, from Wikimedia's pageviews API."""

from datetime import date, timedelta
from email.utils import parsedate_to_datetime
from functools import lru_cache

from rankdrift.core.clock import parse_date
from rankdrift.core.json_codec import decode_json
from rankdrift.core.text import normalize_text
from rankdrift.crawler.parsers.responses import ParseError, get_body
from rankdrift.db.storage.records import Fetch, Observation, Parse

# Loading takes a day or two, and longer in an outage. Until then a missing day is unknown.
DAYS_TO_LOAD = 7


def has_no_data(fetch: Fetch) -> bool:
    """Return whether `fetch` has no items: no views, a wrong title, unloaded data or an outage."""
    if fetch.status == 200 and fetch.body:
        return len(fetch.body) < 100 and b"".join(fetch.body.split()) == b'{"items":[]}'
    return fetch.status == 404


def parse_pageviews(observation: Observation) -> Parse:
    context, responses = observation.context, observation.get_responses()
    days = _index_days(context["first_day"], context["last_day"])
    is_redirect = context["is_redirect"]
    loaded_through = f"{_get_request_date(observation) - timedelta(DAYS_TO_LOAD):%Y%m%d}00"

    if not has_no_data(responses["range"]):
        views = _read_views(responses["range"], observation.subject)
        if views.keys().isdisjoint(days):
            raise ParseError("the response holds none of the requested days")
    elif not has_no_data(widest := responses.get("until today") or responses["wider range"]):
        views = _read_views(widest, observation.subject)
    elif is_redirect or min(days) > loaded_through:
        views = {}
    else:
        # Redirects go unused for years. For an article, a year without views is not credible.
        raise ParseError("HTTP 404 for an article that exists, also over a wider range")

    # A redirect is requested only for days that its article's response shows as loaded.
    last_known = max(days) if is_redirect else max([loaded_through, *views])
    rows = [
        (day, views.get(timestamp, 0)) for timestamp, day in days.items() if timestamp <= last_known
    ]
    return Parse("ok" if rows else "empty", {"view_rows": rows})


def _get_request_date(observation: Observation) -> date:
    """Return the earlier of our date and the server's, so that no future day is stored as 0."""
    day = parse_date(observation.observed_at)
    try:
        server_time = parsedate_to_datetime(observation.get_responses()["range"].headers["Date"])
    except KeyError, ValueError:
        return day
    return min(day, server_time.date())


@lru_cache(maxsize=256)
def _index_days(first_day: str, last_day: str) -> dict[str, str]:
    """Return each ISO date of the range, keyed by the API's timestamp for it."""
    first, last = (date.fromisoformat(day).toordinal() for day in (first_day, last_day))
    days = (date.fromordinal(ordinal).isoformat() for ordinal in range(first, last + 1))
    return {f"{day.replace('-', '')}00": day for day in days}


def _read_views(fetch: Fetch, title: str) -> dict[str, int]:
    items = decode_json(get_body(fetch))["items"]
    if normalize_text(items[0]["article"]).replace("_", " ") != normalize_text(title):
        raise ParseError(f"the response is about {items[0]['article']!r}")
    views = {item["timestamp"]: item["views"] for item in items}
    if len(views) < len(items) or set(map(len, views)) != {len("YYYYMMDD00")}:
        raise ParseError("the response does not give each day once")
    if set(map(type, views.values())) != {int} or not min(views.values()) >= 0:
        raise ParseError("the response holds views that are not counts")
    return views
