"""Decode the `ved` token, which identifies a link in Google's click log.

It is a digit followed by a base64 protocol buffer. Its type numbers are the same in all layouts
and languages, and have not changed in any redesign.
"""

import re
from binascii import a2b_base64
from collections.abc import Mapping
from typing import NamedTuple

ANSWER_SOURCE = 21
WEB_RESULT = 22
BOOK_RESULT = 232
VIDEO_RESULT = 311
SITELINK = 2060
PANEL_SOURCE = 2458
TOP_VIDEO = 5320
RESULT_TYPES = (WEB_RESULT, BOOK_RESULT, VIDEO_RESULT, TOP_VIDEO)

_TYPE_FIELD, _POSITION_FIELD, _START_FIELD, _EVENT_FIELD, _LOCATION_FIELD = 2, 6, 7, 13, 15
_IN_URL = re.compile(r"[?&]ved=([\w-]+)")
_IN_HANDLER = re.compile(r"'(0C[\w-]{5,}|[02]ah[\w-]+)'")
_MAX_TOKEN_LENGTH = 400
# The type field's key, and the first byte of each result's number.
_RESULT_TYPE_START = re.compile(
    b"%c[%s]" % (_TYPE_FIELD << 3, bytes(n if n < 128 else n & 127 | 128 for n in RESULT_TYPES))
)


class Ved(NamedTuple):
    link_type: int | None = None
    start: int = 0
    event: bytes = b""
    position: int | None = None
    location: bytes = b""

    @property
    def is_unique(self) -> bool:
        """Whether the token distinguishes its link from others of the same type."""
        return bool(self.event) or self.position is not None

    @property
    def block(self) -> int | None:
        """The number of the part of the page that the link is in."""
        number = _parse_fields(self.location).get(1)
        return number if isinstance(number, int) else None

    @property
    def served_seconds(self) -> int | None:
        """When the page was served, as Unix time."""
        inner = _parse_fields(self.event).get(1)
        microseconds = _parse_fields(inner).get(1) if isinstance(inner, bytes) else None
        return microseconds // 1_000_000 if isinstance(microseconds, int) else None


def get_ved_token(attributes: Mapping[str, str | None]) -> str:
    """Return the token from whichever attribute the layout uses, or ""."""
    if token := attributes.get("data-ved"):
        return token
    match = (
        _IN_URL.search(attributes.get("ping") or "")
        or _IN_URL.search(attributes.get("href") or "")
        or _IN_HANDLER.search(attributes.get("onmousedown") or "")
    )
    return match[1] if match else ""


def is_possible_result(token: str) -> bool:
    """Test the type field without parsing, which excludes most tokens quickly."""
    return _RESULT_TYPE_START.search(_decode_token(token)) is not None


def read_ved(token: str) -> Ved:
    fields = _parse_fields(_decode_token(token))
    link_type, start = fields.get(_TYPE_FIELD), fields.get(_START_FIELD, 0)
    event, location = fields.get(_EVENT_FIELD, b""), fields.get(_LOCATION_FIELD)
    position = fields.get(_POSITION_FIELD)
    if isinstance(link_type, int) and isinstance(start, int) and isinstance(event, bytes):
        position = position if isinstance(position, int) else None
        return Ved(
            link_type, start, event, position, location if isinstance(location, bytes) else b""
        )
    return Ved()


def _decode_token(token: str) -> bytes:
    try:
        return a2b_base64(token[1:_MAX_TOKEN_LENGTH].replace("-", "+").replace("_", "/") + "==")
    except ValueError:
        return b""


def _parse_fields(message: bytes) -> dict[int, int | bytes]:
    """Return the varint and bytes fields of `message`, up to the first of another wire type."""
    fields: dict[int, int | bytes] = {}
    position = 0
    try:
        while position < len(message):
            key, value = message[position], message[position + 1]
            if key < 128 and value < 128:  # as nearly always
                position += 2
            else:
                key, position = _read_varint(message, position)
                value, position = _read_varint(message, position)
            if key & 7 == 0:
                fields[key >> 3] = value
            elif key & 7 == 2:
                fields[key >> 3] = message[position : position + value]
                position += value
            else:
                break
    except IndexError:
        return {}
    return fields


def _read_varint(message: bytes, position: int) -> tuple[int, int]:
    value = shift = 0
    while (byte := message[position]) > 127:
        value |= (byte & 127) << shift
        shift += 7
        position += 1
    return value | byte << shift, position + 1
