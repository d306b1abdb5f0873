"""One work: its weekly sales, views and ranks, and its monthly referrals."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from markupsafe import Markup

from rankdrift.analysis.charts import to_svg, work_timeline
from rankdrift.analysis.charts.referrals import draw_monthly_referrals
from rankdrift.analysis.drift import drift
from rankdrift.analysis.referrals.attention import compute_search_share
from rankdrift.analysis.sales.panel import validate_panel
from rankdrift.analysis.sales.sample import describe_left_out_weeks
from rankdrift.browse.sites import Site
from rankdrift.browse.summaries import get_work_coverage
from rankdrift.db.clickstream.frames import read_referrals
from rankdrift.db.frames import STUDY_PANEL, read_panel
from rankdrift.db.queries.browsing_pages import (
    LIST_KEYS,
    list_work_panels,
    read_article_views,
    read_work_ranks,
    read_work_weeks,
)
from rankdrift.db.reading import Reading
from rankdrift.db.searches import read_search_history
from rankdrift.errors import InputError
from rankdrift.presentation.estimates import describe_sales_bases
from rankdrift.presentation.tables import to_records


def build_context(site: Site, data: Reading, parameters: Mapping[str, str]) -> dict[str, Any]:
    """Return a work's weeks and timeline chart. Parameters: `work`, `panel`."""
    title = parameters.get("work", "")
    study_coverage = get_work_coverage(site, data).get(title)
    panels = [STUDY_PANEL] * bool(study_coverage) + list_work_panels(data.connection, title)
    panel = parameters.get("panel") or next(iter(panels), "")
    if panel not in panels:
        raise InputError(f"There is no work {title!r}" + (f" in {panel!r}." if panel else "."))
    coverage = study_coverage if panel == STUDY_PANEL else None
    weeks = read_work_weeks(data, panel, title)
    views = read_article_views(data, coverage.article) if coverage and coverage.article else None
    ranks = _read_ranks(data, title, coverage.query) if coverage and coverage.query else None
    missing = coverage.weeks_missing if coverage else ()
    exclusion_reasons = {week: reason for reason, numbers in missing for week in numbers}
    if panel != STUDY_PANEL:
        exclusion_reasons = _get_imported_exclusions(site, data, panel, title)
    return {
        "work": title,
        "panel": panel,
        "panels": panels,
        "coverage": coverage,
        "weeks": to_records(weeks),
        "estimate_notes": describe_sales_bases(set(weeks.get("sales_basis", ()))),
        "exclusion_reasons": exclusion_reasons,
        "chart": None if weeks.empty else Markup(to_svg(work_timeline(weeks, views, ranks))),
        "referrals": _build_referrals(data, coverage.article)
        if coverage and coverage.article
        else None,
    }


def _get_imported_exclusions(site: Site, data: Reading, panel: str, work: str) -> dict[int, str]:
    """Return why `regress` leaves out each week of `work`, which depends on all of `panel`."""
    left_out = site.get_cached(
        ("left_out", panel),
        data,
        lambda: describe_left_out_weeks(validate_panel(read_panel(data, panel))),
    )
    return dict(left_out.loc[left_out["work"] == work, ["week", "reason"]].to_numpy().tolist())


def _build_referrals(data: Reading, article: str) -> dict[str, Any] | None:
    """Return the chart and rows of the article's monthly referrals, or None if it has no month."""
    rows = read_referrals(data, [article])
    if rows.empty:
        return None
    return {
        "chart": Markup(to_svg(draw_monthly_referrals(rows), name="referrals")),
        "months": to_records(rows.assign(search_share=compute_search_share(rows))),
    }


def _read_ranks(data: Reading, title: str, query: str) -> pd.DataFrame:
    """Return the work's rows of `wikipedia_ranks`, with suspect lists in the state `suspect`."""
    ranks = read_work_ranks(data, title, query)
    if len(ranks) < 2:
        return ranks
    keys = ["observed_at", *LIST_KEYS]
    suspects = drift(*read_search_history(data, queries=[query])).suspect_lists
    is_suspect = ranks.set_index(keys).index.isin(suspects.set_index(keys).index)
    return ranks.assign(state=ranks["state"].mask(is_suspect, "suspect"))
