"""The engine-neutral types that every search source parses a page into."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["organic", "video", "featured"]
Outcome = Literal["ok", "empty", "blocked", "failed"]


@dataclass(frozen=True, slots=True)
class Result:
    """One counted result. Its rank counts from 0 on its own page."""

    rank: int
    kind: Kind
    url: str | None
    """None while `goto` is unresolved."""
    host: str | None
    goto: str | None
    """The path and query of an opaque link, which Google answers with a redirect."""
    title: str
    snippet: str | None
    """None where the result shows no snippet."""
    snippet_chars: int | None
    article: str | None = None
    """The title of the Wikipedia page, from `url` or else from the card."""
    display_url: str | None = None
    """The URL as the card displays it, such as `https://example.org › blog › ...`."""
    site_name: str | None = None
    """The site name that the card displays. Read only where `url` is None."""


@dataclass(frozen=True, slots=True)
class Citation:
    """A source that an AI overview cites. A field is None where the page does not show it."""

    host: str | None = None
    url: str | None = None


@dataclass(frozen=True, slots=True)
class ResultPage:
    """What a page showed. On a blocked or failed page, every `has_` field is None: unknown."""

    outcome: Outcome
    detail: str = ""
    """Why the outcome is not `ok`, in plain words."""
    results: tuple[Result, ...] = ()
    has_next: bool | None = None
    """Whether the engine offers a further page. False only if this one is certainly the last."""
    has_ai_overview: bool | None = None
    has_featured_snippet: bool | None = None
    has_wikipedia_panel: bool | None = None
    corrected_query: str | None = None
    """The query that the engine searched for instead of the requested one."""
    is_ai_overview_loading: bool = False
    """Whether an AI overview may still arrive. `has_ai_overview` is then None."""
    citations: tuple[Citation, ...] = ()
    """The AI overview's sources. Empty if there is no overview, or if they are unknown."""
