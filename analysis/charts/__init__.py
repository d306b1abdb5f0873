"""Charts of the analyses. Each is a matplotlib Figure, created without pyplot."""

from rankdrift.analysis.charts.clicks import clicks_by_position, score_against, small_graph
from rankdrift.analysis.charts.files import to_bytes
from rankdrift.analysis.charts.movers import biggest_movers, last_ranks
from rankdrift.analysis.charts.ranks import rank_over_time
from rankdrift.analysis.charts.sales import (
    click_through_curve,
    effect_intervals,
    permutation_distribution,
    predicted_against_actual,
    rmse_against_c,
    weekly_rmse,
    weeks_per_work,
)
from rankdrift.analysis.charts.svg import to_svg
from rankdrift.analysis.charts.timeline import work_timeline
from rankdrift.analysis.charts.visibility import plot_visibility

__all__ = [
    "biggest_movers",
    "click_through_curve",
    "clicks_by_position",
    "effect_intervals",
    "last_ranks",
    "permutation_distribution",
    "plot_visibility",
    "predicted_against_actual",
    "rank_over_time",
    "rmse_against_c",
    "score_against",
    "small_graph",
    "to_bytes",
    "to_svg",
    "weekly_rmse",
    "weeks_per_work",
    "work_timeline",
]
