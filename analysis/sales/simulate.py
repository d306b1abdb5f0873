"""Synthetic panels with known effects, for validating the tests and for power analysis."""

import numpy as np
import pandas as pd
lazy from scipy.special import ndtr


def generated_panel(
    seed: int,
    *,
    works: int = 46,
    weeks: int = 12,
    rank_effect: float = 0.0,
    snippet_effect: float = 0.0,
    off_chart: float = 0.25,
    heavy_tails: bool = False,
    popular_rank_higher: float = 0.0,
    view_noise: float = 0.0,
    rank_changes: float = 0.0,
    rank_lowers_views: bool = False,
) -> pd.DataFrame:
    """Generate a synthetic panel with known effects.

    Sales are proportional to interest * (rank + 1) ** rank_effect * length ** snippet_effect, with
    log-normal noise per work (sigma 0.5) and per week (sigma 0.25). Ranks are geometric (p = 0.4).

    Args:
        seed: The random seed.
        works: The number of works.
        weeks: The number of weeks per work.
        rank_effect: The true coefficient of log(rank + 1).
        snippet_effect: The true coefficient of log(snippet length).
        off_chart: The fraction of rows below the chart's cut-off, whose sales are NaN.
        heavy_tails: Whether both noise terms follow Student's t with 3 degrees of freedom.
        popular_rank_higher: The correlation between a work's interest and a better rank.
        view_noise: The sigma of a work's views around its interest; 0 means no measurement error.
        rank_changes: The probability that a work's rank is redrawn in a week.
        rank_lowers_views: Whether the rank factor divides views, which is the paper's mechanism,
            instead of multiplying sales.

    Returns:
        The columns work, week, sales, views, search_rank, snippet_chars, cutoff and true_sales.

    Example:
        >>> generated_panel(seed=1, rank_effect=0.5).shape
        (552, 8)
    """
    rng = np.random.default_rng(seed)

    def sample_noise(sigma: float, column_count: int) -> np.ndarray:
        size = (works, column_count)
        return sigma * (rng.standard_t(3, size) if heavy_tails else rng.normal(size=size))

    popularity, rank_noise, view_error = rng.normal(size=(3, works, 1))
    latent_rank = (
        popular_rank_higher * popularity + np.sqrt(1 - popular_rank_higher**2) * rank_noise
    )
    rank = np.floor(np.log(ndtr(latent_rank)) / np.log(1 - 0.4)).repeat(weeks, axis=1)
    for week in range(1, weeks):
        redrawn = rng.random(works) < rank_changes
        rank[:, week] = np.where(redrawn, rng.geometric(0.4, works) - 1, rank[:, week - 1])
    length = rng.integers(40, 261, (works, 1))
    interest = np.exp(
        9.7 + 0.7 * popularity - np.linspace(0, 0.5, weeks) + rng.normal(0, 0.2, (works, weeks))
    )
    rank_factor = (rank + 1) ** rank_effect
    views = interest * np.exp(view_noise * view_error) / (rank_factor if rank_lowers_views else 1)
    sales = 0.05 * interest * (1 if rank_lowers_views else rank_factor)
    sales *= (length / 100) ** snippet_effect
    sales = np.ceil(
        sales * np.exp(np.clip(sample_noise(0.5, 1) + sample_noise(0.25, weeks), -20, 20))
    ).ravel()
    cutoff = np.quantile(sales, off_chart) if off_chart else np.nan
    return pd.DataFrame(
        {
            "work": np.repeat([f"generated-{index:04}" for index in range(works)], weeks),
            "week": np.tile(np.arange(1, weeks + 1), works),
            "sales": np.where(sales < cutoff, np.nan, sales),
            "views": np.round(views).ravel(),
            "search_rank": rank.ravel().astype(int),
            "snippet_chars": length.repeat(weeks),
            "cutoff": cutoff,
            "true_sales": sales,
        }
    )
