"""Per-item breakdowns: the score by edge kind, and the clicks by position."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rankdrift.analysis.clicks.arrays import FloatArray
from rankdrift.analysis.clicks.log import EncodedLog
from rankdrift.analysis.clicks.rates import compute_click_probabilities
from rankdrift.analysis.clicks.scores import GraphScores


def decompose_item_scores(scores: GraphScores) -> pd.DataFrame:
    """Return `scores.items` with every item's `explain().parts`, in time linear in the graph.

    Args:
        scores: The result of `score_graph` or `evaluate_graph`.

    Returns:
        The items, with clicked_score, category_score and uniform_score, which sum to score.
    """
    graph, pagerank = scores._graph, scores._pagerank
    codes = scores._ids["item"].get_indexer(scores.items["item"])
    item_outflow = pagerank.items * pagerank.item_send_rates
    return scores.items.assign(
        clicked_score=(graph.clicked.T @ (pagerank.users * pagerank.user_send_rates))[codes],
        category_score=(graph.sum_by_group(item_outflow) - item_outflow)[codes],
        uniform_score=pagerank.uniform_score,
    )


@dataclass(frozen=True)
class ExpectedClicks:
    """A log, with the click probability of each event that `expected_clicks` sums."""

    log: EncodedLog
    probabilities: FloatArray

    def count_totals(self, code: int) -> pd.DataFrame:
        """Return one row with the category and `count_events` of the item with `code`."""
        counts = self.log.count_events(self.log.item, len(self.log.item_ids))
        return pd.DataFrame({"category": self.log.category, **counts}).iloc[[code]]

    def count_by_position(self, code: int) -> pd.DataFrame:
        """Return position, impressions, clicks and expected_clicks of the item with `code`.

        The impressions without a position are in a last row, whose position is missing. There are
        no rows unless the log has both impressions and clicks.
        """
        log = self.log
        mask = (log.item == code) & log.shown & log.has_rates
        events = pd.DataFrame(
            {
                "position": np.where(log.positions[mask] > 0, log.positions[mask], np.nan),
                "impressions": 1,
                "clicks": log.clicked[mask],
                "expected_clicks": self.probabilities[mask],
            }
        )
        counts = events.groupby("position", dropna=False, as_index=False).sum()
        return counts.astype({"position": "Int64"})


def compute_expected_clicks(log: EncodedLog) -> ExpectedClicks:
    """Compute the click probability of each event of `log` from its position."""
    return ExpectedClicks(log, compute_click_probabilities(log.positions, log.clicked, log.shown))
