"""A mock of Wikipedia's Action API: search, redirects, creation dates and the move log."""

import re
from datetime import timedelta
from typing import Any

from rankdrift.demo.mock_sites.base import MockSite, build_json_response
from rankdrift.demo.server import MockRequest, MockResponse


class WikipediaSite(MockSite):
    endpoint = "wikipedia"
    path_pattern = re.compile(r"/w/api\.php")

    def handle_request(self, request: MockRequest, match: re.Match[str]) -> MockResponse:
        if request.query.get("list") == "search":
            result = self._search_articles(request.query["srsearch"])
        elif request.query.get("list") == "logevents":
            result = {"logevents": []}
        else:
            result = self._resolve_title(request.query["titles"], request.query.get("prop"))
        return build_json_response({"batchcomplete": True, "query": result})

    def _search_articles(self, text: str) -> dict[str, Any]:
        matches = [work for work in self.dataset.works if work.query in text]
        return {"search": [{"ns": 0, "title": work.article} for work in matches]}

    def _resolve_title(self, title: str, properties: str | None) -> dict[str, Any]:
        work = self.dataset.works_by_wikipedia_title.get(title)
        if work is None:
            return {"pages": [{"ns": 0, "title": title, "missing": True}]}
        page: dict[str, Any] = {"ns": 0, "title": work.article}
        if properties == "revisions":
            page["revisions"] = [{"timestamp": f"{work.start - timedelta(900)}T09:00:00Z"}]
        else:
            page["redirects"] = [{"ns": 0, "title": work.redirect}]
        redirects = [{"from": title, "to": work.article}] if title == work.redirect else []
        return {"redirects": redirects, "pages": [page]}
