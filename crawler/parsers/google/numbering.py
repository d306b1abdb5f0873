"""Detect a missing result from gaps in the numbers that `ved` tokens contain."""

import re
from itertools import pairwise

from selectolax.lexbor import LexborNode

from rankdrift.crawler.parsers.google import ved
from rankdrift.crawler.parsers.google.result_list import ResultList, ResultNodes

# The remainder of a removed result links only to Google's copy of it, or to similar pages.
_MENU_LINK = re.compile(r"webcache\.googleusercontent\.com|[?&]q=related:")
_MAX_GAP = 100


def has_block_gap(result_list: ResultList) -> bool:
    """Check the basic layout's block numbers, which are unordered but consecutive from 0."""
    if any(entry.token.block is None for entry in result_list.entries):
        return False
    numbers = {
        _read_node_ved(node).block or 0 for node in result_list.body.css("a[href], [data-ved]")
    } | {0}
    return len(numbers) <= max(numbers)


def has_position_gap(result_list: ResultList) -> bool:
    """Check the positions in tokens before 2021. Only sitelinks lie between adjacent results."""
    gaps = [
        gap
        for pair in pairwise(result_list.entries)
        if (gap := _get_position_gap(result_list, *pair))
    ]
    sitelinks = (
        link for link in result_list.links if not _MENU_LINK.search(link.attrs.sget("href"))
    )
    used_positions = {_read_node_ved(link).position for link in sitelinks} if gaps else set()
    return any(used_positions.isdisjoint(gap) for gap in gaps)


def _get_position_gap(
    result_list: ResultList, above: ResultNodes, below: ResultNodes
) -> range | None:
    """Return the positions between `above` and `below` if their blocks are siblings, or None."""
    first, last = above.token.position, below.token.position
    if first is None or last is None:
        return None
    following = result_list.get_exclusive_block(above).next
    while following is not None and not following.is_element_node:
        following = following.next
    is_neighbour = (
        following is not None and following.mem_id == result_list.get_exclusive_block(below).mem_id
    )
    return range(first + 1, min(last, first + _MAX_GAP)) if is_neighbour else None


def _read_node_ved(node: LexborNode) -> ved.Ved:
    return ved.read_ved(ved.get_ved_token(node.attributes))
