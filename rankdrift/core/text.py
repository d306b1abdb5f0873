"""Text normalization: one form for storage, and two for comparison."""

import re
import unicodedata

_WHITESPACE = re.compile(r"[ \t\n\r\xa0]+")


def normalize_text(text: str) -> str:
    """Return the form in which a title, query or store name is stored.

    Case and character width are preserved, as is the ideographic space: NFKC would turn a
    Wikipedia title that contains `＃` into another title.

    Args:
        text: Text from a file or a command option.

    Returns:
        `text` in NFC and trimmed, with each run of spaces, tabs, line breaks and no-break spaces
        replaced by one space.
    """
    return unicodedata.normalize("NFC", _WHITESPACE.sub(" ", text).strip(" "))


def casefold_text(text: str) -> str:
    """Return a form of `text` for comparisons that ignore case and character width.

    Args:
        text: Any text.

    Returns:
        `text` in NFKC, case-folded and trimmed, with single spaces between words.
    """
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def to_comparison_key(text: str) -> str:
    """Return a form of `text` for comparisons that also ignore whitespace.

    Args:
        text: Any text.

    Returns:
        `casefold_text(text)` without spaces.
    """
    return casefold_text(text).replace(" ", "")
