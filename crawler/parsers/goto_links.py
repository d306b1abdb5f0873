"""Read the destination of an opaque /goto link from the stored responses to it."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser

from rankdrift.crawler.parsers.google.blocks import get_url_block_reason
from rankdrift.crawler.parsers.google.links import GOOGLE_HOST, OWN_PAGE, LinkTarget, parse_link
from rankdrift.db.storage.records import Fetch

MAX_REQUESTS_PER_LINK = 3

_REDIRECT_STATUSES = (301, 302, 303, 307, 308)
_REFRESH_CONTENT = re.compile(r"\s*[\d.]*\s*[;,]\s*(?:url\s*=\s*)?(['\"]?)(.+?)\1\s*", re.I | re.S)
_CHALLENGE_MARKER = b"captcha-form"


class LinkResolution(NamedTuple):
    url: str | None = None
    pending_goto: str | None = None
    """The link of the chain that has no response yet."""


def get_link_step(goto: str) -> str:
    return f"link {goto}"


def is_link_refused(fetch: Fetch) -> bool:
    return (
        fetch.status in (403, 429)
        or _CHALLENGE_MARKER in (fetch.body or b"")
        or get_url_block_reason(_get_location(fetch)) is not None
    )


def resolve_link(goto: str | None, responses: Mapping[str, Fetch]) -> LinkResolution:
    """Follow `goto` through at most MAX_REQUESTS_PER_LINK of `responses`, which are by step."""
    for _ in range(MAX_REQUESTS_PER_LINK):
        if goto is None:
            break
        fetch = responses.get(get_link_step(goto))
        if fetch is None:
            return LinkResolution(pending_goto=goto)
        target = _get_target(fetch)
        if target.url:
            return LinkResolution(target.url)
        goto = target.goto
    return LinkResolution()


def _get_target(fetch: Fetch) -> LinkTarget:
    if is_link_refused(fetch):
        return LinkTarget()
    location, request_url = _get_location(fetch), urlsplit(fetch.url)
    origin = f"{request_url.scheme}://{request_url.netloc}"
    if location.startswith(f"{origin}/goto?"):
        location = location.removeprefix(origin)
    # A refresh to one of Google's own pages is an interstitial, such as the JavaScript check.
    if fetch.status == 200 and OWN_PAGE.match(location):
        return LinkTarget()
    target = parse_link(location, b"") or LinkTarget()
    host = target.host or ""
    is_sign_in = host.startswith("accounts.") and GOOGLE_HOST.fullmatch(host)
    return LinkTarget() if is_sign_in else target


def _get_location(fetch: Fetch) -> str:
    """Return the URL of a redirect or a meta refresh, or ''."""
    if fetch.status in _REDIRECT_STATUSES:
        # Headers are stored as Latin-1, and a URL that is not percent-encoded is UTF-8.
        return fetch.headers.get("Location", "").encode("latin-1").decode(errors="replace")
    if fetch.status == 200 and fetch.body:
        tree = LexborHTMLParser(fetch.body.decode(errors="replace"))
        for node in tree.css('meta[http-equiv="refresh" i]'):
            if match := _REFRESH_CONTENT.fullmatch(node.attrs.sget("content")):
                return match[2]
    return ""
