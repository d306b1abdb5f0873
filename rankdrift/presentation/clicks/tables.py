"""Column definitions and text tables for click-graph results."""

from collections.abc import Sequence

import pandas as pd

from rankdrift.presentation.tables import COUNT_FORMAT, Column, Table, build_table, format_interval

MEASURE_LABELS = {
    "score": "graph score",
    "clicks": "clicks",
    "impressions": "impressions",
    "ctr": "CTR",
    "smoothed_ctr": "smoothed CTR",
    "clicks_over_expected": "clicks over expected clicks",
    "appeal": "appeal in the position model",
    "category_size": "category size",
    "ignored_items": "ignored items",
    "combined": "smoothed CTR and graph score",
}
INTERVAL_COLUMN = Column("95% interval", align="r")

_INTERVAL_NAMES = ("ctr", "examination", "gain", "ctr_difference")
_TEXT_NAMES = ("item", "user", "category", "measure", "source", "kind", "id")
_COLUMNS = {
    **{name: Column(name) for name in _TEXT_NAMES},
    **{f"{name}_interval": INTERVAL_COLUMN for name in _INTERVAL_NAMES},
    "score": Column("score", "#.4g"),
    "clicks": Column("clicks", COUNT_FORMAT),
    "impressions": Column("impressions", COUNT_FORMAT),
    "ctr": Column("CTR", ".2%"),
    "smoothed_ctr": Column("smoothed CTR", ".2%"),
    "expected_clicks": Column("expected", ",.1f"),
    "clicks_over_expected": Column("clicks/expected", ".2f"),
    "score_over_shuffled": Column("score/shuffled", ".2f"),
    "position": Column("position (from 1)", "d"),
    "raw_ctr": Column("raw CTR", ".2%"),
    "examination": Column("examination", ".2f"),
    "correlation": Column("rank correlation", "z.2f"),
    "auc": Column("AUC", ".3f"),
    "gain": Column("against smoothed CTR", "+z.3f"),
    "edges": Column("edges", "d"),
    "share": Column("share", ".1%"),
    "ctr_a": Column("CTR in A", ".2%"),
    "ctr_b": Column("CTR in B", ".2%"),
    "ctr_difference": Column("B - A", "+.2%"),
}


def format_frame(title: str, frame: pd.DataFrame, column_names: Sequence[str]) -> str:
    """Return the table of `build_frame_table` as text."""
    return build_frame_table(title, frame, column_names).to_text()


def build_frame_table(title: str, frame: pd.DataFrame, column_names: Sequence[str]) -> Table:
    """Format `frame` as a table, omitting columns that are absent or entirely missing.

    The column name NAME_interval combines the columns NAME_low and NAME_high.
    """
    intervals = {}
    for name in _INTERVAL_NAMES:
        if f"{name}_low" in frame and frame[f"{name}_low"].notna().any():
            bounds = zip(frame[f"{name}_low"], frame[f"{name}_high"], strict=True)
            intervals[f"{name}_interval"] = [
                format_interval(low, high, _COLUMNS[name].cell_format) for low, high in bounds
            ]
    columns = {name: _COLUMNS[name] for name in column_names}
    return build_table(title, frame.assign(**intervals), columns)


def build_top_and_bottom_tables(
    plural: str, frame: pd.DataFrame, column_names: Sequence[str], row_count: int
) -> list[Table]:
    """Format the first and last `row_count` rows, as in the paper's table 1.

    `frame` must be sorted by descending score. Up to `2 * row_count` rows form a single table.
    """
    if len(frame) <= 2 * row_count:
        return [build_frame_table(f"{plural.capitalize()} by score", frame, column_names)]
    return [
        build_frame_table(f"Top {row_count} {plural}", frame.head(row_count), column_names),
        build_frame_table(f"Bottom {row_count} {plural}", frame.tail(row_count), column_names),
    ]


def label_measures(frame: pd.DataFrame) -> pd.DataFrame:
    """Replace measure names with their display labels.

    Args:
        frame: A frame whose `measure` column holds keys of `MEASURE_LABELS`.

    Returns:
        A copy of `frame` with labels in that column.
    """
    return frame.assign(measure=frame["measure"].map(MEASURE_LABELS))
