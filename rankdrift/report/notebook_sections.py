"""Sections for the results that a notebook displays and the report does not contain."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from rankdrift.analysis.charts.comparisons import plot_ctr_differences, plot_predictions
from rankdrift.analysis.clicks.compare import LogComparison
from rankdrift.analysis.clicks.edges import Explanation
from rankdrift.analysis.clicks.evaluation import GraphEvaluation
from rankdrift.analysis.clicks.scores import GraphScores
from rankdrift.analysis.sales.prediction_result import Prediction
from rankdrift.presentation.clicks.comparison import build_comparison_tables, describe_logs
from rankdrift.presentation.clicks.summaries import (
    build_explanation_tables,
    build_user_tables,
    describe_totals,
)
from rankdrift.presentation.sales import prediction
from rankdrift.report.blocks import Block, Chart, Charts, Section, TableBlock, Text
from rankdrift.report.clicks import build_click_blocks, build_clicks_section

_GRAPH_TITLE = "Click graph"
_MAX_CHART_ROWS = 10


def build_prediction_section(result: Prediction) -> Section:
    """Build the section for the result of `predict`."""
    blocks: list[Block] = [TableBlock(prediction.build_rows_table(result.rows))]
    if (omitted_count := len(result.rows) - prediction.MAX_ROWS) > 0:
        blocks.append(Text(f"to_frame() also has the other {omitted_count:,}.", is_note=True))
    rows = result.rows.head(_MAX_CHART_ROWS)
    if not rows.empty:
        caption = f"The first {len(rows)} rows." if len(rows) < len(result.rows) else ""
        draw = partial(plot_predictions, rows)
        blocks.append(Charts([Chart("predictions", "Predictions and intervals", caption, draw)]))
    blocks += [
        TableBlock(prediction.build_errors_table(result.candidates)),
        Text(prediction.ERROR_LEGEND, is_note=True),
    ]
    notes = prediction.build_prediction_notes(result)
    return Section("predictions", prediction.format_title(result), notes, blocks)


def build_scores_section(result: GraphScores) -> Section:
    """Build the section for the result of `score_graph`."""
    blocks = [*build_click_blocks(result), *_build_user_blocks(result)]
    return Section("clicks", _GRAPH_TITLE, [describe_totals(result), *result.notes], blocks)


def build_evaluation_section(result: GraphEvaluation) -> Section:
    """Build the section for the result of `evaluate_graph`. Unlike the report's, it names users."""
    section = build_clicks_section("clicks", _GRAPH_TITLE, result)
    findings = [describe_totals(result), *result.notes, *section.findings]
    blocks = [*build_click_blocks(result), *_build_user_blocks(result)]
    return replace(section, findings=findings, blocks=blocks)


def build_comparison_section(result: LogComparison) -> Section:
    """Build the section for the result of `compare_logs`."""
    blocks: list[Block] = [TableBlock(table) for table in build_comparison_tables(result)]
    items = result.items[result.items["differs"]]
    if not items.empty:
        caption = f"{min(len(items), _MAX_CHART_ROWS)} of {len(items):,}, with 95% intervals."
        draw = partial(plot_ctr_differences, items.head(_MAX_CHART_ROWS))
        blocks.append(Charts([Chart("differences", "Items whose CTR differs", caption, draw)]))
    findings = [describe_logs(result), *result.findings(), *result.notes]
    return Section("comparison", "Comparison of two click logs", findings, blocks)


def build_explanation_section(result: Explanation) -> Section:
    """Build the section for the result of `GraphScores.explain`."""
    blocks = [TableBlock(table) for table in build_explanation_tables(result)]
    return Section("explanation", "Graph score by edge kind", [], blocks)


def _build_user_blocks(result: GraphScores) -> Iterator[TableBlock]:
    return map(TableBlock, build_user_tables(result))
