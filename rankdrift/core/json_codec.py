"""JSON encoding and decoding. Stored JSON and parse digests depend on the exact bytes."""

import re
from typing import Any

import msgspec

_EXPONENT = re.compile(rb"e[1-9]\d{1,2}(?:[,\]}]|\Z)")
_STRING_OR_EXPONENT = re.compile(rb'"(?:[^"\\]++|\\.)*+"|(?<=\d)(e)(?=\d)')


def _convert_value(value: Any) -> object:
    """Convert a type that msgspec does not support as a value or as a key."""
    if value is None or isinstance(value, bool):  # only keys get here
        return msgspec.json.encode(value).decode()
    if isinstance(value, str):
        return str.__str__(value)
    if type(value).__module__ != "numpy":
        raise TypeError(f"Type is not JSON serializable: {type(value).__name__}")
    return value.tolist()


_ENCODER = msgspec.json.Encoder(enc_hook=_convert_value)
_SORTING_ENCODER = msgspec.json.Encoder(enc_hook=_convert_value, order="deterministic")
_DECODER = msgspec.json.Decoder()


def encode_json(value: object, *, sort_keys: bool = False) -> bytes:
    """Serialize `value` as compact UTF-8 JSON.

    Args:
        value: Built-in types, dates, dataclasses and NumPy values. NaN becomes null.
        sort_keys: Whether to sort the keys of dictionaries, which must then be strings.

    Returns:
        The JSON text. An exponent always has a sign, as in `1e+16`.
    """
    content = (_SORTING_ENCODER if sort_keys else _ENCODER).encode(value)
    if _EXPONENT.search(content):
        return _STRING_OR_EXPONENT.sub(lambda match: b"e+" if match[1] else match[0], content)
    return content


def decode_json(content: bytes | str) -> Any:
    """Parse a JSON document.

    Args:
        content: The document, as a string or in UTF-8.

    Returns:
        The value, in built-in types.

    Raises:
        ValueError: `content` is not valid JSON, or is nested too deeply.
    """
    try:
        return _DECODER.decode(content)
    except RecursionError:
        raise ValueError("JSON is nested too deeply") from None
