"""The targets of imported searches. Unlike tracked queries, these are never crawled."""

import sqlite3
from collections import Counter
from collections.abc import Collection

from rankdrift.core import clock
from rankdrift.core.urls import get_site, is_in_domain
from rankdrift.db.storage.records import Observation, Parse
from rankdrift.db.storage.writer import save_observation, save_parse, to_json

_PARSER_VERSION = 1
_SAMPLE_SEARCH_COUNT = 300
_IMPORT_PARSES = "select parse_id from live_parses where import_id = ?"


def record_import_targets(
    connection: sqlite3.Connection, import_id: int, targets: Collection[str]
) -> bool:
    """Assign targets to every query of an import, replacing those that it had.

    They are stored as a further observation of the import, so undo, snapshots and merges apply.

    Args:
        connection: The database, in a write transaction.
        import_id: The number of an import of searches.
        targets: Results of `normalize_target`.

    Returns:
        Whether the import's targets changed.
    """
    context = {"targets": sorted(set(targets))}
    previous = connection.execute(
        """select context from live_parses where kind = 'targets' and import_id = ?
        order by parse_id desc limit 1""",
        [import_id],
    ).fetchone()
    if previous == (to_json(context),):
        return False
    queries = connection.execute(
        f"select distinct query from search_rows where parse_id in ({_IMPORT_PARSES}) order by 1",
        [import_id],
    )
    rows = [(query, target) for (query,) in queries for target in context["targets"]]
    subject = ", ".join(context["targets"])
    observation = Observation("targets", "import", subject, context, clock.get_timestamp())
    observation_id = save_observation(connection, observation, import_id=import_id)
    save_parse(connection, observation_id, Parse("ok", {"query_rows": rows}), _PARSER_VERSION)
    return True


def suggest_import_target(connection: sqlite3.Connection, import_id: int) -> str | None:
    """Find the site that has most of the results of an import's queries without a target.

    Args:
        connection: The database.
        import_id: The number of an import of searches. A large import is sampled evenly.

    Returns:
        The site's domain, or None if no site has more than half of those results.
    """
    (search_count,) = connection.execute(
        f"select ifnull(max(seq), 0) + 1 from search_rows where parse_id = ({_IMPORT_PARSES} "
        "and kind != 'targets')",
        [import_id],
    ).fetchone()
    sample = {index * search_count // _SAMPLE_SEARCH_COUNT for index in range(_SAMPLE_SEARCH_COUNT)}
    rows = connection.execute(
        f"""select h.host from search_rows s
        cross join hit_rows h on h.parse_id = s.parse_id and h.search_seq = s.seq
        where s.parse_id in ({_IMPORT_PARSES}) and s.seq in (select value from json_each(?))
            and h.host is not null and s.query not in (select query from query_targets)""",
        [import_id, to_json(sorted(sample))],
    )
    site_counts = Counter(get_site(host) for (host,) in rows)
    for site, _ in site_counts.most_common(10):
        hit_count = sum(count for other, count in site_counts.items() if is_in_domain(other, site))
        if 2 * hit_count > site_counts.total():
            return site
    return None


def list_targets(connection: sqlite3.Connection) -> list[str]:
    """List the targets of all queries.

    Args:
        connection: A connection with the views installed.

    Returns:
        The distinct targets, by descending number of queries.
    """
    sql = "select target from query_targets group by target order by count(*) desc, target"
    return [target for (target,) in connection.execute(sql)]
