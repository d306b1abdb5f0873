"""The sentences and columns that describe each work's views."""

from rankdrift.presentation.tables import COUNT_FORMAT, Column
from rankdrift.presentation.text import format_count
lazy from rankdrift.analysis.referrals.attention import Attention

TITLE = "Wikipedia views"
WORK_COLUMNS = {
    "work": Column("work"),
    "start": Column("start", "s"),
    "day_count": Column("days known", COUNT_FORMAT),
    "views": Column("views", COUNT_FORMAT),
    "peak_views": Column("peak views a day", COUNT_FORMAT),
    "peak_day": Column("peak, days from start", "d"),
    "search_share": Column("share from search", ".0%"),
    "month_count": Column("months of clickstream", COUNT_FORMAT),
}


def format_findings(result: Attention) -> list[str]:
    """Return the most viewed work, the median peak, and the share of visits from search."""
    works = result.works
    top = works.iloc[0]
    peak_day = int(works["peak_day"].quantile(0.5, interpolation="lower"))
    peak_time = (
        f"{format_count(abs(peak_day), 'day')} {'after' if peak_day > 0 else 'before'} its start"
        if peak_day
        else "on its start date"
    )
    findings = [
        f"Of {format_count(len(works), 'work')} with views, the most viewed is “{top['work']}”: "
        f"{top['views']:,} views in {format_count(top['day_count'], 'day')}.",
        f"The median work's views peak {peak_time}.",
    ]
    shares = works["search_share"].dropna()
    if not shares.empty:
        findings.append(
            f"Search brings {shares.median():.0%} of the median work's visits (from "
            f"{shares.min():.0%} to {shares.max():.0%} over {format_count(len(shares), 'work')})."
        )
    return findings
