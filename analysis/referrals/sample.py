"""Validate a caller's frame, and reduce it to one row per article and month."""

import numpy as np
import pandas as pd

from rankdrift.analysis.frames import is_blank, require_columns, to_floats
from rankdrift.errors import InputError

KEYS = ["article", "month"]
COUNT_COLUMNS = ["search_referrals", "link_referrals"]
FEATURE_COLUMNS = {
    "rank": "search_rank",
    "snippet": "snippet_chars",
    "ai_overview": "has_ai_overview",
}


def to_regressors(rows: pd.DataFrame) -> pd.DataFrame:
    """Return log(r + 1), log l and the AI overview indicator, with the features as column names."""
    values = rows.reindex(columns=list(FEATURE_COLUMNS.values())).astype(float)
    return pd.DataFrame(
        {
            "rank": np.log1p(values["search_rank"]),
            "snippet": np.log(values["snippet_chars"].where(values["snippet_chars"] > 0)),
            "ai_overview": values["has_ai_overview"],
        }
    )


def average_searches(searches: pd.DataFrame) -> pd.DataFrame:
    """Return each article-month's features, averaged on the model's scale and transformed back.

    Searches without a rank are ignored.
    """
    regressors = to_regressors(searches)
    regressors.loc[regressors["rank"].isna()] = np.nan
    means = regressors.groupby([searches[key] for key in KEYS]).mean()
    values = {
        "search_rank": np.expm1(means["rank"]),
        "snippet_chars": np.exp(means["snippet"]),
        "has_ai_overview": means["ai_overview"],
    }
    return pd.DataFrame(values).round(12).reset_index()


def build_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """Return one row per article and month of `frame`, or raise InputError."""
    require_columns(frame, [*KEYS, *COUNT_COLUMNS, "search_rank"], "table of referrals")
    frame = frame.reset_index(drop=True)
    for key in KEYS:
        if is_blank(frame[key]).any():
            raise InputError(f"The table of referrals has a row without its {key}.")
    rows = pd.DataFrame(
        {"article": frame["article"].astype(str), "month": _to_months(frame["month"])}
    )
    for name in (*COUNT_COLUMNS, *FEATURE_COLUMNS.values()):
        rows[name] = _to_numbers(frame[name], name) if name in frame else np.nan
    rows["search_month"] = _to_months(frame.get("search_month", frame["month"]))
    groups = rows.groupby(KEYS)
    has_conflict = (groups[COUNT_COLUMNS].nunique() > 1).any(axis="columns")
    if has_conflict.any():
        article, month = has_conflict.index[has_conflict][0]
        raise InputError(f"The article {article!r} has rows with different referrals in {month}.")
    counts = groups[["search_month", *COUNT_COLUMNS]].first().reset_index()
    return counts.merge(average_searches(rows), on=KEYS)


def _to_months(cells: pd.Series) -> pd.Series:
    """Return dates and periods as `2024-10`, and any other label as text."""
    return cells.astype(str).str.replace(r"^(\d{4}-\d\d)-\d\d.*", r"\1", regex=True)


def _to_numbers(cells: pd.Series, name: str) -> pd.Series:
    values = to_floats(cells)
    is_flag = name == "has_ai_overview"
    is_valid = np.isfinite(values) & (values >= 0) & (values <= (1 if is_flag else np.inf))
    if (is_invalid := ~is_valid & ~is_blank(cells)).any():
        expected = "a value from 0 to 1" if is_flag else "a number that is not negative"
        value = cells[is_invalid].tolist()[0]
        raise InputError(f"Invalid {name} {value!r}; expected {expected}, or a missing value.")
    return pd.Series(values)
