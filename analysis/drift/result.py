"""The result of the drift analysis."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from rankdrift.analysis.drift.moves import summarize_targets
from rankdrift.analysis.drift.periods import MIN_CHANGE
from rankdrift.analysis.drift.settings import DEFAULT_ROW_LIMIT
from rankdrift.presentation.drift import format_summary
from rankdrift.presentation.drift_findings import format_findings
from rankdrift.presentation.notebook import NotebookDisplay
from rankdrift.presentation.tables import to_records

_MIN_SHARE_GAIN = 0.0005  # A smaller gain is displayed as +0.0 percentage points.
_POINT_KEYS = ["date", "state", "rank", "snippet_chars", "depth", "url", "is_cited"]
_CHANGE_KEYS = ["previous_date", "date", "depth", "overlap", "rbo", "kendall_tau"]


@dataclass(frozen=True, eq=False)
class Drift(NotebookDisplay):
    """The frames that `drift` returns.

    A rank counts from 0 and a position from 1, so a negative change is an improvement. The
    `series` and `list` columns join the frames. docs/drift.md describes every column.
    """

    series: pd.DataFrame
    """One row for each query, target, engine, language, country, location, device and source."""
    crossings: pd.DataFrame
    """Entries and exits."""
    shifts: pd.DataFrame
    """Lasting shifts."""
    lists: pd.DataFrame
    """Each result list's last date against its first, and its mean change from date to date."""
    suspect_lists: pd.DataFrame
    """Searches whose list deviates from its history, and that later searches do not confirm."""
    corrected_queries: pd.DataFrame
    """Searches for which Google substituted another query."""
    domains: pd.DataFrame
    """Each domain's share of visibility in the first and last periods, largest first."""
    noise_prior: tuple[float, ...]
    """The distribution of the noise's correlation that the shifts were tested against."""
    _build_points: Callable[[], pd.DataFrame] = field(repr=False)
    _build_list_changes: Callable[[], pd.DataFrame] = field(repr=False)
    _build_visibility: Callable[[], pd.DataFrame] = field(repr=False)
    row_limit: int = DEFAULT_ROW_LIMIT
    """The maximum number of rows in each table of `summary()`."""

    @cached_property
    def points(self) -> pd.DataFrame:
        """One row for each series and day with a search."""
        return self._build_points()

    @cached_property
    def list_changes(self) -> pd.DataFrame:
        """Each result list compared with that of the previous date."""
        return self._build_list_changes()

    @cached_property
    def visibility(self) -> pd.DataFrame:
        """The leading domains' shares of visibility on each date."""
        return self._build_visibility()

    @cached_property
    def targets(self) -> pd.DataFrame:
        """One row of counts for each target."""
        return summarize_targets(self.series)

    @property
    def movers(self) -> pd.DataFrame:
        """The series that moved between their first and last periods, largest move first."""
        changed = self.series[self.series["period_change"].abs() >= MIN_CHANGE]
        order = (-changed["period_change"].abs()).argsort(kind="stable")
        return changed.take(order).reset_index(drop=True)

    @property
    def gainers(self) -> pd.DataFrame:
        """The rows of `domains` that gained at least 0.05 percentage points, largest first."""
        gainers = self.domains[self.domains["change"] >= _MIN_SHARE_GAIN]
        return gainers.sort_values("change", ascending=False, kind="stable", ignore_index=True)

    def findings(self) -> list[str]:
        """Return the main results, as sentences."""
        return format_findings(self)

    def summary(self) -> str:
        """Return the findings and the tables as plain text."""
        return format_summary(self)

    def to_frame(self) -> pd.DataFrame:
        """Return `points`, which `--csv` writes."""
        return self.points

    def to_dict(self) -> dict[str, Any]:
        """Return the findings and every frame as JSON-serializable values."""
        return {
            "rank_counts_from": 0,
            "findings": self.findings(),
            "series": to_nested_records(self.series, "series", "points", self.points, _POINT_KEYS),
            "targets": to_json_records(self.targets),
            "movers": to_json_records(self.movers),
            "crossings": to_json_records(self.crossings),
            "shifts": to_json_records(self.shifts),
            "lists": to_nested_records(
                self.lists, "list", "changes", self.list_changes, _CHANGE_KEYS
            ),
            "domains": to_json_records(self.domains),
            "gainers": to_json_records(self.gainers),
            "visibility": to_json_records(self.visibility),
            "suspect_list_count": len(self.suspect_lists),
            "suspect_lists": to_json_records(self.suspect_lists),
            "corrected_queries": to_json_records(self.corrected_queries),
        }


def to_nested_records(
    parents: pd.DataFrame, key: str, name: str, children: pd.DataFrame, columns: list[str]
) -> list[dict[str, Any]]:
    """Return the records of `parents`, each with its `children` (sorted by `key`) in `name`."""
    rows = to_json_records(children[columns])
    starts = np.searchsorted(children[key], parents[key]).tolist()
    spans = pairwise([*starts, len(rows)])
    return [
        {**parent, name: rows[start:end]}
        for parent, (start, end) in zip(to_json_records(parents), spans, strict=True)
    ]


def to_json_records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the rows of `frame` as built-in values, with dates as ISO 8601 text."""
    dates = {
        str(name): column.astype("category").cat.rename_categories(
            lambda day: day.date().isoformat()
        )
        for name, column in frame.select_dtypes("datetime").items()
    }
    # Categorical columns share one Python string between equal cells.
    text_dtypes = dict.fromkeys(frame.select_dtypes("str"), "category")
    return to_records(frame.astype(text_dtypes).assign(**dates))
