"""Search over titles and snippets."""

import re
from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from rankdrift.browse.sites import Site
from rankdrift.db.queries.browsing_pages import find_text
from rankdrift.db.reading import Reading

_QUERIES_PER_PAGE = 15
_MAX_WORDS = 20
_MAX_CHARS = 1000


def build_context(site: Site, data: Reading, parameters: Mapping[str, str]) -> dict[str, Any]:
    """Return the results that contain each word of `text`, for the queries after `after`."""
    text = parameters.get("text", "").replace("\0", " ").strip()
    words = text.split()
    if len(words) > _MAX_WORDS or len(text) > _MAX_CHARS:
        limits = f"{_MAX_WORDS} words and {_MAX_CHARS:,} characters"
        return {"text": text, "error_message": f"A search takes at most {limits}."}
    if not words:
        return {"text": ""}
    matches = find_text(data.connection, words, parameters.get("after", ""), _QUERIES_PER_PAGE + 1)
    longest_first = sorted(words, key=len, reverse=True)
    pattern = re.compile(f"({'|'.join(map(re.escape, longest_first))})", re.IGNORECASE | re.ASCII)

    def highlight_words(content: str) -> Markup:
        return Markup().join(
            Markup("<mark>{}</mark>").format(segment) if index % 2 else segment
            for index, segment in enumerate(pattern.split(content))
        )

    return {
        "text": text,
        "matches": matches[:_QUERIES_PER_PAGE],
        "has_more": len(matches) > _QUERIES_PER_PAGE,
        "highlight_words": highlight_words,
    }
