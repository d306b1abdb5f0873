"""Build a copy of a page that is safe to store, with only what the parser reads.

Account details occur in the header, the footer, scripts, comments and attributes, and move with
each redesign. The copy therefore uses an allowlist: it keeps the tree structure and drops all
text and attributes that are not listed here.
"""

import re
from base64 import urlsafe_b64encode
from html import escape
from urllib.parse import quote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from rankdrift.crawler.parsers.google import blocks, damage, ved
from rankdrift.crawler.parsers.google.citations import (
    STORED_ATTRIBUTE,
    format_citations,
    read_citations,
)
from rankdrift.crawler.parsers.google.features import (
    NO_CORRECTION_PARAMETER,
    SPELLING_PARAMETER,
    find_ai_overview,
    find_wikipedia_panel_link,
    get_link_query,
)
from rankdrift.crawler.parsers.google.links import SEARCH_LINK, parse_link
from rankdrift.crawler.parsers.google.markup import is_hidden
from rankdrift.crawler.parsers.google.metadata import PageMetadata, read_metadata
from rankdrift.crawler.parsers.google.paging import (
    OMITTED_NOTICE,
    RESULT_COUNT,
    START,
    find_omitted_results_link,
)
from rankdrift.crawler.parsers.google.result_list import ResultList
from rankdrift.crawler.parsers.google.results import find_title_node
from rankdrift.crawler.parsers.google.snippets import find_snippet_node
from rankdrift.crawler.parsers.google.source import PageSource, UnreadablePageError

_DROPPED_TAGS = frozenset(
    {
        *("script", "style", "svg", "math", "link", "meta", "title", "template", "textarea"),
        *("input", "img", "noembed", "noframes", "xmp", "plaintext", "iframe"),
    }
)
_VOID_TAGS = frozenset({"br", "hr", "wbr", "col", "area", "embed", "source", "track"})
_TAG_NAME = re.compile(r"[a-z][a-z0-9-]*")
_KEPT_VALUES = frozenset(
    {"id", "class", "role", "aria-level", "data-snf", "data-ved", "data-async-type"}
)
_KEPT_NAMES = frozenset(
    {
        *("data-hveid", "data-snc", "data-snhf", "data-sokoban-container", "data-header-feature"),
        *("data-vid", "data-md", "data-rpos", "data-initq", "data-ullb", "data-text-ad"),
        *("data-pla", "data-mcpr", "data-subtree", "data-lhcontainer", "data-sm", "data-loaded"),
    }
)
_KEPT_ATTRIDS = re.compile(r"wa:/description|description|VisualDigest")
# The minimal markup for which the parser returns each block reason.
_BLOCK_MARKUP = {
    blocks.CHALLENGE: '<form id="captcha-form"></form>',
    blocks.CONSENT_WALL: '<form action="https://consent.google.com/save"></form>',
    blocks.JAVASCRIPT_SHELL: '<a href="/httpservice/retry/enablejs"></a>',
}
_UNREADABLE_PAGE = b'<html><body><a href="/" data-ved="0CAAQFg"></a></body></html>'
_DAMAGE_MARKUP = {damage.TRUNCATED: "<", damage.MALFORMED: "\0"}


def without_account(html: bytes) -> bytes:
    """Remove account details from a Google page, by keeping only what the parser reads.

    Args:
        html: The page as it was received or saved.

    Returns:
        A UTF-8 page without scripts, images or any text other than its results. `parse_page` and
        `describe_page` return the same values for it as for `html`.

    Example:
        >>> without_account(b"<html><body>me@example.org</body></html>").count(b"me@")
        0
    """
    source = PageSource(html)
    try:
        result_list = ResultList(source.parse_document(), source)
    except UnreadablePageError:
        return _UNREADABLE_PAGE
    metadata = read_metadata(result_list)
    damage_reason = damage.detect_byte_damage(result_list)
    if damage_reason is None and damage.detect_inconsistency(result_list):
        damage_reason = (
            damage.MALFORMED
        )  # its evidence is in scripts and attributes that are not kept
    ending = _DAMAGE_MARKUP[damage_reason] if damage_reason else "</body></html>"
    head, form = _build_head(result_list.tree, metadata), _build_search_form(metadata)
    return f"{head}<body>{form}{_build_body(result_list)}{ending}".encode()


def _build_head(tree: LexborHTMLParser, metadata: PageMetadata) -> str:
    language = f' lang="{metadata.language}"' if metadata.language else ""
    is_mobile = tree.css_first("meta[name=viewport]") is not None
    viewport = '<meta name="viewport" content="width=device-width">' if is_mobile else ""
    return f'<!doctype html><html{language}><head><meta charset="utf-8">{viewport}</head>'


