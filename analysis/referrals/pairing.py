"""Pair each article's searches with its monthly referrals."""

import pandas as pd

from rankdrift.analysis.referrals.regression import MIN_ARTICLE_COUNT
from rankdrift.analysis.referrals.sample import COUNT_COLUMNS, KEYS, average_searches
from rankdrift.core.months import to_month_number


def pair_months(searches: pd.DataFrame, referrals: pd.DataFrame) -> pd.DataFrame:
    """Build the input of `regress_referrals`.

    Searches are paired with the referrals of their own month. If that leaves too few articles, as
    before a study's first month is published, each article's nearest month of searches is paired
    with one month of referrals instead.

    Args:
        searches: One row per search, with article, query, day, search_rank (missing if the article
            is absent), snippet_chars and has_ai_overview.
        referrals: Rows of the view `monthly_referrals`.

    Returns:
        One row per article and month, with the month of its searches in `search_month`.

    Example:
        ::

            with reading("rankdrift.db") as data:
                frame = pair_months(*read_referral_history(data))
    """
    searches = _select_main_queries(searches)
    months = average_searches(searches.assign(month=searches["day"].str[:7]))
    months = months.rename(columns={"month": "search_month"})
    pairs = referrals.merge(months, on="article")
    pairs["gap"] = abs(
        pairs["month"].map(to_month_number).astype(int)
        - pairs["search_month"].map(to_month_number).astype(int)
    )
    pairs["is_usable"] = pairs[["search_rank", *COUNT_COLUMNS]].notna().all(axis="columns")
    selected = pairs[pairs["gap"] == 0]
    article_count = selected["article"][selected["is_usable"]].nunique()
    if article_count < MIN_ARTICLE_COUNT and not pairs.empty:
        nearest = _select_nearest_month(pairs)
        if not article_count or nearest["is_usable"].sum() >= MIN_ARTICLE_COUNT:
            selected = nearest
    return selected.drop(columns=["gap", "is_usable"]).sort_values(KEYS, ignore_index=True)


def _select_nearest_month(pairs: pd.DataFrame) -> pd.DataFrame:
    """Return one pair per article, all in the month with enough usable pairs and the least gap."""
    nearest = pairs.sort_values(["gap", "search_month"]).drop_duplicates(KEYS)
    scores = nearest.groupby("month").agg(usable_count=("is_usable", "sum"), gap=("gap", "mean"))
    scores["usable_count"] = scores["usable_count"].clip(upper=MIN_ARTICLE_COUNT)
    scores = scores.sort_values(["usable_count", "gap", "month"], ascending=[False, True, False])
    return nearest[nearest["month"] == scores.index[0]]


def _select_main_queries(searches: pd.DataFrame) -> pd.DataFrame:
    """Keep one query per article, so that a change of query never looks like a change of rank.

    It is the query that ranks the article in the most months, and then the highest.
    """
    ranked_months = searches["day"].str[:7].where(searches["search_rank"].notna())
    queries = (
        searches.assign(month=ranked_months)
        .groupby(["article", "query"], as_index=False)
        .agg(month_count=("month", "nunique"), rank=("search_rank", "mean"))
        .sort_values(["month_count", "rank", "query"], ascending=[False, True, True])
        .drop_duplicates("article")
    )
    return searches.merge(queries[["article", "query"]])
