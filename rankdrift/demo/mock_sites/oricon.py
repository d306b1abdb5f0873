"""Mock Oricon weekly chart pages, in Shift_JIS."""

import re
from datetime import date, timedelta

from rankdrift.demo.mock_sites.base import TEMPLATES, MockSite
from rankdrift.demo.server import MockRequest, MockResponse

_PAGE_SIZE = 10
_URL_DATE_OFFSET = timedelta(days=14)
"""The date in a chart's URL minus the first day of its week."""


class OriconSite(MockSite):
    endpoint = "oricon"
    path_pattern = re.compile(r"(?P<base>/rank/obb/w/(?P<date>[\d-]+)/)(?:p/(?P<page>[23])/)?")

    def handle_request(self, request: MockRequest, match: re.Match[str]) -> MockResponse:
        week = date.fromisoformat(match["date"]) - _URL_DATE_OFFSET
        offset = _PAGE_SIZE * (int(match["page"] or 1) - 1)
        entries = list(enumerate(self.dataset.build_chart(week), 1))[offset : offset + _PAGE_SIZE]
        html = TEMPLATES.get_template("oricon.html").render(
            week=week, end=week + timedelta(6), entries=entries, first_page=match["base"]
        )
        return MockResponse(html.encode("cp932"), "text/html; charset=Shift_JIS")
