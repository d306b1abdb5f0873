"""Parse errors, and the check that a response has a usable body."""

from typing import Literal

from rankdrift.db.storage.records import Fetch, Parse

_BLOCK_STATUSES = (401, 403, 429)


class ParseError(Exception):
    """The message is stored as the parse's detail."""

    def __init__(self, detail: str, outcome: Literal["blocked", "failed"] = "failed") -> None:
        super().__init__(detail)
        self.outcome = outcome

    def to_parse(self) -> Parse:
        return Parse(self.outcome, detail=str(self))


def to_parse_error(error: Exception) -> ParseError:
    """Convert `error`. Any other exception in a parser means an unexpected response format."""
    if isinstance(error, ParseError):
        return error
    detail = f"the response is not in the expected form ({type(error).__name__}: {error})"
    return ParseError(detail[:300])


def get_body(fetch: Fetch) -> bytes:
    """Return the body of an HTTP 200 response. Raise ParseError for any other `fetch`."""
    if fetch.error or fetch.body is None:
        raise ParseError(fetch.error or "no response")
    if fetch.status != 200:
        is_text = not fetch.body.lstrip().startswith((b"<", b"{"))
        excerpt = " ".join(fetch.body[:200].decode(errors="replace").split()) if is_text else ""
        detail = f"HTTP {fetch.status}{excerpt and ': '}{excerpt}"
        raise ParseError(detail, "blocked" if fetch.status in _BLOCK_STATUSES else "failed")
    return fetch.body
