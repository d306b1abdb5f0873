"""The text summary of a `Regression`: findings, tables, then excluded rows and notes."""

from collections.abc import Iterable, Iterator

from rankdrift.analysis.sales.panel import FEATURE_LABELS
from rankdrift.presentation.sales.effects_table import build_effects_table, format_interval_cells
from rankdrift.presentation.sales.findings import format_verdict
from rankdrift.presentation.sales.paper_tables import format_amount
from rankdrift.presentation.tables import COUNT_FORMAT, Column, Table, build_table
from rankdrift.presentation.text import format_count, format_paragraphs
lazy from rankdrift.analysis.sales.result import Regression

_TABLE_LEGEND = (
    "Each model is sales = a * views * w + b, where w depends on c and on the search rank (from 0) "
    "or snippet length. RMSE is the error on works left out of the fit. The paper chooses c on "
    "those same works, which flatters a model; the nested RMSE chooses c without them."
)
_BASELINE_LEGEND = (
    "The model is sales = a * views + b. RMSE is the error on works left out of the fit."
)
_EVIDENCE_LEGEND = (
    "The effect is the coefficient of log(rank + 1) or log(snippet length) on log sales, given "
    "views; the reverse is its coefficient on log views, given sales. Evidence requires both "
    "intervals to exclude zero, on opposite sides. The effect of views is the elasticity. Each p "
    "is the share of shuffles among works that gave the paper's models as low an RMSE."
)
_DRIVER_COLUMNS = (
    Column("feature"),
    Column("work"),
    Column("effect without it", align="r"),
    Column("95% interval", align="r"),
    Column("verdict"),
)
_LEFT_OUT_COLUMNS = {
    "description": Column("reason"),
    "rows": Column("rows", COUNT_FORMAT),
    "works": Column("works", COUNT_FORMAT),
}
_RMSE_COLUMNS = {
    "model": Column("model"),
    "rmse": Column("RMSE", format_amount),
    "nested_rmse": Column("nested RMSE", format_amount),
    "weekly_mean": Column("weekly mean", format_amount),
    "nested_weekly_mean": Column("nested mean", format_amount),
}


def format_regression_summary(result: Regression) -> str:
    """Format a regression for the terminal.

    Args:
        result: The result of `regress`.

    Returns:
        The findings, the paper's tables, the evidence, the excluded rows and the notes.
    """
    snapshot = f", snapshot {result.snapshot}" if result.snapshot else ""
    parts = [
        f"{'Estimated sales' if result.sales_estimates else 'Sales'} from Wikipedia views: "
        f"{_format_sample_size(result)}{snapshot}",
        format_paragraphs(result.findings(), "* "),
        *(table.to_text() for table in result.tables()),
        format_paragraphs([_TABLE_LEGEND if result.sample.features else _BASELINE_LEGEND]),
    ]
    if result.sample.features:
        parts += [build_effects_table(result).to_text(), format_paragraphs([_EVIDENCE_LEGEND])]
    parts += [*_format_drivers(result), *_format_left_out(result), *_format_notes(result.notes)]
    if result.over_time:
        parts += _format_over_time(result.over_time, result.notes)
    return "\n\n".join(parts)


def _format_sample_size(result: Regression) -> str:
    works = format_count(len(result.works), "work")
    return f"{works}, {format_count(len(result.predictions), 'row')}"


def _format_drivers(result: Regression) -> Iterator[str]:
    rows = [
        [
            feature,
            work,
            *format_interval_cells(refit.interval),
            "stands" if refit.verdict == evidence.verdict else f"becomes {refit.verdict}",
        ]
        for feature, evidence in result.evidence.items()
        for work, refit in evidence.estimate.drivers
    ]
    if rows:
        yield Table("Works that drive the result most", _DRIVER_COLUMNS, rows).to_text()
    largest = result.works.nlargest(3, "error_share")
    shares = ", ".join(f"{row.work} ({row.error_share:.0%})" for row in largest.itertuples())
    yield format_paragraphs([f"Largest shares of the baseline's squared error: {shares}."])


def _format_left_out(result: Regression) -> Iterator[str]:
    if result.rows_dropped:
        table = build_table("Left out of the tables", result.left_out_counts, _LEFT_OUT_COLUMNS)
        yield table.to_text()


def _format_notes(notes: Iterable[str]) -> Iterator[str]:
    if text := format_paragraphs(notes, "- "):
        yield f"Notes\n{text}"


def _format_over_time(result: Regression, printed_notes: tuple[str, ...]) -> list[str]:
    changes = " and ".join(
        f"{FEATURE_LABELS[feature]} changes for {format_count(work_count, 'work')}"
        for feature, work_count in result.changing_works.items()
        if work_count
    )
    return [
        f"With searches that change from week to week: {_format_sample_size(result)}",
        format_paragraphs([f"Each week takes the latest search up to its end; {changes}."]),
        format_paragraphs(
            (
                format_verdict(result.evidence[feature], result.sample.controls)
                for feature in result.sample.features
            ),
            "* ",
        ),
        build_table("", result.models, _RMSE_COLUMNS).to_text(),
        build_effects_table(result).to_text(),
        *_format_drivers(result),
        *_format_left_out(result),
        *_format_notes(note for note in result.notes if note not in printed_notes),
    ]
