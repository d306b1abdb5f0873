"""Selection of the rows that the models use, with the reason for each exclusion."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rankdrift.analysis.sales.panel import FEATURES
from rankdrift.errors import InputError
from rankdrift.presentation.text import format_count

MIN_WORKS = 3  # one each for testing, selecting c and fitting

# A row takes the first reason that applies.
EXCLUSION_REASONS = {
    "excluded": "excluded by request",
    "not_collected": "sales not collected",
    "no_views": "views unknown or incomplete",
    "absent": "article absent from the results, so it has no rank",
    "search_failed": "search blocked, failed or not read deep enough",
    "no_rank": "no search rank near enough",
    "no_snippet": "snippet length unknown",
    "below_cutoff": "below the chart's cut-off",
}


@dataclass(frozen=True)
class Sample:
    rows: pd.DataFrame  # sales, views and every feature known
    censored: pd.DataFrame  # like `rows`, but sales are only known to be below `cutoff`
    left_out: pd.DataFrame  # work, week, reason: everything not in `rows`
    features: tuple[str, ...]
    skipped: dict[str, str]  # the reason for each feature that is not used
    controls: tuple[str, ...] = ()  # covariates of the log model; see `read_controls`


def select_sample(
    panel: pd.DataFrame, without: Collection[str] = (), controls: Collection[str] = ()
) -> Sample:
    """Select one set of rows for all models from the output of `mark_excluded_rows`."""
    if unknown := set(without) - set(FEATURES):
        raise InputError(f"Invalid without={min(unknown)!r}; expected 'rank' or 'snippet'.")
    usable = ~panel["excluded"] & panel["sales"].notna() & panel["views"].notna()
    if panel["work"][usable].nunique() < MIN_WORKS:
        raise InputError(_describe_insufficient_data(panel[~panel["excluded"]]))
    features, skipped = [], {}
    for feature, column in FEATURES.items():
        has_feature = usable & panel[column].notna()
        if feature in without:
            skipped[feature] = "it was left out by request"
        elif not has_feature.any():
            skipped[feature] = "no work with sales has one"
        elif panel["work"][has_feature].nunique() < MIN_WORKS:
            skipped[feature] = f"fewer than {MIN_WORKS} works with sales have one"
        else:
            features.append(feature)
            usable = has_feature
    reason = _classify_excluded_rows(panel, features)
    return Sample(
        rows=panel[usable].reset_index(drop=True),
        censored=panel[reason == "below_cutoff"].reset_index(drop=True),
        left_out=panel[["work", "week"]].assign(reason=reason)[~usable].reset_index(drop=True),
        features=tuple(features),
        skipped=skipped,
        controls=tuple(controls),
    )


def describe_left_out_weeks(panel: pd.DataFrame) -> pd.DataFrame:
    """Return work, week and reason (in words) of each row that `regress` leaves out by default.

    Args:
        panel: The output of `validate_panel`. It may have too few works for `regress`.

    Returns:
        The excluded rows.
    """
    rows = panel.assign(excluded=False)
    try:
        left_out = select_sample(rows).left_out
    except InputError:
        left_out = rows[["work", "week"]].assign(reason=_classify_excluded_rows(rows, []))
    return left_out.assign(reason=left_out["reason"].map(EXCLUSION_REASONS)).dropna()


def _classify_excluded_rows(panel: pd.DataFrame, features: list[str]) -> pd.Series:
    unranked = panel["search_rank"].isna() & ("rank" in features)
    masks = {
        "excluded": panel["excluded"],
        "not_collected": panel["sales"].isna() & panel["cutoff"].isna(),
        "no_views": panel["views"].isna(),
        "absent": unranked & panel["search_state"].isin(["absent"]),
        "search_failed": unranked & panel["search_state"].isin(["unknown", "blocked", "failed"]),
        "no_rank": unranked,
        "no_snippet": panel["snippet_chars"].isna() & ("snippet" in features),
        "below_cutoff": panel["sales"].isna(),
    }
    reason_indices = np.select(
        [masks[name] for name in EXCLUSION_REASONS],
        range(len(EXCLUSION_REASONS)),
        len(EXCLUSION_REASONS),
    )
    return pd.Series(
        pd.Categorical.from_codes(reason_indices, [*EXCLUSION_REASONS, ""]), panel.index
    ).astype(str)


def _describe_insufficient_data(panel: pd.DataFrame) -> str:
    has_sales, has_views = panel["sales"].notna(), panel["views"].notna()
    import_hint = "import your own sales with `rankdrift import sales`"
    if not has_sales.any() and panel["cutoff"].notna().any():
        return (
            "No work was on the chart in any of its weeks, so there are no sales to model. "
            f"A top 30 rarely holds an old first volume: {import_hint}. "
            "`rankdrift status` shows whether a chart title is waiting to be matched."
        )
    if not has_sales.any():
        return (
            "No work has sales in any of its weeks. See what is missing with `rankdrift status`, "
            f"or {import_hint}."
        )
    if not has_views.any():
        return (
            "No work has a complete week of Wikipedia views yet. Collect them with "
            "`rankdrift crawl`, and see what is missing with `rankdrift status`."
        )
    work_count = panel["work"][has_sales & has_views].nunique()
    return (
        f"Too little data: a week with both sales and views is known for "
        f"{format_count(work_count, 'work')}, and cross-validation requires at least {MIN_WORKS}. "
        f"See what is missing with `rankdrift status`, add works, or {import_hint}."
    )
