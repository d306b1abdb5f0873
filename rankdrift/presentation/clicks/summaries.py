"""Text summaries of graph scores, evaluations and score explanations."""

from collections.abc import Iterable, Sequence

from rankdrift.presentation.clicks.tables import (
    build_frame_table,
    build_top_and_bottom_tables,
    format_frame,
    label_measures,
)
from rankdrift.presentation.tables import Table
from rankdrift.presentation.text import format_count
lazy from rankdrift.analysis.clicks.edges import Explanation
lazy from rankdrift.analysis.clicks.evaluation import GraphEvaluation
lazy from rankdrift.analysis.clicks.prediction import Prediction
lazy from rankdrift.analysis.clicks.scores import GraphScores

SHORTFALL_TITLE = "Shown often, and clicked less than expected"

_MIN_POSITION_ROWS = 30
_SCORE_COLUMNS = ("score", "clicks", "impressions", "ctr")
_RATE_COLUMNS = ("smoothed_ctr", "ctr_interval", "clicks_over_expected", "score_over_shuffled")
_SHORTFALL_COLUMNS = ("impressions", "clicks", "expected_clicks", "clicks_over_expected", "score")
_CURVE_COLUMNS = ("position", "impressions", "raw_ctr", "ctr", "examination")
_SOURCE_LABELS = {
    "similar": "users with similar clicks",
    "clicked": "users who clicked it",
    "ignored": "items shown and never clicked",
    "category": "items of its category",
    "even": "the even share of every node",
}


def format_scores_summary(result: GraphScores) -> str:
    """Format the totals, notes and highest and lowest scores.

    Args:
        result: The result of `score_graph`.

    Returns:
        The text of `result.summary()`.
    """
    return "\n\n".join(_format_score_blocks(result, _SCORE_COLUMNS))


def format_evaluation_summary(result: GraphEvaluation) -> str:
    """Format the scores, followed by each available comparison and the findings.

    Args:
        result: The result of `evaluate_graph`.

    Returns:
        The text of `result.summary()`.
    """
    blocks = _format_score_blocks(result, [*_SCORE_COLUMNS, *_RATE_COLUMNS])
    if result.positions is not None:
        title = "Clicks by position. CTR and examination are the model's, for an average item"
        curve = result.positions.head(max(result.top, _MIN_POSITION_ROWS))
        blocks.append(format_frame(title, curve, [*_CURVE_COLUMNS, "examination_interval"]))
    if len(result.correlations):
        rows = label_measures(result.correlations)
        blocks.append(format_frame("What the score follows", rows, list(rows)))
    if (prediction := result.prediction) is not None:
        title, rows = format_prediction_title(prediction), label_measures(prediction.table)
        blocks.append(format_frame(title, rows, ["measure", "auc", "gain", "gain_interval"]))
    for title, rows in (
        ("Badly served users", result.badly_served_users),
        (SHORTFALL_TITLE, result.underperforming_items),
    ):
        if len(rows):
            column_names = [rows.columns[0], *_SHORTFALL_COLUMNS]
            blocks.append(format_frame(title, rows.head(result.top), column_names))
    blocks.append(format_findings(result.findings()))
    return "\n\n".join(blocks)


def format_explanation_summary(explanation: Explanation) -> str:
    """Format one node's score by edge kind, and its largest incoming edges.

    Args:
        explanation: The result of `GraphScores.explain`.

    Returns:
        The text of `explanation.summary()`.
    """
    return "\n\n".join(table.to_text() for table in build_explanation_tables(explanation))


def build_explanation_tables(explanation: Explanation) -> list[Table]:
    """Return the tables of one node's score by edge kind, and of its largest incoming edges."""
    parts = explanation.parts.assign(source=explanation.parts["edge"].map(_SOURCE_LABELS))
    node = f"{explanation.kind} {explanation.id}"
    title = f"The score of {node} is {explanation.score:#.4g}. It comes from:"
    tables = [build_frame_table(title, parts, ["source", "edges", "score", "share"])]
    if len(explanation.senders):
        senders = explanation.senders.head(explanation.top)
        column_names = ["kind", "id", "score", "share"]
        tables.append(build_frame_table("Largest senders", senders, column_names))
    return tables


def format_prediction_title(prediction: Prediction) -> str:
    """Format the title of the AUC table.

    Args:
        prediction: The value of `GraphEvaluation.prediction`.

    Returns:
        The title, which includes the number of held-out clicks.
    """
    return f"Foretelling {prediction.later_clicks:,} later clicks (chance is AUC 0.5)"


def format_findings(findings: Iterable[str]) -> str:
    """Format `findings` as a titled bullet list."""
    return "\n".join(["Findings", *(f"- {finding}" for finding in findings)])


def describe_totals(result: GraphScores) -> str:
    """Return the numbers of users, items, impressions and clicks, as a sentence."""
    plural = _get_item_plural(result)
    counts = [
        format_count(len(result.users), "user"),
        format_count(len(result.items), result.level, plural),
    ]
    for noun in ("impression", "click"):
        if (total := result.totals[f"{noun}s"]) is not None:
            counts.append(format_count(total, noun))
    return f"{', '.join(counts)}. Scores sum to 1 over users and {plural}."


def build_user_tables(result: GraphScores) -> list[Table]:
    """Return the tables of the users with the highest and lowest scores."""
    column_names = ["user", *_SCORE_COLUMNS, "clicks_over_expected"]
    return build_top_and_bottom_tables("users", result.users, column_names, result.top)


def _get_item_plural(result: GraphScores) -> str:
    return "items" if result.level == "item" else "categories"


def _format_score_blocks(result: GraphScores, item_columns: Sequence[str]) -> list[str]:
    id_columns = ["item", "category"] if result.level == "item" else ["category"]
    item_tables = build_top_and_bottom_tables(
        _get_item_plural(result), result.items, [*id_columns, *item_columns], result.top
    )
    return [
        "\n".join([f"Click graph: {describe_totals(result)}", *result.notes]),
        *(table.to_text() for table in (*item_tables, *build_user_tables(result))),
    ]
