"""Each work's views around its start, and its share of visits from search. No rank is needed."""

from dataclasses import dataclass

import pandas as pd

from rankdrift.presentation import attention as presentation
from rankdrift.presentation.notebook import NotebookDisplay

_COUNTS = ["search_referrals", "link_referrals", "other_referrals"]


@dataclass(frozen=True, eq=False)
class Attention(NotebookDisplay):
    """The result of `summarize_attention`."""

    works: pd.DataFrame
    """One row per work, most viewed first."""
    daily_views: pd.DataFrame
    """The columns work, days_from_start and views."""

    def findings(self) -> list[str]:
        """Return the main results, each as one sentence."""
        return presentation.format_findings(self)


def compute_search_share(referrals: pd.DataFrame) -> pd.Series:
    """Return each row's share of counted visits that came from search; NaN if that is unknown."""
    return referrals["search_referrals"] / referrals[_COUNTS].sum(axis="columns")


def summarize_attention(views: pd.DataFrame, referrals: pd.DataFrame) -> Attention:
    """Summarize the views and referrals of each work.

    Args:
        views: The columns work, article, start, day and views, for the known days of each work.
        referrals: Rows of the view `monthly_referrals`.

    Returns:
        Each work's total, peak and share of visits from search, and its daily views.
    """
    offsets = pd.to_datetime(views["day"]) - pd.to_datetime(views["start"])
    daily = views.assign(days_from_start=offsets.dt.days)
    peaks = daily.sort_values(["views", "day"], ascending=[False, True]).drop_duplicates("work")
    works = peaks[["work", "article", "start"]].assign(
        peak_views=peaks["views"], peak_day=peaks["days_from_start"]
    )
    totals = daily.groupby("work")["views"].agg(day_count="size", views="sum")
    by_article = referrals.dropna(subset="search_referrals").groupby("article")
    shares = pd.DataFrame(
        {
            "search_share": compute_search_share(by_article[_COUNTS].sum()),
            "month_count": by_article.size(),
        }
    )
    works = works.join(totals, on="work").join(shares, on="article")
    works = works.sort_values(["views", "work"], ascending=[False, True], ignore_index=True)
    return Attention(works, daily[["work", "days_from_start", "views"]])
