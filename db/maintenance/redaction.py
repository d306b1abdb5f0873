"""Removal of credentials from the URLs in an export.

A token cannot be told from other text, so the parts of a chart's URL are kept only if they are
known to be harmless: the host, placeholders, dates, page numbers and short words in the path.
"""

import re
import sqlite3
from typing import Any
from urllib.parse import unquote

from rankdrift.core.json_codec import decode_json
from rankdrift.db.storage.writer import to_json

_REPLACEMENT = "REDACTED"
_URL = re.compile(r"""https?://[^\s"<>]+""", re.IGNORECASE)
_URL_PARTS = re.compile(r"(\w+://)?(?(1)(?:([^/?#]*)@)?([^/?#]*))([^?#]*)(.*)", re.DOTALL)
_PLACEHOLDER = re.compile(r"(\{[^{}]*\})")
_NUMBER = r"\d{1,4}|(?:19|20)\d\d(?:[-_/.]?\d\d){2}"
_HARMLESS_VALUE = re.compile(rf"[-_.]*(?:{_NUMBER}|{_REPLACEMENT})?")
_HARMLESS_SEGMENT = re.compile(
    rf"(?:[a-z]{{0,8}}[-_.]?|(?:page|p|week|w)?[-_.]?(?:{_NUMBER})|{_REPLACEMENT})"
    r"(?:\.[a-z]{2,5})?"
)
_MIN_SECRET_LENGTH = 6  # a shorter one is not searched for in messages
# Oricon's URLs come from the program, and the others from `chart.url`.
_CHART_IDS = "select id from observations where kind = 'chart' and source != 'oricon'"
_URL_COLUMNS = (
    ("observations", "context", True, f"id in ({_CHART_IDS})"),
    ("fetches", "url", False, f"observation_id in ({_CHART_IDS})"),
    ("fetches", "headers", True, f"observation_id in ({_CHART_IDS})"),
    ("fetches", "error", False, f"observation_id in ({_CHART_IDS})"),
    ("parses", "detail", False, f"observation_id in ({_CHART_IDS})"),
)


class UrlRedactor:
    """Redacts URLs, and then also replaces what it removed from them in messages."""

    def __init__(self) -> None:
        self._secrets: set[str] = set()

    def redact_url(self, url: str) -> str:
        """Return `url`, which may be relative or have placeholders, without possible tokens."""
        match = _URL_PARTS.fullmatch(url)
        assert match is not None
        scheme, user_info, host, path, parameters = match.groups("")
        self._secrets.add(user_info.partition(":")[2] or user_info)
        segments = re.split(r"/(?![^{}]*\})", path)  # a placeholder's format can have slashes
        path = "/".join(self._redact_part(segment, _HARMLESS_SEGMENT) for segment in segments)
        parameters = re.sub(
            r"([?&#](?:[\w.\[\]-]{1,24}=(?![=&#]|$))?)([^&#]*)",
            lambda pair: pair[1] + self._redact_part(pair[2], _HARMLESS_VALUE),
            parameters,
        )
        return f"{scheme}{host}{path}{parameters}"

    def redact_value(self, value: Any, key: str = "") -> Any:
        """Return a JSON value or message without tokens. `key` is the name of its field."""
        if isinstance(value, dict):
            return {name: self.redact_value(item, name) for name, item in value.items()}
        if not isinstance(value, str) or key not in ("url", "Location", "error", "detail"):
            return value
        if key in ("url", "Location"):
            return self.redact_url(value)
        value = _URL.sub(lambda match: self.redact_url(match[0]), value)
        for secret in sorted(self._secrets, key=len, reverse=True):
            if len(secret) >= _MIN_SECRET_LENGTH:
                value = value.replace(secret, _REPLACEMENT).replace(unquote(secret), _REPLACEMENT)
        return value

    def _redact_part(self, part: str, harmless: re.Pattern[str]) -> str:
        pieces = _PLACEHOLDER.split(part)
        for index in range(0, len(pieces), 2):
            if not harmless.fullmatch(pieces[index]):
                self._secrets.add(pieces[index])
                pieces[index] = _REPLACEMENT
        return "".join(pieces)


def redact_urls(connection: sqlite3.Connection) -> None:
    """Redact every stored form of `chart.url`, and the user name and password of any request.

    Args:
        connection: The export, with `suspend_append_only` in effect.
    """
    redactor = UrlRedactor()
    for table, column, is_json, condition in (
        ("decisions", "value", True, "kind = 'study'"),
        *_URL_COLUMNS,
    ):
        rows = connection.execute(
            f"select id, {column} from {table} where {condition} and {column} is not null"
        )
        for row_id, text in rows.fetchall():
            if is_json:
                redacted = to_json(redactor.redact_value(decode_json(text)))
            else:
                redacted = redactor.redact_value(text, column)
            if redacted != text:
                statement = f"update {table} set {column} = ? where id = ?"
                connection.execute(statement, [redacted, row_id])
    # `[endpoints]` can also have a user name and password.
    connection.create_function(
        "remove_user_info", 1, lambda text: re.sub(r'(?<=://)[^/?#\s"]*@', "", text)
    )
    for table, column, _, _ in _URL_COLUMNS:
        connection.execute(
            f"update {table} set {column} = remove_user_info({column}) where {column} glob '*://*@*'"
        )
