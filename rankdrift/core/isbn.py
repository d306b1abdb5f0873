"""ISBN validation and conversion to 13 digits."""

import re
import unicodedata

lazy from stdnum import isbn
lazy from stdnum.exceptions import InvalidChecksum

# Stricter than stdnum, which pads any 9-digit number to an ISBN-10.
_ISBN_FORMAT = re.compile(r"97[89][0-9]{10}|[0-9]{9}[0-9X]")


def normalize_isbn(text: str) -> str:
    """Convert an ISBN-10 or ISBN-13 to 13 digits.

    Args:
        text: An ISBN, optionally with an `ISBN` prefix, hyphens, spaces or spreadsheet quoting.

    Returns:
        The ISBN-13 without separators.

    Raises:
        ValueError: `text` is in scientific notation, or has an invalid format or check digit.
    """
    normalized = unicodedata.normalize("NFKC", text).upper().strip()
    if re.fullmatch(r"\d([.,]\d+)?E\+?\d+", normalized):
        raise ValueError(
            f"{text!r} is an ISBN that a spreadsheet rounded, and its digits are lost; "
            "export it again with the column formatted as text"
        )
    normalized = re.sub(r"^ISBN(-?1[03](?=[: ]))?:?|\.0$", "", normalized)
    digits = re.sub(r"[\s\-‐-―−ー'=\"]", "", normalized)
    if not _ISBN_FORMAT.fullmatch(digits):
        raise ValueError(
            f"{text!r} is not an ISBN: expected 10 digits, or 13 that start with 978 or 979"
        )
    try:
        return isbn.validate(digits, convert=True)
    except InvalidChecksum:
        raise ValueError(
            f"{text!r} is not an ISBN: its check digit is invalid, so a digit is mistyped"
        ) from None
