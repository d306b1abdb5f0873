"""The drift of Search Console's mean positions, alone or with the drift of result lists."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from rankdrift.analysis.drift.click_curve import ClickCurve
from rankdrift.analysis.drift.periods import MIN_CHANGE
from rankdrift.analysis.drift.result import Drift, to_json_records, to_nested_records
from rankdrift.analysis.drift.settings import DEFAULT_ROW_LIMIT
from rankdrift.analysis.drift.targets import SERIES_KEYS
from rankdrift.presentation.notebook import NotebookDisplay
from rankdrift.presentation.search_console import format_findings, format_summary

_POINT_KEYS = ["date", "state", "rank", "position", "clicks", "impressions"]
_LIST_RESULT_KEYS = (
    *("series", "targets", "movers", "crossings", "shifts", "lists", "domains", "gainers"),
    *("visibility", "suspect_lists", "corrected_queries", "findings"),
)


@dataclass(frozen=True, eq=False)
class PerformanceDrift(NotebookDisplay):
    """The frames that `analyze_performance` returns, with the columns of those in `Drift`."""

    series: pd.DataFrame
    """One row for each site, query, page, country, device, appearance, search type and filter."""
    points: pd.DataFrame
    """One row for each series and day with impressions."""
    shifts: pd.DataFrame
    """Lasting shifts, with clicks_per_day, clicks_change and click_days."""
    curves: list[ClickCurve]
    tracked_shifts: pd.DataFrame | None = None
    """`Drift.shifts` with the same three columns."""
    row_limit: int = DEFAULT_ROW_LIMIT

    @property
    def movers(self) -> pd.DataFrame:
        """The series that moved between their first and last periods, most impressions first."""
        changed = self.series[self.series["period_change"].abs() >= MIN_CHANGE]
        return changed.sort_values("impressions", ascending=False, kind="stable")

    def findings(self) -> list[str]:
        """Return the main results, as sentences."""
        return format_findings(self)

    def summary(self) -> str:
        """Return the findings and the tables as plain text."""
        return format_summary(self)


@dataclass(frozen=True, eq=False)
class CombinedDrift:
    """The output of `rankdrift drift` for a database with Search Console's rows."""

    tracked: Drift | None
    performance: PerformanceDrift

    @property
    def series(self) -> pd.DataFrame:
        """The series of the result lists, then those of Search Console."""
        return self._append_rows(self.tracked and self.tracked.series, self.performance.series)

    @property
    def shifts(self) -> pd.DataFrame:
        """The lasting shifts of all series."""
        return self._append_rows(self.performance.tracked_shifts, self.performance.shifts)

    @property
    def crossings(self) -> pd.DataFrame:
        """The entries and exits, which only result lists have."""
        return self.tracked.crossings if self.tracked else pd.DataFrame()

    @property
    def domains(self) -> pd.DataFrame:
        """The shares of visibility, which only result lists have."""
        return self.tracked.domains if self.tracked else pd.DataFrame()

    def summary(self) -> str:
        """Return the summary of the result lists, then that of Search Console."""
        return "\n\n".join(
            result.summary() for result in (self.tracked, self.performance) if result
        )

    def to_frame(self) -> pd.DataFrame:
        """Return the points of all series."""
        keys = [*SERIES_KEYS, "site", "appearance", "search_type", "filters"]
        points = self.performance.series[["series", *keys]].merge(self.performance.points)
        return self._append_rows(self.tracked and self.tracked.to_frame(), points)

    def to_dict(self) -> dict[str, Any]:
        """Return `Drift.to_dict` with Search Console's rows appended, and `ctr_curves`."""
        performance = self.performance
        output: dict[str, Any] = {"rank_counts_from": 0, "suspect_list_count": 0}
        output |= {key: [] for key in _LIST_RESULT_KEYS}
        if self.tracked and performance.tracked_shifts is not None:
            output = replace(self.tracked, shifts=performance.tracked_shifts).to_dict()
        series, points, movers, shifts = map(
            self._renumber_series,
            (performance.series, performance.points, performance.movers, performance.shifts),
        )
        output["findings"] += performance.findings()
        output["series"] += to_nested_records(series, "series", "points", points, _POINT_KEYS)
        output["movers"] += to_json_records(movers)
        output["shifts"] += to_json_records(shifts)
        output["ctr_curves"] = [
            vars(curve) | {"rates": to_json_records(curve.rates)} for curve in performance.curves
        ]
        return output

    def _append_rows(self, tracked_rows: pd.DataFrame | None, rows: pd.DataFrame) -> pd.DataFrame:
        frames = [
            frame for frame in (tracked_rows, self._renumber_series(rows)) if frame is not None
        ]
        # An empty frame would change the types of the other's columns.
        return pd.concat([frame for frame in frames if len(frame)] or frames, ignore_index=True)

    def _renumber_series(self, rows: pd.DataFrame) -> pd.DataFrame:
        offset = len(self.tracked.series) if self.tracked else 0
        return rows.assign(series=rows["series"] + offset)
