"""The report section for one click log."""

from collections.abc import Iterator
from functools import partial
from string import ascii_uppercase

import pandas as pd

from rankdrift.analysis import charts
from rankdrift.analysis.charts.labels import format_label
from rankdrift.analysis.clicks import GraphEvaluation, GraphScores
from rankdrift.presentation.clicks.summaries import SHORTFALL_TITLE, format_prediction_title
from rankdrift.presentation.clicks.tables import MEASURE_LABELS, label_measures
from rankdrift.presentation.tables import COUNT_FORMAT, Column, to_records
from rankdrift.presentation.text import format_count
from rankdrift.report.blocks import (
    Block,
    Chart,
    Charts,
    Section,
    TableBlock,
    Text,
    build_table_blocks,
)

_MAX_ROWS = 10
_SUBGRAPH_USER_COUNT = 4
_SUBGRAPH_ITEM_COUNT = 8
_MAX_NAMED_ITEMS = 3
_PURPOSE = (
    "Which items are shown often and seldom chosen? The graph score rates items and users by who "
    "clicked or ignored what. It is compared with the click-through rate (CTR, clicks per "
    "impression) by AUC, where 0.5 is chance and 1 predicts every click."
)
_INTRODUCTION = (
    "The score of Hayashi, Wang, Kawai and Sumiya is PageRank over clicks, ignored items, similar "
    "users and shared categories. Scores sum to 1 over users and items together."
)
_MEASURES_NOTE = (
    "CTR is clicks over impressions. Smoothed CTR draws an item that was seldom shown towards the "
    "mean. Expected clicks are those of an average item in the same positions."
)
_COUNT_COLUMNS = {
    "clicks": Column("clicks", COUNT_FORMAT),
    "impressions": Column("impressions", COUNT_FORMAT),
}
_RATIO_COLUMNS = {"clicks_over_expected": Column("clicks / expected", ".2f")}
_ITEM_COLUMNS = {
    "item": Column("item"),
    "score": Column("score", "#.4g"),
    **_COUNT_COLUMNS,
    "ctr": Column("CTR", ".1%"),
    "smoothed_ctr": Column("smoothed CTR", ".1%"),
    **_RATIO_COLUMNS,
    "category": Column("category"),
}
_SHORTFALL_COLUMNS = {
    "item": Column("item"),
    "category": Column("category"),
    "mean_position": Column("mean position", ".1f"),
    **_COUNT_COLUMNS,
    "expected_clicks": Column("expected clicks", ",.1f"),
    **_RATIO_COLUMNS,
}
_PREDICTION_COLUMNS = {
    "measure": Column("measure"),
    "auc": Column("AUC", ".3f"),
    "gain": Column("against smoothed CTR", "+.3f"),
    "gain_low": Column("95% from", "+.3f"),
    "gain_high": Column("to", "+.3f"),
}


def build_clicks_section(anchor: str, title: str, result: GraphEvaluation) -> Section:
    """Build the report section for one click log. It contains no user ids.

    Args:
        anchor: The section's HTML id.
        title: The section's title.
        result: The log's evaluation.

    Returns:
        The section, with its findings, charts and tables.
    """
    blocks = [
        *build_click_blocks(result),
        Text("The report names no user. `rankdrift graph` lists them.", is_note=True),
    ]
    findings = [*_describe_worst_placed_items(result), *result.findings()]
    credit = "After Hayashi, Wang, Kawai and Sumiya"
    return Section(anchor, title, findings, blocks, credit, _PURPOSE)


def build_click_blocks(result: GraphScores) -> Iterator[Block]:
    """Yield the charts and item tables of `result`, with its baseline measures if it has any."""
    yield Text(_INTRODUCTION)
    yield Charts(list(_build_charts(result)))
    yield from _build_score_tables(result)
    if isinstance(result, GraphEvaluation):
        yield from _build_evaluation_tables(result)
    if "smoothed_ctr" in result.items:
        yield Text(_MEASURES_NOTE, is_note=True)


