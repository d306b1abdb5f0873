"""A mock of Wikimedia's per-article pageviews API."""

import re
from datetime import date, timedelta
from urllib.parse import unquote

from rankdrift.demo.mock_sites.base import MockSite, build_json_response
from rankdrift.demo.server import MockRequest, MockResponse


class PageviewsSite(MockSite):
    endpoint = "pageviews"
    path_pattern = re.compile(
        r".*/per-article/ja\.wikipedia/all-access/user/(?P<title>[^/]+)"
        r"/daily/(?P<start>\d{8})/(?P<end>\d{8})"
    )

    def handle_request(self, request: MockRequest, match: re.Match[str]) -> MockResponse:
        title = unquote(match["title"]).replace("_", " ")
        start, end = date.fromisoformat(match["start"]), date.fromisoformat(match["end"])
        work = self.dataset.works_by_wikipedia_title.get(title)
        days = (start + timedelta(offset) for offset in range((end - start).days + 1))
        items = [
            {"article": title.replace(" ", "_"), "timestamp": f"{day:%Y%m%d}00", "views": views}
            for day in days
            # The real API also omits days with 0 views.
            if work and day < self.dataset.today and (views := work.get_views(title, day))
        ]
        if not items:
            return build_json_response({"title": "Not Found"}, 404)
        return build_json_response({"items": items})
