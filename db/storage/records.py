"""The records that the crawler and the importers pass to the database."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from rankdrift.core.json_codec import encode_json

Outcome = Literal["ok", "empty", "blocked", "failed"]
MissState = Literal["absent", "unknown", "blocked", "failed"]


@dataclass(frozen=True, slots=True)
class Fetch:
    """One HTTP response, or the error of a request that got none."""

    url: str
    fetched_at: str
    status: int | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None
    error: str | None = None
    step: str = ""


@dataclass(frozen=True, slots=True)
class Parse:
    """A parser's result for one observation.

    `rows` maps a table name to its rows, without `parse_id`. A named tuple's fields are column
    names; a plain tuple has the table's column order.
    """

    outcome: Outcome
    rows: Mapping[str, Sequence[tuple[Any, ...]]] = field(default_factory=dict)
    detail: str | None = None
    permanent: bool = False

    def compute_digest(self) -> str:
        """Return the hexadecimal SHA-256 digest of `outcome` and the non-empty `rows`."""
        rows = {table: table_rows for table, table_rows in self.rows.items() if table_rows}
        content = encode_json([self.outcome, rows], sort_keys=True)
        return sha256(content).hexdigest()


@dataclass(slots=True)
class Observation:
    """One unit of collection, such as a search or a chart week, with its fetches in order."""

    kind: str
    source: str
    subject: str
    context: dict[str, Any]
    observed_at: str
    fetches: list[Fetch] = field(default_factory=list)

    def get_responses(self) -> dict[str, Fetch]:
        """Return the last fetch of each step, which follows any retries and redirects."""
        return {fetch.step: fetch for fetch in self.fetches}


class ChartRow(NamedTuple):
    """A row of `chart_rows`."""

    seq: int
    chart: str
    week_start: str
    chart_rank: int
    title: str
    sales: int
    isbn: str | None
    released_on: str | None


class SearchRow(NamedTuple):
    """A row of `search_rows`."""

    seq: int
    query: str
    language: str
    country: str
    device: str
    source: str
    observed_at: str
    depth: int
    result_count: int
    miss_state: MissState
    has_ai_overview: bool | None = None
    has_featured_snippet: bool | None = None
    has_wikipedia_panel: bool | None = None


class HitRow(NamedTuple):
    """A row of the view `hit_rows`, which `save_rows` encodes."""

    search_seq: int
    rank: int
    kind: str
    host: str | None
    article: str | None
    snippet_chars: int | None
    url: str | None
    title: str | None
    snippet: str | None


class EngineRow(NamedTuple):
    """A row of `engine_rows`.

    A search without one has the engine `infer_engine(source)`, and the location "" (unknown).
    """

    search_seq: int
    engine: str
    location: str = ""


class CorrectionRow(NamedTuple):
    """A row of `correction_rows`."""

    search_seq: int
    corrected_query: str


class CardRow(NamedTuple):
    """A row of `card_rows`."""

    search_seq: int
    rank: int
    display_url: str | None
    site_name: str | None
