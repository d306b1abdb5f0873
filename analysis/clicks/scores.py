"""PageRank scores of a log's users and items."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from rankdrift.analysis.clicks.arrays import IntArray, round_significant
from rankdrift.analysis.clicks.edges import (
    EDGE_KINDS,
    Explanation,
    list_edges,
    select_neighbourhood,
)
from rankdrift.analysis.clicks.graph import Graph, build_graph
from rankdrift.analysis.clicks.log import EncodedLog, Scope, encode_log
from rankdrift.analysis.clicks.pagerank import (
    PageRank,
    ProgressCallback,
    SolverOptions,
    compute_pagerank,
)
from rankdrift.analysis.clicks.settings import (
    DEFAULT_DAMPING,
    DEFAULT_LEVEL,
    DEFAULT_MEMORY_MB,
    DEFAULT_TOP,
    Level,
)
from rankdrift.errors import InputError
from rankdrift.presentation.clicks.notes import NO_CLICK_DATA, NO_IMPRESSIONS, format_count_note
from rankdrift.presentation.clicks.summaries import format_scores_summary
from rankdrift.presentation.notebook import NotebookDisplay
from rankdrift.presentation.tables import to_records

COUNT_COLUMNS = ("score", "clicks", "impressions", "ctr")
_SUBGRAPH_ITEM_COUNT = 12
_MAX_SUBGRAPH_NODES = 5000


@dataclass(frozen=True)
class GraphScores(NotebookDisplay):
    """The scores of a click graph. Unknown counts and rates are NaN.

    Attributes:
        items: Columns item, category, score, clicks, impressions and ctr, by descending score.
        users: Columns user, score, clicks, impressions, ctr and ignored_items, by descending score.
        totals: The numbers of users, items, impressions, clicks and unmatched clicks; None if
            unknown.
        notes: Notes on excluded events and missing data.
        level: Whether the item nodes are items or categories.
        top: The number of rows in each table of `summary()`.
    """

    items: pd.DataFrame
    users: pd.DataFrame
    totals: dict[str, int | None]
    notes: tuple[str, ...]
    level: Level
    _ids: dict[str, pd.Index] = field(repr=False)
    _graph: Graph = field(repr=False)
    _pagerank: PageRank = field(repr=False)
    top: int = DEFAULT_TOP

    def summary(self) -> str:
        """Return the totals and the highest and lowest scores as plain text."""
        return format_scores_summary(self)

    def to_frame(self) -> pd.DataFrame:
        """Return the item rows followed by the user rows, with the columns `kind` and `id`."""
        tables = {"item": self.items, "user": self.users}
        renamed = {kind: frame.rename(columns={kind: "id"}) for kind, frame in tables.items()}
        return pd.concat(renamed, names=["kind"]).reset_index("kind").reset_index(drop=True)

    def to_dict(self) -> dict[str, Any]:
        """Return the result as JSON-serializable data."""
        rows = {"items": to_records(self.items), "users": to_records(self.users)}
        return {**rows, "totals": self.totals, "notes": list(self.notes)}

    def explain(self, item: object = None, user: object = None) -> Explanation:
        """Decompose the score of one item or user by incoming edge kind.

        Args:
            item: The id of the item to explain.
            user: The id of the user to explain.

        Returns:
            The score's components and the node's incoming edges.

        Raises:
            InputError: Unless exactly one id is given and it is in the graph.

        Example:
            >>> scores = score_graph(generate_log(20_000).events)
            >>> text = scores.explain(item=0).summary()
        """
        if (item is None) == (user is None):
            raise InputError(f"Expected exactly one of item and user; got {item=}, {user=}.")
        node_kind, node_id = ("item", item) if user is None else ("user", user)
        target = self._look_up_codes(node_kind, [node_id])
        pagerank = self._pagerank
        scores = {"user": pagerank.users, "item": pagerank.items}
        outflow = {
            "user": pagerank.users * pagerank.user_send_rates,
            "item": pagerank.items * pagerank.item_send_rates,
        }
        parts, senders = [], []
        for kind, (source_kind, target_kind) in EDGE_KINDS.items():
            if target_kind == node_kind:
                edges = list_edges(self._graph, kind, np.arange(len(outflow[source_kind])), target)
                flow = edges["weight"] * outflow[source_kind][edges["source"]]
                identifiers = {
                    "kind": source_kind,
                    "id": self._ids[source_kind][edges["source"]],
                    "edge": kind,
                }
                senders.append(
                    pd.DataFrame({**identifiers, "weight": edges["weight"], "score": flow})
                )
                parts.append((kind, len(edges), flow.sum()))
        score = float(scores[node_kind][target[0]])
        frames = (
            pd.DataFrame(
                [*parts, ("even", 0, pagerank.uniform_score)], columns=["edge", "edges", "score"]
            ),
            _sort_by_score(pd.concat(senders)),
        )
        by_kind, by_sender = (frame.assign(share=frame["score"] / score) for frame in frames)
        return Explanation(node_kind, node_id, score, by_kind, by_sender)

    def subgraph(
        self, items: Sequence[object] | None = None, users: Sequence[object] | None = None
    ) -> pd.DataFrame:
        """Return every edge among the given nodes.

        Args:
            items: Item ids. The default is up to 12 high-scoring items.
            users: User ids. The default is up to 6 users of those items.

        Returns:
            Columns kind, source_kind, source, target_kind, target and weight. The kinds are
            similar, clicked, ignored and category; similar and category appear in both directions.

        Raises:
            InputError: If an id is not in the graph, or there are more than 5,000 nodes.

        Example:
            >>> edges = score_graph(generate_log(20_000).events).subgraph(items=[0, 1, 2])
        """
        nodes = {}
        if items is None or users is None:
            order = (
                self._look_up_codes("user", self.users["user"]),
                self._look_up_codes("item", self.items["item"]),
            )
            nodes["user"], nodes["item"] = select_neighbourhood(
                self._graph, *order, item_count=_SUBGRAPH_ITEM_COUNT
            )
        for kind, node_ids in (("item", items), ("user", users)):
            if node_ids is not None:
                nodes[kind] = np.unique(self._look_up_codes(kind, node_ids))
        if (node_count := sum(map(len, nodes.values()))) > _MAX_SUBGRAPH_NODES:
            raise InputError(
                f"items and users select {node_count:,} nodes; "
                f"the maximum for a subgraph is {_MAX_SUBGRAPH_NODES:,}."
            )
        frames = []
        for kind, (source, target) in EDGE_KINDS.items():
            edges = list_edges(self._graph, kind, nodes[source], nodes[target])
            columns = {
                "kind": kind,
                "source_kind": source,
                "source": self._ids[source][edges["source"]],
                "target_kind": target,
                "target": self._ids[target][edges["target"]],
                "weight": edges["weight"],
            }
            frames.append(pd.DataFrame(columns))
        return pd.concat(frames, ignore_index=True)

    def _look_up_codes(self, kind: str, node_ids: Sequence[object]) -> IntArray:
        codes = self._ids[kind].get_indexer(node_ids)
        if (codes < 0).any():
            noun = self.level if kind == "item" else kind
            unknown_id = list(node_ids)[codes.argmin()]
            raise InputError(f"There is no {noun} {unknown_id!r} in the graph.")
        return codes


def score_graph(
    events: pd.DataFrame,
    items: pd.DataFrame | None = None,
    *,
    depth: int | None = None,
    level: Level = DEFAULT_LEVEL,
    damping: float = DEFAULT_DAMPING,
    since: date | str | None = None,
    until: date | str | None = None,
    memory_mb: float = DEFAULT_MEMORY_MB,
    progress: ProgressCallback | None = None,
) -> GraphScores:
    """Compute the exact PageRank of the click graph.

    Args:
        events: Columns user and item. With a `clicked` column each row is an impression; without
            it, each row is a click.
        items: Columns item and category, with category levels separated by `/`.
        depth: The number of leading category levels that two items must share to have an edge. None
            compares all levels, and 0 connects all items.
        level: "item", or "category" to use categories as the item nodes; `depth` then defaults to
            0.
        damping: The probability of following an edge, from 0 to 0.999.
        since: The first UTC date of `time` to include.
        until: The last UTC date of `time` to include.
        memory_mb: The memory budget for user-user edges. Edges that exceed it are recomputed in
            blocks.
        progress: Called with (done, total) while blocks are recomputed.

    Returns:
        The scores of items and users, which together sum to 1.

    Raises:
        InputError: If an argument is invalid.

    Example:
        >>> log = generate_log(20_000, seed=1)
        >>> top_items = score_graph(log.events, log.items, depth=1).items.head()
    """
    solver = SolverOptions(damping, memory_mb, progress)
    return score_log(encode_log(events, items, Scope(level, depth, since, until)), solver)


def score_log(log: EncodedLog, solver: SolverOptions) -> GraphScores:
    graph = build_graph(log)
    pagerank = compute_pagerank(graph, solver)
    items = {"item": log.item_ids, "category": log.category, "score": pagerank.items}
    items |= log.count_events(log.item, len(log.item_ids))
    users = {
        "user": log.user_ids,
        "score": pagerank.users,
        **log.count_events(log.user, len(log.user_ids)),
    }
    users["ignored_items"] = np.diff(graph.ignored.indptr) if log.has_rates else np.nan

    totals: dict[str, int | None] = {"users": len(log.user_ids), "items": len(log.item_ids)}
    for name in ("impressions", "clicks", "unmatched_clicks"):
        total = np.sum(items.get(name, 0))
        totals[name] = None if np.isnan(total) else int(total)
    notes = list(log.notes)
    if not log.has_impressions:
        notes.append(NO_IMPRESSIONS)
    elif not log.has_click_data:
        notes.append(NO_CLICK_DATA)
    elif unmatched_count := totals["unmatched_clicks"]:
        notes.append(format_count_note("unmatched_clicks", unmatched_count))
    tables = _sort_by_score(pd.DataFrame(items)), _sort_by_score(pd.DataFrame(users))
    ids = {"user": log.user_ids, "item": log.item_ids}
    return GraphScores(*tables, totals, tuple(notes), log.level, ids, graph, pagerank)


def _sort_by_score(frame: pd.DataFrame) -> pd.DataFrame:
    order = np.argsort(-round_significant(frame["score"]), kind="stable")
    return frame.take(order).reset_index(drop=True)
