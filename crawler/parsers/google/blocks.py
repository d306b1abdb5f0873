"""Determine why a page has no results: Google blocked the request, or nothing matched."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from rankdrift.crawler.parsers.google.links import AD_LINK, GOOGLE_HOST, parse_link
from rankdrift.crawler.parsers.google.markup import collapse_whitespace
from rankdrift.crawler.parsers.google.result_list import ResultList
from rankdrift.crawler.parsers.google.zones import Zone

CHALLENGE = "Google answered with a challenge (CAPTCHA)"
CONSENT_WALL = "Google answered with a consent wall"
JAVASCRIPT_SHELL = "Google answered with a shell page that asks for JavaScript"

_CHALLENGE_URL = re.compile(r"(?:https?://[^/?#]+)?/sorry(?:[/?]|$)")
_CONSENT_URL = re.compile(r"https?://consent\.")
_CHALLENGE_SELECTOR = (
    "#captcha-form, #infoDiv, #recaptcha, .g-recaptcha, input[name=captcha], "
    'a[href*="/sorry/index"], a[href*="websearch/answer/86640"]'
)
_CONSENT_SELECTOR = 'form[action*="consent."], iframe[src*="consent."], #L2AGLb'
_SHELL_SELECTOR = 'a[href*="/retry/enablejs"], meta[content*="/retry/enablejs"]'
_SEARCH_TIPS_SELECTOR = "#topstuff p ~ ul, #botstuff p ~ ul, #res p ~ ul"
_NOTICE_SELECTOR = "#topstuff .card-section [role=heading], #botstuff .mnr-c p[role=heading]"
_NO_RESULTS_IMAGE_SELECTOR = "#botstuff .mnr-c [role=img]"


def get_url_block_reason(url: str) -> str | None:
    """Return the block reason if `url` is a challenge or consent page, or None."""
    if _CHALLENGE_URL.match(url):
        return CHALLENGE
    return CONSENT_WALL if _CONSENT_URL.match(url) else None


def get_content_block_reason(result_list: ResultList) -> str | None:
    """Return the block reason of a page without results. Result pages match some selectors too."""
    tree = result_list.tree
    if result_list.entries or find_no_results_notice(result_list) is not None:
        return None
    if tree.css_first(_CHALLENGE_SELECTOR) is not None:
        return CHALLENGE
    if tree.css_first("#rso > *, #ires > *") is not None or not result_list.source.is_closed():
        return None
    if tree.css_first(_CONSENT_SELECTOR) is not None:
        return CONSENT_WALL
    if tree.css_first(_SHELL_SELECTOR) is not None and tree.css_first("#main, #center_col") is None:
        return JAVASCRIPT_SHELL
    return None


def read_search_box(tree: LexborHTMLParser) -> str | None:
    for box in tree.css("input[name=q], textarea[name=q]"):
        if text := collapse_whitespace(box.attrs.sget("value") or box.text()):
            return text
    return None


def find_no_results_notice(result_list: ResultList) -> LexborNode | None:
    """Return the node that says nothing matched: search tips, an image or the quoted query."""
    tree = result_list.tree
    if any(is_external_link(result_list, link) for link in result_list.links):
        return None
    if tree.css_first("#pnnext, #rso h3, #ires h3, #rso cite, #ires cite") is not None:
        return None
    if (notice := tree.css_first(f"{_SEARCH_TIPS_SELECTOR}, {_NOTICE_SELECTOR}")) is not None:
        return notice
    if (image := tree.css_first(_NO_RESULTS_IMAGE_SELECTOR)) is not None and not tree.css("#rso a"):
        return image
    if not result_list.is_basic and tree.css_first("#topstuff, #res") is None:
        return None
    query = read_search_box(tree)
    quotes = "span + span:not(:last-child), span > b" if result_list.is_basic else "#res b, #res em"
    return next(
        (node for node in tree.css(quotes) if collapse_whitespace(node.text()) == query), None
    )


def is_external_link(result_list: ResultList, link: LexborNode) -> bool:
    """Return whether `link` is in the results area and leads to a site other than Google."""
    if result_list.zones.get_zone(link) is not (Zone.FRAME if result_list.is_basic else Zone.LIST):
        return False
    href = link.attrs.sget("href")
    target = None if AD_LINK.match(href) else parse_link(href, result_list.source)
    return target is not None and not GOOGLE_HOST.fullmatch(target.host or "")
