"""The regression of search referrals per link referral on the features of a search result."""

from typing import Any

import numpy as np
import pandas as pd

from rankdrift.analysis.referrals.fit import estimate_effect
from rankdrift.analysis.referrals.result import ReferralEvidence, ReferralRegression
from rankdrift.analysis.referrals.sample import (
    COUNT_COLUMNS,
    FEATURE_COLUMNS,
    KEYS,
    build_rows,
    to_regressors,
)

MIN_ARTICLE_COUNT = 15
_MIN_CHANGING_COUNT = 10
"""The `within` design needs this many articles whose feature changes by `_MIN_CHANGE`."""
_MIN_CHANGE = 0.05
_MIN_DIFFERING_COUNT = 5
"""The `between` design needs this many articles that differ from the commonest value."""
_MIN_CONTROL_SHARE = 0.9
"""A feature that is known in fewer of the rows is not a control, so that it drops none."""


def regress_referrals(frame: pd.DataFrame) -> ReferralRegression:
    """Estimate the effect of rank, snippet length and AI overviews on visits from search.

    The model is log(search_referrals / link_referrals) ~ log(r + 1) + log l + AI overview + month.
    A feature's design is `within`, which adds article effects, if it changes in at least 10
    articles, and `between` otherwise.

    Args:
        frame: The columns article, month, search_referrals, link_referrals and search_rank (from
            0), and optionally snippet_chars and has_ai_overview. An article may have one row per
            month, or one per search with the month's referrals repeated.

    Returns:
        Each feature's effect with its 95% interval, and the rows.

    Raises:
        InputError: A column is missing or invalid.

    Example:
        >>> frame = pd.DataFrame({"article": range(20), "search_rank": [0, 1, 2, 3] * 5})
        >>> visits = (1000 + frame["article"]) / (frame["search_rank"] + 1) ** 0.3
        >>> frame = frame.assign(month="2024-10", search_referrals=visits, link_referrals=500)
        >>> round(regress_referrals(frame).to_dict()["evidence"]["rank"]["effect"], 1)
        -0.3
    """
    rows = build_rows(frame)
    rows["left_out"] = pd.Series(index=rows.index, dtype="str")
    rows.loc[~(rows[COUNT_COLUMNS] > 0).all(axis="columns"), "left_out"] = "no count"
    rows.loc[rows["search_rank"].isna(), "left_out"] = "no rank"
    used = rows[rows["left_out"].isna()]
    evidence = {feature: _estimate_feature(used, feature) for feature in FEATURE_COLUMNS}
    return ReferralRegression(evidence, rows)


def _estimate_feature(rows: pd.DataFrame, feature: str) -> ReferralEvidence:
    known = to_regressors(rows).dropna(subset=[feature])
    controls = [
        name
        for name in FEATURE_COLUMNS
        if name != feature
        and known[name].notna().mean() >= _MIN_CONTROL_SHARE
        and known[name].nunique() > 1
    ]
    regressors = known[[feature, *controls]].dropna()
    rows = rows.loc[regressors.index]
    values = regressors[feature].round(9)
    by_article = values.groupby(rows["article"])
    article_count = by_article.ngroups
    sample: dict[str, Any] = {
        "row_count": len(rows),
        "article_count": article_count,
        "controls": tuple(controls),
    }
    if article_count < MIN_ARTICLE_COUNT:
        reason = f"it is known for {article_count} of the {MIN_ARTICLE_COUNT} articles needed"
        return ReferralEvidence(**sample, reason=reason)

    changing_count = int((by_article.max() - by_article.min() >= _MIN_CHANGE).sum())
    differing_count = rows["article"][values != values.mode().iloc[0]].nunique()
    designs = {}
    if changing_count >= _MIN_CHANGING_COUNT:
        designs["within"] = changing_count - 1
    if differing_count >= _MIN_DIFFERING_COUNT:
        designs["between"] = article_count - 1
    outcome = np.log(rows["search_referrals"] / rows["link_referrals"])
    for design, degrees_of_freedom in designs.items():
        if estimate := estimate_effect(
            outcome,
            regressors,
            rows[KEYS],
            is_within=design == "within",
            degrees_of_freedom=degrees_of_freedom,
        ):
            return ReferralEvidence(**sample, **estimate._asdict(), design=design)
    reason = (
        "it cannot be separated from the month and the other features"
        if designs
        else f"fewer than {_MIN_DIFFERING_COUNT} articles differ from the rest"
    )
    return ReferralEvidence(**sample, reason=reason)
