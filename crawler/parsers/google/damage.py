"""Detect an incomplete or corrupt page, which could give a wrong result list.

Each `detect_` function returns the reason as text, or None for an intact page.
"""

import re

from selectolax.lexbor import LexborNode

from rankdrift.crawler.parsers.google.link_checks import is_link_corrupt
from rankdrift.crawler.parsers.google.links import is_display_url
from rankdrift.crawler.parsers.google.markup import get_classes, iter_ancestors
from rankdrift.crawler.parsers.google.numbering import has_block_gap, has_position_gap
from rankdrift.crawler.parsers.google.paging import PAGE_SIZE
from rankdrift.crawler.parsers.google.records import has_missing_card
from rankdrift.crawler.parsers.google.result_list import (
    UNREADABLE_LINK,
    ResultList,
    has_display_host,
)
from rankdrift.crawler.parsers.google.source import is_binary
from rankdrift.crawler.parsers.google.zones import Zone

TRUNCATED = "the page is cut short"
MALFORMED = "the page's markup is damaged"
MISSING_RESULT = "a result is missing from the page"

_LIST_END = '#foot, #pnnext, footer, a[href*="&start="]'
_LOGGED_TAG = re.compile(r''' data-(?:hveid|ved)="[\w-]+"''')
_CARD_HEADERS = frozenset({"data-snhf", "data-header-feature"})


def detect_byte_damage(result_list: ResultList) -> str | None:
    if is_binary(result_list.tree.raw_html):
        return MALFORMED
    return _detect_truncation(result_list) or (MALFORMED if has_missing_tags(result_list) else None)


def has_missing_tags(result_list: ResultList) -> bool:
    if not result_list.entries:
        return False
    # Since 2020, the block below the list is the column's own child, so no count is needed.
    column = result_list.footer_block.parent if result_list.footer_block else None
    if column is None or column.id != "center_col" or not result_list.is_desktop:
        return not result_list.source.has_paired_tags() or _has_markup_in_raw_text(result_list.body)
    return _has_markup_in_raw_text(column)


def _has_markup_in_raw_text(root: LexborNode) -> bool:
    """Detect an unclosed <style> or <script>, which contains the markup that follows it."""
    texts = (node.text() for node in root.css("style, script"))
    # Most of that text is image data, so search for one character first.
    return any(
        ("</h3>" in text or "</cite>" in text) and _LOGGED_TAG.search(text)
        for text in texts
        if "<" in text
    )


def _detect_truncation(result_list: ResultList) -> str | None:
    if result_list.source.is_closed():
        return None
    tree = result_list.tree
    page = tree.raw_html
    # Tools that save a page as one file leave the closing tags out, so check for the footer.
    if tree.css_first("#footcnt, #sfooter, #fbar") is not None or b"</footer>" in page:
        script = page.rfind(b"<script")
        if page.rstrip().endswith(b">") and (script < 0 or page.find(b"</script", script) > 0):
            return None
    # Archives and browser extensions append their own markup.
    is_ended = page.rfind(b"</html>") > max(page.rfind(b"<h3"), page.rfind(b"ved="), 0)
    return None if is_ended else TRUNCATED


def detect_list_damage(result_list: ResultList) -> str | None:
    """Detect a missing byte range, which leaves unbalanced blocks or a card without its link."""
    is_unbalanced = _is_basic_layout_unbalanced if result_list.is_basic else _is_unbalanced
    if result_list.entries and (is_unbalanced(result_list) or _is_footer_missing(result_list)):
        return MALFORMED
    headings = result_list.unlinked_headings
    if result_list.is_desktop or result_list.is_basic:
        headings = [heading for heading in headings if heading.tag == "h3"]
    if any(_is_unlinked_title(result_list, heading) for heading in headings) or _has_untitled_card(
        result_list
    ):
        return UNREADABLE_LINK
    return detect_inconsistency(result_list)


def detect_inconsistency(result_list: ResultList) -> str | None:
    """Detect a result list that disagrees with the page's tokens or inline data."""
    entries = result_list.entries
    # A unique token shows that no tool has rewritten the link.
    original_entries = [entry for entry in entries if entry.token.is_unique]
    if any(map(is_link_corrupt, original_entries)):
        return UNREADABLE_LINK
    if len({(entry.token, entry.target) for entry in original_entries}) < len(original_entries):
        return MALFORMED
    if len(entries) in (0, PAGE_SIZE):  # a full page has no room for another result
        return None
    checks = (has_block_gap,) if result_list.is_basic else (has_position_gap, has_missing_card)
    return MISSING_RESULT if any(check(result_list) for check in checks) else None


def _has_untitled_card(result_list: ResultList) -> bool:
    """Return whether a card has a snippet or displayed URL, but no linked title."""
    parts = result_list.body.css("[data-snf=nke7rc]") or [
        cite for cite in result_list.body.css("cite") if is_display_url(cite.text())
    ]
    return any(map(result_list.is_untitled, parts))


def _is_unlinked_title(result_list: ResultList, heading: LexborNode) -> bool:
    card_class, zone = ("xpd", Zone.FRAME) if result_list.is_basic else ("rc", Zone.LIST)
    for node in iter_ancestors(heading):
        if result_list.result_counts[node.mem_id]:
            break
        attributes = node.attributes
        if not _CARD_HEADERS.isdisjoint(attributes) or card_class in get_classes(attributes):
            is_linked = any(link.mem_id in result_list.headings for link in node.css("a"))
            # A box of Google's own can have the same header, but displays no URL.
            has_address = node.css_first("cite") is not None or has_display_host(node)
            return has_address and not is_linked and result_list.zones.get_zone(node) is zone
    return False


def _is_unbalanced(result_list: ResultList) -> bool:
    """Return whether #botstuff is not a sibling of the result list inside #center_col."""
    below = result_list.footer_block
    if below is None:
        return False
    ancestor_ids = {node.id for node in iter_ancestors(below)}
    if ancestor_ids & {"rso", "ires", "search", "res"}:
        return True
    return (
        "center_col" not in ancestor_ids
        and result_list.body.css_first("#rcnt #center_col #rso") is not None
    )


def _is_basic_layout_unbalanced(result_list: ResultList) -> bool:
    """Return whether #main or an ancestor of the footer contains only some of the results."""
    footer = result_list.body.css_first("footer")
    blocks = [*result_list.body.css("#main"), *(iter_ancestors(footer) if footer else ())]
    return any(
        0 < result_list.result_counts[block.mem_id] < len(result_list.entries)
        or "xpd" in get_classes(block.attributes)
        for block in blocks
    )


def _is_footer_missing(result_list: ResultList) -> bool:
    """Return whether nothing follows the list, in a layout whose links have `ved` tokens."""
    is_plain = result_list.entries[-1].token.link_type is None
    if is_plain or result_list.footer_block or result_list.body.css_first(_LIST_END):
        return False
    return not result_list.is_basic or result_list.body.css_first("#main") is not None
