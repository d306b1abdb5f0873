"""Parse the target of a link: direct, wrapped in `/url?`, or an opaque `/goto` token."""

import json
import re
from dataclasses import dataclass
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from rankdrift.crawler.parsers.google.source import TOKEN_KEY_LENGTH, PageSource

# Matches the path, on Google itself, of an absolute or relative URL.
_OWN_PATH = r"(?:(?:https?:)?//(?:www\.|encrypted\.)?google(?:\.[a-z]{2,3}){1,2})?/"
_WRAPPER = re.compile(rf"{_OWN_PATH}((?:url|goto|interstitial)\?[^#]*)")
_WRAPPED = re.compile(r"[?&](?:url|q)=([^&]+)")
_URL = re.compile(r"(?:https?|ftp)://(?:[^/?#@]*@)?([^/?#:\s]+)", re.IGNORECASE)
_TOKEN = re.compile(r"[\w-]{8,}", re.ASCII)
_DISPLAY_HOST = re.compile(
    r"(?:https?://)?((?:[\w-]+\.)+[^\W\d_][\w-]+|\d{1,3}(?:\.\d{1,3}){3})(?:$|/|:\d| ?›)"
)
_URL_MARKER = re.compile(r"[›/]|\bwww\.")
# As in the Wayback Machine and its relatives: /web/20200101000000/https://example.org/
_ARCHIVE_PREFIX = re.compile(r"(?:(?:https?:)?//[^/]+)?(?:/[\w-]+){0,3}/\d{14}(?:[a-z]{2}_)?/")
_MAX_WRAPPER_DEPTH = 3

SEARCH_LINK = re.compile(rf"{_OWN_PATH}search\?")
OWN_PAGE = re.compile(rf"{_OWN_PATH}(?!url\b|goto\b|interstitial\b)[a-z]+(?:[/?#]|$)")
GOOGLE_HOST = re.compile(r"(?:.+\.)?google(?:\.[a-z]{2,3}){1,2}")
AD_LINK = re.compile(rf"{_OWN_PATH}aclk\?|https?://www\.googleadservices\.com/")


@dataclass(frozen=True, slots=True)
class LinkTarget:
    """Either a URL and its host, or the path and query (`goto`) that redirect to one."""

    url: str | None = None
    host: str | None = None
    goto: str | None = None


def parse_link(href: str, page: PageSource | bytes) -> LinkTarget | None:
    """Parse the target of a link on a Google page.

    Args:
        href: The link, absolute or relative to Google.
        page: The page whose inline data may resolve a `/goto` token.

    Returns:
        The target, or None if the link stays within Google Search.
    """
    href = href.strip()
    for _ in range(_MAX_WRAPPER_DEPTH):
        wrapper = _WRAPPER.match(href)
        if wrapper is None:
            return None if SEARCH_LINK.match(href) else _parse_direct_link(href)
        values = [unquote(value) for value in _WRAPPED.findall(wrapper[1])]
        if inner := next((value for value in values if "/" in value), None):
            href = inner
        elif token := _TOKEN.match(values[-1] if values else ""):
            source = page if isinstance(page, PageSource) else PageSource(page)
            return _resolve_inline_token(token[0], source) or LinkTarget(goto=f"/{wrapper[1]}")
        else:
            return None
    return None


def restore_archived_links(links: list[LexborNode]) -> None:
    """Strip a web archive's prefix from `links`, if Google's own links have it too."""
    hrefs = (link.attrs.sget("href") for link in reversed(links))
    search_href = next(
        (href for href in hrefs if SEARCH_LINK.match(_strip_archive_prefix(href))), ""
    )
    if _ARCHIVE_PREFIX.match(search_href):
        for link in links:
            link.attrs["href"] = _strip_archive_prefix(link.attrs.sget("href"))


def parse_display_host(text: str) -> str | None:
    """Return the host of a displayed URL such as `https://example.org › a › b`, or None."""
    match = _DISPLAY_HOST.match(text.strip(" \u200e\u200f"))
    return match[1].lower() if match else None


def is_display_url(text: str) -> bool:
    """Require a path, a scheme or `www.`, to exclude site names such as Node.js."""
    return parse_display_host(text) is not None and _URL_MARKER.search(text) is not None


def _strip_archive_prefix(href: str) -> str:
    prefix = _ARCHIVE_PREFIX.match(href)
    return href[prefix.end() :] if prefix else href


def _parse_direct_link(href: str) -> LinkTarget | None:
    url_match = _URL.match(href)
    return LinkTarget(href, url_match[1].lower()) if url_match else None


def _resolve_inline_token(token: str, source: PageSource) -> LinkTarget | None:
    """Return the URL that the page's inline data pairs with `token`, or None."""
    key = token[-TOKEN_KEY_LENGTH:]
    # A short token's key can start with the end of an escape, such as \u003d.
    urls = source.inline_urls
    literal = urls.get(key) or urls.get(f"u003d{key}"[-TOKEN_KEY_LENGTH:])
    if literal is None:
        return None
    try:
        url = json.loads(literal.replace(b"\\x", b"\\u00"))
        url.encode()  # rejects a lone surrogate
    except ValueError:
        return None
    return None if _WRAPPER.match(url) else _parse_direct_link(url)
