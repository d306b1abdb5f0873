"""Check a result's link against the second copy of its URL in the page."""

import re
from contextlib import suppress

from rankdrift.core.urls import canonicalize_host, is_in_domain, parse_url
from rankdrift.crawler.parsers.google.links import is_display_url, parse_display_host, parse_link
from rankdrift.crawler.parsers.google.markup import (
    collapse_whitespace,
    get_text_fragments,
    get_visible_text,
)
from rankdrift.crawler.parsers.google.result_list import ResultNodes

_INVALID_URL_CHARACTER = re.compile(r'[\x00-\x08\x0b\x0e-\x1f\x7f<>"\ufffd]')
_HOST = re.compile(r"[^\x00-,/;-@\[-^`{-\x7f]+")  # no ASCII mark but - . _ and an IPv6 colon
# Google displays a page's own URL, and may link to its mobile edition or to a copy.
_EDITION_PREFIX = re.compile(r"^(?:www\d?|m|mobile|amp)\.")
_PROXY_HOST = re.compile(r"(?:^|\.)(?:google\w*(?:\.\w{2,3}){1,2}|goog|ampproject\.org)$")
_DISPLAYED_ARTICLE = re.compile(r"wikipedia\.org ?[›/] ?wiki ?[›/] ?(.+?)(?:\.\.\.|[…%›/#?]|$)")
_NOT_LETTERS = re.compile(r"[\W_]+")


def is_link_corrupt(entry: ResultNodes) -> bool:
    """Compare the href with the `ping` attribute or, without one, with the displayed URL."""
    url, attributes = entry.target.url, entry.link.attrs
    ping = attributes.sget("ping")
    if url is None or f"&url={url}&" in ping:
        return False
    if _INVALID_URL_CHARACTER.search(attributes.sget("href")):
        return True
    host, article = parse_url(url)
    if host is None or not _HOST.fullmatch(host):
        return True
    if _PROXY_HOST.search(host):
        return False
    if (ping_target := parse_link(ping, b"")) is not None and ping_target.url is not None:
        ping_host, ping_article = parse_url(ping_target.url)
        return _is_other_site(host, ping_host) or article != ping_article
    display_url = _read_display_url(entry)
    displayed_article = _DISPLAYED_ARTICLE.search(display_url)
    is_other_article = displayed_article is not None and _strip_punctuation(
        displayed_article[1]
    ) not in _strip_punctuation(article or "")
    return is_other_article or _is_other_site(host, parse_display_host(display_url))


def _read_display_url(entry: ResultNodes) -> str:
    if (cite := entry.card.css_first("cite")) is not None:
        lines = [collapse_whitespace(cite.text())]
    else:
        title = get_visible_text(entry.heading) if entry.heading else ""
        lines = [text for text, _ in reversed(get_text_fragments(entry.link)) if text not in title]
    return next(filter(is_display_url, lines), "")


def _is_other_site(host: str, expected_host: str | None) -> bool:
    if expected_host is None or expected_host == host or _PROXY_HOST.search(expected_host):
        return False
    site, expected_site = _normalize_site(host), _normalize_site(expected_host)
    return not (is_in_domain(site, expected_site) or is_in_domain(expected_site, site))


def _normalize_site(host: str) -> str:
    with suppress(UnicodeError):
        host = host.encode("idna").decode()
    return _EDITION_PREFIX.sub("", canonicalize_host(host))


def _strip_punctuation(text: str) -> str:
    return _NOT_LETTERS.sub("", text.casefold())
