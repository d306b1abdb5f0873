"""Search Console's mean positions over time. They are not organic ranks, so they stay separate."""

from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd
lazy import pycountry

from rankdrift.analysis.drift.click_curve import ClickCurve, fit_site_curve
from rankdrift.analysis.drift.history import RANKED, to_dates
from rankdrift.analysis.drift.moves import summarize_series
from rankdrift.analysis.drift.noise import sample_noise_queries
from rankdrift.analysis.drift.performance_result import PerformanceDrift
from rankdrift.analysis.drift.result import Drift
from rankdrift.analysis.drift.settings import DriftSettings
from rankdrift.analysis.drift.shift_clicks import add_click_estimates
from rankdrift.analysis.drift.shifts import MIN_SEARCHES, estimate_noise_prior, find_shifts
from rankdrift.core.engines import DEFAULT_ENGINE
from rankdrift.core.json_codec import encode_json
from rankdrift.core.search_console import DOMAIN_PREFIX, SOURCE_NAME, get_site_host
from rankdrift.core.targets import parse_target
from rankdrift.core.text import casefold_text
from rankdrift.core.urls import canonicalize_url, parse_url

_SERIES_KEYS = [
    "site",
    "query",
    "page",
    "country",
    "device",
    "appearance",
    "search_type",
    "filters",
]
_METRICS = ["clicks", "impressions", "position"]


def analyze_performance(
    rows: pd.DataFrame, settings: DriftSettings | None = None, tracked: Drift | None = None
) -> PerformanceDrift | None:
    """Find the moves and lasting shifts of mean positions, and the clicks that they changed.

    Args:
        rows: Rows of the view `search_performance`. Only those with a date form series.
        settings: The target, queries and dates to select. A curve uses all of its site's rows.
        tracked: The drift of result lists, whose shifts also get estimates of their clicks.

    Returns:
        The series, shifts and curves, or None if `settings` selects no row.
    """
    settings = settings or DriftSettings()
    if rows.empty:
        return None
    rows = _normalize_rows(rows)
    selected = _select_rows(rows, settings)
    if selected.empty:
        return None
    web_rows = rows[(rows["search_type"] == "web") & rows["site"].isin(selected["site"].unique())]
    curves = {
        str(site): curve
        for site, site_rows in web_rows.groupby("site")
        if (curve := fit_site_curve(str(site), site_rows))
    }
    points = _build_points(selected)
    series = points.drop_duplicates("series").set_index("series")[_SERIES_KEYS]
    labels = _build_labels(series)
    shifts, tested_series = _find_performance_shifts(points, labels)
    points_by_series = points.groupby("series")

    def get_series_rows(shift: Any) -> tuple[pd.DataFrame, ClickCurve | None]:
        curve = curves.get(shift.site) if shift.search_type == "web" else None
        return points_by_series.get_group(shift.series), curve

    summary = labels.join(_summarize_points(points))
    shift_counts = shifts["series"].value_counts().reindex(tested_series, fill_value=0)
    summary["shifts"] = shift_counts.astype("Int64")
    return PerformanceDrift(
        series=summary.reset_index(names="series"),
        points=points[["series", "date", "rank", *_METRICS]].assign(state="ranked"),
        shifts=add_click_estimates(shifts, get_series_rows),
        curves=list(curves.values()),
        tracked_shifts=tracked and _estimate_tracked_shifts(tracked.shifts, web_rows, curves),
    )


