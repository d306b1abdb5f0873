"""The baseline for the click benchmarks: the same scores computed with optimized scipy code.

Jaccard comes from a sparse X·Xᵀ, category cliques are group sums, and GMRES solves the system.
As a script it reads CSV files: `python benchmarks/click_peer.py EVENTS ITEMS`.
"""

import sys

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, gmres


def compute_scipy_scores(events, items, damping=0.85):
    """Return the user scores and the item scores as two Series indexed by id."""
    user, user_ids = pd.factorize(events["user"])
    item, item_ids = pd.factorize(events["item"])
    user, item = user.astype(np.int32), item.astype(np.int32)
    is_clicked = events["clicked"].to_numpy(bool)
    user_count, item_count = len(user_ids), len(item_ids)

    def build_indicator_matrix(rows, columns):
        matrix = csr_array((np.ones(len(rows)), (rows, columns)), shape=(user_count, item_count))
        matrix.data[:] = 1
        return matrix

    clicked = build_indicator_matrix(user[is_clicked], item[is_clicked])
    ignored = build_indicator_matrix(user, item) - clicked
    sizes = np.diff(clicked.indptr).astype(float)
    similarity = clicked @ clicked.T
    union = sizes[similarity.indices]
    union += sizes.repeat(np.diff(similarity.indptr))
    union -= similarity.data
    similarity.data /= union
    del union
    self_similarity = sizes > 0

    group, _ = pd.factorize(items.set_index("item")["category"].reindex(item_ids))
    group = np.where(group < 0, group.max() + 1 + np.arange(item_count), group)
    user_out = similarity @ np.ones(user_count) - self_similarity + sizes
    item_out = ignored.sum(axis=0) + np.bincount(group)[group] - 1
    out_weights = np.concatenate([user_out, item_out])
    send_rates = np.divide(
        damping, out_weights, out_weights=np.zeros(user_count + item_count), where=out_weights > 0
    )
    clicked_by = clicked.T.tocsr()

    def multiply_system(x):
        from_users, from_items = np.split(x * send_rates, [user_count])
        to_users = similarity @ from_users - self_similarity * from_users + ignored @ from_items
        to_items = clicked_by @ from_users + np.bincount(group, from_items)[group] - from_items
        return x - np.concatenate([to_users, to_items])

    operator = LinearOperator(
        (user_count + item_count, user_count + item_count), multiply_system, dtype=float
    )
    x, _ = gmres(operator, np.ones(user_count + item_count), rtol=1e-10, restart=60)
    x /= x.sum()
    return pd.Series(x[:user_count], user_ids), pd.Series(x[user_count:], item_ids)


if __name__ == "__main__":
    events = pd.read_csv(sys.argv[1], usecols=["user", "item", "clicked"])
    print(compute_scipy_scores(events, pd.read_csv(sys.argv[2]))[1].nlargest(10))
