"""Generated referrals with a known rank effect, for tests and benchmarks."""

import numpy as np
import pandas as pd


def generate_referrals(
    effect: float, seed: int, article_count: int = 100, month_count: int = 6
) -> pd.DataFrame:
    """Generate a panel in which popular articles rank higher, and news spikes lower their rank.

    Args:
        effect: The true coefficient of log(r + 1). Snippets and AI overviews have no effect.
        seed: The random seed.
        article_count: The number of articles.
        month_count: The number of months, at most 12.

    Returns:
        The input of `regress_referrals`.
    """
    generator = np.random.default_rng(seed)
    shape = (article_count, month_count)
    popularity = generator.normal(size=(article_count, 1))
    has_spike = generator.random(shape) < 0.15
    usual_rank = 0.8 - 0.4 * popularity + generator.normal(0, 0.5, (article_count, 1))
    log_position = usual_rank + 0.6 * has_spike + generator.normal(0, 0.25, shape)
    rank = np.clip(np.round(np.exp(log_position)) - 1, 0, 29)
    interest = np.exp(8 + popularity + 1.2 * has_spike + generator.normal(0, 0.2, shape))
    # Errors are correlated within an article, and their variance differs between articles.
    noise = generator.normal(0, 0.1, shape).cumsum(axis=1)
    noise *= generator.lognormal(0, 0.4, (article_count, 1))
    linkedness = generator.normal(0, 0.5, (article_count, 1))
    log_ratio = 1 + linkedness + generator.normal(0, 0.1, month_count) + noise
    columns = {
        "article": np.repeat([f"generated-{i:04d}" for i in range(article_count)], month_count),
        "month": np.tile([f"2025-{i + 1:02d}" for i in range(month_count)], article_count),
        "search_referrals": generator.poisson(interest * np.exp(log_ratio) * (rank + 1) ** effect),
        "link_referrals": generator.poisson(interest),
        "search_rank": rank,
        "snippet_chars": generator.integers(60, 220, shape),
        "has_ai_overview": generator.random(shape) < 0.3,
    }
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()})
