"""A click log's items, with their clicks, impressions and stored scores."""

from collections.abc import Mapping
from operator import itemgetter
from typing import Any

import pandas as pd

from rankdrift.analysis.clicks.log import Scope, encode_log
from rankdrift.browse.pages.analyses import describe_analysis
from rankdrift.browse.pagination import paginate_rows
from rankdrift.browse.sites import Site
from rankdrift.db.clicks.logs import list_log_names, read_log
from rankdrift.db.queries.analyses import find_scoring_analysis, read_item_scores
from rankdrift.db.reading import Reading
from rankdrift.presentation.tables import to_records


def build_context(site: Site, data: Reading, parameters: Mapping[str, str]) -> dict[str, Any]:
    """Return one page of a log's items. Parameters: `log`, `text`, `page`."""
    names = list_log_names(data)
    name = parameters.get("log") or next(iter(names), None)
    log = site.get_cached(("log", name), data, lambda: _summarize_log(data, name))
    scores = read_item_scores(data.connection, name or "")
    analysis = find_scoring_analysis(data.connection, name or "")
    items = [item | {"score": scores.get(str(item["item"]))} for item in log["items"]]
    return {
        **log,
        "analysis": analysis and describe_analysis(analysis),
        "logs": names,
        "log": name,
        "pagination": paginate_rows(items, _get_item_text, parameters),
    }


def _get_item_text(item: dict[str, Any]) -> str:
    return " ".join(filter(None, itemgetter("item", "category")(item)))


def _summarize_log(data: Reading, name: str | None) -> dict[str, Any]:
    stored = read_log(data, name)
    log = encode_log(stored.events, stored.items, Scope(depth=0))
    counts = log.count_events(log.item, len(log.item_ids))
    items = pd.DataFrame({"item": log.item_ids, "category": log.category, **counts})
    items = items.sort_values(["clicks", "impressions"], ascending=False, kind="stable")
    return {
        "items": to_records(items),
        "users": len(log.user_ids),
        "totals": {column: values.sum() for column, values in counts.items()},
        "notes": stored.notes,
    }
