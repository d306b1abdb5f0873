"""Classify a node as part of the result list or of a box that is not counted.

The selectors use only readable names that Google has kept for years. Its generated class names
change every few months.
"""

from enum import IntEnum, auto

from selectolax.lexbor import LexborNode

from rankdrift.crawler.parsers.google.markup import is_hidden


class Zone(IntEnum):
    """Ordered by precedence: where zones nest, the higher value applies."""

    FRAME = auto()
    """Outside the result list: the header, the footer, and answers set above the list."""
    LIST = auto()
    ANSWER = auto()
    """A box whose one result is a featured snippet."""
    PACK = auto()
    """A titled group: top stories, videos, posts, places."""
    PANEL = auto()
    SIDEBAR = auto()
    AI_OVERVIEW = auto()
    ASIDE = auto()
    """Ads, carousels, people-also-ask, and whatever is folded away."""


_BY_ID = {
    **dict.fromkeys(("rso", "ires", "search", "center_col"), Zone.LIST),
    **dict.fromkeys(("rhs", "rhs_block"), Zone.SIDEBAR),
    **dict.fromkeys(("lclbox", "newsbox", "imagebox_bigimages", "iur"), Zone.PACK),
    **dict.fromkeys(("tads", "tadsb", "tvcap", "bottomads", "mbEnd", "bres"), Zone.ASIDE),
    "m-x-content": Zone.AI_OVERVIEW,
}
_BY_TAG = {
    **dict.fromkeys(
        ("g-scrolling-carousel", "g-accordion", "g-accordion-expander", "footer"), Zone.ASIDE
    ),
    **dict.fromkeys(("g-section-with-header", "g-inner-card", "g-link"), Zone.PACK),
    "block-component": Zone.ANSWER,
}
_BY_ATTRIBUTE = {
    **dict.fromkeys(("data-initq", "data-ullb", "data-text-ad", "data-pla"), Zone.ASIDE),
    "data-sm": Zone.ASIDE,  # a row that unfolds, as in "Things to know"
    **dict.fromkeys(("data-mcpr", "data-lhcontainer"), Zone.AI_OVERVIEW),
}
_BY_CLASS = {
    **dict.fromkeys(("related-question-pair", "ads-ad", "cu-container", "sf-hidden"), Zone.ASIDE),
    **dict.fromkeys(("xpdopen", "kp-blk", "g-blk"), Zone.ANSWER),
    **dict.fromkeys(("kno-rdesc", "knowledge-panel"), Zone.PANEL),
    "intrlu": Zone.PACK,
}
_BY_ROLE = {"dialog": Zone.ASIDE, "list": Zone.PACK, "complementary": Zone.PANEL}
_SIGNIFICANT_ATTRIBUTES = frozenset({*_BY_ATTRIBUTE, "id", "role", "style", "hidden"})
# A whole-page knowledge panel wraps the ordinary list in tabs.
_TAB_ID = "kp-wp-tab-"
# The basic layout's people-also-ask answers.
_FOLD_ID = "accdef"


class Zones:
    """The zones of one page's nodes, cached by ancestor."""

    def __init__(self) -> None:
        self._cache: dict[int, Zone] = {}

    def get_zone(self, node: LexborNode) -> Zone:
        uncached_nodes = []
        current: LexborNode | None = node
        while current is not None and current.mem_id not in self._cache and current.tag != "body":
            uncached_nodes.append(current)
            current = current.parent
        zone = Zone.FRAME if current is None else self._cache.get(current.mem_id, Zone.FRAME)
        for inner in reversed(uncached_nodes):
            if zone is not Zone.ASIDE:
                zone = _get_child_zone(zone, inner)
            self._cache[inner.mem_id] = zone
        return zone


def _get_child_zone(outer: Zone, node: LexborNode) -> Zone:
    attributes = node.attributes
    zone = _BY_TAG.get(node.tag or "", outer)
    if class_names := attributes.get("class"):
        for name in class_names.split():
            if name in _BY_CLASS:
                zone = max(zone, _BY_CLASS[name])
    if _SIGNIFICANT_ATTRIBUTES.isdisjoint(attributes):
        return zone if zone > outer else outer
    if is_hidden(attributes):
        return Zone.ASIDE
    if element_id := attributes.get("id"):
        if element_id.startswith(_TAB_ID) and outer in (Zone.ANSWER, Zone.PANEL):
            return Zone.LIST
        is_folded = element_id.startswith(_FOLD_ID)
        zone = max(zone, Zone.ASIDE if is_folded else _BY_ID.get(element_id, outer))
    if role := attributes.get("role"):
        zone = max(zone, _BY_ROLE.get(role, outer))
    for name in attributes:
        if name in _BY_ATTRIBUTE:
            zone = max(zone, _BY_ATTRIBUTE[name])
    return zone if zone > outer else outer
