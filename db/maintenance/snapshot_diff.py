"""The differences between two states of the data, by topic."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from rankdrift.core.json_codec import decode_json
from rankdrift.db.reading import Reading
from rankdrift.db.storage.views import build_engine_expression, build_location_expression
from rankdrift.db.storage.writer import to_json

# For each topic: a key, a display name, and the values to compare as a JSON object.
_TOPIC_QUERIES = {
    "settings": """select s.key, s.key, json_object('value', s.value)
        from live_decisions d, json_each(d.value) s
        where d.kind = 'study' and d.key = 'settings' and s.key not in ('works', 'queries')""",
    "imports": """select i.uid, i.kind || ' from ' || i.file_name, '{}' from imports i
        where i.id in (select import_id from live_parses)""",
    "works": """select work, work, json_object('start', start, 'article', article, 'query', query,
        'volume', volume, 'excluded', json(iif(excluded, 'true', 'false'))) from works""",
    "articles": """select key, key, json_object('titles', json_extract(value, '$.titles'),
        'created_on', json_extract(value, '$.created_on'))
        from live_decisions where kind = 'article'""",
    "tracked queries": """select json_array(query, target), query || ' (' || target || ')', '{}'
        from tracked_queries""",
    "weeks": """select json_array(panel, work, week),
        work || ', week ' || week || iif(panel = 'study', '', ' (' || panel || ')'),
        json_object('week_start', week_start, 'sales', sales, 'sales_state', sales_state,
            'cutoff', cutoff, 'views', views, 'search_rank', search_rank,
            'snippet_chars', snippet_chars, 'weekly_search_rank', weekly_search_rank,
            'weekly_snippet_chars', weekly_snippet_chars)
        from panel""",
    "chart weeks": """select json_array(chart, week_start), chart || ', ' || week_start,
        json_object('entries', count(*), 'sales', sum(sales),
            '_rows', group_concat(json_array(chart_rank, title, sales, isbn, released_on)))
        from (select * from chart_entries order by chart, week_start, chart_rank, title)
        group by chart, week_start""",
    "days of views": """select json_array(article, day), article || ', ' || day,
        json_object('views', views) from daily_views""",
}
# Two crawls are two searches, but a later import of a search replaces the earlier one.
_SEARCH_KEYS_QUERY = f"""select json_array(s.query, s.observed_at, s.language, s.country,
        s.device, s.source, {build_engine_expression("s")}, {build_location_expression("s")},
        iif(o.import_id is null, o.uid, null)),
    s.query || ', ' || substr(s.observed_at, 1, 10), s.parse_id, s.seq
    from json_each(?) k cross join search_rows s
        on s.parse_id = k.value >> 32 and s.seq = k.value & 4294967295
    cross join parses p on p.id = s.parse_id cross join observations o on o.id = p.observation_id"""
_SEARCH_VALUES_QUERY = """select json_object('results', result_count,
    'sites_not_listed', miss_state,
    'depth', depth, 'ai_overview', has_ai_overview, 'featured_snippet', has_featured_snippet,
    'wikipedia_panel', has_wikipedia_panel, '_rows', (
        select group_concat(json_array(rank, kind, host, url, title, snippet, snippet_chars))
        from hit_rows where parse_id = ?1 and search_seq = ?2
    )) from search_rows where parse_id = ?1 and seq = ?2"""

Entries = dict[str, tuple[str, str]]
"""A display name and JSON values, by key."""


@dataclass(frozen=True)
class ChangedEntry:
    name: str
    values: dict[str, tuple[Any, Any]]
    """The old and new value by field. Empty if only nested rows differ."""


@dataclass(frozen=True)
class Difference:
    topic: str
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    changed: list[ChangedEntry] = field(default_factory=list)


def compare_readings(before: Reading, after: Reading) -> Iterator[Difference]:
    """Compare two readings of one database.

    Args:
        before: The old state.
        after: The new state.

    Yields:
        The added, removed and changed entries of each topic that differs.
    """
    for topic in (*_TOPIC_QUERIES, "searches"):
        if topic == "searches":
            old, new = _read_differing_searches(before, after)
        else:
            old, new = (
                _read_entries(reading, _TOPIC_QUERIES[topic]) for reading in (before, after)
            )
        difference = Difference(
            topic,
            added=sorted(new[key][0] for key in new.keys() - old.keys()),
            removed=sorted(old[key][0] for key in old.keys() - new.keys()),
            changed=[
                ChangedEntry(name, _diff_values(old[key][1], values))
                for key, (name, values) in sorted(new.items())
                if key in old and old[key][1] != values
            ],
        )
        if difference != Difference(topic):
            yield difference


def _read_entries(reading: Reading, query: str) -> Entries:
    return {key: (name, values) for key, name, values in reading.connection.execute(query)}


def _read_differing_searches(before: Reading, after: Reading) -> list[Entries]:
    """Return the entries of `before` and of `after`, omitting shared rows (possibly millions)."""
    query = "select json_group_array(parse_id << 32 | search_seq) from searches"
    old_ids, new_ids = (
        set(decode_json(reading.connection.execute(query).fetchone()[0]))
        for reading in (before, after)
    )
    execute = after.connection.execute
    old, new = (
        {row[0]: row[1:] for row in execute(_SEARCH_KEYS_QUERY, [to_json(sorted(ids))])}
        for ids in (old_ids - new_ids, new_ids - old_ids)
    )
    return [
        {
            key: (
                name,
                execute(_SEARCH_VALUES_QUERY, row_key).fetchone()[0]
                if key in other_searches
                else "",
            )
            for key, (name, *row_key) in searches.items()
        }
        for searches, other_searches in ((old, new), (new, old))
    ]


def _diff_values(before: str, after: str) -> dict[str, tuple[Any, Any]]:
    old, new = decode_json(before), decode_json(after)
    return {
        name: (old[name], new[name]) for name in new if name != "_rows" and old[name] != new[name]
    }
