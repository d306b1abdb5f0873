"""One search's results, ranked across its pages. A spider and the parser follow the same rules."""

from collections.abc import Mapping

from rankdrift.core.urls import canonicalize_host, canonicalize_url, parse_url
from rankdrift.crawler.parsers.goto_links import resolve_link
from rankdrift.crawler.parsers.serp import Result, ResultPage
from rankdrift.db.storage.records import Fetch, HitRow, MissState, Outcome


class Ranking:
    def __init__(self, depth: int) -> None:
        self.depth = depth
        self.pages: list[ResultPage] = []
        self.results: list[Result] = []
        self.error_page: ResultPage | None = None
        """The blocked or failed page that ended the search."""

    def add(self, page: ResultPage) -> None:
        page_number = len(self.pages) + 1
        if page.outcome == "ok" and _get_page_fingerprint(page) in map(
            _get_page_fingerprint, self.pages
        ):
            page = ResultPage("failed", "it repeats an earlier page")
        if page.outcome in ("blocked", "failed"):
            prefix = f"page {page_number}: " if page_number > 1 else ""
            self.error_page = ResultPage(page.outcome, f"{prefix}{page.detail}")
        else:
            self.pages.append(page)
            self.results += page.results

    @property
    def is_complete(self) -> bool:
        """Whether the depth was reached, or the last page has no next page."""
        is_last = bool(self.pages) and self.pages[-1].has_next is False
        return is_last or len(self.results) >= self.depth

    @property
    def corrected_query(self) -> str | None:
        return next((page.corrected_query for page in self.pages if page.corrected_query), None)

    @property
    def outcome(self) -> Outcome:
        if self.error_page:
            return self.error_page.outcome
        return "ok" if self.results else "empty"

    @property
    def miss_state(self) -> MissState:
        if self.error_page:
            return "blocked" if self.error_page.outcome == "blocked" else "failed"
        return "absent" if self.is_complete else "unknown"

    def build_hits(self, responses: Mapping[str, Fetch]) -> list[HitRow]:
        """Return at most `depth` hits, so that `absent` does not depend on page sizes."""
        results = self.results[: self.depth]
        return [build_hit(rank, result, responses) for rank, result in enumerate(results)]


def build_hit(rank: int, result: Result, responses: Mapping[str, Fetch]) -> HitRow:
    """Take the host and article from the URL if it is known, and otherwise from the card."""
    if url := result.url or resolve_link(result.goto, responses).url:
        url = canonicalize_url(url)
        host, article = parse_url(url)
    else:
        host, article = result.host and canonicalize_host(result.host), result.article
    texts = (result.title, result.snippet)
    return HitRow(0, rank, result.kind, host, article, result.snippet_chars, url, *texts)


def _get_page_fingerprint(page: ResultPage) -> set[tuple[str | None, str]]:
    """Omit /goto tokens and tracking parameters, which differ in every response."""
    return {
        (canonicalize_url(result.url) if result.url else result.host, result.title)
        for result in page.results
    }
