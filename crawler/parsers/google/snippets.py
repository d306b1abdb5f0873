"""Find a result's snippet on its card, and read its visible text."""

import re

from selectolax.lexbor import LexborNode

from rankdrift.core.snippets import count_snippet_chars
from rankdrift.crawler.parsers.google import ved
from rankdrift.crawler.parsers.google.markup import (
    LINE_BREAK,
    collapse_whitespace,
    get_classes,
    get_text_fragments,
    get_visible_text,
    is_inline,
    is_invisible,
    iter_ancestors,
)
from rankdrift.crawler.parsers.google.result_list import ResultNodes
from rankdrift.crawler.parsers.google.zones import Zone

# Since 2023 a card is a set of named slots. These two names have not changed.
_TITLE_SLOT = "[data-snf=x5WNvb]"
_SNIPPET = "[data-snf=nke7rc], span.st"
_ANSWER = '[data-attrid="wa:/description"] > span, [data-md] ul, [data-md] ol, [data-md] table'
_MIN_LINKED_SNIPPET_CHARS = 20
_LIST_TAGS = ("ul", "ol", "table")
_NOT_SNIPPET_TAGS = frozenset({"a", "h2", "h3", "cite", "g-accordion", "g-expandable-container"})
_BETWEEN_LINKS = f" \n\xa0\u200e\u200f·-|{LINE_BREAK}"
# Some basic pages put a video's length straight after the last sentence: "...Duration: 2:20".
_RUN_ON_DURATION = re.compile(r"(?<=[.…。!?])[^\W\d][^.…。!?:\d]{0,20}: \d+(?::\d\d)+$")


def find_snippet_node(entry: ResultNodes, title: LexborNode) -> LexborNode | None:
    card = entry.card
    if entry.token.link_type == ved.TOP_VIDEO:
        return None
    if entry.zone is Zone.ANSWER and (box := _find_answer_box(entry.link)) is not None:
        labelled_node = box.css_first(_ANSWER)
        if labelled_node is not None and entry.link.mem_id not in (
            a.mem_id for a in labelled_node.css("a")
        ):
            return labelled_node
        card = box
    elif (labelled_node := card.css_first(_SNIPPET)) is not None:
        return labelled_node if is_inline(labelled_node) else _find_slot_snippet(labelled_node)
    elif card.css_first(_TITLE_SLOT) is not None:
        return None
    return _find_longest_text_block(card, {title.mem_id, *_get_header_ids(entry)})


def read_snippet_text(node: LexborNode, is_basic: bool) -> str:
    """Return the text of `node` without trailing links, which are "Read more" or sitelinks."""
    fragments = get_text_fragments(node, blocks=node.tag in _LIST_TAGS)
    end = len(fragments)
    for index in reversed(range(end)):
        text, in_link = fragments[index]
        if in_link:
            end = index
        elif text.strip(_BETWEEN_LINKS):
            break
    text = "".join(text for text, _ in fragments[:end])
    if end < len(fragments) and not count_snippet_chars(text) and (link := _get_snippet_link(node)):
        text += get_visible_text(link)
    if is_basic:
        # Further lines are Google's own: a video's length, or facts from an infobox.
        text = _RUN_ON_DURATION.sub("", collapse_whitespace(text.strip().partition(LINE_BREAK)[0]))
    return collapse_whitespace(text).rstrip("\u200e ")


def _find_slot_snippet(slot: LexborNode) -> LexborNode | None:
    """Return the snippet in `slot`, which may also contain a line such as a PDF's page count."""
    only_child = slot.first_child
    if (
        only_child is not None
        and only_child.tag == "div"
        and only_child.next is None
        and len(only_child.css("div")) == 1
    ):
        return only_child
    return _find_longest_text_block(slot, set()) or (slot if _get_snippet_link(slot) else None)


def _get_snippet_link(snippet_node: LexborNode) -> LexborNode | None:
    """Return the link that wraps the snippet itself. "Read more" and sitelinks are shorter."""
    link = snippet_node.css_first("a")
    is_long = link is not None and len(get_visible_text(link)) >= _MIN_LINKED_SNIPPET_CHARS
    return link if is_long else None


def _find_answer_box(link: LexborNode) -> LexborNode | None:
    """Return the featured snippet's box, in which the text precedes the card."""
    return next(
        (node for node in iter_ancestors(link) if "xpdopen" in get_classes(node.attributes)), None
    )


def _find_longest_text_block(root: LexborNode, skipped_ids: set[int]) -> LexborNode | None:
    """Return the block under `root` with the most text outside links and nested blocks."""
    longest_block, max_length = None, 0
    stack = [root]
    while stack:
        node = stack.pop()
        if node.tag in _NOT_SNIPPET_TAGS or node.mem_id in skipped_ids or is_invisible(node):
            continue
        children = list(node.iter())
        stack.extend(reversed(children))
        if is_inline(node) or any(child.tag == "cite" for child in children):
            continue
        own_text = [text for text, in_link in get_text_fragments(node, blocks=False) if not in_link]
        length = len(collapse_whitespace("".join(own_text)).strip(_BETWEEN_LINKS))
        # A picture's data sits in the page as text, which a style sheet hides.
        if length > max_length and "rg_meta" not in get_classes(node.attributes):
            longest_block, max_length = node, length
    return longest_block


def _get_header_ids(entry: ResultNodes) -> list[int]:
    """Return the id of the desktop header, which repeats the site name and displayed URL."""
    for node in iter_ancestors(entry.link):
        if node.mem_id == entry.card.mem_id:
            break
        if len(node.css("cite")) > 1:
            return [node.mem_id]
    return []