def _build_search_form(metadata: PageMetadata) -> str:
    values = {"q": metadata.query, "gl": metadata.country}
    if metadata.is_other_vertical:
        values["tbm"] = "other"
    if metadata.served_at:
        seconds = int(metadata.served_at.timestamp())
        values["ei"] = urlsafe_b64encode(seconds.to_bytes(6, "little")).decode()
    return "".join(
        f'<input type="hidden" name="{name}" value="{escape(value)}">'
        for name, value in values.items()
        if value
    )


def _build_body(result_list: ResultList) -> str:
    if block_reason := blocks.get_content_block_reason(result_list):
        return _BLOCK_MARKUP[block_reason]
    parsed_links = [entry.link for entry in result_list.entries]
    parsed_links += filter(None, [find_wikipedia_panel_link(result_list)])
    parsed_link_ids = {link.mem_id for link in parsed_links}
    text_node_ids = {node.mem_id for node in (*parsed_links, *_find_text_nodes(result_list))}
    _, overview = find_ai_overview(result_list)

    output = (
        ['<a href="/search?q=&amp;filter=0"></a>'] if find_omitted_results_link(result_list) else []
    )
    # Closing tags, and nodes with whether their text is kept. A stack, as pages can nest deeply.
    stack: list[str | tuple[LexborNode | None, bool]] = [(result_list.body.first_child, False)]
    while stack:
        step = stack.pop()
        if isinstance(step, str):
            output.append(step)
            continue
        node, is_text_kept = step
        if node is None:
            continue
        stack.append((node.next, is_text_kept))
        tag = node.tag or ""
        if node.is_text_node and is_text_kept:
            output.append(escape(node.text_content or "", quote=False))
        elif _TAG_NAME.fullmatch(tag) and tag not in _DROPPED_TAGS:
            attributes = _format_attributes(result_list, node, node.mem_id in parsed_link_ids)
            if overview is not None and node.mem_id == overview.mem_id:
                citations = format_citations(read_citations(overview))
                attributes += f' {STORED_ATTRIBUTE}="{escape(citations)}"'
            output.append(f"<{tag}{attributes}>")
            if tag not in _VOID_TAGS:
                stack.append(f"</{tag}>")
                stack.append((node.first_child, is_text_kept or node.mem_id in text_node_ids))
    return "".join(output)


def _find_text_nodes(result_list: ResultList) -> list[LexborNode]:
    """Return the nodes, other than links, whose text the parser reads."""
    nodes = [result_list.tree.css_first(RESULT_COUNT), result_list.tree.css_first(OMITTED_NOTICE)]
    if not result_list.entries:
        nodes.append(blocks.find_no_results_notice(result_list))
    for entry in result_list.entries:
        if title := find_title_node(entry):
            nodes += [title, find_snippet_node(entry, title), *entry.card.css("cite")]
    return [node for node in nodes if node is not None]


def _format_attributes(result_list: ResultList, node: LexborNode, is_parsed: bool) -> str:
    attributes = node.attributes
    kept = {
        name: (value or "") if name in _KEPT_VALUES else ""
        for name, value in attributes.items()
        if name in _KEPT_VALUES or name in _KEPT_NAMES
    }
    if is_hidden(attributes):
        kept["hidden"] = ""
    if attrid := _KEPT_ATTRIDS.match(attributes.get("data-attrid") or ""):
        kept["data-attrid"] = attrid[0]
    if node.tag == "a" and "href" in attributes:
        kept["href"] = _redact_href(result_list, node, is_parsed)
        if is_parsed and parse_link(attributes.get("ping") or "", b""):
            kept["ping"] = kept["href"]
        kept["data-ved"] = ved.get_ved_token(attributes)
    return "".join(f' {name}="{escape(value)}"' for name, value in sorted(kept.items()))


def _redact_href(result_list: ResultList, link: LexborNode, is_parsed: bool) -> str:
    """Return the href to store for `link`. Links into Google carry session and account ids."""
    href = link.attrs.sget("href")
    if SEARCH_LINK.match(href):
        return _redact_search_link(href)
    if is_parsed and (target := parse_link(href, result_list.source)):
        return target.url or target.goto or ""
    # This link prevents an unreadable page from being classified as empty.
    is_unparsed = not result_list.entries and blocks.is_external_link(result_list, link)
    return "https://unread.invalid/" if is_unparsed else "#"


def _redact_search_link(href: str) -> str:
    """Keep the parameters that show paging and a corrected query."""
    start = START.search(href)
    parameters = f"&start={start[1]}" if start else ""
    if NO_CORRECTION_PARAMETER in href:
        parameters += NO_CORRECTION_PARAMETER
    if SPELLING_PARAMETER in href:
        return f"/search?q={quote(get_link_query(href) or '')}{SPELLING_PARAMETER}{parameters}"
    return f"/search?q={parameters}" if parameters else "#"
