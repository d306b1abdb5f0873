"""Find the links that are results, and the card around each.

A link is a result if its `ved` token has a result type, or if it has the structure of one: a
heading that links to another site, next to a displayed URL.
"""

from collections import Counter
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser, LexborNode

from rankdrift.crawler.parsers.google import ved
from rankdrift.crawler.parsers.google.links import (
    AD_LINK,
    OWN_PAGE,
    LinkTarget,
    parse_display_host,
    parse_link,
    restore_archived_links,
)
from rankdrift.crawler.parsers.google.markup import get_classes, get_text_fragments, iter_ancestors
from rankdrift.crawler.parsers.google.source import PageSource, UnreadablePageError
from rankdrift.crawler.parsers.google.zones import Zone, Zones

UNREADABLE_LINK = "a result's link cannot be read"

_CARD_CLASSES = frozenset({"g", "rc", "xpd", "mnr-c"})
_CARD_ATTRIBUTES = frozenset({"data-snc", "data-sokoban-container"})
_LIST_IDS = ("rso", "ires", "search", "center_col", "main")
_MAX_HEADING_DEPTH = 8
_MAX_LINKS = 10_000
_MAX_RESULTS = 1000


@dataclass(slots=True)
class ResultNodes:
    """The nodes of one result."""

    link: LexborNode
    heading: LexborNode | None
    card: LexborNode
    token: ved.Ved
    zone: Zone
    target: LinkTarget

    @property
    def has_h3(self) -> bool:
        return self.heading is not None and self.heading.tag == "h3"


class ResultList:
    """The results of one page, in order."""

    def __init__(self, tree: LexborHTMLParser, source: PageSource) -> None:
        body = tree.body
        if body is None:
            raise UnreadablePageError("the page has no body")
        self.tree, self.body, self.source = tree, body, source
        self.zones = Zones()
        self.is_basic = body.css_first("#center_col, #ires, #search, #rso") is None
        self.is_desktop = body.css_first("#rcnt") is not None
        self.footer_block = None if self.is_basic else body.css_first("#botstuff")
        """The block after the list, which holds the pager."""
        self.links = body.css("a[href]")
        if len(self.links) > _MAX_LINKS:
            raise UnreadablePageError(f"the page has more than {_MAX_LINKS:,} links")
        restore_archived_links(self.links)
        self.hrefs = [link.attrs.sget("href") for link in self.links]
        self.headings, self.unlinked_headings = _find_headings(body)
        self.entries: list[ResultNodes] = []
        for link, href in zip(self.links, self.hrefs, strict=True):
            if not href.startswith(("/search?", "#")) and (entry := self._read_entry(link, href)):
                self._add_entry(entry)
                if len(self.entries) > _MAX_RESULTS:
                    raise UnreadablePageError(f"the page has more than {_MAX_RESULTS:,} results")
        self._drop_video_packs()
        self._drop_widgets()
        self.result_counts = Counter(
            [node.mem_id for e in self.entries for node in iter_ancestors(e.link)]
        )
        """How many results each block holds."""
        self._shrink_cards()

    def get_exclusive_block(self, entry: ResultNodes) -> LexborNode:
        """Return the outermost block that contains `entry` and no other result."""
        exclusive_blocks = [
            node for node in iter_ancestors(entry.link) if self.result_counts[node.mem_id] == 1
        ]
        return exclusive_blocks[-1] if exclusive_blocks else entry.link

    def is_untitled(self, part: LexborNode) -> bool:
        """Return whether `part` is on a card of the list that has no linked title."""
        card = _find_card(part)
        if self.result_counts[card.mem_id] or self.zones.get_zone(part) not in (
            Zone.LIST,
            Zone.ANSWER,
        ):
            return False
        return not any(link.mem_id in self.headings for link in card.css("a"))

    def _read_entry(self, link: LexborNode, href: str) -> ResultNodes | None:
        heading = self.headings.get(link.mem_id)
        is_title_candidate = heading is not None and (heading.tag == "h3" or not self.is_desktop)
        is_candidate = is_title_candidate or self.is_basic
        text = link.attrs.sget("data-ved") or ved.get_ved_token(link.attributes)
        if not (is_candidate or ved.is_possible_result(text)):
            return None
        token = ved.read_ved(text)
        has_result_type = token.link_type in ved.RESULT_TYPES
        if not (has_result_type or is_candidate):
            return None
        zone = self.zones.get_zone(link)
        if zone > Zone.PACK or token.link_type == ved.SITELINK or AD_LINK.match(href):
            return None
        target = parse_link(href, self.source)
        entry = ResultNodes(link, heading, _find_card(link), token, zone, target or LinkTarget())
        if self.is_basic:
            is_result_link = self._is_basic_result(entry, has_result_type)
        else:
            is_result_link = (
                _is_standalone(entry) if has_result_type else self._has_result_shape(entry)
            )
        if not is_result_link or target is not None:
            return entry if is_result_link else None
        is_result = has_result_type or (token.link_type is None and entry.card.css_first("cite"))
        if is_result and "/search?" not in href and (has_result_type or not OWN_PAGE.match(href)):
            raise UnreadablePageError(UNREADABLE_LINK)
        return None

    def _is_basic_result(self, entry: ResultNodes, has_result_type: bool) -> bool:
        if has_result_type and entry.has_h3:
            return True
        # People-also-ask answers are cards within a card.
        if sum("xpd" in get_classes(node.attributes) for node in iter_ancestors(entry.link)) > 1:
            return False
        link_type = entry.token.link_type
        if has_result_type or (entry.has_h3 and link_type is None):
            return True
        is_answer = link_type == ved.ANSWER_SOURCE and not self.entries
        if link_type is None or entry.has_h3 or is_answer:
            return has_display_host(entry.link)
        return link_type != ved.ANSWER_SOURCE and _has_display_url(entry.link)

    def _has_result_shape(self, entry: ResultNodes) -> bool:
        if entry.zone not in (Zone.LIST, Zone.ANSWER) or self._is_sitelink(entry):
            return False
        if not entry.has_h3:
            has_url = has_display_host if entry.token.link_type is None else _has_display_url
            return _has_slots(entry.card) or has_url(entry.link)
        return entry.token.link_type is None or entry.card.css_first("cite") is not None

    def _is_sitelink(self, entry: ResultNodes) -> bool:
        """Return whether `entry` is a second heading on a result's card, or in a table below."""
        for node in iter_ancestors(entry.link):
            if node.tag == "td" and node.css_first("cite") is None:
                return True
            if node.mem_id == entry.card.mem_id:
                break
        if not self.entries or not _is_marked_card(entry.card):
            return False
        return entry.card.mem_id in (node.mem_id for node in iter_ancestors(self.entries[-1].link))

    def _add_entry(self, entry: ResultNodes) -> None:
        """Append `entry`, unless its card links to the same page twice (image and title)."""
        last = self.entries[-1] if self.entries else None
        if last is None or last.card.mem_id != entry.card.mem_id:
            self.entries.append(entry)
        elif last.heading is None and entry.heading is not None:
            self.entries[-1] = entry
        elif last.target != entry.target and (last.heading is None) == (entry.heading is None):
            self.entries.append(entry)

    def _drop_video_packs(self) -> None:
        """Remove mobile video packs, whose links have a result's type but share one card."""

        def is_small_video(entry: ResultNodes) -> bool:
            return entry.token.link_type == ved.VIDEO_RESULT and not entry.has_h3

        videos = Counter(entry.card.mem_id for entry in self.entries if is_small_video(entry))
        self.entries = [
            entry
            for entry in self.entries
            if not is_small_video(entry)
            or videos[entry.card.mem_id] == 1
            or not _is_marked_card(entry.card)
        ]

    def _drop_widgets(self) -> None:
        """Remove headings without a token or displayed URL, if other results have tokens."""
        if any(entry.token.link_type in ved.RESULT_TYPES for entry in self.entries):
            self.entries = [
                entry
                for entry in self.entries
                if entry.token.link_type is not None
                or entry.card.css_first("cite") is not None
                or has_display_host(entry.link)
            ]

    def _shrink_cards(self) -> None:
        """Limit each card to one result, so that none reads another result's snippet."""
        for entry in self.entries:
            if self.result_counts[entry.card.mem_id] > 1:
                entry.card = self.get_exclusive_block(entry)


