"""Position cells: a number, or a statement that a site is not ranked."""

import re

from rankdrift.core.ranks import MAX_POSITION
from rankdrift.core.text import casefold_text
from rankdrift.db.imports import aliases
from rankdrift.tabular.numbers import parse_number

UNSTATED_DEPTH = MAX_POSITION + 1
"""The depth of a statement such as `not ranked`, which has no number."""

_MISSING_VALUES = frozenset(
    {"na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-", "–", "—", "―", "ー", "不明"}
)
_DEPTH_STATEMENT = re.compile(
    r"> ?(\d+)|(\d+) ?\+|not in (?:the )?(?:top |first )?(\d+)|(\d+)位(?:以下|圏外)"
)


def encode_position(text: str, unranked_values: tuple[str, ...] = (), depth: int = 0) -> str:
    """Return a position cell as an integer in text form.

    Args:
        text: The trimmed cell.
        unranked_values: A tool's own values for a site that is not ranked.
        depth: The depth that those values imply.

    Returns:
        The position, `-N` for "not in the top N", or 0 if the cell states nothing.

    Raises:
        ValueError: `text` is none of these.
    """
    label = casefold_text(text)
    if label in unranked_values or label in aliases.UNRANKED_VALUES:
        return str(-(depth or UNSTATED_DEPTH))
    if label in _MISSING_VALUES:
        return "0"
    statement = _DEPTH_STATEMENT.fullmatch(label)
    number = statement[statement.lastindex or 0] if statement else text
    value = parse_number(number, lambda _: "point")
    if not value.is_integer():
        raise ValueError(f"{text!r} is not an integer")
    if value < 1:
        raise ValueError(f"{text!r} is below the minimum, 1")
    if value > MAX_POSITION:
        raise ValueError(f"{text!r} is above the maximum, {MAX_POSITION:,}")
    return str(-int(value) if statement else int(value))
