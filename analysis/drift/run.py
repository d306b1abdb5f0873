"""The entry point of the drift analysis."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from hashlib import sha256

import numpy as np
import pandas as pd

from rankdrift.analysis.drift.columns import FloatArray
from rankdrift.analysis.drift.details import summarize_citations
from rankdrift.analysis.drift.history import STATES, History, encode_history, to_dates
from rankdrift.analysis.drift.lists import compare_lists
from rankdrift.analysis.drift.moves import find_crossings, summarize_series, to_rank_dtype
from rankdrift.analysis.drift.noise import sample_noise_queries
from rankdrift.analysis.drift.result import Drift
from rankdrift.analysis.drift.shifts import estimate_noise_prior, find_shifts
from rankdrift.analysis.drift.suspects import flag_suspect_searches
from rankdrift.analysis.drift.targets import SERIES_KEYS, build_series, find_points, validate_target
from rankdrift.analysis.drift.visibility import VISIBLE_DEPTH, Visibility
from rankdrift.analysis.sales.ctr import load_ctr_curve
from rankdrift.analysis.sales.settings import DEFAULT_CTR_CURVE
from rankdrift.core.json_codec import encode_json
from rankdrift.errors import InputError

_DATE_COLUMNS = {"previous_day": "previous_date", "day": "date"}


def drift(
    results: pd.DataFrame,
    searches: pd.DataFrame | None = None,
    tracked: pd.DataFrame | None = None,
    articles: pd.DataFrame | None = None,
    *,
    target: str | None = None,
    ctr: str | pd.DataFrame = DEFAULT_CTR_CURVE,
    noise_prior: Sequence[float] | None = None,
) -> Drift:
    """Analyze the rank of each query's target, and its result list, over time.

    `rankdrift.db.searches.read_search_history` reads all four frames from a database.

    Args:
        results: One row per result, with date (or observed_at), query, url, and position (from 1)
            or search_rank (from 0). Optional columns: snippet_chars, engine (default "google"),
            language, country, location, device and source. A row without a url may have a host,
            a Wikipedia article, a site_name, and is_host_inferred (true if the host is only the
            site's usual one, so that the subdomain is unknown).
        searches: One row per search, including failed and incomplete ones. If given, it has the
            date, query, engine, language, country, location, device and source instead of
            `results`, plus depth, miss_state and a search_id that both frames share. Optional
            columns: corrected_query; is_context (true for a search that is used only to detect
            suspect lists); absent_sites (space-separated domains that are not within the depth);
            has_ai_overview; and citations (the overview's sources, as JSON `[[host, url], …]`).
        tracked: The targets of each query, with the columns query and target.
        articles: The Wikipedia article of each query, with the columns query, article, host and
            title, and one row per title.
        target: The domain, directory (`example.org/blog/`) or page to track in every query. By
            default, a query uses its targets in `tracked` and its article in `articles`, or else
            wikipedia.org.
        ctr: The click-through curve that weights visibility, as in `regress`.
        noise_prior: The `noise_prior` of an earlier result, so that a subset of its queries gives
            the same shifts. By default, it is estimated from `results`.

    Returns:
        The series, points, entries and exits, lasting shifts, list comparisons and visibility.

    Raises:
        InputError: If a column, `target` or `ctr` is invalid, or there are no searches.

    Example:
        >>> results = pd.DataFrame({"date": ["2025-01-01", "2025-01-02"], "position": [3, 1]})
        >>> results = results.assign(query="light novels", url="https://example.org/")
        >>> drift(results, target="example.org").series["change"].tolist()
        [-2]
    """
    target = None if target is None else validate_target(target)
    rates = load_ctr_curve(ctr).get_rates(np.arange(VISIBLE_DEPTH, dtype=float))
    if tracked is None:
        tracked = pd.DataFrame(columns=["query", "target"])
    if articles is None:
        articles = pd.DataFrame(columns=["query", "article", "host", "title"])
    history = encode_history(results, searches)
    flagged_searches = history.searches.assign(is_suspect=flag_suspect_searches(history))
    history = replace(history, searches=flagged_searches)
    selected = flagged_searches[~flagged_searches["is_context"]]
    if selected.empty:
        raise InputError("There are no searches to analyse.")
    lists = history.lists[history.lists.index.isin(selected["list"])]
    series = build_series(lists, target, tracked, articles)
    # NumPy releases the GIL. pandas objects are not thread-safe, so the worker gets shallow copies.
    with ThreadPoolExecutor(1) as pool:
        list_task = pool.submit(
            _analyze_lists, _copy_frames(history), series["target"].unique(), rates
        )
        points = find_points(history, series, articles, searches)
        series_task = pool.submit(_analyze_series, points.copy(deep=False))
        if noise_prior is None:
            is_sampled = series["query"].isin(sample_noise_queries(series["query"].unique()))
            noise_prior = estimate_noise_prior(points, series.index[is_sampled]).tolist()
        shifts, tested_series = find_shifts(points, np.array(noise_prior))
    successive, list_summary, visibility, domains = list_task.result()
    crossings, statistics = series_task.result()
    shifts["change"] = shifts["rank_after"] - shifts["rank_before"]

    series_keys = series[SERIES_KEYS]
    summary = series_keys.join(statistics)
    summary["shifts"] = (
        shifts["series"].value_counts().reindex(tested_series, fill_value=0).astype("Int64")
    )
    summary = summary.join(summarize_citations(points))
    series_keys_json = map(encode_json, series_keys.to_numpy().tolist())
    summary["series_key"] = [sha256(text).hexdigest()[:16] for text in series_keys_json]
    event_labels = summary[[*SERIES_KEYS, "series_key"]]
    return Drift(
        series=summary.reset_index(names="series"),
        crossings=_add_labels(crossings, "series", event_labels),
        shifts=_add_labels(shifts, "series", event_labels),
        lists=list_summary,
        suspect_lists=_label_searches(selected[selected["is_suspect"]], history),
        corrected_queries=_label_searches(
            _select_corrected(selected, searches), history, "corrected_query"
        ),
        domains=domains,
        noise_prior=tuple(noise_prior),
        _build_points=partial(_decode_points, points, history.urls, series_keys),
        _build_list_changes=partial(_add_labels, successive, "list", history.lists),
        _build_visibility=partial(visibility.compute_daily_shares, domains),
    )


def _copy_frames(history: History) -> History:
    """Return `history` with shallow copies of its pandas objects, for use in another thread."""
    names = "lists", "searches", "hits", "urls"
    return replace(history, **{name: getattr(history, name).copy(deep=False) for name in names})


def _analyze_lists(
    history: History, targets: Iterable[str], rates: FloatArray
) -> tuple[pd.DataFrame, pd.DataFrame, Visibility, pd.DataFrame]:
    """Return the successive comparisons, `Drift.lists`, the visibility and `Drift.domains`."""
    successive, overall = compare_lists(history)
    visibility = Visibility(history, targets, rates)
    list_summary = _summarize_lists(history, successive, overall)
    return successive, list_summary, visibility, visibility.summarize_domains()


def _analyze_series(points: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the entries and exits in `points`, and the statistics of each series."""
    crossings = find_crossings(points)
    return crossings, summarize_series(points, crossings)


def _select_corrected(selected: pd.DataFrame, searches: pd.DataFrame | None) -> pd.DataFrame:
    """Return the rows of `selected` for which `searches` has a corrected_query."""
    if searches is None or "corrected_query" not in searches:
        return selected.head(0).assign(corrected_query="")
    corrections = searches["corrected_query"].reset_index(drop=True).dropna().astype(str)
    return selected.join(corrections[corrections != ""], how="inner")


def _label_searches(searches: pd.DataFrame, history: History, *columns: str) -> pd.DataFrame:
    """Return the list keys, date, observed_at and `columns` of `searches`, by list and time."""
    rows = searches.sort_values(["list", "time"], ignore_index=True)
    rows["observed_at"] = pd.to_datetime(rows["time"], unit="s").dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    return _add_labels(rows[["list", "day", "observed_at", *columns]], "list", history.lists)


def _decode_points(points: pd.DataFrame, urls: pd.Index, series_keys: pd.DataFrame) -> pd.DataFrame:
    """Return `points` with series keys, state names, URLs and positions instead of codes."""
    rank = to_rank_dtype(points["rank"])
    decoded = points[["series", "day"]].assign(
        state=pd.Index(STATES).take(points["state"]),
        rank=rank,
        position=rank + 1,
        snippet_chars=points["snippet_chars"].astype("Int64"),
        depth=points["depth"],
        url=urls.array.take(points["url"].to_numpy(), allow_fill=True),
        has_ai_overview=points["has_ai_overview"].astype("boolean"),
        is_cited=points["is_cited"].astype("boolean"),
    )
    return _add_labels(decoded, "series", series_keys)


def _add_labels(rows: pd.DataFrame, key: str, label_rows: pd.DataFrame) -> pd.DataFrame:
    """Return `rows` with the `label_rows` that column `key` indexes, and dates for day numbers."""
    dates = {
        column: to_dates(rows[column].to_numpy()) for column in _DATE_COLUMNS if column in rows
    }
    values = rows.assign(**dates).rename(columns=_DATE_COLUMNS).drop(columns=key)
    labels = label_rows.take(rows[key]).reset_index(drop=True)
    return pd.concat([rows[key], labels, values], axis=1)


def _summarize_lists(
    history: History, successive: pd.DataFrame, overall: pd.DataFrame
) -> pd.DataFrame:
    """Return each list's `overall` comparison, with the means of its `successive` comparisons."""
    means = successive.groupby("list").agg(
        comparisons=("rbo", "size"),
        mean_overlap=("overlap", "mean"),
        mean_rbo=("rbo", "mean"),
        mean_kendall_tau=("kendall_tau", "mean"),
    )
    lists = _add_labels(overall.join(means, on="list"), "list", history.lists)
    return lists.rename(columns={"previous_date": "first_date", "date": "last_date"})
