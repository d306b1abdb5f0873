"""The findings and text summary of a comparison of two logs."""

import numpy as np
import pandas as pd

from rankdrift.presentation.clicks.summaries import format_findings
from rankdrift.presentation.clicks.tables import INTERVAL_COLUMN, build_frame_table
from rankdrift.presentation.tables import Column, Table, format_cell, format_interval
from rankdrift.presentation.text import format_count
lazy from rankdrift.analysis.clicks.compare import LogComparison

# Measure name -> (label, number format).
_MEASURE_FORMATS = {
    "ctr": ("CTR", ".3%"),
    "clicks_over_expected": ("clicks over expected clicks", ".3f"),
    "clicks_per_user": ("clicks per user", ".3f"),
    "users_who_clicked": ("users who clicked", ".2%"),
}
_MEASURE_COLUMNS = (
    Column("measure"),
    Column("A", align="r"),
    Column("B", align="r"),
    Column("B - A", align="r"),
    INTERVAL_COLUMN,
    Column("B / A", align="r"),
    INTERVAL_COLUMN,
)
_ITEM_COLUMNS = ("item", "ctr_a", "ctr_b", "ctr_difference", "ctr_difference_interval")


def build_comparison_findings(result: LogComparison) -> list[str]:
    """Describe the differences in overall CTR, per-item CTR and graph score.

    Args:
        result: The result of `compare_logs`.

    Returns:
        One string per finding.
    """
    findings = [_describe_difference(result.measures.iloc[0], *result.names)]
    if compared_count := int(result.items["ctr_difference"].notna().sum()):
        findings.append(
            f"CTR clearly differs for {int(result.items['differs'].sum()):,} of the "
            f"{format_count(compared_count, 'item')} in both."
        )
    if not np.isnan(result.score_correlation):
        findings.append(
            f"Their graph scores have a rank correlation of {result.score_correlation:.2f}."
            " Each log's scores sum to 1, so they cannot say which log did better."
        )
    return findings


def format_comparison_summary(result: LogComparison) -> str:
    """Format the overall measures, the items that differ significantly and the findings.

    Args:
        result: The result of `compare_logs`.

    Returns:
        The text of `result.summary()`.
    """
    blocks = [
        "\n".join([describe_logs(result), *result.notes]),
        *(table.to_text() for table in build_comparison_tables(result)),
        format_findings(result.findings()),
    ]
    return "\n\n".join(blocks)


def describe_logs(result: LogComparison) -> str:
    """Return the sentences that name logs A and B."""
    return "A is log {}. B is log {}.".format(*result.names)


def build_comparison_tables(result: LogComparison) -> list[Table]:
    """Return the tables of the overall measures and of any items that differ significantly."""
    tables = [_build_measures_table(result.measures)]
    if len(items := result.items[result.items["differs"]].head(result.top)):
        tables.append(build_frame_table("Items whose CTR clearly differs", items, _ITEM_COLUMNS))
    return tables


def _describe_difference(row: pd.Series, name_a: str, name_b: str) -> str:
    label, cell_format = _MEASURE_FORMATS[row["measure"]]
    values = f"{row['b']:{cell_format}} against {row['a']:{cell_format}}"
    if np.isnan(row["low"]):
        return f"There are too few users or clicks to compare {label} ({values})."
    interval = format_interval(row["low"], row["high"], f"+{cell_format}")
    details = f"{label}: {values} (95% interval of the difference {interval})"
    if row["low"] <= 0 <= row["high"]:
        return f"{name_b} does not clearly differ from {name_a} in {details}."
    direction = "higher" if row["difference"] > 0 else "lower"
    return f"{name_b} is {direction} than {name_a} in {details}."


def _build_measures_table(measures: pd.DataFrame) -> Table:
    rows = []
    for row in measures.itertuples():
        label, cell_format = _MEASURE_FORMATS[row.measure]
        rows.append(
            [
                label,
                format_cell(row.a, cell_format),
                format_cell(row.b, cell_format),
                format_cell(row.difference, f"+{cell_format}"),
                format_interval(row.low, row.high, f"+{cell_format}"),
                format_cell(row.ratio, ".2f"),
                format_interval(row.ratio_low, row.ratio_high, ".2f"),
            ]
        )
    return Table("", _MEASURE_COLUMNS, rows)
