"""Read a page's offset within its search, and whether another page follows."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from rankdrift.crawler.parsers.google import ved
from rankdrift.crawler.parsers.google.links import SEARCH_LINK, parse_link
from rankdrift.crawler.parsers.google.markup import iter_ancestors
from rankdrift.crawler.parsers.google.result_list import ResultList

START = re.compile(r"[?&]start=(\d{1,6})(?!\d)")
PAGE_SIZE = 10
# With no pager at all, a list this short is complete. A longer one may be missing its pager.
_MAX_UNPAGED_RESULTS = 5
_MORE_BUTTON = "a[role=button][href] h3, h3 > a[role=button][href]"
_UNFILTERED_LINK = 'a[href*="&filter=0"], a[href*="%26filter%3D0"]'
OMITTED_NOTICE = "#ofr"
RESULT_COUNT = "#result-stats, #resultStats"


class _Pager(NamedTuple):
    """The offsets that a page links to."""

    previous_offset: int | None
    next_offset: int | None
    linked_offsets: set[int]


def read_page_start(result_list: ResultList) -> int | None:
    """Return the offset of the first result (10 on the second page), or None if it is unknown."""
    return _infer_page_start(result_list, _read_pager(result_list))


def _infer_page_start(result_list: ResultList, pager: _Pager) -> int | None:
    tokens = (ved.read_ved(ved.get_ved_token(link.attributes)) for link in result_list.links)
    if result_list.entries:
        tokens = (entry.token for entry in result_list.entries)
    token = next((token for token in tokens if token.link_type is not None), None)
    if token is not None and token.start:
        return token.start
    previous_offset, next_offset, linked_offsets = pager
    if previous_offset is not None:
        return (
            previous_offset + PAGE_SIZE
            if next_offset is None
            else (previous_offset + next_offset) // 2
        )
    if 0 in linked_offsets:
        return None
    if token is not None or next_offset == PAGE_SIZE or linked_offsets == {PAGE_SIZE}:
        return 0
    return None


def has_next_page(result_list: ResultList, url: str) -> bool | None:
    """Return False only on positive evidence, since that makes a missing target `absent`."""
    tree = result_list.tree
    if result_list.footer_block is not None and result_list.footer_block.css_first(
        f"#pnnext, {_MORE_BUTTON}"
    ):
        return True
    pager = _read_pager(result_list)
    if pager.next_offset is not None:
        return True
    requested = START.search(url)
    start, linked_offsets = _infer_page_start(result_list, pager), pager.linked_offsets
    if requested and not start:
        start = int(requested[1])
    if linked_offsets and start is not None and max(linked_offsets) > start:
        return True
    if tree.css_first("#pnnext") is not None:
        return None  # the link has no href
    if any(notice.text(strip=True) for notice in tree.css(OMITTED_NOTICE)):
        return False
    if find_omitted_results_link(result_list) is not None:
        return False
    # The remaining cases could be a page with a missing pager, unless the stated total agrees.
    if (total := read_total_count(result_list)) is not None:
        # Some pages with results, and more to come, say "About 0 results".
        return (
            False if 0 < total <= (start or 0) + max(len(result_list.entries), PAGE_SIZE) else None
        )
    if linked_offsets:
        return False if start is not None or linked_offsets == {0} else None
    has_infinite_scroll = (
        not result_list.is_basic and tree.css_first("meta[name=viewport]") is not None
    )
    return (
        False
        if len(result_list.entries) <= _MAX_UNPAGED_RESULTS and not has_infinite_scroll
        else None
    )


def find_omitted_results_link(result_list: ResultList) -> LexborNode | None:
    """Return the `filter=0` link that identifies the basic layout's omitted-results notice."""
    links = result_list.body.css(_UNFILTERED_LINK) if result_list.is_basic else []
    if len(links) != 1 or parse_link(links[0].attrs.sget("href"), result_list.source):
        return None
    return links[0]


def read_total_count(result_list: ResultList) -> int | None:
    """Return the number in "About 1,230 results (0.3 seconds)", in any language."""
    count = result_list.tree.css_first(RESULT_COUNT)
    if count is None:
        return None
    text = re.split(r"[(（]", count.text()[:200])[0]
    numbers = re.findall(r"\d+", re.sub(r"(?<=\d)[\s,.'’٬](?=\d)", "", text))
    return max(map(int, numbers), default=None)


def _read_pager(result_list: ResultList) -> _Pager:
    offsets_by_id: dict[str | None, int] = {}
    linked_offsets = set()
    for link, href in zip(result_list.links, result_list.hrefs, strict=True):
        start = START.search(href) if "start=" in href else None
        if name := link.id:
            offsets_by_id.setdefault(name, int(start[1]) if start else 0)
        is_paging = start is not None and SEARCH_LINK.match(href)
        if (
            start
            and is_paging
            and all(node.id != OMITTED_NOTICE[1:] for node in iter_ancestors(link))
        ):
            linked_offsets.add(int(start[1]))
    return _Pager(offsets_by_id.get("pnprev"), offsets_by_id.get("pnnext"), linked_offsets)
