"""Search queries and comparison keys derived from titles."""

import re

from rankdrift.core.text import casefold_text, normalize_text

_SITE_NAME = re.compile(r" - (?:Wikipedia|ウィキペディア)$")
_DISAMBIGUATION = re.compile(r" \((?:[^()]|\([^()]*\))*\)$")
_SUBTITLE = re.compile(
    "|".join(rf"[{dash}](?!\s)[^{dash}]{{2,}}[{dash}](?!\S)" for dash in (r"\-", "―", "－", "〜～"))
)
SEPARATORS = frozenset(" -‐‑–—―−〜~・·:")
"""Characters that stores and encyclopedias insert, omit or interchange within a title."""


def clean_query(title: str) -> str:
    """Derive the search query for a Wikipedia title, as the paper does.

    Args:
        title: An article title or a page title.

    Returns:
        `title` without the site name, disambiguation and subtitle.
    """
    name = _DISAMBIGUATION.sub("", _SITE_NAME.sub("", normalize_text(title).strip()))
    return re.sub(" +", " ", _SUBTITLE.sub("", name)).strip() or name


def is_weak_query(query: str) -> bool:
    """Check whether a query is too short to identify one work.

    Args:
        query: A search query.

    Returns:
        Whether its key has at most 4 ASCII characters, or at most 2 otherwise.
    """
    key = to_title_key(query)
    return len(key) <= (4 if key.isascii() else 2)


def is_valid_title(text: str) -> bool:
    """Check for special characters: Wikipedia reads `A|B` as two titles, `A#4` as a section.

    Args:
        text: A candidate title.

    Returns:
        Whether `text` can be the title of an article.
    """
    return not re.search(r"[#<>\[\]|{}\x00-\x1f]", text)


def to_title_key(title: str) -> str:
    """Return a key that is equal for spelling variants of `title`.

    Punctuation such as `!` is kept, because it distinguishes sequels.
    """
    return "".join(character for character in casefold_text(title) if character not in SEPARATORS)


def has_cjk_text(text: str) -> bool:
    """Return whether `text` has Chinese, Japanese or Korean script, whose spacing varies."""
    return bool(re.search("[\u2e80-\ud7ff]", text))


def to_word_key(title: str) -> str:
    """Return a key like `to_title_key`, but with one space wherever `title` has separators."""
    spaced = (" " if character in SEPARATORS else character for character in casefold_text(title))
    return " ".join("".join(spaced).split())


def list_prefixes(title: str) -> list[str]:
    """Return the first word of `title`, its first two words, and so on, case-folded."""
    casefolded = casefold_text(title)
    ends = [index for index, character in enumerate(casefolded) if character in SEPARATORS]
    return [casefolded[:end] for end in (*ends, None) if to_title_key(casefolded[:end])]
