"""Parse a page's bytes into a tree, of the complete document or of its results region."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice
from typing import Any

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

MAX_PAGE_BYTES = 32 * 2**20

# Real pages have under 30,000 tags and nest under 100 deep. Building a tree can take time in
# proportion to the two multiplied.
_MAX_TAGS = 200_000
_MAX_OPEN_TAGS = 30_000
_CHARSET_TAG = re.compile(rb"<meta[^>]*charset[^>]*>", re.IGNORECASE)
_CHARSET_WINDOW = 1024
_OPEN_DIV = re.compile(rb"<div [^<>\x80-\xff]*(?<= )\Z")
_TAG_WINDOW = 500
_ENDING_WINDOW = 2000
TOKEN_KEY_LENGTH = 48
_TOKEN_WINDOW = TOKEN_KEY_LENGTH + 16
_INLINE_PAIR = '"],["http'
_PADDING = re.compile(rb"(?:=|%3D|\\u003d)+\Z")
_TRAILING_TOKEN = re.compile(rb"[\w-]{8,%d}" % TOKEN_KEY_LENGTH)  # matched in reverse
_STRING = re.compile(rb'"(?:[^"\\]|\\.)+"')
_MAX_INLINE_URLS = 5000
_MAX_URL_LENGTH = 8192
_CONTROLS = bytes([*range(1, 9), *range(14, 27)])
_SAMPLED_CONTROLS = _CONTROLS[:3]
_PAIRED_TAGS = (b"div", b"span", b"a")
# A comment, an element whose content is not markup, or one tag with its attributes.
_MARKUP = re.compile(
    rb"""<!--.*?(?:-->|\Z)
    |<(script|style|textarea|title)\b.*?(?:</\1|\Z)
    |<(/?[a-z][^\s/>]*+)(?:[^=>]++|=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))*+""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)


class UnreadablePageError(Exception):
    """The page or one of its results cannot be read, so the list could be incomplete."""


def is_binary(markup: bytes, controls: bytes = _CONTROLS) -> bool:
    """Detect NUL bytes or noise. A snippet can contain a single control character."""
    return 0 in markup or sum(control in markup for control in controls) > 1


class PageSource:
    """A page as it was received or saved. Text is encoded only in the ranges that are read."""

    def __init__(self, html: bytes | str) -> None:
        self._html = html
        self._results_span = (0, 0)
        self._search_offset = 0
        """The offset at which the last search ended. The next match usually follows it."""

    def parse_document(self) -> LexborHTMLParser:
        return self._parse_markup(self._get_bytes(0, MAX_PAGE_BYTES))

    def parse_results_region(self) -> LexborHTMLParser | None:
        """Parse a closed desktop page between header and footer (a third of it), or return None."""
        start = self._find_div_start('id="rcnt"', 0) if self.is_closed() else None
        end = None if start is None else self._find_div_start('id="footcnt"', start)
        if start is None or end is None:
            return None
        self._results_span, self._search_offset = (start, end), end
        if isinstance(self._html, str):
            markup = self._get_bytes(start, end)
        else:
            charset = _CHARSET_TAG.search(self._html, 0, _CHARSET_WINDOW)
            markup = b"".join((charset[0] if charset else b"", memoryview(self._html)[start:end]))
        return None if is_binary(markup, _SAMPLED_CONTROLS) else self._parse_markup(markup)

    def is_closed(self) -> bool:
        """Return whether the page ends with </html> or </body>."""
        ending = self._get_bytes(-_ENDING_WINDOW, len(self._html)).lower()
        return b"</html>" in ending or b"</body>" in ending

    def has_paired_tags(self) -> bool:
        """Count opening and closing tags in the source, since the HTML parser repairs them."""
        page = self._get_bytes(0, MAX_PAGE_BYTES)
        if all(
            page.count(b"<%s " % tag) + page.count(b"<%s>" % tag) == page.count(b"</%s>" % tag)
            for tag in _PAIRED_TAGS
        ):
            return True
        # The quick count also includes text that resembles a tag in a script or an attribute.
        tags = Counter(name.lower() for _, name in _MARKUP.findall(page))
        return all(tags[tag] == tags[b"/" + tag] for tag in _PAIRED_TAGS)

    @cached_property
    def inline_urls(self) -> dict[str, bytes]:
        """The URL that the page's data pairs with each link token, as a JSON string literal.

        A pair has the form `TOKEN"],["https://…"`. Keys are the last `TOKEN_KEY_LENGTH`
        characters of a token. One pass finds all pairs, since a page has hundreds of tokens.
        """
        urls: dict[str, bytes] = {}
        results_start, results_end = self._results_span
        positions = chain(
            self._find_all(_INLINE_PAIR, 0, results_start),
            self._find_all(_INLINE_PAIR, results_end, len(self._html)),
        )
        for position in islice(positions, _MAX_INLINE_URLS):
            before = self._get_bytes(max(position - _TOKEN_WINDOW, 0), position)
            token = _TRAILING_TOKEN.match(_PADDING.sub(b"", before)[::-1])
            url_start = position + _INLINE_PAIR.rindex('"')
            literal = token and _STRING.match(
                self._get_bytes(url_start, url_start + _MAX_URL_LENGTH)
            )
            if token and literal:
                urls.setdefault(token[0][::-1].decode(), literal[0])
        return urls

    def contains(self, text: str) -> bool:
        return self._find(text, self._search_offset) >= 0 or self._find(text, 0) >= 0

    def get_text_before(self, text: str, *, since: str) -> str:
        """Return the text from the last `since` up to the first `text` after the results."""
        html, end = self._html, self._find(text, self._search_offset)
        if end < 0:
            return ""
        self._search_offset = end
        if isinstance(html, str):
            start = html.rfind(since, 0, end)
            return html[start:end] if start >= 0 else ""
        start = html.rfind(since.encode(), 0, end)
        return html[start:end].decode("latin-1") if start >= 0 else ""

    def _find(self, text: str, start: int) -> int:
        html = self._html
        return html.find(text, start) if isinstance(html, str) else html.find(text.encode(), start)

    def _find_all(self, text: str, start: int, end: int) -> Iterator[int]:
        html: Any = self._html
        needle = text if isinstance(html, str) else text.encode()
        while (start := html.find(needle, start, end)) >= 0:
            yield start
            start += len(text)

    def _get_bytes(self, start: int, end: int) -> bytes:
        part = self._html[start:end]
        return part.encode(errors="replace") if isinstance(part, str) else part

    def _find_div_start(self, attribute: str, after: int) -> int | None:
        """Return the offset of the first <div> with `attribute` from offset `after`, or None."""
        match = self._find(attribute, after)
        tag = _OPEN_DIV.search(self._get_bytes(max(match - _TAG_WINDOW, 0), max(match, 0)))
        return match - len(tag[0]) if tag else None

    def _parse_markup(self, markup: bytes) -> LexborHTMLParser:
        if len(self._html) > MAX_PAGE_BYTES:
            raise UnreadablePageError(f"the page is larger than {MAX_PAGE_BYTES // 2**20} MiB")
        tags = len(markup) - len(markup.replace(b"<", b""))  # three times as quick as count()
        if tags > _MAX_TAGS or (
            tags > _MAX_OPEN_TAGS and tags - 2 * markup.count(b"</") > _MAX_OPEN_TAGS
        ):
            raise UnreadablePageError("the page has far more tags than a result page")
        return LexborHTMLParser(
            markup,
            options=LexborDocumentOptions.WO_EVENTS,
            encoding=isinstance(self._html, bytes),
        )
