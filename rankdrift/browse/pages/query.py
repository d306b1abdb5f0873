"""One query: its rank charts, and a comparison of two of its searches."""

from collections import defaultdict
from collections.abc import Mapping
from operator import itemgetter
from typing import Any

from markupsafe import Markup

from rankdrift.analysis.charts import rank_over_time, to_svg
from rankdrift.analysis.drift import Drift, drift
from rankdrift.browse.comparison import compare_searches, mark_hits
from rankdrift.browse.sites import Site
from rankdrift.browse.summaries import get_noise_prior
from rankdrift.db.imports.targets import list_targets
from rankdrift.db.queries.browsing_pages import (
    LIST_KEYS,
    Row,
    list_query_works,
    read_query_searches,
)
from rankdrift.db.reading import Reading
from rankdrift.db.searches import read_search_history
from rankdrift.errors import InputError
from rankdrift.presentation.tables import to_records

_get_list_key = itemgetter(*LIST_KEYS)


def build_context(site: Site, data: Reading, parameters: Mapping[str, str]) -> dict[str, Any]:
    """Return one result list of a query. Parameters: `query`, `before`, `after`, `LIST_KEYS`."""
    query = parameters.get("query", "")
    lists = defaultdict(list)
    for search in read_query_searches(data.connection, query):
        lists[_get_list_key(search)].append(search)
    context = {"query": query, "works": list_query_works(data.connection, query)}
    if not lists:
        return context
    list_key = _select_list_key(lists, parameters)
    searches = lists[list_key]
    history = read_search_history(data, queries=[query])
    result = drift(*history, target=site.target, noise_prior=get_noise_prior(site, data))
    suspects = [row for row in to_records(result.suspect_lists) if _get_list_key(row) == list_key]
    suspect_times = {row["observed_at"] for row in suspects}
    for search in searches:
        search["is_suspect"] = search["observed_at"] in suspect_times
    before, after = parameters.get("before"), parameters.get("after")
    targets = _build_target_rows(result, list_key)
    sides = compare_searches(data.connection, searches, before, after)
    for side in sides:
        mark_hits(side.hits, targets, history.articles)
    choices = [*list_targets(data.connection), *result.domains["domain"]]
    return {
        **context,
        "lists": [(rows[0], len(rows)) for _, rows in sorted(lists.items())],
        "selected_list": dict(zip(LIST_KEYS, list_key, strict=True)),
        "searches": searches,
        "suspect_count": len(suspects),
        "targets": targets,
        "target_choices": list(dict.fromkeys(choices)),
        "sides": sides,
    }


def _select_list_key(
    lists: Mapping[Any, list[Row]], parameters: Mapping[str, str]
) -> tuple[str, ...]:
    """Return the key of the list with the most searches, among those that match `parameters`."""
    filters = {name: parameters[name] for name in LIST_KEYS if name in parameters}
    matches = [key for key, searches in lists.items() if filters.items() <= searches[0].items()]
    if not matches:
        description = ", ".join(f"{name} {value!r}" for name, value in filters.items())
        raise InputError(f"The query has no search with {description}.")
    return max(matches, key=lambda key: (len(lists[key]), lists[key][-1]["observed_at"]))


def _build_target_rows(result: Drift, list_key: tuple[str, ...]) -> list[Row]:
    """Return the rows of `result.series` for `list_key`, each with its chart and shifts."""
    targets = [row for row in to_records(result.series) if _get_list_key(row) == list_key]
    for target in targets:
        points, shifts = (
            frame[frame["series"] == target["series"]] for frame in (result.points, result.shifts)
        )
        target["chart"] = Markup(to_svg(rank_over_time(points, shifts)))
        target["lasting_shifts"] = to_records(shifts)
    return targets
