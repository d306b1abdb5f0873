"""Merging of a log's files: event deduplication, and matching of clicks to impressions.

Rows have the columns `user`, `item`, `clicked` and `shown`. `shown` is False for a click that was
exported separately from its impression.
"""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from pandas.util import hash_pandas_object

_DETAIL_COLUMNS = ("position", "query", "search_id")

Matcher = Callable[[pd.DataFrame, pd.DataFrame, list[str]], pd.DataFrame]


def drop_duplicate_files(rows: pd.DataFrame) -> pd.DataFrame:
    """Drop each file whose rows equal those of an earlier file, with or without `time`."""
    if rows["file"].min() == rows["file"].max():
        return rows
    row_counts = rows["file"].value_counts(sort=False)
    content_hashes = {
        file: hash_pandas_object(rows[rows["file"] == file].drop(columns="file"), index=False).sum()
        for file in row_counts.index[row_counts.duplicated(keep=False)]
    }
    is_duplicate = pd.Series(content_hashes, dtype=object).duplicated()
    return (
        rows[~rows["file"].isin(is_duplicate.index[is_duplicate])] if is_duplicate.any() else rows
    )


def drop_overlapping_events(rows: pd.DataFrame) -> pd.DataFrame:
    """Deduplicate timestamped events across files, keeping the highest count in any one file."""
    if "time" not in rows or rows["file"].min() == rows["file"].max():
        return rows
    candidates = rows[_flag_overlapping_times(rows)]
    if candidates.empty:
        return rows
    # Files may have different columns; only columns present in all of them are part of the key.
    detail_columns = [name for name in _DETAIL_COLUMNS if name in rows]
    has_detail = (
        candidates[detail_columns].notna().groupby([candidates["shown"], candidates["file"]]).any()
    )
    # Group by codes, because grouping by a categorical iterates over all of its categories.
    category_codes = {
        name: column.cat.codes for name, column in candidates.select_dtypes("category").items()
    }
    candidates = candidates.assign(
        **category_codes, detail_count=candidates[detail_columns].notna().sum(axis=1)
    )
    duplicate_indexes = []
    for shown, events in candidates.groupby("shown"):
        keys = [
            "user",
            "item",
            "time",
            *(column for column in detail_columns if has_detail[column][shown].all()),
        ]
        # Keep the most complete duplicate: a later export may add a click or a detail column.
        sorted_events = events.sort_values(
            ["clicked", "detail_count"], ascending=False, kind="stable"
        )
        event = sorted_events.groupby(keys, sort=False, dropna=False).ngroup()
        occurrence = event.groupby([event, sorted_events["file"]], sort=False).cumcount()
        duplicate_indexes.append(
            sorted_events.index[
                pd.DataFrame({"event": event, "occurrence": occurrence}).duplicated()
            ]
        )
    return rows.drop(np.concatenate(duplicate_indexes))


def _flag_overlapping_times(rows: pd.DataFrame) -> pd.Series:
    is_overlapping = np.zeros(len(rows), bool)
    time, shown = rows["time"].to_numpy(), rows["shown"].to_numpy()
    time_ranges = rows.groupby(["shown", "file"])["time"].agg(["min", "max"]).dropna()
    for kind, files in time_ranges.groupby("shown"):
        started_counts = np.searchsorted(np.sort(files["min"]), time, "right")
        ended_counts = np.searchsorted(np.sort(files["max"]), time, "left")
        is_overlapping |= (shown == kind) & (started_counts - ended_counts > 1)
    return is_overlapping


