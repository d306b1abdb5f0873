"""User-user edges, weighted by the Jaccard index of the users' sets of clicked items."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from rankdrift.analysis.clicks.arrays import FloatArray, IntArray, sum_by_code
from rankdrift.analysis.clicks.gmres import Operator
from rankdrift.analysis.clicks.graph import Graph
lazy from rankdrift.analysis.clicks.expansion import ExpandedJaccard

# Up to this many (user, user, shared item) triples, building the matrix is faster than
# loading the numba kernels of the subset expansion.
MAX_DIRECT_TRIPLES = 25_000_000
_DIRECT_BYTES_PER_TRIPLE = 12


def compute_jaccard(rows: csr_array, columns: csr_array) -> csr_array:
    """Return the sparse matrix of Jaccard indexes between the sets in `rows` and `columns`."""
    similarity = rows @ columns.T
    union_sizes = np.diff(columns.indptr)[similarity.indices] - similarity.data
    union_sizes += np.diff(rows.indptr).repeat(np.diff(similarity.indptr))
    similarity.data /= union_sizes
    return similarity


class _DirectJaccard:
    """The explicit Jaccard matrix. It is symmetric, so each row block ends at the diagonal."""

    def __init__(self, sets: csr_array, block_count: int) -> None:
        self._blocks = []
        for start, end in pairwise(np.linspace(0, sets.shape[0], block_count + 1).astype(int)):
            block = compute_jaccard(sets[start:end], sets[:end])
            self._blocks.append((start, end, block, block.T))

    def multiply(self, vector: FloatArray) -> FloatArray:
        product = np.zeros(len(vector))
        for start, end, block, transposed_block in self._blocks:
            product[start:end] = block @ vector[:end]
            product[:start] += (transposed_block @ vector[start:end])[:start]
        return product


class UserSimilarity:
    """A linear operator for the user-user Jaccard matrix with a zero diagonal."""

    def __init__(self, graph: Graph, budget_bytes: int, on_block: Callable[[float], None]) -> None:
        clicked = graph.clicked
        self._has_clicks = np.diff(clicked.indptr) > 0
        self._set_codes, sets = _deduplicate_rows(clicked)
        triple_count = np.square(np.bincount(sets.indices), dtype=float).sum()
        self._approximate_operator: Operator | None = None
        if triple_count <= min(MAX_DIRECT_TRIPLES, budget_bytes / _DIRECT_BYTES_PER_TRIPLE):
            # More blocks store fewer entries above the diagonal, but each adds overhead.
            direct = _DirectJaccard(sets, 1 + int(np.sqrt(triple_count) / 300))
            self._exact_operator = direct.multiply
        else:
            expanded = ExpandedJaccard(sets, budget_bytes, on_block)
            self._exact_operator = expanded.multiply
            self._approximate_operator = expanded.multiply_approximately

    def multiply(self, vector: FloatArray) -> FloatArray:
        return self._apply_to_users(self._exact_operator, vector)

    def build_approximation(self, row_sums: FloatArray) -> Operator | None:
        """Return a cheaper approximate operator that preserves `row_sums`, for preconditioning.

        Return None for the explicit matrix, whose exact product is already cheap.
        """
        if self._approximate_operator is None:
            return None
        approximate = partial(self._apply_to_users, self._approximate_operator)
        approximate_sums = approximate(np.ones(len(row_sums)))
        scale = np.divide(
            row_sums, approximate_sums, out=np.ones(len(row_sums)), where=approximate_sums > 1e-9
        )
        return lambda vector: approximate(vector * scale)

    def _apply_to_users(self, set_operator: Operator, vector: FloatArray) -> FloatArray:
        set_products = set_operator(sum_by_code(self._set_codes, vector))
        return (set_products[self._set_codes] - vector) * self._has_clicks


def _deduplicate_rows(matrix: csr_array) -> tuple[IntArray, csr_array]:
    """Return each row's code and the distinct rows. Arrow hashes each row as a byte string."""
    offsets = matrix.indptr.astype(np.int64) * matrix.indices.itemsize
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(matrix.indices)]
    rows = pa.Array.from_buffers(pa.large_binary(), matrix.shape[0], buffers)
    codes = rows.dictionary_encode().indices.to_numpy().astype(np.intp)
    representative_rows = np.empty(codes.max() + 1, np.intp)
    representative_rows[codes] = np.arange(len(codes))
    return codes, matrix[representative_rows]
