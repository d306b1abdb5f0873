"""Synthetic click logs with a known position curve, for the demo, tests and benchmarks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rankdrift.errors import InputError

_PAGE_LENGTH = 10
_START_TIME = np.datetime64("2025-01-01T00:00:00", "s")
_DURATION_SECONDS = 28 * 24 * 3600
_CATEGORIES_PER_DEPARTMENT = 10
_APPEAL_SPREAD = 0.6


@dataclass(frozen=True)
class GeneratedLog:
    """A synthetic log and its true parameters.

    Attributes:
        events: Columns user, item, clicked, position (from 1), time and search_id. Ids are
            integers.
        items: Columns item, category and appeal (the true value, with a mean of about 1).
        curve: Columns position and ctr (the true click-through rate of an item with appeal 1).
    """

    events: pd.DataFrame
    items: pd.DataFrame
    curve: pd.DataFrame


def generate_log(
    events: int = 10_000,
    *,
    seed: int = 0,
    ctr: float = 0.1,
    skew: float = 1.0,
    events_per_user: float = 50,
    events_per_item: float = 100,
    categories: int = 200,
    examination: Sequence[float] | None = None,
    ranker_skill: float = 0.0,
) -> GeneratedLog:
    """Generate result pages whose click probability is the position's CTR times the item's appeal.

    Args:
        events: The number of impressions.
        seed: The random seed.
        ctr: The mean click-through rate, from 0 to 1.
        skew: The exponent of the Zipf distribution from which items are drawn.
        events_per_user: The mean number of impressions per user. User activity is log-normal.
        events_per_item: The mean number of impressions per item.
        categories: The number of categories.
        examination: The relative examination probability of each position, in any unit. The default
            is position ** -0.7 for ten positions.
        ranker_skill: Above 0, items with more appeal are ranked higher, which makes the raw CTR by
            position steeper than the true curve.

    Returns:
        The events, the items and the true position curve.

    Raises:
        InputError: If `events` is below 1, or `ctr` is outside 0 to 1.

    Example:
        >>> len(generate_log(20_000, seed=1, ctr=0.12).events)
        20000
    """
    if events < 1 or not 0 <= ctr <= 1:
        raise InputError(
            f"Invalid events={events} or ctr={ctr}; expected events >= 1 and ctr from 0 to 1."
        )
    rng = np.random.default_rng(seed)
    default_weights = np.arange(1, _PAGE_LENGTH + 1) ** -0.7
    examination_weights = default_weights if examination is None else np.asarray(examination, float)
    rates = ctr * examination_weights / examination_weights.mean()
    page_count = -(-events // len(rates))
    user_count = max(1, round(events / events_per_user))
    item_count = max(2, round(events / events_per_item))

    activity = rng.lognormal(0, 1, user_count)
    popularity = np.arange(1, item_count + 1, dtype=float) ** -skew
    appeal = rng.uniform(1 - _APPEAL_SPREAD, 1 + _APPEAL_SPREAD, item_count)
    user = rng.choice(user_count, page_count, p=activity / activity.sum())
    pages = rng.choice(item_count, (page_count, len(rates)), p=popularity / popularity.sum())
    if ranker_skill:
        ranking_scores = ranker_skill * appeal[pages] + rng.normal(0, _APPEAL_SPREAD, pages.shape)
        pages = np.take_along_axis(pages, np.argsort(-ranking_scores, axis=1), axis=1)
    clicked = rng.random(pages.shape) < appeal[pages] * rates
    time = _START_TIME + np.sort(rng.integers(_DURATION_SECONDS, size=page_count))
    positions = np.arange(1, len(rates) + 1, dtype=np.int16)

    columns = {
        "user": user.repeat(len(rates)),
        "item": pages.ravel(),
        "clicked": clicked.ravel(),
        "position": np.tile(positions, page_count),
        "time": time.repeat(len(rates)),
        "search_id": np.arange(page_count, dtype=np.int32).repeat(len(rates)),
    }
    category_paths = np.array(
        [f"d{index // _CATEGORIES_PER_DEPARTMENT}/c{index}" for index in range(categories)]
    )
    category = rng.choice(category_paths, item_count)
    return GeneratedLog(
        pd.DataFrame({name: values[:events] for name, values in columns.items()}, copy=False),
        pd.DataFrame({"item": np.arange(item_count), "category": category, "appeal": appeal}),
        pd.DataFrame({"position": positions, "ctr": rates}),
    )
