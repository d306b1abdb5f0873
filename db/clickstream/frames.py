"""Referrals, searches and views as DataFrames."""

from collections.abc import Iterable
from itertools import batched
from typing import NamedTuple

lazy import pandas as pd

from rankdrift.db.clickstream.searches import (
    ArticleSearch,
    read_article_searches,
    read_work_articles,
)
from rankdrift.db.reading import Reading
from rankdrift.db.storage.decisions import read_decisions

_COUNT_TYPES = dict.fromkeys(("search_referrals", "link_referrals", "other_referrals"), float)
_FEATURE_TYPES = dict.fromkeys(("search_rank", "snippet_chars", "has_ai_overview"), float)
_MAX_PARAMETER_COUNT = 10_000


class ReferralHistory(NamedTuple):
    """The arguments of `rankdrift.analysis.referrals.pair_months`."""

    searches: "pd.DataFrame"  # noqa: UP037
    referrals: "pd.DataFrame"  # noqa: UP037


def read_referral_history(reading: Reading) -> ReferralHistory:
    """Read the searches and monthly referrals of the study's articles.

    Args:
        reading: The open database or snapshot.

    Returns:
        The searches on the study's engine, without suspect or inconclusive ones, and the rows of
        `monthly_referrals` for their articles.

    Example:
        ::

            with reading("rankdrift.db") as data:
                searches, referrals = read_referral_history(data)
    """
    rows = read_article_searches(reading.connection)
    searches = pd.DataFrame(rows, columns=list(ArticleSearch._fields))
    searches = searches.astype(dict.fromkeys(ArticleSearch._fields, "str") | _FEATURE_TYPES)
    return ReferralHistory(searches, read_referrals(reading, {row.article for row in rows}))


def read_referrals(reading: Reading, articles: Iterable[str]) -> pd.DataFrame:
    """Return the rows of `monthly_referrals` for `articles`, ordered by article and month."""
    # Unlike a subquery, a list of parameters lets SQLite look each title up in the index.
    rows = [
        row
        for batch in batched(sorted(set(articles)), _MAX_PARAMETER_COUNT, strict=False)
        for row in reading.connection.execute(
            f"""select * from monthly_referrals where article in ({", ".join("?" * len(batch))})
            order by article, month""",
            batch,
        )
    ]
    types = {"article": "str", "month": "str", **_COUNT_TYPES}
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def read_work_views(reading: Reading) -> pd.DataFrame:
    """Return work, article, start, day and views for each known day of each work's weeks."""
    articles, windows = (
        read_work_articles(reading.connection),
        read_decisions(reading.connection, "volume"),
    )
    works = reading.read_frame("select work, article, start from works where article is not null")
    views = works.merge(reading.read_frame("select * from daily_views"), on="article")
    first, last = (
        views["work"].map({work: window[key] for work, window in windows.items()}).astype("str")
        for key in ("first_day", "last_day")
    )
    views = views[views["day"].astype("str").between(first, last)]
    return views.assign(article=views["work"].map(articles)).sort_values(["work", "day"])


def has_sales_source(reading: Reading) -> bool:
    """Return whether any sales have been imported, or any chart week has been requested."""
    query = "select exists (select 1 from live_parses where kind in ('sales', 'chart'))"
    return bool(reading.connection.execute(query).fetchone()[0])
