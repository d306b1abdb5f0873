"""Each domain's share of visibility, with the biggest gainers."""

from collections.abc import Mapping
from operator import itemgetter
from typing import Any

from markupsafe import Markup

from rankdrift.analysis.charts import plot_visibility, to_svg
from rankdrift.browse.pagination import paginate_rows
from rankdrift.browse.sites import Site
from rankdrift.browse.summaries import get_recent_drift
from rankdrift.db.reading import Reading
from rankdrift.presentation.drift import VISIBILITY_LEGEND
from rankdrift.presentation.tables import to_records

_MAX_GAINER_ROWS = 10


def build_context(site: Site, data: Reading, parameters: Mapping[str, str]) -> dict[str, Any]:
    """Return the chart and one page of domains. Parameters: `text`, `page`."""
    recent = get_recent_drift(site, data)
    context = {"recent": recent, "legend": VISIBILITY_LEGEND}
    if (result := recent.result) is None or result.domains.empty:
        return context

    def draw_chart() -> Markup:
        return Markup(to_svg(plot_visibility(result.visibility, result.domains)))

    has_periods = result.domains["change"].notna().any()
    return {
        **context,
        "chart": has_periods and site.get_cached(("visibility", site.target), data, draw_chart),
        "gainers": to_records(result.gainers.head(_MAX_GAINER_ROWS)),
        "pagination": paginate_rows(to_records(result.domains), itemgetter("domain"), parameters),
    }
