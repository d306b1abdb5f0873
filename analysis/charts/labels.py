"""Sanitize and truncate untrusted text for display."""

import re
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font, LoadFlags
from rich.cells import cell_len

from rankdrift.analysis.charts.style import LATIN_FONT

FULL_WIDTH_EMS = 28
_MAX_LABEL_CHARS = 200
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def format_label(text: object) -> str:
    """Convert a value to one line of printable text.

    Args:
        text: Any value.

    Returns:
        At most 200 characters. Longer text has its middle replaced by an ellipsis.
    """
    line = _UNPRINTABLE.sub("\ufffd", " ".join(str(text).split()))
    return (
        line if len(line) <= _MAX_LABEL_CHARS else f"{line[: _MAX_LABEL_CHARS - 41]}…{line[-40:]}"
    )


def truncate_label(text: object, max_ems: float = FULL_WIDTH_EMS) -> str:
    """Return `text` within `max_ems`. The middle is elided, since suffixes often differ."""
    line = format_label(text)
    widths = [_measure_width(character) for character in line]
    if sum(widths) <= max_ems:
        return line
    prefix_length = bisect_right(list(accumulate(widths)), 0.6 * (max_ems - 1))
    suffix_length = bisect_right(list(accumulate(reversed(widths))), 0.4 * (max_ems - 1))
    return f"{line[:prefix_length]}…{line[len(line) - suffix_length :]}"


@lru_cache(maxsize=4096)
def _measure_width(character: str) -> float:
    """Return the width of `character` in ems; one that the font lacks counts as full-width."""
    font = _load_latin_font()
    if not font.get_char_index(ord(character)):
        return 1.05 if cell_len(character) else 0
    return font.load_char(ord(character), LoadFlags.NO_SCALE).horiAdvance / font.units_per_EM


def _load_latin_font() -> FT2Font:
    return font_manager.get_font(font_manager.findfont(LATIN_FONT))
