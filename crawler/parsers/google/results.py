"""Read a result's kind, title, host and snippet from its card."""

import re
from itertools import chain

from selectolax.lexbor import LexborNode

from rankdrift.core.snippets import count_snippet_chars
from rankdrift.core.urls import canonicalize_url, parse_url
from rankdrift.crawler.parsers.google import ved
from rankdrift.crawler.parsers.google.identification import identify_card, is_wikipedia_name
from rankdrift.crawler.parsers.google.links import parse_display_host
from rankdrift.crawler.parsers.google.markup import (
    collapse_whitespace,
    get_text_fragments,
    get_visible_text,
)
from rankdrift.crawler.parsers.google.result_list import ResultNodes
from rankdrift.crawler.parsers.google.snippets import find_snippet_node, read_snippet_text
from rankdrift.crawler.parsers.google.source import UnreadablePageError
from rankdrift.crawler.parsers.google.zones import Zone
from rankdrift.crawler.parsers.serp import Kind, Result

_VIDEO_TYPES = (ved.VIDEO_RESULT, ved.TOP_VIDEO)
_DURATION = re.compile(r"\W*\d+(?::\d\d)+")
_MAX_FEATURED_RANK = 2


def read_result(rank: int, entry: ResultNodes, is_basic: bool) -> Result:
    heading = find_title_node(entry)
    if heading is None:
        raise UnreadablePageError("a result has no title")
    title = get_visible_text(heading)
    snippet_node = find_snippet_node(entry, heading)
    snippet = read_snippet_text(snippet_node, is_basic) if snippet_node is not None else ""
    is_answer = (
        is_basic and rank == 0 and snippet_node is not None and _is_above_link(snippet_node, entry)
    )
    display_url, site_name = _read_card_header(entry, title)
    url = entry.target.url
    if url is None:
        host, article = identify_card(title, display_url, site_name)
    else:
        host, site_name = entry.target.host, None
        if host and "translate.goog" in host:
            url = canonicalize_url(url)
            host = parse_url(url)[0]
        article = parse_url(url)[1] if "wikipedia" in url else None
    if host is None and site_name and is_wikipedia_name(site_name):
        site_name = None  # a site name without a host means "not Wikipedia" to readers
    return Result(
        rank=rank,
        kind="featured" if is_answer else _classify_result(rank, entry),
        url=url,
        host=host,
        goto=entry.target.goto,
        title=title,
        snippet=snippet or None,
        snippet_chars=count_snippet_chars(snippet) if snippet else None,
        article=article,
        display_url=display_url,
        site_name=site_name,
    )


def find_title_node(entry: ResultNodes) -> LexborNode | None:
    """Return the heading or, without one, the element that contains the first line of text."""
    if heading := entry.heading or entry.card.css_first("h3, [role=heading]"):
        return heading
    is_video = entry.token.link_type in _VIDEO_TYPES
    for node in chain(*(root.traverse(include_text=True) for root in (entry.link, entry.card))):
        text = (node.text_content or "").strip()
        if text and not (is_video and _DURATION.fullmatch(text)):
            parent = node.parent
            while parent is not None and parent.tag in ("b", "em"):
                parent = parent.parent
            if parent is not None and parent.tag not in ("script", "style"):
                return parent
    return None


def _classify_result(rank: int, entry: ResultNodes) -> Kind:
    link_type = entry.token.link_type
    is_answer = entry.zone is Zone.ANSWER or link_type in (ved.TOP_VIDEO, ved.ANSWER_SOURCE)
    if is_answer and rank <= _MAX_FEATURED_RANK:
        return "featured"
    if link_type in _VIDEO_TYPES:
        return "video"
    return "video" if link_type is None and entry.card.css_first("[data-vid]") else "organic"


def _is_above_link(snippet_node: LexborNode, entry: ResultNodes) -> bool:
    """Detect a featured snippet in the basic layout, where its text precedes its link."""
    order = [node.mem_id for node in entry.card.traverse()]
    return snippet_node.mem_id in order[1 : order.index(entry.link.mem_id)]


def _read_card_header(entry: ResultNodes, title: str) -> tuple[str | None, str | None]:
    """Return the displayed URL and the site name, which precedes it inside the link."""
    cite = entry.card.css_first("cite")
    if cite is None:
        return _read_link_lines(entry, title)
    citation = collapse_whitespace(cite.text())
    display_url = citation if "›" in citation or parse_display_host(citation) else None
    if entry.target.url is not None:
        return display_url, None
    container = cite.parent
    name_node = container.prev if container is not None else None
    if name_node is not None and name_node.tag == "div" and name_node.css_first("h3") is None:
        site_name = collapse_whitespace(name_node.text())
    else:
        lines = (collapse_whitespace(text) for text, _ in get_text_fragments(entry.link))
        site_name = next((line for line in lines if line not in title and line not in citation), "")
    return display_url, site_name or None


def _read_link_lines(entry: ResultNodes, title: str) -> tuple[str | None, str | None]:
    """Mobile and basic layouts have no <cite>: the displayed URL is a line inside the link."""
    texts = [collapse_whitespace(text) for text, _ in get_text_fragments(entry.link)]
    lines: list[str] = []
    for text in texts:
        if lines and text.startswith("›"):
            lines[-1] += f" {text}"
        elif text not in title:
            lines.append(text)
    # A site name can resemble a host too, so prefer a line with a scheme, and then the last.
    urls = sorted(filter(parse_display_host, reversed(lines)), key=lambda line: "://" not in line)
    is_named = bool(lines) and lines[0] not in urls[:1]
    return next(iter(urls), None), lines[0] if is_named else None
