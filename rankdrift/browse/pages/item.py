"""One item of a click log: its score by edge kind, and its clicks by position."""

from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from rankdrift.analysis.charts import to_svg
from rankdrift.analysis.charts.item_clicks import plot_item_clicks
from rankdrift.analysis.clicks.item_details import ExpectedClicks, compute_expected_clicks
from rankdrift.analysis.clicks.log import Scope, encode_log
from rankdrift.browse.pages.analyses import describe_analysis
from rankdrift.browse.pagination import paginate_rows
from rankdrift.browse.sites import Site
from rankdrift.db.clicks.logs import list_log_names, read_log
from rankdrift.db.queries.analyses import find_scoring_analysis, read_item_measures
from rankdrift.db.reading import Reading
from rankdrift.errors import InputError
from rankdrift.presentation.tables import to_records


def build_context(site: Site, data: Reading, parameters: Mapping[str, str]) -> dict[str, Any]:
    """Return an item's stored score and current counts. Parameters: `item`, `log`, `page`."""
    name = parameters.get("log") or next(iter(list_log_names(data)), "")
    item = parameters.get("item", "")
    measures = read_item_measures(data.connection, name, item)
    analysis = find_scoring_analysis(data.connection, name)
    # The counts cover the same period as the score.
    settings = analysis["settings"] if analysis and measures else {}
    scope = Scope(depth=0, since=settings.get("since"), until=settings.get("until"))
    expected = site.get_cached(
        ("events", name, scope), data, lambda: _read_events(data, name, scope)
    )
    log = expected.log
    (code,) = log.item_ids.astype(str).get_indexer([item])
    if code < 0:
        raise InputError(f"There is no item {item!r} in the log {name!r}.")
    (counts,) = to_records(expected.count_totals(code))
    positions = expected.count_by_position(code)
    known = positions.dropna(subset="position")
    return {
        "log": name,
        "item": item,
        "counts": counts,
        "measures": measures,
        "analysis": analysis and describe_analysis(analysis),
        "is_outdated": measures
        and any(measures[key] != counts[key] for key in ("clicks", "impressions")),
        "expected_clicks": positions["expected_clicks"].sum() if len(positions) else None,
        "pagination": paginate_rows(to_records(positions) if len(known) else [], str, parameters),
        "chart": Markup(to_svg(plot_item_clicks(known))) if len(known) else None,
    }


def _read_events(data: Reading, name: str, scope: Scope) -> ExpectedClicks:
    stored = read_log(data, name, ("position", "time"))
    return compute_expected_clicks(encode_log(stored.events, stored.items, scope))
