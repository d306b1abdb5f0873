"""The weekly sales of each work, from the sales source that covers the study."""

import sqlite3
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from rankdrift.db.study.chart_sales import ChartSales
from rankdrift.db.study.model import Study, Work
from rankdrift.db.study.sales import ImportedSales, list_rank_charts
from rankdrift.db.study.volumes import VolumeChoice
from rankdrift.db.study.weeks import NOT_COLLECTED, WeekSales, list_week_starts

# If a work has two sales sources, the match whose state comes first here is used.
_STATE_PRIORITY = ("doubtful", "found", "unlisted", "unmatched")

_Match = tuple[str, VolumeChoice, ChartSales | ImportedSales]


class WorkSales(NamedTuple):
    """The book of one work, and its sales in the weeks that begin on `starts`."""

    origin: str
    volume: VolumeChoice
    starts: list[date]
    weeks: list[WeekSales]


def compute_work_sales(
    connection: sqlite3.Connection,
    study: Study,
    works: Sequence[Work],
    articles: Mapping[str, str | None],
) -> tuple[dict[str, WorkSales], dict[str, object] | None]:
    """Compute the weekly sales of `works` from one source.

    One store's sales and a national chart have different scales, so a study uses only the one
    that has sales for more of its weeks. A crawled chart extends imported charts.

    Args:
        connection: An open connection.
        study: The study.
        works: The works that are not excluded.
        articles: The article of each work, by title.

    Returns:
        The sales by title, and a description of the source, or None if it has none of these keys:
        `used` (`import`, `chart` or `both`) with the number of weeks with sales in each
        (`import_weeks`, `chart_weeks`), if there was that choice; `rank_chart_weeks`, if there was
        a choice between imported ranks and another source; and `bases`, if sales are estimates.
    """
    selected, choice = _select_chart_or_imports(connection, study, works, articles)
    if from_ranks := _compute_rank_chart_sales(connection, study, works, articles):
        counts = {"ranks": _count_sales_weeks(from_ranks), "other": _count_sales_weeks(selected)}
        has_other_source = any(sales.volume.state != "unmatched" for sales in selected.values())
        if counts["ranks"] > counts["other"] or not has_other_source:
            selected, choice = from_ranks, {}
        if has_other_source:
            choice["rank_chart_weeks"] = counts
    if bases := {week.basis for sales in selected.values() for week in sales.weeks if week.basis}:
        choice["bases"] = sorted(bases)
    return selected, choice or None


def _compute_rank_chart_sales(
    connection: sqlite3.Connection,
    study: Study,
    works: Sequence[Work],
    articles: Mapping[str, str | None],
) -> dict[str, WorkSales]:
    """Give each work the imported rank-only chart that lists it in the most weeks."""
    names = list_rank_charts(connection)
    candidates: dict[str, list[WorkSales]] = defaultdict(list)
    for name in names:
        chart = ImportedSales(connection, study, name)
        for work in works:
            volume = chart.catalog.match_work(work, articles[work.title])
            if volume.state == "unlisted" and len(names) > 1:
                # Which chart's cut-off applies to the book is unknown.
                volume = VolumeChoice("unmatched", reason="none of the imported charts lists it")
            weekday = chart.get_first_weekday(volume.listings) or 0
            starts = list_week_starts(work.start, weekday, study.weeks)
            sales = _combine_matches([("import", volume, chart)], starts)
            weeks = [
                week if week == NOT_COLLECTED else week._replace(basis="power_law", chart=name)
                for week in sales.weeks
            ]
            candidates[work.title].append(sales._replace(weeks=weeks))

    def get_sort_key(sales: WorkSales) -> tuple[int, int]:
        return -_count_sales_weeks({"": sales}), _STATE_PRIORITY.index(sales.volume.state)

    return {title: min(entries, key=get_sort_key) for title, entries in candidates.items()}


def _select_chart_or_imports(
    connection: sqlite3.Connection,
    study: Study,
    works: Sequence[Work],
    articles: Mapping[str, str | None],
) -> tuple[dict[str, WorkSales], dict[str, object]]:
    chart, imported = ChartSales(connection, study), ImportedSales(connection, study)
    has_chart = study.chart.source != "none"
    from_chart, from_imports, from_both = {}, {}, {}
    for work in works:
        volume = imported.catalog.match_work(work, articles[work.title])
        import_match: _Match = ("import", volume, imported)
        weekday = imported.get_first_weekday(volume.listings)
        chart_starts = list_week_starts(work.start, study.chart.first_weekday, study.weeks)
        starts = (
            chart_starts if weekday is None else list_week_starts(work.start, weekday, study.weeks)
        )
        from_imports[work.title] = _combine_matches([import_match], starts)
        if has_chart or imported.is_chart_history:
            chart_match = ("chart", chart.match_work(work, articles[work.title]), chart)
            from_chart[work.title] = _combine_matches([chart_match], chart_starts)
            if imported.is_chart_history and not chart.is_relative_demand:
                from_both[work.title] = _combine_matches([import_match, chart_match], starts)

    if not has_chart:
        return from_both or from_imports, {}
    if not any(sales.volume.state in ("found", "doubtful") for sales in from_imports.values()):
        return from_chart, {}
    chart_weeks = _count_sales_weeks(from_chart)
    used, selected = ("both", from_both) if from_both else ("import", from_imports)
    if _count_sales_weeks(selected) < chart_weeks:
        used, selected = "chart", from_chart
    import_weeks = _count_sales_weeks(from_imports)
    return selected, {"used": used, "import_weeks": import_weeks, "chart_weeks": chart_weeks}


def _count_sales_weeks(sales_by_work: Mapping[str, WorkSales]) -> int:
    return sum(week.sales is not None for sales in sales_by_work.values() for week in sales.weeks)


def _combine_matches(matches: Sequence[_Match], starts: list[date]) -> WorkSales:
    """Return each week's sales from the first of `matches` that has them."""
    origin, volume, _ = min(matches, key=lambda match: _STATE_PRIORITY.index(match[1].state))
    sales = [NOT_COLLECTED] * len(starts)
    if volume.state in ("found", "unlisted"):
        for _, match, source in matches:
            sales = [
                old if old.sales is not None or new == NOT_COLLECTED else new
                for old, new in zip(
                    sales, source.compute_weeks(match.listings, starts), strict=True
                )
            ]
    return WorkSales(origin, volume, starts, _mask_unreleased_weeks(volume, starts, sales))


def _mask_unreleased_weeks(
    volume: VolumeChoice, starts: list[date], sales: list[WeekSales]
) -> list[WeekSales]:
    """Return `sales` with the weeks before the release as not collected, unless the book sold."""
    release_date = min(
        (book.released_on for book in volume.listings if book.released_on), default=""
    )
    return [
        NOT_COLLECTED
        if not week.sales and (start + timedelta(6)).isoformat() < release_date
        else week
        for start, week in zip(starts, sales, strict=True)
    ]
