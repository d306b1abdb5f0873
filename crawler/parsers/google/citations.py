"""Read the sources that an AI overview cites.

Its links may be opaque. The data in the overview's HTML comments has the favicon of each source,
which names the host, and for some sources the URL.
"""

import re
from collections import Counter

from selectolax.lexbor import LexborNode

from rankdrift.core.urls import canonicalize_url, parse_url
from rankdrift.crawler.parsers.google.identification import identify_card
from rankdrift.crawler.parsers.google.links import AD_LINK, GOOGLE_HOST, LinkTarget, parse_link
from rankdrift.crawler.parsers.serp import Citation

STORED_ATTRIBUTE = "data-rankdrift-citations"
"""Holds the citations in the copy that `without_account` builds, which has no comments."""

_UNKNOWN = "?"
# The favicon, then either the origin, the site's names and the link, or a name and the URL.
_FAVICON = re.compile(
    r'faviconV2\?url(?:\\u003d|=)(https?://[\w.-]+)[^"]*"'
    r'(?:,"[^"]*",(?:\[[^\]]*\]|\d+),"([^"]+)")?'
)
_PASSAGE_SOURCE = re.compile(r'\|\[\["(https?://[^"]+)",null,null,\[')
_ADJACENT_SOURCE = re.compile(
    r'\|\[\["(?:[\w-]{36}",null,null,0,"[^"]*faviconV2\?url\\u003d)?(https?://[\w.-]+)'
)
_ESCAPE = re.compile(r"\\u00([0-7][0-9a-f])")


def build_citation(url: str) -> Citation:
    """Return the citation of `url`, in canonical form."""
    url = canonicalize_url(url)
    return Citation(parse_url(url)[0], url)


def format_citations(citations: tuple[Citation, ...]) -> str:
    """Return the value of `STORED_ATTRIBUTE`."""
    return "\n".join(citation.url or citation.host or _UNKNOWN for citation in citations)


def read_citations(overview: LexborNode) -> tuple[Citation, ...]:
    """Return the distinct sources of `overview`, the outermost node of an AI overview."""
    if stored := overview.attrs.get(STORED_ATTRIBUTE):
        return tuple(
            build_citation(text) if "/" in text else Citation(None if text == _UNKNOWN else text)
            for text in stored.split("\n")
        )
    urls, opaque_links = _read_links(overview)
    if not opaque_links:
        return _build_citations(urls)
    markup = (overview.html or "").replace("&quot;", '"')
    urls += map(_decode_escapes, _PASSAGE_SOURCE.findall(markup))
    favicon_hosts, host_by_goto = [], {}
    for origin, link in dict.fromkeys(_FAVICON.findall(markup)):
        favicon_hosts.append(host := build_citation(origin).host)
        target = parse_link(_decode_escapes(link), b"") or LinkTarget()
        if target.url:
            urls.append(target.url)
        elif target.goto:
            host_by_goto[target.goto] = host
    citations = _build_citations(urls)
    url_counts = Counter(citation.host for citation in citations)
    for goto, link in opaque_links.items():
        if goto not in host_by_goto:
            host_by_goto[goto] = _find_adjacent_host(markup, goto) or _get_label_host(link)
    link_counts = Counter(host_by_goto.values())
    # A video's card is not next to its data, so a favicon without a link accounts for one link.
    known_counts = link_counts | url_counts
    unlinked_hosts = Counter({host: 1 for host in favicon_hosts if host not in known_counts})
    link_counts[None] -= len(unlinked_hosts)
    # A host needs an entry without a URL only if it has more opaque links than known URLs.
    return (*citations, *map(Citation, unlinked_hosts + (link_counts - url_counts)))


def _build_citations(urls: list[str]) -> tuple[Citation, ...]:
    return tuple(dict.fromkeys(map(build_citation, dict.fromkeys(urls))))


def _find_adjacent_host(markup: str, goto: str) -> str | None:
    """Return the host in the data that follows the link `goto`, before the next link."""
    start = markup.find(f'href="{goto}')
    end = markup.find("<a ", start)
    match = start >= 0 and _ADJACENT_SOURCE.search(markup, start, end if end >= 0 else len(markup))
    return build_citation(match[1]).host if match else None


def _read_links(overview: LexborNode) -> tuple[list[str], dict[str, LexborNode]]:
    """Return the URLs of the direct links, and a node for each opaque link."""
    urls, opaque_links = list[str](), dict[str, LexborNode]()
    # The cards follow the text, so they replace its links to the same source.
    for href, link in {link.attrs.sget("href"): link for link in overview.css("a[href]")}.items():
        target = None if AD_LINK.match(href) else parse_link(href, b"")
        if target and target.goto:
            opaque_links[target.goto] = link
        # Google's help and account links are not sources. A cited page of Google's has a card.
        elif target and target.url:
            is_google = GOOGLE_HOST.fullmatch(target.host or "")
            urls += [] if is_google and not _is_card(link) else [target.url]
    return urls, opaque_links


def _is_card(link: LexborNode) -> bool:
    return link.parent is not None and "data-src-id" in link.parent.attrs


def _get_label_host(link: LexborNode) -> str | None:
    """A link in the text is labelled with its site's name, but a card's with a page title."""
    label = link.attrs.sget("aria-label")
    return None if _is_card(link) else identify_card("", None, label)[0]


def _decode_escapes(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
