"""Checks between the imports of two databases, each validated only within its own file."""

import sqlite3
from collections.abc import Iterable

from rankdrift.db.storage.views import build_engine_expression, build_location_expression
from rankdrift.db.storage.writer import to_json
from rankdrift.errors import InputError

_IS_ACTIVE = "uid not in (select key from main.live_decisions where kind = 'undo')"
# The keys that an import covers: a row table, its joins, and the key columns.
_SCOPES = {
    "the same days' sales": (
        "sales_rows",
        """cross join {schema}.sales_file_rows f on f.parse_id = r.parse_id
        cross join json_each('[0,1,2,3,4,5,6]') d on d.value < f.period_days""",
        "date(r.day, d.value || ' days')",
    ),
    "the same work of a panel": ("panel_rows", "", "r.panel, r.work"),
    "the same item": ("item_rows", "", "o.subject, r.item"),
    "the same search": (
        "search_rows",
        "",
        "r.query, r.observed_at, r.language, r.country, r.device, r.source, "
        + build_engine_expression("r", "{schema}.engine_rows")
        + ", "
        + build_location_expression("r", "{schema}.engine_rows"),
    ),
}


def find_duplicate_imports(connection: sqlite3.Connection) -> dict[int, int]:
    """Map source import ids to target import ids, for active imports of the same file."""
    return dict(
        connection.execute(
            f"""select source.id, max(target.id)
            from (select * from other.imports where {_IS_ACTIVE}) source
            join (select * from main.imports where {_IS_ACTIVE}) target
                using (kind, sha256, options)
            where source.uid not in (select uid from main.imports)
                and target.uid not in (select uid from other.imports)
            group by source.id"""
        )
    )


def require_disjoint_imports(connection: sqlite3.Connection, duplicate_ids: dict[int, int]) -> None:
    """Raise InputError if a new source import overlaps a target import not checked against it.

    Otherwise sales could count twice, or the merge order would determine which rows are selected.
    `duplicate_ids` is the result of `find_duplicate_imports`.
    """
    shared_ids = dict(
        connection.execute(
            """select source.id, target.id
            from other.imports source join main.imports target using (uid)"""
        )
    )
    shared_ids |= duplicate_ids
    latest_source_ids = {
        target_id: source_id for source_id, target_id in sorted(shared_ids.items())
    }
    target_imports = dict(
        connection.execute(f"select id, file_name from main.imports where {_IS_ACTIVE}")
    )
    source_imports = connection.execute(
        f"select id, file_name from other.imports where {_IS_ACTIVE}"
    )
    for import_id, file_name in source_imports.fetchall():
        if import_id in shared_ids:
            continue
        unchecked_ids = target_imports.keys() - {
            target_id for target_id, source_id in latest_source_ids.items() if source_id < import_id
        }
        for scope_name in _SCOPES if unchecked_ids else ():
            if source_keys := _read_scope_keys(connection, scope_name, "other", [import_id]):
                target_keys = _read_scope_keys(connection, scope_name, "main", unchecked_ids)
                if conflicting_id := min(
                    (target_keys[key] for key in source_keys if key in target_keys), default=None
                ):
                    raise InputError(
                        f"Its import {import_id} ({file_name}) and this database's import "
                        f"{conflicting_id} ({target_imports[conflicting_id]}) both cover "
                        f"{scope_name}. Retract one with `rankdrift import undo`, merge, and "
                        "import that file again, which compares their rows."
                    )


def _read_scope_keys(
    connection: sqlite3.Connection, scope_name: str, schema: str, import_ids: Iterable[int]
) -> dict[tuple[object, ...], int]:
    """Map each key that `import_ids` cover in the database `schema` to its import id."""
    table, joins, columns = _SCOPES[scope_name]
    rows = connection.execute(
        f"""select distinct o.import_id, {columns.format(schema=schema)}
        from {schema}.observations o
        cross join {schema}.parses p on p.observation_id = o.id
        cross join {schema}.{table} r on r.parse_id = p.id {joins.format(schema=schema)}
        where o.import_id in (select value from json_each(?))""",
        [to_json(list(import_ids))],
    )
    return {row[1:]: row[0] for row in rows}
