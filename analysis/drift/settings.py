"""Default settings of the drift analysis. Importing this module loads neither NumPy nor pandas."""

from dataclasses import dataclass
from datetime import date

DEFAULT_TARGET = "wikipedia.org"
"""The target of a query that has neither a tracked target nor an article."""
DEFAULT_ROW_LIMIT = 20
"""The maximum number of rows in each table of the text summary."""


@dataclass(frozen=True)
class DriftSettings:
    """The options of `rankdrift drift` that affect its result, as recorded in its provenance."""

    target: str | None = None
    queries: tuple[str, ...] = ()
    since: date | None = None
    until: date | None = None

    def to_dict(self) -> dict[str, object]:
        """Return the settings by field name, with `queries` as a list."""
        return {**vars(self), "queries": list(self.queries)}
