"""Detect an AI overview, a corrected query and a knowledge panel that cites Wikipedia."""

from itertools import islice
from urllib.parse import parse_qs

from selectolax.lexbor import LexborNode

from rankdrift.crawler.parsers.google import ved
from rankdrift.crawler.parsers.google.identification import is_wikipedia_name
from rankdrift.crawler.parsers.google.links import SEARCH_LINK, parse_link
from rankdrift.crawler.parsers.google.markup import collapse_whitespace, iter_ancestors
from rankdrift.crawler.parsers.google.result_list import ResultList
from rankdrift.crawler.parsers.google.zones import Zone

# Google sends an overview's container first. These elements exist only once it has content.
_AI_CONTENT = "[data-subtree], #m-x-content"
_AI_PLACEHOLDER = "[data-async-type=folsrch]"
SPELLING_PARAMETER = "&spell=1"
NO_CORRECTION_PARAMETER = "&nfpr=1"
_PANEL_ATTRIDS = ("description", "VisualDigest")
_MAX_ATTRID_DEPTH = 10


def find_ai_overview(result_list: ResultList) -> tuple[bool | None, LexborNode | None]:
    """Return whether the page displays an AI overview (None while loading), and its outer node.

    A loading overview is a visible `data-async-type="folsrch"` element without content. When it
    has finished, an ancestor gets `data-loaded`, and is hidden if there is no overview.
    """
    state: bool | None = False
    for node in result_list.body.css(f"{_AI_CONTENT}, {_AI_PLACEHOLDER}"):
        if result_list.zones.get_zone(node) is not Zone.AI_OVERVIEW:
            continue
        if "data-async-type" not in node.attrs:
            return True, node
        if not any("data-loaded" in ancestor.attrs for ancestor in iter_ancestors(node)):
            state = None
    return state, None


def get_corrected_query(result_list: ResultList) -> str | None:
    """Return the query of "These are results for …", which is not "Did you mean …".

    Only the former is followed, in the same block, by a link to the uncorrected query.
    """
    for index, href in enumerate(result_list.hrefs[:-1]):
        if SPELLING_PARAMETER not in href or not SEARCH_LINK.match(href):
            continue
        block = result_list.links[index].parent
        original_link = result_list.links[index + 1]
        if (
            block is not None
            and NO_CORRECTION_PARAMETER in result_list.hrefs[index + 1]
            and block.mem_id in (node.mem_id for node in iter_ancestors(original_link))
        ):
            return get_link_query(href)
    return None


def get_link_query(href: str) -> str | None:
    return collapse_whitespace(parse_qs(href.partition("?")[2]).get("q", [""])[0]) or None


def find_wikipedia_panel_link(result_list: ResultList) -> LexborNode | None:
    results = {entry.link.mem_id for entry in result_list.entries}
    for link, href in zip(result_list.links, result_list.hrefs, strict=True):
        if ("wikipedia.org" not in href and "url=" not in href) or link.mem_id in results:
            continue
        if _is_wikipedia_citation(result_list, link) and _is_in_panel(result_list, link):
            return link
    return None


def _is_in_panel(result_list: ResultList, link: LexborNode) -> bool:
    zone = result_list.zones.get_zone(link)
    if zone in (Zone.ASIDE, Zone.AI_OVERVIEW):
        return False
    if zone in (Zone.PANEL, Zone.SIDEBAR):
        return True
    if ved.read_ved(ved.get_ved_token(link.attributes)).link_type == ved.PANEL_SOURCE:
        return True
    attrids = (
        node.attrs.sget("data-attrid") for node in islice(iter_ancestors(link), _MAX_ATTRID_DEPTH)
    )
    return any(attrid.startswith(_PANEL_ATTRIDS) for attrid in attrids)


def _is_wikipedia_citation(result_list: ResultList, link: LexborNode) -> bool:
    href, text = link.attrs.sget("href"), link.text(strip=True)
    if "wikipedia.org" not in href and not is_wikipedia_name(text):
        return False
    target = parse_link(href, result_list.source)
    if target is None:
        return False
    if target.host is None:
        return is_wikipedia_name(text)
    # A link without text is a picture, which the panel shows but does not cite.
    return target.host.endswith(".wikipedia.org") and bool(text)
