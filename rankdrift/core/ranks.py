"""The limits of search features, and the rule for a complete result list."""

lazy import numpy as np
lazy from numpy.typing import ArrayLike, NDArray

MAX_POSITION = 10_000
"""The largest position, counted from 1, of an imported search result or a panel row."""
MAX_RANK = MAX_POSITION - 1
"""The same limit as a rank, counted from 0."""
MAX_SNIPPET_CHARS = 100_000
"""The largest snippet length that a panel may contain."""


def is_complete_list(
    *,
    result_count: ArrayLike,
    depth: ArrayLike,
    has_unranked_row: ArrayLike,
    has_multiple_sites: ArrayLike,
) -> NDArray[np.bool_]:
    """Return which searches of one file list every result from position 1 to their depth.

    A target that is missing from a complete list is `absent`; from any other list, `unknown`.
    An export of a single site's ranks is also contiguous whenever that site ranks first, so
    no list is complete unless at least half of the searches are contiguous and have several sites.

    Args:
        result_count: The number of distinct positions in each search.
        depth: The largest position in each search, or 0 if it has none.
        has_unranked_row: Whether each search has a row without a position.
        has_multiple_sites: Whether each search has several hosts, ignoring a `www.` prefix.

    Returns:
        One boolean per search.
    """
    counts = np.asarray(result_count)
    is_contiguous = (counts == np.asarray(depth)) & (counts > 0)
    is_contiguous &= ~np.asarray(has_unranked_row, bool)
    multi_site_count = np.count_nonzero(is_contiguous & np.asarray(has_multiple_sites, bool))
    is_complete: NDArray[np.bool_] = is_contiguous & (2 * multi_site_count >= len(counts))
    return is_complete
