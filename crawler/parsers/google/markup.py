"""Helpers for a page's tree: ancestors, classes and visible text."""

from collections.abc import Iterator, Mapping

from selectolax.lexbor import LexborNode

Attributes = Mapping[str, str | None]

# White space, so it collapses like any other, but not one that markup is formatted with.
LINE_BREAK = "\x1e"

_INLINE_TAGS = frozenset(
    {"span", "em", "b", "i", "u", "strong", "wbr", "a", "mark", "bdi", "nobr", "font", "sup", "sub"}
)
_MAX_DEPTH = 200  # real pages nest under 100 deep
_INVISIBLE_TAGS = frozenset({"script", "style", "svg", "noscript", "template", "-comment"})


def iter_ancestors(node: LexborNode) -> Iterator[LexborNode]:
    """Yield the ancestors of `node`, from its parent up to the root."""
    parent = node.parent
    for _ in range(_MAX_DEPTH):
        if parent is None or parent.is_document_node:
            return
        yield parent
        parent = parent.parent


def get_classes(attributes: Attributes) -> list[str]:
    return (attributes.get("class") or "").split()


def is_hidden(attributes: Attributes) -> bool:
    style = attributes.get("style")
    if style is not None and "display:none" in style.replace(" ", ""):
        return True
    return "hidden" in attributes


def is_inline(node: LexborNode) -> bool:
    return node.tag in _INLINE_TAGS


def is_invisible(node: LexborNode) -> bool:
    return node.tag in _INVISIBLE_TAGS or is_hidden(node.attributes)


def collapse_whitespace(text: str) -> str:
    return " ".join(text.split())


def get_text_fragments(root: LexborNode, *, blocks: bool = True) -> list[tuple[str, bool]]:
    """Return the visible text under `root` as `(text, is_in_link)` pairs.

    Only block boundaries add a space. If `blocks` is False, nested blocks are omitted.
    """
    fragments: list[tuple[str, bool]] = []
    stack: list[tuple[LexborNode | None, bool]] = [(root.first_child, False)]
    while stack:
        node, in_link = stack.pop()
        if node is None:
            continue
        following = node.next
        stack.append((following, in_link))
        tag = node.tag
        if tag == "-text":
            fragments.append((node.text_content or "", in_link))
        elif tag == "br":
            text = following.text_content if following is not None else None
            if following is not None and text and text[0] == "\n" and not text[1:2].isspace():
                # The old basic layout wraps its lines itself, even in the middle of a word.
                # An indented line is only the work of a formatter.
                stack[-1] = (following.next, in_link)
                fragments.append((text[1:], in_link))
            else:
                fragments.append((LINE_BREAK, in_link))
        elif is_invisible(node):
            continue
        elif tag in _INLINE_TAGS:
            stack.append((node.first_child, in_link or tag == "a"))
        else:
            fragments.append((" ", in_link))
            if blocks:
                stack.append((node.first_child, in_link))
    return fragments


def get_visible_text(node: LexborNode) -> str:
    return collapse_whitespace("".join(text for text, _ in get_text_fragments(node)))