def _normalize_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Return `rows` with typed columns, "" for missing text, and sites without their prefix."""
    texts = dict.fromkeys([*_SERIES_KEYS, "period"], "")
    rows = rows.astype(dict.fromkeys(texts, "str") | {"clicks": float, "position": float})
    rows = rows.fillna(texts)
    return rows.assign(
        site=rows["site"].str.removeprefix(DOMAIN_PREFIX), date=pd.to_datetime(rows["date"])
    )


def _select_rows(rows: pd.DataFrame, settings: DriftSettings) -> pd.DataFrame:
    if settings.queries:
        rows = rows[rows["query"].isin(settings.queries)]
    if settings.since:
        rows = rows[rows["date"] >= pd.Timestamp(settings.since)]
    if settings.until:
        rows = rows[rows["date"] <= pd.Timestamp(settings.until)]
    return rows[_match_target(rows, settings.target)] if settings.target else rows


def _match_target(rows: pd.DataFrame, target_text: str) -> pd.Series:
    """Return a mask of the `rows` whose page, or else whose whole site, is within the target."""
    target = parse_target(target_text)
    locations = rows["page"].where(rows["page"] != "", "site:" + rows["site"])

    def is_match(location: str) -> bool:
        url = canonicalize_url(location.removeprefix("site:"))
        is_directory = not target.path or target.path.endswith("/")
        if location.startswith("site:") and not is_directory:
            return False
        return target.matches_host(parse_url(url)[0] or "") and target.matches_path(url)

    return locations.isin(list(filter(is_match, locations.unique())))


def _build_points(rows: pd.DataFrame) -> pd.DataFrame:
    """Return one row per series and day with a position. No two rows are summed."""
    is_anonymized = rows["dimensions"].str.contains("query") & (rows["query"] == "")
    rows = rows[rows["date"].notna() & rows["position"].notna() & ~is_anonymized]
    points = rows.assign(
        series=rows.groupby(_SERIES_KEYS).ngroup(),
        day=rows["date"].to_numpy("datetime64[D]").astype(np.int64),
        rank=(rows["position"] - 1).round(10),
        state=RANKED,
    )
    points = points.sort_values(["series", "day", "impressions"])
    return points.drop_duplicates(["series", "day"], keep="last", ignore_index=True)


def _build_labels(series: pd.DataFrame) -> pd.DataFrame:
    """Return `series` with the remaining keys of `Drift.series`."""
    hosts = series["site"].map({site: get_site_host(site) for site in series["site"].unique()})
    pages = series["page"].str.replace(r"^https?://", "", regex=True)
    keys = (encode_json([SOURCE_NAME, *values]) for values in series.to_numpy().tolist())
    return series.assign(
        target=pages.where(pages != "", hosts),
        **dict.fromkeys(("article", "language", "location"), ""),
        engine=DEFAULT_ENGINE,
        source=SOURCE_NAME,
        series_key=[sha256(key).hexdigest()[:16] for key in keys],
    )


def _summarize_points(points: pd.DataFrame) -> pd.DataFrame:
    """Return the statistics of `Drift.series`, in which each day without a row is a gap."""
    if points.empty:
        return pd.DataFrame(columns=["days", "period_change", "impressions"], dtype=float)
    no_crossings = points[["series", "day"]].head(0).assign(event="")
    columns = points[["series", "day", "state", "rank"]].assign(snippet_chars=np.nan, depth=0)
    summary = summarize_series(columns, no_crossings)
    summary["days"] = (summary["last_date"] - summary["first_date"]).dt.days + 1
    summary["gaps"] = summary["days"] - summary["days_ranked"]
    # With fewer days, each of the compared periods would be one or two noisy means.
    is_short = summary["days_ranked"] < 2 * MIN_SEARCHES
    summary.loc[is_short, ["period_change", "change_7d", "change_30d"]] = np.nan
    totals = points.groupby("series")[["clicks", "impressions"]].sum(min_count=1)
    return summary.join(totals.astype("Int64"))


def _find_performance_shifts(
    points: pd.DataFrame, labels: pd.DataFrame
) -> tuple[pd.DataFrame, list[int]]:
    points = points[points.groupby("series")["day"].transform("size") >= 2 * MIN_SEARCHES]
    keys = labels["series_key"][points["series"].unique()]
    if points.empty:
        columns = dict.fromkeys(("series", "previous_day", "day"), "int64")
        columns |= dict.fromkeys(("rank_before", "rank_after"), "float64")
        shifts, tested_series = pd.DataFrame(columns=list(columns)).astype(columns), list[int]()
    else:
        prior = estimate_noise_prior(points, keys.index[keys.isin(sample_noise_queries(keys))])
        shifts, tested_series = find_shifts(points, prior)
    shifts = shifts.join(labels, on="series").assign(
        previous_date=to_dates(shifts["previous_day"].to_numpy()),
        date=to_dates(shifts["day"].to_numpy()),
        change=shifts["rank_after"] - shifts["rank_before"],
    )
    return shifts.drop(columns=["previous_day", "day"]), tested_series


def _estimate_tracked_shifts(
    shifts: pd.DataFrame, rows: pd.DataFrame, curves: dict[str, ClickCurve]
) -> pd.DataFrame:
    """Return the `shifts` of result lists, with estimates from their queries' impressions."""
    rows = rows[rows["date"].notna() & (rows["filters"] == "") & (rows["appearance"] == "")]
    indexes_by_query = rows.groupby("query").indices

    def get_query_rows(shift: Any) -> tuple[pd.DataFrame, ClickCurve | None]:
        candidates = rows.iloc[indexes_by_query.get(casefold_text(shift.query), [])]
        if candidates.empty or shift.engine != DEFAULT_ENGINE:
            return candidates, None
        candidates = candidates[_match_target(candidates, shift.target)]
        if shift.device:
            candidates = candidates[candidates["device"].isin(["", shift.device])]
        if country := pycountry.countries.get(alpha_2=shift.country):
            candidates = candidates[candidates["country"].str.upper().isin(["", country.alpha_3])]
        # Two pages in one result list each have an impression, so one page is used.
        tables = [table for _, table in candidates.groupby(["site", "dimensions", "page"])]
        if not tables:
            return candidates, None
        table = max(tables, key=lambda table: table["impressions"].sum())
        return table, curves.get(table["site"].iloc[0])

    return add_click_estimates(shifts, get_query_rows)