def _describe_worst_placed_items(result: GraphEvaluation) -> Iterator[str]:
    """Yield a finding that names the items with the largest significant click deficits."""
    descriptions = []
    for row in to_records(result.underperforming_items.head(_MAX_NAMED_ITEMS)):
        name, category = format_label(row[result.level]), row["category"]
        has_category = category is not None and result.level == "item"
        details = [f"category {format_label(category)}"] if has_category else []
        if row["mean_position"] is not None:
            details.append(f"mean position {row['mean_position']:.1f}")
        clicks = format_count(int(row["clicks"]), "click")
        details.append(f"{clicks} against {row['expected_clicks']:,.0f} expected")
        descriptions.append(f"“{name}” ({', '.join(details)})")
    if descriptions:
        yield f"Worst placed, with clearly fewer clicks than expected: {'; '.join(descriptions)}."


def _build_charts(result: GraphScores) -> Iterator[Chart]:
    items = result.items
    for measure, label in (("smoothed_ctr", "CTR"), ("ctr", "CTR"), ("clicks", "clicks")):
        if measure in items and (value_count := int(items[measure].notna().sum())):
            subject = (
                "every item"
                if value_count == len(items)
                else f"the {value_count:,} items that have one"
            )
            yield Chart(
                f"score-against-{label.lower()}",
                f"Score against {label}",
                f"The graph score and {MEASURE_LABELS[measure]} of {subject}.",
                partial(charts.score_against, items, measure),
            )
            break
    if isinstance(result, GraphEvaluation) and result.positions is not None:
        yield Chart(
            "positions",
            "Clicks by position",
            "The logged rate mixes a position with the items put there. A model separates the two.",
            partial(charts.clicks_by_position, result.positions),
        )
    if not (edges := _build_anonymized_subgraph(result)).empty:
        yield Chart(
            "graph",
            "A corner of the graph",
            "A few users and high-scoring items, with every edge among them.",
            partial(charts.small_graph, edges),
        )


def _build_anonymized_subgraph(result: GraphScores) -> pd.DataFrame:
    """Return the edges among fewer nodes than the `subgraph()` default, for a legible chart.

    User ids are replaced with letters, because reports are shared with third parties.
    """
    edges = result.subgraph()
    user_item_edges = edges[edges["source_kind"] != edges["target_kind"]]
    if user_item_edges.empty:
        return user_item_edges
    is_from_user = user_item_edges["source_kind"] == "user"
    users = user_item_edges["source"].where(is_from_user, user_item_edges["target"])
    items = user_item_edges["target"].where(is_from_user, user_item_edges["source"])
    selected_users = users.unique()[:_SUBGRAPH_USER_COUNT].tolist()
    edges = result.subgraph(
        items[users.isin(selected_users)].unique()[:_SUBGRAPH_ITEM_COUNT].tolist(), selected_users
    )
    aliases = {
        user: f"user {letter}"
        for user, letter in zip(selected_users, ascii_uppercase, strict=False)
    }
    for endpoint in ("source", "target"):
        edges[endpoint] = edges[endpoint].mask(
            edges[f"{endpoint}_kind"] == "user", edges[endpoint].map(aliases)
        )
    return edges


def _build_score_tables(result: GraphScores) -> Iterator[TableBlock]:
    items = result.items
    if len(items) <= 2 * _MAX_ROWS:
        yield from build_table_blocks("Items by score", items, _ITEM_COLUMNS)
    else:
        yield from build_table_blocks(
            f"Top {_MAX_ROWS} items", items.head(_MAX_ROWS), _ITEM_COLUMNS
        )
        yield from build_table_blocks(
            f"Bottom {_MAX_ROWS} items", items.tail(_MAX_ROWS), _ITEM_COLUMNS
        )


def _build_evaluation_tables(result: GraphEvaluation) -> Iterator[TableBlock]:
    title, items = f"Worst-placed items: {SHORTFALL_TITLE.lower()}", result.underperforming_items
    if items.empty and "expected_clicks" in result.items:
        title = "Worst-placed items: furthest below expected clicks, but none clearly beyond chance"
        deficits = result.items["expected_clicks"] - result.items["clicks"]
        items = result.items.loc[deficits[deficits >= 1].nlargest(_MAX_ROWS).index]
    yield from build_table_blocks(title, items, _SHORTFALL_COLUMNS, max_rows=_MAX_ROWS)
    if (prediction := result.prediction) is not None:
        title, rows = format_prediction_title(prediction), label_measures(prediction.table)
        yield from build_table_blocks(title, rows, _PREDICTION_COLUMNS)
