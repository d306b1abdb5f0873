"""Statistics of each series: entries, exits, net change, volatility and sparklines."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankdrift.analysis.drift.columns import FloatArray, IntArray
from rankdrift.analysis.drift.history import ABSENT, RANKED, STATES, SUSPECT, to_dates
from rankdrift.analysis.drift.periods import MIN_CHANGE, compare_periods

SPARKLINE_WIDTH = 24
BARS = "▁▂▃▄▅▆▇█"
ABSENT_MARK = "x"
GAP_MARK = "."
CONFIRMATION_DAYS = 2
"""The number of days with a search that must show an entry or exit to confirm it."""


def to_rank_dtype(ranks: pd.Series) -> pd.Series:
    """Return `ranks` as nullable integers, or as nullable floats if any is fractional."""
    values = ranks.to_numpy(float, na_value=0)
    return ranks.astype("Int64" if (values == np.floor(values)).all() else "Float64")


def find_crossings(points: pd.DataFrame) -> pd.DataFrame:
    """Return the entries and exits in `points`.

    The columns are series, previous_day, day, event, rank, depth and is_confirmed. An `absent`
    point counts only if its search's depth includes the rank before or after it.
    """
    conclusive = points[points["state"] >= ABSENT]
    by_series = (
        conclusive[["rank", "day"]]
        .where(conclusive["state"] == RANKED)
        .groupby(conclusive["series"])
    )
    absences = conclusive.join(by_series.ffill().add_suffix("_before"))
    absences = absences.join(by_series.bfill().add_suffix("_after"))[conclusive["state"] == ABSENT]

    exits = absences[absences["depth"] > absences["rank_before"]]
    exits = exits.assign(day_count=exits.groupby(["series", "day_before"])["day"].transform("size"))
    exits = exits.drop_duplicates(["series", "day_before"])
    is_outside = absences["rank_before"].isna() | absences.index.isin(exits.index)
    is_outside = is_outside.groupby(
        [absences["series"], absences["day_after"].fillna(np.inf)]
    ).cummax()
    entries = absences[is_outside & (absences["depth"] > absences["rank_after"])]
    entries = entries.drop_duplicates(["series", "day_after"], keep="last")

    exits = exits.assign(event="exit", previous_day=exits["day_before"], rank=exits["rank_before"])
    entries = entries.assign(
        event="entry",
        previous_day=entries["day"],
        day=entries["day_after"],
        rank=entries["rank_after"],
    )
    dtypes = dict.fromkeys(("series", "previous_day", "day"), "int64")
    dtypes |= {"event": "str", "rank": "float64", "depth": "int64"}
    crossings = pd.concat([exits, entries])[list(dtypes)].astype(dtypes)
    crossings = crossings.assign(
        rank=to_rank_dtype(crossings["rank"]).to_numpy(),
        is_confirmed=np.append(exits["day_count"], np.zeros(len(entries))) >= CONFIRMATION_DAYS,
    )
    crossings = crossings.sort_values(["series", "day"], ignore_index=True)
    is_entry = crossings["event"] == "entry"
    crossings.loc[is_entry, "is_confirmed"] = _flag_confirmed_entries(points, crossings)[is_entry]
    return crossings


def _flag_confirmed_entries(points: pd.DataFrame, crossings: pd.DataFrame) -> NDArray[np.bool_]:
    """Return whether enough ranked points follow each crossing, before the series' next one."""
    first_day = points["day"].min()
    day_count = points["day"].max() - first_day + 1
    ranked_keys = (points["series"] * day_count + points["day"] - first_day).to_numpy()
    ranked_keys = ranked_keys[points["state"].to_numpy() == RANKED]
    starts = (crossings["series"] * day_count + crossings["day"] - first_day).to_numpy()
    ends = np.minimum(np.append(starts[1:], np.inf), (crossings["series"] + 1) * day_count)
    return ranked_keys.searchsorted(ends) - ranked_keys.searchsorted(starts) >= CONFIRMATION_DAYS


