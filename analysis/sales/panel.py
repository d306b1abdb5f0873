"""Validation and normalization of a caller's panel."""

import numpy as np
import pandas as pd

from rankdrift.analysis.frames import require_columns, to_floats
from rankdrift.analysis.sales.columns import read_numeric_column, read_search_ranks
from rankdrift.core.weeks import compute_week_numbers
from rankdrift.errors import InputError

# The column of each search feature.
FEATURES = {"rank": "search_rank", "snippet": "snippet_chars"}
FEATURE_LABELS = {"rank": "search rank", "snippet": "snippet length"}
SEARCH_COLUMNS = (*FEATURES.values(), "search_state", "search_gap_days")

_NUMERIC_COLUMNS = (
    *("sales", "views", "cutoff", "snippet_chars", "search_gap_days"),
    *("weekly_search_rank", "weekly_snippet_chars", "weekly_search_gap_days"),
)


def validate_panel(panel: pd.DataFrame) -> pd.DataFrame:
    """Return `panel` sorted by work and week, with every column that the analysis reads.

    search_rank and snippet_chars become constant within each work; the weekly_ columns keep the
    value of each week.

    Raises:
        InputError: A required column is absent, a value is invalid, or a week is duplicated.
    """
    require_columns(panel, ["work", "week", "sales", "views"], "panel")
    if panel.empty:
        raise InputError("The panel has no rows.")
    if panel["work"].isna().any():
        raise InputError(f"Row {panel['work'].isna().idxmax()} of the panel has no value for work.")
    rows = panel.assign(
        work=panel["work"].astype(str),
        week=read_numeric_column(_convert_dates_to_weeks(panel), "week", required=True).astype(int),
        search_rank=read_search_ranks(panel),
        search_state=panel.get("search_state"),
        weekly_search_state=panel.get("weekly_search_state"),
        **{name: read_numeric_column(panel, name) for name in _NUMERIC_COLUMNS},
    )
    rows = rows.reset_index(drop=True).sort_values(["work", "week"], ignore_index=True)
    duplicates = rows[rows.duplicated(["work", "week"])]
    if len(duplicates):
        work, week = duplicates.iloc[0][["work", "week"]]
        raise InputError(f"The panel has week {week} of {work!r} more than once.")
    if rows[[f"weekly_{name}" for name in SEARCH_COLUMNS]].isna().all(axis=None):
        rows = rows.assign(**{f"weekly_{name}": rows[name] for name in SEARCH_COLUMNS})
    return _select_middle_search(rows)


def select_weekly_searches(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(**{name: rows[f"weekly_{name}"] for name in SEARCH_COLUMNS})


def count_changing_works(rows: pd.DataFrame, column: str) -> int:
    """Return the number of works with more than one value in `column`."""
    by_work = rows.groupby("work")[column]
    return int((by_work.max() > by_work.min()).sum())


def _convert_dates_to_weeks(panel: pd.DataFrame) -> pd.DataFrame:
    """Convert dates in the week column to week numbers, counted from each work's first date."""
    if not np.isnan(to_floats(panel["week"])).all():
        return panel
    # Use the local date: a daylight saving transition would shorten a week by an hour.
    date_strings = panel["week"].astype(str).str[:10]
    dates = pd.to_datetime(date_strings, format="%Y-%m-%d", errors="coerce")
    if dates.isna().any():
        index = int(dates.isna().argmax())
        raise InputError(
            "week must be a number or a date such as 2024-06-03, "
            f"but row {panel.index[index]} has {panel['week'].iloc[index]}."
        )
    weeks = compute_week_numbers(dates, panel["work"])
    if (is_fractional := weeks % 1 != 0).any():
        index = int(is_fractional.argmax())
        first_date = dates[(panel["work"] == panel["work"].iloc[index]).to_numpy()].min()
        raise InputError(
            f"{date_strings.iloc[index]} and {first_date.date()}, the first week of "
            f"{str(panel['work'].iloc[index])!r}, are not a multiple of 7 days apart."
        )
    return panel.assign(week=weeks)


def _select_middle_search(rows: pd.DataFrame) -> pd.DataFrame:
    """Give each work the non-missing value nearest its middle week; ties take the earlier week."""
    work = pd.factorize(rows["work"])[0]
    weeks = rows["week"].groupby(work)
    distance = (2 * rows["week"] - weeks.transform("min") - weeks.transform("max")).abs()
    order = np.argsort(distance.to_numpy(), kind="stable")
    nearest = rows[list(SEARCH_COLUMNS)].iloc[order].groupby(work[order]).first()
    return rows.assign(**{name: nearest[name].to_numpy()[work] for name in SEARCH_COLUMNS})
