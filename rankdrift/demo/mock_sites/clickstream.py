"""A mock of the host of Wikipedia's clickstream dumps."""

import gzip
import random
import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import date

from rankdrift.demo.dataset import DemoWork
from rankdrift.demo.mock_sites.base import MockSite
from rankdrift.demo.server import NOT_FOUND, MockRequest, MockResponse

TRUE_REFERRAL_EFFECT = -0.3
"""Search referrals per link referral are proportional to (rank + 1) to this power."""


class ClickstreamSite(MockSite):
    endpoint = "clickstream"
    path_pattern = re.compile(
        r"/other/clickstream/(?P<month>\d{4}-\d\d)/clickstream-jawiki-(?P=month)\.tsv\.gz"
    )

    def handle_request(self, request: MockRequest, match: re.Match[str]) -> MockResponse:
        if match["month"] >= f"{self.dataset.today:%Y-%m}":
            return NOT_FOUND
        first_day = date.fromisoformat(f"{match['month']}-01")
        lines = [line for work in self.dataset.works for line in _generate_lines(work, first_day)]
        lines.append("other-empty\tメインページ\texternal\t9000000\n")
        return build_range_response(request, gzip.compress("".join(lines).encode(), mtime=0))


def build_range_response(request: MockRequest, body: bytes) -> MockResponse:
    """Return `body`, from the offset in the Range header of `request` if it has one."""
    if not (match := re.fullmatch(r"bytes=(\d+)-", request.headers.get("Range", ""))):
        return MockResponse(body, "application/octet-stream")
    if (offset := int(match[1])) >= len(body):
        return MockResponse(b"", status=416)
    headers = {"Content-Range": f"bytes {offset}-{len(body) - 1}/{len(body)}"}
    return MockResponse(body[offset:], "application/octet-stream", 206, headers)


def _generate_lines(work: DemoWork, first_day: date) -> Iterator[str]:
    day_count = monthrange(first_day.year, first_day.month)[1]
    views = work.get_views(work.article, first_day.replace(day=15)) * day_count
    noise = random.Random(f"{work.title} {first_day.month}").lognormvariate(0, 0.12)
    ratio = 4 * (work.rank + 1) ** TRUE_REFERRAL_EFFECT * noise
    link_count = 0.85 * views / (1 + ratio)
    title = work.article.replace(" ", "_")
    for prev, kind, count in (
        ("other-search", "external", link_count * ratio),
        ("ライトノベル", "link", link_count * 0.4),
        ("日本のテレビアニメ作品一覧", "link", link_count * 0.6),
        ("other-empty", "external", 0.15 * views),
    ):
        yield f"{prev}\t{title}\t{kind}\t{round(count)}\n"
