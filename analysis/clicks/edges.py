"""Explicit edge lists, for explaining a score and drawing a subgraph."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from rankdrift.analysis.clicks.arrays import IntArray
from rankdrift.analysis.clicks.graph import Graph
from rankdrift.analysis.clicks.jaccard import compute_jaccard
from rankdrift.analysis.clicks.settings import DEFAULT_TOP
from rankdrift.presentation.clicks.summaries import format_explanation_summary
from rankdrift.presentation.notebook import NotebookDisplay
from rankdrift.presentation.tables import to_records

# Edge kind -> (source node kind, target node kind).
EDGE_KINDS = {
    "similar": ("user", "user"),
    "clicked": ("user", "item"),
    "ignored": ("item", "user"),
    "category": ("item", "item"),
}


def list_edges(graph: Graph, kind: str, sources: IntArray, targets: IntArray) -> pd.DataFrame:
    """Return source (code), target (code) and weight of each edge of `kind` between the nodes."""
    if kind == "similar":
        block = compute_jaccard(graph.clicked[sources], graph.clicked[targets])
    elif kind == "clicked":
        block = graph.clicked[sources][:, targets]
    elif kind == "ignored":
        block = graph.ignored[targets][:, sources].T
    else:
        block = csr_array(graph.group[sources, None] == graph.group[targets], dtype=float)
    entries = csr_array(block).sorted_indices().tocoo()
    edges = pd.DataFrame(
        {"source": sources[entries.row], "target": targets[entries.col], "weight": entries.data}
    )
    return edges[edges["source"] != edges["target"]] if len(set(EDGE_KINDS[kind])) == 1 else edges


@dataclass(frozen=True)
class Explanation(NotebookDisplay):
    """The decomposition of one node's score by incoming edge.

    Attributes:
        kind: "item" or "user".
        id: The node's id.
        score: The node's score.
        parts: Columns edge (an edge kind, or `even` for the uniform term), edges, score and share.
            The scores sum to `score`.
        senders: Columns kind, id, edge, weight, score and share of each incoming edge, by
            descending score.
        top: The maximum number of `senders` rows in `summary()`.
    """

    kind: str
    id: object
    score: float
    parts: pd.DataFrame
    senders: pd.DataFrame
    top: int = DEFAULT_TOP

    def summary(self) -> str:
        """Return the decomposition as plain text."""
        return format_explanation_summary(self)

    def to_frame(self) -> pd.DataFrame:
        """Return a copy of `parts`."""
        return self.parts.copy()

    def to_dict(self) -> dict[str, Any]:
        """Return the result as JSON-serializable data."""
        rows = {"parts": to_records(self.parts), "senders": to_records(self.senders)}
        return {self.kind: self.id, "score": self.score, **rows}


def select_neighbourhood(
    graph: Graph, users: IntArray, items: IntArray, item_count: int
) -> tuple[IntArray, IntArray]:
    """Select users of the top items, and the top items that those users clicked or ignored.

    `users` and `items` hold all codes by descending score. The result has at most `item_count // 2`
    user codes and `item_count` item codes.
    """
    is_top_item = np.zeros(len(items))
    is_top_item[items[:item_count]] = 1
    # Cap relevance and prefer low degree: the most active users are adjacent to almost every item.
    relevance = (
        np.minimum(graph.clicked @ is_top_item, 3) + np.minimum(graph.ignored @ is_top_item, 2) / 2
    )
    edge_counts = np.diff(graph.clicked.indptr) + np.diff(graph.ignored.indptr)
    selected_users = users[np.lexsort((edge_counts[users], -relevance[users]))[: item_count // 2]]
    is_adjacent = (graph.clicked[selected_users] + graph.ignored[selected_users]).sum(axis=0) > 0
    return selected_users, items[is_adjacent[items]][:item_count]
