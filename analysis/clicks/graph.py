"""The implicit form of the paper's graph: click and ignore matrices, and category groups."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from rankdrift.analysis.clicks.arrays import FloatArray, IntArray, sum_by_code
from rankdrift.analysis.clicks.log import EncodedLog


@dataclass(frozen=True)
class Graph:
    clicked: csr_array
    """Shape (users, items): 1 where the user clicked the item at least once."""
    ignored: csr_array
    """Shape (users, items): 1 where the item was shown to the user and never clicked."""
    group: IntArray
    """The group code of each item. Items with the same code form a clique."""

    def sum_by_group(self, values: FloatArray) -> FloatArray:
        """Return, for each item, the sum of `values` over its group, including the item."""
        return sum_by_code(self.group, values)[self.group]

    def get_group_sizes(self) -> IntArray:
        return np.bincount(self.group)[self.group]


def build_graph(log: EncodedLog) -> Graph:
    shape = len(log.user_ids), len(log.item_ids)
    item_bits = shape[1].bit_length()
    # Pack (user, item, clicked) into one sort key, so that each pair's clicks sort last.
    keys: IntArray = log.user.astype(np.int32 if shape[0] << item_bits < 2**30 else np.int64)
    keys <<= item_bits
    keys |= log.item
    keys <<= 1
    keys |= log.clicked
    keys.sort()
    was_clicked = (keys & 1).astype(bool)
    keys >>= 1
    is_last = np.append(keys[1:] != keys[:-1], True)

    def build_matrix(pairs: IntArray) -> csr_array:
        user_start_keys = np.arange(shape[0] + 1, dtype=pairs.dtype) << item_bits
        row_starts = np.searchsorted(pairs, user_start_keys).astype(np.int32)
        items = (pairs & ((1 << item_bits) - 1)).astype(np.int32, copy=False)
        return csr_array((np.ones(len(pairs)), items, row_starts), shape=shape)

    clicked = build_matrix(keys.compress(is_last & was_clicked))
    return Graph(clicked, build_matrix(keys.compress(is_last & ~was_clicked)), log.group)
