"""PageRank of the click graph, solved as a linear system.

Dangling nodes and teleportation both distribute score uniformly, so the scores are proportional to
the solution of x = 1 + damping · inflow(x). The item block of that system has a closed-form
solution, which leaves a well-conditioned system over users only.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rankdrift.analysis.clicks.arrays import FloatArray
from rankdrift.analysis.clicks.gmres import Operator, solve_gmres
from rankdrift.analysis.clicks.graph import Graph
from rankdrift.analysis.clicks.jaccard import UserSimilarity
from rankdrift.analysis.clicks.settings import DEFAULT_DAMPING, DEFAULT_MEMORY_MB
from rankdrift.errors import InputError

MAX_DAMPING = 0.999
_MAX_L1_ERROR = 1e-10
_PRECONDITIONER_TOLERANCE = 1e-3
_TYPICAL_PRODUCT_COUNT = 7
_PROGRESS_STEPS = 1000

ProgressCallback = Callable[[int, int], None]


@dataclass(frozen=True)
class SolverOptions:
    damping: float = DEFAULT_DAMPING
    memory_mb: float = DEFAULT_MEMORY_MB
    progress: ProgressCallback | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.damping <= MAX_DAMPING:
            raise InputError(f"Invalid damping={self.damping}; expected 0 to {MAX_DAMPING}.")
        if not 0 <= self.memory_mb < np.inf:
            raise InputError(f"Invalid memory_mb={self.memory_mb}; expected a finite value >= 0.")

    def report_progress(self, product_count: float) -> None:
        if self.progress:
            fraction = product_count / max(_TYPICAL_PRODUCT_COUNT, product_count + 0.5)
            self.progress(int(fraction * _PROGRESS_STEPS), _PROGRESS_STEPS)

    def split_into_steps(self, step_count: int) -> Iterator[SolverOptions]:
        """Return options for `step_count` consecutive solves that share one progress total."""

        def report_step(step: int, done: int, total: int) -> None:
            if self.progress:
                self.progress(step * total + done, step_count * total)

        return (replace(self, progress=partial(report_step, step)) for step in range(step_count))


@dataclass(frozen=True)
class PageRank:
    users: FloatArray
    items: FloatArray
    user_send_rates: FloatArray
    """The fraction of each user's score that flows along an outgoing edge of weight 1."""
    item_send_rates: FloatArray
    uniform_score: float
    """The score that every node receives from teleportation and dangling nodes."""


def compute_pagerank(graph: Graph, solver: SolverOptions) -> PageRank:
    similarity = UserSimilarity(graph, int(solver.memory_mb * 2**20), solver.report_progress)
    user_count, item_count = graph.clicked.shape
    clicked_by = graph.clicked.T

    def compute_send_rates(out_weight: FloatArray) -> FloatArray:
        return np.where(out_weight > 0, solver.damping / np.maximum(out_weight, 1), 0)

    similarity_sums = similarity.multiply(np.ones(user_count))
    user_send_rates = compute_send_rates(similarity_sums + np.diff(graph.clicked.indptr))
    item_send_rates = compute_send_rates(
        graph.ignored.T @ np.ones(user_count) + graph.get_group_sizes() - 1
    )
    diagonal_inverse = 1 / (1 + item_send_rates)
    group_rates = item_send_rates * diagonal_inverse
    group_gain = 1 / (1 - graph.sum_by_group(group_rates))

    def solve_items(inflow: FloatArray) -> FloatArray:
        """Solve the item block for the right-hand side `inflow` (Sherman-Morrison per group)."""
        return diagonal_inverse * (inflow + group_gain * graph.sum_by_group(group_rates * inflow))

    def apply_user_system(similarity_operator: Operator, users: FloatArray) -> FloatArray:
        outflow = users * user_send_rates
        item_inflow = graph.ignored @ (item_send_rates * solve_items(clicked_by @ outflow))
        return users - similarity_operator(outflow) - item_inflow

    preconditioner = None
    if approximation := similarity.build_approximation(similarity_sums):
        preconditioner = partial(
            solve_gmres,
            partial(apply_user_system, approximation),
            tolerance=_PRECONDITIONER_TOLERANCE,
        )

    rhs = 1 + graph.ignored @ (item_send_rates * solve_items(np.ones(item_count)))
    # The L1 error is at most the residual's L1 norm over 1 - damping. Normalizing can double it.
    min_total = rhs.sum() + item_count
    tolerance = _MAX_L1_ERROR * (1 - solver.damping) / 2 * min_total / np.sqrt(user_count)
    users = solve_gmres(
        partial(apply_user_system, similarity.multiply), rhs, tolerance, preconditioner
    )
    items = solve_items(1 + clicked_by @ (users * user_send_rates))
    total = users.sum() + items.sum()
    return PageRank(
        users / total, items / total, user_send_rates, item_send_rates, float(1 / total)
    )
