"""The sentences that label sales as estimates, wherever they are shown."""

from collections.abc import Collection, Mapping

from rankdrift.core.demand import POWER_LAW_EXPONENT, TOP_RANK_DEMAND
from rankdrift.presentation.text import format_count

SEVERAL_CHARTS_NOTE = (
    "The works come from several charts, and a rank means other sales on each. To predict for one "
    "chart, select its works with --where on sales_chart."
)


def describe_sales_bases(bases: Collection[str]) -> list[str]:
    """Explain how sales were estimated.

    Args:
        bases: The distinct values of `sales_basis`.

    Returns:
        One sentence for each method. It is empty for reported sales.
    """
    sentences = []
    if "power_law" in bases:
        sentences.append(
            "Sales are estimates of relative demand, not copies: the chart has only ranks, which "
            f"are converted by the power law {TOP_RANK_DEMAND:,} × rank^-{POWER_LAW_EXPONENT}."
        )
    if "interpolated" in bases or "extrapolated" in bases:
        ending = ", and extrapolated at ranks outside it" if "extrapolated" in bases else ""
        sentences.append(
            "Sales are estimates: copies are interpolated from each chart page's own guide to "
            f"copies by rank{ending}."
        )
    return sentences


def describe_rank_chart_choice(week_counts: Mapping[str, int]) -> str:
    """State whether the imported rank-only charts are used.

    Args:
        week_counts: The number of weeks with sales from `ranks`, and from the `other` source.

    Returns:
        A sentence that names both sources.
    """
    ranks, other = (
        f"{name} ({format_count(week_counts[key], 'week')} with sales)"
        for key, name in (("ranks", "the imported ranks"), ("other", "the other source"))
    )
    used, unused = (ranks, other) if week_counts["ranks"] > week_counts["other"] else (other, ranks)
    return f"Sales come from {used}, not from {unused}. Their scales differ, so they are not mixed."