def join_clicks(rows: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """Set `clicked` on the impression that matches each separate click, and drop the click row.

    Args:
        rows: The deduplicated events, with categorical `user` and `item`.

    Returns:
        The joined rows, and the number of clicks whose impression was already clicked.
    """
    if rows["shown"].all():
        return rows, 0
    rows = rows.reset_index(drop=True)
    pair = rows["user"].cat.codes.astype(np.int64) * len(rows["item"].cat.categories)
    pair += rows["item"].cat.codes
    candidate_rows = rows.assign(pair=pair)[pair.isin(pair[~rows["shown"]])]
    candidate_rows = candidate_rows.reindex(
        columns=["pair", "shown", "time", "position", "search_id"]
    )
    candidate_rows["time"] = candidate_rows["time"].rank(method="dense")
    candidate_rows["search_id"] = pd.factorize(candidate_rows["search_id"])[0]
    clicks, impressions = (
        candidate_rows[~candidate_rows["shown"]],
        candidate_rows[candidate_rows["shown"]],
    )

    matched_impressions = pd.Series(-1, clicks.index)
    for matcher, keys, click_mask, impression_mask in _iter_match_rules(clicks, impressions):
        unmatched_clicks, candidates = (
            clicks[click_mask & (matched_impressions < 0)],
            impressions[impression_mask],
        )
        if len(unmatched_clicks) and len(candidates):
            matches = matcher(unmatched_clicks, candidates, keys)
            matched_impressions[matches["click"].to_numpy()] = matches["impression"].to_numpy(
                np.int64
            )
    matched_impressions = matched_impressions[matched_impressions >= 0]
    clicked = rows["clicked"].to_numpy(copy=True)
    clicked[matched_impressions] = True
    repeat_count = len(matched_impressions) - int(clicked.sum() - rows["clicked"].sum())
    return rows.assign(clicked=clicked).drop(matched_impressions.index), repeat_count


def _iter_match_rules(
    clicks: pd.DataFrame, impressions: pd.DataFrame
) -> Iterator[tuple[Matcher, list[str], pd.Series, pd.Series]]:
    """Yield (matcher, key columns, click mask, impression mask) in priority order."""
    click_has_search_id, has_search_id = clicks["search_id"] >= 0, impressions["search_id"] >= 0
    click_has_time, has_time = clicks["time"].notna(), impressions["time"].notna()
    search_keys, pair_keys, position_keys = ["pair", "search_id"], ["pair"], ["pair", "position"]
    yield (
        _match_by_time,
        search_keys,
        click_has_search_id & click_has_time,
        has_search_id & has_time,
    )
    yield _match_by_order, search_keys, click_has_search_id, has_search_id
    # A click with a search_id never matches an impression with a different search_id.
    for click_mask, impression_mask in (
        (~click_has_search_id, has_search_id | ~has_search_id),
        (click_has_search_id, ~has_search_id),
    ):
        yield _match_by_time, pair_keys, click_mask & click_has_time, impression_mask & has_time
        for fallback_clicks, fallback_impressions in (
            (click_mask & ~click_has_time, impression_mask),
            (click_mask, impression_mask & ~has_time),
        ):
            yield (
                _match_by_order,
                position_keys,
                fallback_clicks & clicks["position"].notna(),
                fallback_impressions,
            )
            yield _match_by_order, pair_keys, fallback_clicks, fallback_impressions


def _match_by_time(
    clicks: pd.DataFrame, impressions: pd.DataFrame, keys: list[str]
) -> pd.DataFrame:
    """Match each click to the latest impression with equal `keys` at or before its time."""
    left, right = (
        frame[[*keys, "time"]].reset_index(names=name).sort_values("time", kind="stable")
        for name, frame in (("click", clicks), ("impression", impressions))
    )
    return pd.merge_asof(left, right, on="time", by=keys).dropna()


def _match_by_order(
    clicks: pd.DataFrame, impressions: pd.DataFrame, keys: list[str]
) -> pd.DataFrame:
    """Match clicks to successive impressions with equal `keys`, in reverse row order."""
    left, right = (
        frame[keys]
        .assign(reverse_index=frame.groupby(keys).cumcount(ascending=False))
        .reset_index(names=name)
        for name, frame in (("click", clicks), ("impression", impressions.dropna(subset=keys)))
    )
    return pd.merge_asof(
        left.sort_values("reverse_index"),
        right.sort_values("reverse_index"),
        on="reverse_index",
        by=keys,
    ).dropna()
