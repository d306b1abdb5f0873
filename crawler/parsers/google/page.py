"""Parse one page into its outcome and results."""

from rankdrift.crawler.parsers.google import blocks, damage
from rankdrift.crawler.parsers.google.citations import read_citations
from rankdrift.crawler.parsers.google.features import (
    find_ai_overview,
    find_wikipedia_panel_link,
    get_corrected_query,
)
from rankdrift.crawler.parsers.google.paging import has_next_page
from rankdrift.crawler.parsers.google.result_list import ResultList
from rankdrift.crawler.parsers.google.results import read_result
from rankdrift.crawler.parsers.google.source import PageSource, UnreadablePageError
from rankdrift.crawler.parsers.serp import ResultPage

_BLOCK_REASON_BY_STATUS = {
    403: "Google refused the request",
    429: "Google asked for fewer requests",
}


def parse_page(
    html: bytes | str, *, status: int | None = 200, url: str = "", with_citations: bool = False
) -> ResultPage:
    """Parse a Google result page. Never raises.

    Args:
        html: The page, as bytes in its declared encoding or as text.
        status: The HTTP status, or None if it is unknown.
        url: The URL after redirects, if it is known.
        with_citations: Whether to read an AI overview's sources, which takes a tenth longer.

    Returns:
        The page's outcome (`ok`, `empty`, `blocked` or `failed`), results and features.

    Example:
        >>> parse_page(b"", status=429).outcome
        'blocked'
    """
    if block_reason := blocks.get_url_block_reason(url):
        return ResultPage("blocked", block_reason)
    source = PageSource(html)
    try:
        if status is not None and status != 200:
            return _parse_error_page(source, status)
        return _parse_results_region(source, url, with_citations) or _parse_full_document(
            source, url, with_citations
        )
    except UnreadablePageError as error:
        return ResultPage("failed", str(error))


def _parse_error_page(source: PageSource, status: int) -> ResultPage:
    try:
        content_reason = blocks.get_content_block_reason(
            ResultList(source.parse_document(), source)
        )
    except UnreadablePageError:
        content_reason = None
    if block_reason := content_reason or _BLOCK_REASON_BY_STATUS.get(status):
        return ResultPage("blocked", f"{block_reason} (HTTP {status})")
    return ResultPage("failed", f"Google responded with HTTP {status}")


def _parse_results_region(source: PageSource, url: str, with_citations: bool) -> ResultPage | None:
    """Parse only the region between header and footer, or return None if that is not enough.

    It suffices for an intact desktop page with results and a pager, and is three times as fast.
    """
    tree = source.parse_results_region()
    if tree is None:
        return None
    try:
        result_list = ResultList(tree, source)
    except UnreadablePageError:
        return None
    if (
        not result_list.entries
        or damage.detect_list_damage(result_list)
        or damage.has_missing_tags(result_list)
    ):
        return None
    page = _build_page(result_list, url, with_citations)
    return page if page.has_next else None


def _parse_full_document(source: PageSource, url: str, with_citations: bool) -> ResultPage:
    result_list = ResultList(source.parse_document(), source)
    if block_reason := blocks.get_content_block_reason(result_list):
        return ResultPage("blocked", block_reason)
    if damage_reason := damage.detect_byte_damage(result_list) or damage.detect_list_damage(
        result_list
    ):
        return ResultPage("failed", damage_reason)
    if not result_list.entries and blocks.find_no_results_notice(result_list) is None:
        return ResultPage("failed", "no web results were found, and no notice that nothing matched")
    return _build_page(result_list, url, with_citations)


def _build_page(result_list: ResultList, url: str, with_citations: bool) -> ResultPage:
    results = tuple(
        read_result(rank, entry, result_list.is_basic)
        for rank, entry in enumerate(result_list.entries)
    )
    ai_overview, overview = find_ai_overview(result_list)
    return ResultPage(
        outcome="ok" if results else "empty",
        detail="" if results else "Google found nothing for this query",
        results=results,
        has_next=has_next_page(result_list, url) if results else False,
        has_ai_overview=ai_overview,
        has_featured_snippet=any(result.kind == "featured" for result in results),
        has_wikipedia_panel=find_wikipedia_panel_link(result_list) is not None,
        corrected_query=get_corrected_query(result_list),
        is_ai_overview_loading=ai_overview is None,
        citations=read_citations(overview) if with_citations and overview is not None else (),
    )
