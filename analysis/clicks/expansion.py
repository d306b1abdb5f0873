"""Multiplication by the Jaccard matrix of many sets, without materializing it.

Sets of sizes a and b that share c items have the index c / (a + b - c), which equals the sum over k
of C(c, k) / C(a + b - 1, k). Each shared subset of k items therefore adds a weight that depends
only on the two sizes, and all sets that contain a subset can be processed in one pass. This is done
for every single item, and for the pairs and triples of the most clicked items (the head). The
remainder is sparse. It is stored up to a memory budget, and the excess is recomputed for each
product.
"""

from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from rankdrift.analysis.clicks import kernels
from rankdrift.analysis.clicks.arrays import FloatArray, IntArray

_BLOCK_ENTRIES = 2**19
_RESIDUAL_TOLERANCE = 1e-14


class _Block(NamedTuple):
    first_row: int
    row_starts: IntArray
    columns: IntArray
    weights: FloatArray


class ExpandedJaccard:
    def __init__(
        self, sets: csr_array, budget_bytes: int, on_block: Callable[[float], None]
    ) -> None:
        """Precompute the expansion of `sets`, storing up to `budget_bytes` of the remainder.

        `on_block` is called with the fractional number of completed products after each recomputed
        block.
        """
        self._on_block = on_block
        self._product_count = 0
        items_by_clicks = np.argsort(
            -np.bincount(sets.indices, minlength=sets.shape[1]), kind="stable"
        )
        head = sets[:, items_by_clicks[: kernels.HEAD_ITEM_COUNT]]
        self._order = np.argsort(-np.diff(head.indptr), kind="stable")
        self._inverse_order = np.argsort(self._order)
        sets, head = sets[self._order], head[self._order].sorted_indices()
        tail = sets[:, items_by_clicks[kernels.HEAD_ITEM_COUNT :]]

        self._sizes = np.diff(sets.indptr).astype(np.int32)
        self._sets_by_item = _to_index_arrays(sets.tocsc())
        self._head = head.indptr.astype(np.int64), head.indices.astype(np.int64)
        self._tail = (*_to_index_arrays(tail), *_to_index_arrays(tail.tocsc()))
        self._masks = np.zeros(len(self._sizes), np.uint64)
        rows = np.arange(len(self._sizes)).repeat(np.diff(head.indptr))
        np.add.at(self._masks, rows, np.uint64(1) << head.indices.astype(np.uint64))

        distinct_sizes, size_code = np.unique(self._sizes, return_inverse=True)
        self._size_code = size_code.astype(np.uint32)
        self._subset_weights = _compute_subset_weights(2 * int(distinct_sizes[-1]))
        self._factors = [
            _factorize_weights(distinct_sizes, self._subset_weights[:, k - 1], k) for k in (1, 2, 3)
        ]

        self._stored_blocks: list[_Block] = []
        self._stored_row_count = 0
        for block in self._iter_blocks(0):
            budget_bytes -= sum(array.nbytes for array in block[1:])
            if budget_bytes < 0:
                break
            self._stored_blocks.append(deepcopy(block))
            self._stored_row_count += len(block.row_starts) - 1

    def multiply_approximately(self, vector: FloatArray) -> FloatArray:
        """Multiply using only single items, which approximates the index as c / (a + b - 1)."""
        x = vector[self._order]
        y = x * (1 - self._sizes * self._subset_weights[2 * self._sizes, 0])
        kernels.add_single_items(*self._sets_by_item, self._size_code, self._factors[0], x, y)
        return y[self._inverse_order]

    def multiply(self, vector: FloatArray) -> FloatArray:
        x, y = vector[self._order], np.zeros(len(vector))
        kernels.add_single_items(*self._sets_by_item, self._size_code, self._factors[0], x, y)
        for k in (2, 3):
            kernels.add_head_subsets(k, *self._head, self._size_code, self._factors[k - 1], x, y)
        for block in self._stored_blocks:
            kernels.add_symmetric(*block, x, y)
        for block in self._iter_blocks(self._stored_row_count):
            kernels.add_symmetric(*block, x, y)
            self._on_block(self._product_count + block.first_row / len(x))
        self._product_count += 1
        return y[self._inverse_order]

    def _iter_blocks(self, row: int) -> Iterator[_Block]:
        """Yield the remainder's blocks from `row` onward. All blocks share the same buffers."""
        set_count = len(self._sizes)
        starts = np.empty(set_count + 1, np.uint32)
        columns = np.empty(_BLOCK_ENTRIES + set_count + 1, np.uint32)
        weights = np.empty(len(columns))
        set_arrays = self._sizes, self._masks, self._tail, self._subset_weights
        while row < set_count:
            row_count = kernels.fill_remainder(row, *set_arrays, starts, columns, weights)
            yield _Block(
                row,
                starts[: row_count + 1],
                columns[: starts[row_count]],
                weights[: starts[row_count]],
            )
            row += row_count


def _to_index_arrays(matrix: csr_array) -> tuple[IntArray, IntArray]:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32)


def _compute_subset_weights(max_size_sum: int) -> FloatArray:
    """Return 1 / C(a + b - 1, k), with a row for each a + b and columns for k = 1, 2 and 3."""
    k = np.arange(1, 4)
    binomials = np.cumprod((np.arange(max_size_sum + 1)[:, None] - k) / k, axis=1)
    return np.divide(1, binomials, out=np.zeros_like(binomials), where=binomials > 0)


def _factorize_weights(sizes: IntArray, weight_by_size_sum: FloatArray, k: int) -> FloatArray:
    """Return F with F[i] · F[j] ≈ weight_by_size_sum[sizes[i] + sizes[j]], for sizes >= `k`.

    The error is at rounding level. The weight matrix is positive definite with low numerical rank,
    so its pivoted Cholesky factor has about 20 columns for any number of sizes.
    """
    is_eligible = sizes >= k
    diagonal = weight_by_size_sum[2 * sizes]
    factors = np.zeros((len(sizes), 0))
    residuals = is_eligible.astype(float)
    while residuals[pivot := residuals.argmax()] > _RESIDUAL_TOLERANCE:
        column = is_eligible * weight_by_size_sum[sizes + sizes[pivot]] - (
            factors * factors[pivot]
        ).sum(1)
        column /= np.sqrt(column[pivot])
        residuals[is_eligible] -= column[is_eligible] ** 2 / diagonal[is_eligible]
        factors = np.column_stack([factors, column])
    # Pad to a multiple of 8 columns, so that the compiled loops use full SIMD registers.
    return np.pad(factors, [(0, 0), (0, -factors.shape[1] % 8)])
