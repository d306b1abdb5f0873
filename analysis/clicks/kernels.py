"""numba kernels for the subset expansion. Importing this module loads numba.

Indexes in inner loops are unsigned, so that numba omits its negative-index check.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from rankdrift.analysis.clicks.arrays import FloatArray, IntArray

HEAD_ITEM_COUNT = 64
_PAIR_COUNT = HEAD_ITEM_COUNT * (HEAD_ITEM_COUNT - 1) // 2
_TRIPLE_COUNT = _PAIR_COUNT * (HEAD_ITEM_COUNT - 2) // 3


def _compile_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    options = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy", "nogil": True}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:
        # Neither the package directory nor the user's cache directory is writable.
        return numba.njit(**options)(function)


@intrinsic
def _count_bits(context: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


@_compile_kernel
def add_single_items(
    starts: IntArray,
    set_indexes: IntArray,
    size_code: IntArray,
    factors: FloatArray,
    x: FloatArray,
    y: FloatArray,
) -> None:
    """Add the expansion's single-item terms, multiplied by `x`, to `y`."""
    sums = np.empty(factors.shape[1])
    for item in range(len(starts) - 1):
        sums[:] = 0.0
        for set_index in set_indexes[starts[item] : starts[item + 1]]:
            code, source_value = size_code[set_index], x[set_index]
            for component in range(len(sums)):
                sums[component] += source_value * factors[code, component]
        for set_index in set_indexes[starts[item] : starts[item + 1]]:
            code, inflow = size_code[set_index], 0.0
            for component in range(len(sums)):
                inflow += sums[component] * factors[code, component]
            y[set_index] += inflow


@_compile_kernel
def add_head_subsets(
    order: int,
    starts: IntArray,
    members: IntArray,
    size_code: IntArray,
    factors: FloatArray,
    x: FloatArray,
    y: FloatArray,
) -> None:
    """Add the terms for head pairs (`order` 2) or triples (3), multiplied by `x`, to `y`."""
    rank = factors.shape[1]
    sums = np.zeros((_PAIR_COUNT if order == 2 else _TRIPLE_COUNT, rank))
    subsets = np.empty(len(sums), np.uint32)
    for is_accumulating in (True, False):
        for row in range(len(starts) - 1):
            head = members[starts[row] : starts[row + 1]]
            subset_count = 0
            for j in range(1, len(head)):
                for i in range(j):
                    pair = head[j] * (head[j] - 1) // 2 + head[i]
                    if order == 2:
                        subsets[subset_count] = pair
                        subset_count += 1
                        continue
                    for last in head[j + 1 :]:
                        subsets[subset_count] = last * (last - 1) * (last - 2) // 6 + pair
                        subset_count += 1
            code = size_code[row]
            if is_accumulating:
                source_value = x[row]
                for subset in subsets[:subset_count]:
                    for component in range(rank):
                        sums[subset, component] += source_value * factors[code, component]
            else:
                inflow = 0.0
                for subset in subsets[:subset_count]:
                    for component in range(rank):
                        inflow += sums[subset, component] * factors[code, component]
                y[row] += inflow


@_compile_kernel
def fill_remainder(
    first_row: int,
    sizes: IntArray,
    masks: IntArray,
    tail: tuple[IntArray, IntArray, IntArray, IntArray],
    subset_weights: FloatArray,
    row_starts: IntArray,
    columns: IntArray,
    weights: FloatArray,
) -> int:
    """Write rows of the remainder's lower triangle from `first_row`, and return the row count.

    Writing stops when the next row might overflow `columns`. Sets must be sorted by descending
    number of head items. `tail` holds the non-head items of each set, and the sets that contain
    each of those items, in ascending order.
    """
    item_starts, items, set_starts, set_indexes = tail
    tail_overlap = np.zeros(len(sizes), np.int32)
    candidates = np.empty(len(sizes) + 1, np.uint32)
    row, end = first_row, 0
    row_starts[0] = 0
    while row < len(sizes) and end + row + 2 <= len(columns):
        mask, start, candidate_count = masks[row], end, 0
        for item in items[item_starts[row] : item_starts[row + 1]]:
            for other in set_indexes[set_starts[item] : set_starts[item + 1]]:
                if other >= row:
                    break
                candidates[candidate_count] = other
                candidate_count += tail_overlap[other] == 0
                tail_overlap[other] += 1
        # Write every candidate and advance `end` conditionally, to avoid branch mispredictions.
        for other in candidates[:candidate_count]:
            head_overlap = _count_bits(mask & masks[other])
            columns[end] = other
            end += (head_overlap <= 3) & (head_overlap + tail_overlap[other] >= 2)
        if _count_bits(mask) > 3:
            for earlier_row in range(row):
                columns[np.uint64(end)] = earlier_row
                end += _count_bits(mask & masks[earlier_row]) > 3
        columns[end] = row
        end += 1
        tail_overlap[row] = item_starts[row + 1] - item_starts[row]

        for entry in range(np.uint64(start), np.uint64(end)):
            other = columns[entry]
            head_overlap = _count_bits(mask & masks[other])
            overlap = head_overlap + tail_overlap[other]
            size_sum = np.uint64(sizes[row] + sizes[other])
            weights[entry] = overlap / max(np.int64(size_sum) - overlap, 1) - (
                overlap * subset_weights[size_sum, 0]
                + head_overlap * (head_overlap - 1) / 2 * subset_weights[size_sum, 1]
                + head_overlap
                * (head_overlap - 1)
                * (head_overlap - 2)
                * (1 / 6)
                * subset_weights[size_sum, 2]
            )
        weights[end - 1] /= 2  # the diagonal is applied once with each triangle
        tail_overlap[row] = 0
        for other in candidates[:candidate_count]:
            tail_overlap[other] = 0
        row += 1
        row_starts[row - first_row] = end
    return row - first_row


@_compile_kernel
def add_symmetric(
    first_row: int,
    row_starts: IntArray,
    columns: IntArray,
    weights: FloatArray,
    x: FloatArray,
    y: FloatArray,
) -> None:
    """Multiply a row block of a triangular matrix, and its transpose, by `x` and add to `y`."""
    for offset in range(len(row_starts) - 1):
        source_value, inflow = x[first_row + offset], 0.0
        for entry in range(row_starts[offset], row_starts[offset + 1]):
            other, weight = columns[entry], weights[entry]
            inflow += weight * x[other]
            y[other] += weight * source_value
        y[first_row + offset] += inflow
