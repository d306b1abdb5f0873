"""Events that several files of a log have, where at least one file gives no time.

Rows are those of `joining`, with the column `file`. Without a time, equal rows may be one event or
several, so they are merged only for the files that were imported with `--repeats once`.
"""

import numpy as np
import pandas as pd
from pandas.util import hash_pandas_object

_UNTIMED_GROUP, _TIMED_GROUP = -1, -2


def drop_untimed_repeats(rows: pd.DataFrame, overlapping_files: list[int]) -> pd.DataFrame:
    """Drop the rows that repeat between one of `overlapping_files` and the other files."""
    if not overlapping_files or not _has_comparable_rows(rows):
        return rows
    is_timed = _flag_timed_rows(rows)
    is_overlapping = rows["file"].isin(overlapping_files).to_numpy()
    # Rows within one group are never merged with each other.
    groups = np.where(is_overlapping, rows["file"].to_numpy(np.int64), _UNTIMED_GROUP)
    groups[is_timed] = _TIMED_GROUP if (is_timed & is_overlapping).any() else _UNTIMED_GROUP
    order = np.argsort(~is_timed, kind="stable")  # Of equal rows, keep the one with a time.
    is_repeat = _flag_repeats(_hash_events(rows)[order], groups[order])
    return rows.drop(rows.index[order[is_repeat]])


def count_untimed_repeats(rows: pd.DataFrame, overlapping_files: list[int]) -> int:
    """Count the rows that equal one in another file, apart from those of `overlapping_files`."""
    if not _has_comparable_rows(rows):
        return 0
    rows = rows[~rows["file"].isin(overlapping_files)] if overlapping_files else rows
    groups = np.where(_flag_timed_rows(rows), _TIMED_GROUP, rows["file"].to_numpy(np.int64))
    return int(_flag_repeats(_hash_events(rows), groups).sum())


def _has_comparable_rows(rows: pd.DataFrame) -> bool:
    if rows["file"].min() == rows["file"].max() or _flag_timed_rows(rows).all():
        return False
    return bool(rows.groupby("shown")["file"].nunique().max() > 1)


def _flag_timed_rows(rows: pd.DataFrame) -> np.ndarray:
    return rows["time"].notna().to_numpy() if "time" in rows else np.zeros(len(rows), bool)


def _hash_events(rows: pd.DataFrame) -> np.ndarray:
    """Hash each row's columns that all the files with that kind of event have."""
    hashes = np.zeros(len(rows), np.uint64)
    for shown in (True, False):
        is_selected = (rows["shown"] == shown).to_numpy()
        events = rows[is_selected].drop(columns="time", errors="ignore")
        is_common = events.notna().groupby(events["file"]).any().all()
        keys = events[is_common.index[is_common].drop("file")]
        hashes[is_selected] = hash_pandas_object(keys, index=False)
    return hashes


def _flag_repeats(hashes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Flag the nth row with a hash in one group if an earlier group also has an nth such row."""
    events = pd.DataFrame({"hash": hashes, "group": groups})
    occurrences = events.groupby(["hash", "group"], sort=False).cumcount()
    return events[["hash"]].assign(occurrence=occurrences).duplicated().to_numpy()
