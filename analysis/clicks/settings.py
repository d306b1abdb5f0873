"""Default settings of the click-graph analysis. Importing this module does not load numpy."""

from dataclasses import asdict, dataclass
from typing import Literal

Level = Literal["item", "category"]

DEFAULT_LEVEL: Level = "item"
DEFAULT_DAMPING = 0.85
DEFAULT_MEMORY_MB = 512
DEFAULT_SEED = 0
DEFAULT_TOP = 10


@dataclass(frozen=True, kw_only=True)
class GraphSettings:
    """The settings that are recorded with a `graph` analysis, one field per command option."""

    depth: int | None = None
    level: Level = DEFAULT_LEVEL
    damping: float = DEFAULT_DAMPING
    since: str | None = None
    until: str | None = None
    log: str | None = None
    scores_only: bool = False
    top: int = DEFAULT_TOP
    explain: str | None = None
    explain_user: str | None = None
    compare: str | None = None

    def to_dict(self) -> dict[str, object]:
        """Return the settings by field name, as they are stored in the provenance."""
        return asdict(self)