def _is_standalone(entry: ResultNodes) -> bool:
    """Exclude links of packs and answer boxes, which sometimes have a result's type."""
    link_type = entry.token.link_type
    if entry.zone is Zone.PACK:
        return link_type == ved.WEB_RESULT and entry.heading is not None
    if entry.heading is not None or link_type == ved.TOP_VIDEO:
        return True
    return _has_slots(entry.card) or has_display_host(entry.link)


def _find_headings(body: LexborNode) -> tuple[dict[int, LexborNode], list[LexborNode]]:
    """Return the headings by link id, and the unlinked ones. Older layouts nest <a> in <h3>."""
    by_link: dict[int, LexborNode] = {}
    unlinked = []
    for heading in body.css("h3, [role=heading]"):
        link = heading.parent
        for _ in range(_MAX_HEADING_DEPTH):
            if link is None:
                continue
            if link.tag == "a":
                break
            link = link.parent
        else:
            link = heading.css_first("a") if heading.tag == "h3" else None
        if link is None or "href" not in link.attrs:
            unlinked.append(heading)
        else:
            by_link.setdefault(link.mem_id, heading)
    return by_link, unlinked


def has_display_host(node: LexborNode) -> bool:
    lines = [text for text, _ in get_text_fragments(node) if text.strip()]
    return len(lines) > 1 and any(map(parse_display_host, lines))


def _has_display_url(link: LexborNode) -> bool:
    """Require a scheme or path, since a news source's name can resemble a host."""
    lines = (text for text, _ in get_text_fragments(link))
    return any("://" in line or "›" in line for line in lines) and has_display_host(link)


def _has_slots(card: LexborNode) -> bool:
    return not _CARD_ATTRIBUTES.isdisjoint(card.attributes)


def _is_marked_card(node: LexborNode) -> bool:
    attributes = node.attributes
    return not (
        _CARD_ATTRIBUTES.isdisjoint(attributes)
        and _CARD_CLASSES.isdisjoint(get_classes(attributes))
    )


def _find_card(link: LexborNode) -> LexborNode:
    """Return the nearest marked card, else the nearest logged block, else the list's child."""
    visited = []
    for node in iter_ancestors(link):
        if _is_marked_card(node):
            return node
        if node.tag == "body" or node.id in _LIST_IDS:
            break
        visited.append(node)
    logged_blocks = (node for node in visited if "data-hveid" in node.attrs)
    return next(logged_blocks, visited[-1] if visited else link)