def summarize_series(points: pd.DataFrame, crossings: pd.DataFrame) -> pd.DataFrame:
    """Return one row of statistics for each series in `points`."""
    series, state = points["series"].to_numpy(), points["state"].to_numpy()
    ranked = points[state == RANKED]
    ranked = ranked.assign(date=to_dates(ranked["day"].to_numpy()))
    ranks = ranked.groupby("series")["rank"]
    statistics = (
        ranked.assign(move=ranks.diff().abs())
        .groupby("series")
        .agg(
            first_ranked=("date", "first"),
            last_ranked=("date", "last"),
            first_rank=("rank", "first"),
            last_rank=("rank", "last"),
            best_rank=("rank", "min"),
            worst_rank=("rank", "max"),
            mean_rank=("rank", "mean"),
            rank_sd=("rank", "std"),
            volatility=("move", "mean"),
            first_snippet_chars=("snippet_chars", "first"),
            last_snippet_chars=("snippet_chars", "last"),
        )
    )
    by_series = points.groupby("series")
    summary = pd.DataFrame(
        {
            "first_date": to_dates(by_series["day"].first().to_numpy()),
            "last_date": to_dates(by_series["day"].last().to_numpy()),
            "last_state": pd.Index(STATES)[by_series["state"].last()],
            "days": by_series.size().to_numpy(),
            "days_ranked": np.bincount(series, state == RANKED).astype(int),
            "days_absent": np.bincount(series, state == ABSENT).astype(int),
            "gaps": np.bincount(series, state < ABSENT).astype(int),
            "days_suspect": np.bincount(series, state == SUSPECT).astype(int),
        }
    ).join(statistics)
    for event, column in (("entry", "entries"), ("exit", "exits")):
        event_series = crossings.loc[crossings["event"] == event, "series"]
        summary[column] = np.bincount(event_series, minlength=len(summary))

    exits = crossings[crossings["event"] == "exit"].drop_duplicates("series", keep="last")
    last_exit_date = pd.Series(to_dates(exits["day"].to_numpy()), exits["series"]).reindex(
        summary.index
    )
    has_exited = last_exit_date > summary["last_ranked"]
    is_comparable = (summary["days_ranked"] > 1) & ~has_exited
    summary["change"] = (summary["last_rank"] - summary["first_rank"]).where(is_comparable)
    summary["rank_sparkline"] = _build_sparklines(series, state, -points["rank"].to_numpy())
    summary["snippet_sparkline"] = _build_sparklines(
        series, state, points["snippet_chars"].to_numpy()
    )
    for column in ("first_rank", "last_rank", "best_rank", "worst_rank", "change"):
        summary[column] = to_rank_dtype(summary[column])
    summary = summary.astype({"first_snippet_chars": "Int64", "last_snippet_chars": "Int64"})
    return summary.join(compare_periods(points, has_exited))


def summarize_targets(series: pd.DataFrame) -> pd.DataFrame:
    """Return one row of counts for each target in `series`, by descending number of series."""
    counts = {
        "series_count": 1,
        "ranked": series["last_state"] == "ranked",
        "absent": series["last_state"] == "absent",
    }
    for column, suffix in (("period_change", ""), ("change_7d", "_7d"), ("change_30d", "_30d")):
        counts[f"climbed{suffix}"] = series[column] <= -MIN_CHANGE
        counts[f"fallen{suffix}"] = series[column] >= MIN_CHANGE
        counts[f"level{suffix}"] = series[column].abs() < MIN_CHANGE
    targets = series[["target"]].assign(**counts).join(series[["entries", "exits"]])
    totals = targets.groupby("target", as_index=False).sum()
    totals["shifts"] = series.groupby("target")["shifts"].sum(min_count=1).array
    return totals.sort_values("series_count", ascending=False, kind="stable", ignore_index=True)


def _build_sparklines(series: IntArray, state: IntArray, values: FloatArray) -> list[str]:
    """Return each series' sparkline: one character per point, or per mean of several points."""
    counts = np.bincount(series)
    widths = np.minimum(counts, SPARKLINE_WIDTH)
    offsets = np.arange(len(series)) - (np.cumsum(counts) - counts)[series]
    cell_indexes = series * SPARKLINE_WIDTH + offsets * widths[series] // counts[series]

    def sum_by_cell(weights: FloatArray) -> FloatArray:
        cells = np.bincount(cell_indexes, weights, len(counts) * SPARKLINE_WIDTH)
        return cells.astype(float).reshape(-1, SPARKLINE_WIDTH)

    value_counts, absent_counts = sum_by_cell(~np.isnan(values)), sum_by_cell(state == ABSENT)
    means = sum_by_cell(np.nan_to_num(values)) / np.where(value_counts > 0, value_counts, np.nan)
    minimum, maximum = np.fmin.reduce(means, axis=1), np.fmax.reduce(means, axis=1)
    # At most one level per unit of `values`, so that small variations are not exaggerated.
    max_level = len(BARS) - 1
    scale = max_level / np.maximum(maximum - minimum, max_level)
    levels = np.floor((means.T - (minimum + maximum) / 2) * scale + max_level / 2 + 0.5).T
    symbol_indexes = np.select(
        [absent_counts > value_counts, value_counts == 0], [max_level + 1, max_level + 2], levels
    ).astype(int)
    characters = np.array([*BARS, ABSENT_MARK, GAP_MARK])[symbol_indexes]
    characters[np.arange(SPARKLINE_WIDTH) >= widths[:, None]] = ""
    return np.ascontiguousarray(characters).view(f"U{SPARKLINE_WIDTH}").ravel().tolist()
