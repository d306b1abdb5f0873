"""The verdict on one feature."""

from dataclasses import dataclass, fields
from typing import Any

from rankdrift.analysis.sales.effects import Effect, Interval
from rankdrift.analysis.sales.permutation import PermutationTest


def to_interval_record(interval: Interval | None, prefix: str = "") -> dict[str, float | None]:
    """Return the keys effect, low and high after `prefix`, with None if `interval` is None."""
    return {prefix + field.name: getattr(interval, field.name, None) for field in fields(Interval)}


@dataclass(frozen=True)
class Evidence:
    """The effect estimate of one feature, and its permutation tests if they were run."""

    feature: str
    estimate: Effect
    pooled: PermutationTest | None = None
    weekly: PermutationTest | None = None

    @property
    def verdict(self) -> str:
        """One of "evidence" (of either sign), "inconclusive", "no evidence", "too little data"."""
        return self.estimate.verdict

    def to_dict(self) -> dict[str, Any]:
        """Return the verdict, both intervals, p-values and reason as one flat record."""
        return {
            "verdict": self.verdict,
            **to_interval_record(self.estimate.interval),
            "permutation_p": self.pooled.p if self.pooled else None,
            "weekly_permutation_p": self.weekly.p if self.weekly else None,
            "reason": self.estimate.reason,
            **to_interval_record(self.estimate.reverse, "reverse_"),
        }

    def get_driver_records(self) -> list[dict[str, Any]]:
        """Return each influential work with the interval and verdict without it."""
        return [
            {"work": work, **to_interval_record(refit.interval), "verdict": refit.verdict}
            for work, refit in self.estimate.drivers
        ]
