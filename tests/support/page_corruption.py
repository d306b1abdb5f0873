"""Corrupt a result page in several ways, and classify the resulting parse errors."""

import re

from rankdrift.core.urls import is_in_domain, parse_url
from rankdrift.crawler.parsers.google.result_list import ResultList
from rankdrift.crawler.parsers.google.source import PageSource
from rankdrift.crawler.parsers.ranking import Ranking

MARKUP_FRAGMENTS = [
    *(b"<div>", b"</div>", b"<span>", b"<a href>", b"</a>", b"<h3>", b"<table>"),
    *(b"<script>", b"<style>", b"<!--", b"-->", b'"', b"'", b"<", b">", b"</html>"),
]


class PageCorruptor:
    """Corrupts one page. 80% of offsets are within the results, a small part of the bytes."""

    def __init__(self, html, rng):
        self.html, self.rng = html, rng
        headings = [actual.start() for actual in re.finditer(rb'<h3|role="heading"|/url\?q=', html)]
        self.span = (max(headings[0] - 2000, 0), headings[-1]) if headings else (0, len(html))

    def choose_offset(self):
        first, last = self.span if self.rng.random() < 0.8 else (0, len(self.html))
        return self.rng.randint(first, last)

    def choose_length(self):
        return int(2 ** self.rng.uniform(0, 16))

    def truncate_end(self):
        return self.html[: self.choose_offset()]

    def truncate_start(self):
        return self.html[self.choose_offset() :]

    def delete_range(self):
        start = self.choose_offset()
        return self.html[:start] + self.html[start + self.choose_length() :]

    def overwrite_with_noise(self):
        start, length = self.choose_offset(), self.choose_length()
        return self.html[:start] + self.rng.randbytes(length) + self.html[start + length :]

    def overwrite_with_zeros(self):
        start, length = self.choose_offset(), self.choose_length()
        return self.html[:start] + bytes(length) + self.html[start + length :]

    def insert_markup(self):
        start = self.choose_offset()
        return self.html[:start] + self.rng.choice(MARKUP_FRAGMENTS) + self.html[start:]

    def duplicate_range(self):
        start = self.choose_offset()
        return self.html[: start + self.choose_length()] + self.html[start:]

    def flip_bits(self):
        html = bytearray(self.html)
        for _ in range(self.rng.randint(1, 20)):
            html[min(self.choose_offset(), len(html) - 1)] ^= 1 << self.rng.randrange(8)
        return bytes(html)

    def remove_element(self):
        """Remove a result's link or one of its ancestors, as a browser extension would."""
        source = PageSource(self.html)
        tree = source.parse_document()
        node = self.rng.choice(ResultList(tree, source).entries).link
        for _ in range(self.rng.randrange(12)):
            node = node if node.parent.tag == "body" else node.parent
        node.decompose()
        return re.sub(r"<meta[^>]*charset[^>]*>", '<meta charset="utf-8">', tree.html).encode()


CORRUPTIONS = [
    *(
        PageCorruptor.truncate_end,
        PageCorruptor.truncate_start,
        PageCorruptor.overwrite_with_noise,
        PageCorruptor.overwrite_with_zeros,
        PageCorruptor.delete_range,
    ),
    *(
        PageCorruptor.insert_markup,
        PageCorruptor.duplicate_range,
        PageCorruptor.flip_bits,
        PageCorruptor.remove_element,
    ),
]
ALWAYS_DETECTED = CORRUPTIONS[:4]


def get_wikipedia_state(intact, page):
    """Return the state that `page` gives to the Wikipedia article that `intact` lists."""
    locations = (parse_url(result.url) for result in intact.results)
    article = next((offset for offset in locations if offset[1]), None)
    ranking = Ranking(depth=1)  # the shallowest search is the soonest to call an article absent
    ranking.add(page)
    is_listed = any(parse_url(result.url or "") == article for result in ranking.results)
    return "ranked" if is_listed else ranking.miss_state


def classify_parse_error(intact, corrupted):
    """Return how the parse of `corrupted` differs from that of `intact`, or None."""
    if corrupted.outcome in ("failed", "blocked"):
        return None
    before, after = (
        [parse_url(hit.url or "") for hit in page.results] for page in (intact, corrupted)
    )
    if len(after) < len(before):
        return "shorter list"
    if len(after) > len(before):
        return "longer list"
    if not all(map(_is_same_page, before, after, strict=True)):
        return "other site or article"
    return (
        "false last page" if corrupted.has_next is False and intact.has_next is not False else None
    )


def _is_same_page(before, after):
    (host, article), (new_host, new_article) = before, after
    return article == new_article and is_in_domain(new_host or "", host.removeprefix("www."))
