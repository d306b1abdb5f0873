"""The result of `predict`, as frames, text and JSON."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from rankdrift.presentation.notebook import NotebookDisplay
from rankdrift.presentation.sales.prediction import (
    build_prediction_notes,
    format_prediction_summary,
)
from rankdrift.presentation.tables import to_records
from rankdrift.presentation.text import format_count


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(NotebookDisplay):
    """The result of `predict`."""

    # work, week, views, search_rank, snippet_chars, cutoff, predicted, low, high, model,
    # extrapolated, inputs, previous_week, previous_sales; with the order and index of the request
    rows: pd.DataFrame
    # inputs, model, c, nested_rmse, deviance, chosen, works, rows, horizon, given, naive,
    # naive_rmse
    candidates: pd.DataFrame
    level: float
    notes: tuple[str, ...]
    snapshot: str | None = None

    def __repr__(self) -> str:
        return f"<Prediction of {format_count(len(self.rows), 'week')}; see summary()>"

    def to_frame(self) -> pd.DataFrame:
        """Return a copy of `rows`."""
        return self.rows.copy()

    def to_dict(self) -> dict[str, Any]:
        """Return the output of `rankdrift predict --json`, without the provenance."""
        return {
            "level": self.level,
            "predictions": to_records(self.rows),
            "candidates": to_records(self.candidates),
            "notes": build_prediction_notes(self),
        }

    def summary(self) -> str:
        """Return the text that `rankdrift predict` prints."""
        return format_prediction_summary(self)
