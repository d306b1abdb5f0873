"""Mock Google result pages, which render their results with JavaScript."""

import re
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from rankdrift.demo.dataset import TRACKED_QUERIES
from rankdrift.demo.mock_sites.base import TEMPLATES, MockSite
from rankdrift.demo.server import MockRequest, MockResponse

_PAGE_SIZE = 10
_SNIPPET_SENTENCE = "これは練習用に生成された説明文で、実在の作品や人物とは関係がありません。"


class SearchResult(NamedTuple):
    url: str
    title: str
    snippet: str


class GoogleSite(MockSite):
    endpoint = "google"
    path_pattern = re.compile("/search")

    def handle_request(self, request: MockRequest, match: re.Match[str]) -> MockResponse:
        query, start = request.query.get("q", ""), int(request.query.get("start", 0))
        results = self.build_results(query)
        page_results = results[start:][:_PAGE_SIZE]
        results_html = TEMPLATES.get_template("results.html").render(
            results=[(url, urlsplit(url).hostname, *texts) for url, *texts in page_results],
            query=query,
            start=start,
            has_next=start + _PAGE_SIZE < len(results),
        )
        html = TEMPLATES.get_template("search.html").render(query=query, results_html=results_html)
        return MockResponse(html.encode())

    def build_results(self, query: str) -> list[SearchResult]:
        """Return the 30 results for `query`, in rank order."""
        if query in TRACKED_QUERIES:
            return [
                SearchResult(url, f"{query} | {urlsplit(url).hostname}", _build_snippet(90))
                for url in self.dataset.generate_tracked_urls(query, self.dataset.today)
            ]
        results = [
            SearchResult(f"https://site{rank}.example/", f"{query} {rank}", _build_snippet(80))
            for rank in range(30)
        ]
        if work := self.dataset.works_by_query.get(query):
            url = f"https://ja.wikipedia.org/wiki/{quote(work.article.replace(' ', '_'))}"
            # Sales depend on the rank for the cleaned query. The uncleaned title gives another.
            rank = work.rank if query == work.query else work.rank + 2
            snippet = f"2020/04/01 — {_build_snippet(work.snippet_chars)} ..."
            results[rank] = SearchResult(url, f"{work.article} - Wikipedia", snippet)
        return results


def _build_snippet(char_count: int) -> str:
    return (_SNIPPET_SENTENCE * 10)[:char_count]
