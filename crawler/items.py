"""Items. Spiders yield `ObservationItem`, and feeds receive `ResultItem`."""

from dataclasses import dataclass, field
from typing import Any

from rankdrift.db.storage.records import Observation, Outcome, Parse


@dataclass
class ObservationItem:
    """A complete observation with its raw responses. It is stored in one transaction."""

    observation: Observation = field(repr=False)
    parse: Parse = field(repr=False)


@dataclass
class ResultItem:
    """The parsed rows of an observation, without response bodies or request URLs."""

    kind: str
    source: str
    subject: str
    observed_at: str
    outcome: Outcome
    detail: str | None
    rows: dict[str, list[dict[str, Any]]]
    """The rows of each table, by column name."""
