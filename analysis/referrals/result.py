"""The result of the referrals analysis."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from rankdrift.core.months import to_month_number
from rankdrift.presentation import referrals as presentation
from rankdrift.presentation.notebook import NotebookDisplay
from rankdrift.presentation.tables import to_records


@dataclass(frozen=True, kw_only=True)
class ReferralEvidence:
    """One feature's effect on log(search_referrals / link_referrals), with its 95% interval."""

    effect: float | None = None
    low: float | None = None
    high: float | None = None
    design: str | None = None
    """`within` or `between` articles."""
    row_count: int
    article_count: int
    controls: tuple[str, ...]
    """The other features in this fit."""
    reason: str | None = None
    """Why there is no estimate."""

    @property
    def verdict(self) -> str:
        """`evidence` (of either sign), `no evidence` or `too little data`."""
        if self.low is None or self.high is None:
            return "too little data"
        return "no evidence" if self.low <= 0 <= self.high else "evidence"

    def to_dict(self) -> dict[str, Any]:
        """Return the fields and the verdict."""
        return {"verdict": self.verdict, **asdict(self), "controls": list(self.controls)}


@dataclass(frozen=True, eq=False)
class ReferralRegression(NotebookDisplay):
    """The result of `regress_referrals`."""

    evidence: dict[str, ReferralEvidence]
    """By feature: `rank`, `snippet` and `ai_overview`."""
    rows: pd.DataFrame
    """One row per article and month. `left_out` is the reason if no fit uses the row."""

    @property
    def used_rows(self) -> pd.DataFrame:
        """The rows that have a rank and both counts."""
        return self.rows[self.rows["left_out"].isna()]

    @property
    def gap_months(self) -> int:
        """The largest distance between a row's month of searches and its month of referrals."""
        pairs = self.used_rows[["month", "search_month"]].drop_duplicates().to_numpy()
        gaps = [to_month_number(a) - to_month_number(b) for a, b in pairs if a != b]
        return max(map(abs, gaps), default=0)

    def findings(self) -> list[str]:
        """Return the verdict on each feature, in plain words."""
        return presentation.format_findings(self)

    def summary(self) -> str:
        """Return the findings, the estimates and their limits as plain text."""
        return presentation.format_summary(self)

    def to_frame(self) -> pd.DataFrame:
        """Return `rows`, which `--csv` writes and `regress_referrals` accepts."""
        return self.rows

    def to_dict(self) -> dict[str, Any]:
        """Return the evidence, findings and rows as JSON-serializable values."""
        return {
            "evidence": {name: evidence.to_dict() for name, evidence in self.evidence.items()},
            "findings": self.findings(),
            "limits": list(presentation.LIMITS),
            "gap_months": self.gap_months,
            "rank_counts_from": 0,
            "rows": to_records(self.rows),
        }
