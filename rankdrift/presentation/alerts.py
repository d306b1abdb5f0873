"""The text of alerts."""

import re
from typing import Any

import pandas as pd

from rankdrift.presentation.positions import format_position
from rankdrift.presentation.search_console import format_click_change, format_series_label

_MAX_TEXT_LENGTH = 300


def _sanitize_text(text: str) -> str:
    """Return outside `text` as one bounded line that triggers no mention or markup in a chat."""
    line = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())
    line = line if len(line) <= _MAX_TEXT_LENGTH else f"{line[:_MAX_TEXT_LENGTH]}…"
    return re.sub(r"[@<]|\](?=\()", "\\g<0>\u200b", line)


def _format_subject(row: Any) -> str:
    return _sanitize_text(f"{format_series_label(row)}, from {row.source}")


def format_shift_alert(shift: Any) -> str:
    """Return the alert for a row of `shifts`."""
    has_estimate = pd.notna(getattr(shift, "clicks_change", None))
    return (
        f"Lasting shift: {_format_subject(shift)}, {'fell' if shift.change > 0 else 'climbed'} "
        f"from position {format_position(shift.rank_before)} to "
        f"{format_position(shift.rank_after)} on {shift.date:%Y-%m-%d}."
        + (f" It {format_click_change(shift)}." if has_estimate else "")
    )


def format_exit_alert(crossing: Any) -> str:
    """Return the alert for an exit in `crossings`."""
    return (
        f"Exit: {_format_subject(crossing)}, has been absent from the top {crossing.depth} since "
        f"{crossing.date:%Y-%m-%d}. Its last position was {format_position(crossing.rank)}."
    )


def format_outage_alert(source: str, cause: str, day: object) -> str:
    """Return the alert for a `source` that stopped working on `day`."""
    return f"Source stopped working: {source}, on {day}: {_sanitize_text(cause).rstrip('.')}."
