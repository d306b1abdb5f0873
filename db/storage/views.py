"""The views in views/*.sql: stored for other tools, and recreated for each of our own reads.

Every file in the directory is loaded, in any order. The conventions are:

- A statement starts with "create view NAME as" and ends with a semicolon at the end of a line.
- A view selects its rows through `live_parses` or `live_decisions`, so that replacing the view
  `horizon` restricts all of them to a snapshot.
- A computed number is cast. Datasette's filters compare with text, and would not match it.
- "{engine of ALIAS}" expands to the engine of the `search_rows` row ALIAS, and
  "{location of ALIAS}" to its location.
"""

import re
import sqlite3
from functools import cache
from pathlib import Path

from rankdrift.core.engines import DEFAULT_ENGINE, INFERRED_ENGINES

VIEW_DIRECTORY = Path(__file__).with_name("views")


def build_engine_expression(alias: str, table: str = "engine_rows") -> str:
    """Build the SQL expression for a search's engine, using only built-in SQLite functions.

    Args:
        alias: Alias of `search_rows` in the enclosing query.
        table: Name of `engine_rows`, qualified if it is in an attached database.

    Returns:
        An expression for the engine in `engine_rows` or, without a row, `infer_engine(source)`.
    """
    branches = "".join(
        f"\n        when ' ' || {alias}.source || ' ' glob '*[^a-z]{engine}[^a-z]*' then '{engine}'"
        for engine in INFERRED_ENGINES
    )
    # The first branch skips the pattern matches for the most common sources.
    return f"""ifnull(
        (select e.engine from {table} e
            where e.parse_id = {alias}.parse_id and e.search_seq = {alias}.seq),
        case when {alias}.source in ('browser', 'import', 'serpapi', 'serper')
            then '{DEFAULT_ENGINE}'{branches}
        else '{DEFAULT_ENGINE}' end)"""


def build_location_expression(alias: str, table: str = "engine_rows") -> str:
    """Build the SQL expression for a search's location.

    Args:
        alias: Alias of `search_rows` in the enclosing query.
        table: Name of `engine_rows`, qualified if it is in an attached database.

    Returns:
        An expression for the location in `engine_rows` or, without a row, ''.
    """
    return f"""ifnull((select e.location from {table} e
        where e.parse_id = {alias}.parse_id and e.search_seq = {alias}.seq), '')"""


@cache
def read_view_definitions() -> dict[str, str]:
    """Read the view files.

    Returns:
        Each view's select statement, by view name.
    """
    paths = sorted(VIEW_DIRECTORY.glob("*.sql"))
    text = "\n".join(path.read_text(encoding="utf-8") for path in paths)
    text = re.sub(r"\{engine of (\w+)\}", lambda match: build_engine_expression(match[1]), text)
    text = re.sub(r"\{location of (\w+)\}", lambda match: build_location_expression(match[1]), text)
    return dict(re.findall(r"^create view (\w+) as\n(.*?);$", text, re.MULTILINE | re.DOTALL))


def list_outdated_views(connection: sqlite3.Connection) -> list[str]:
    """Return the names of the views whose stored definition is missing or different."""
    stored = dict(connection.execute("select name, sql from sqlite_master where type = 'view'"))
    return [
        name
        for name, sql in read_view_definitions().items()
        if not stored.get(name, "").endswith(sql)
    ]


def store_views(connection: sqlite3.Connection) -> None:
    """Replace the outdated views in the database file."""
    for name in list_outdated_views(connection):
        connection.execute(f"drop view if exists {name}")
        connection.execute(f"create view {name} as\n{read_view_definitions()[name]}")


def shadow_views(connection: sqlite3.Connection, high_water_mark: tuple[int, int, int]) -> None:
    """Shadow the stored views with temporary views that exclude later rows.

    Args:
        connection: The only connection that is affected.
        high_water_mark: The highest observation, parse and decision id to select.
    """
    template = "select {:d} as observation_id, {:d} as parse_id, {:d} as decision_id"
    definitions = {**read_view_definitions(), "horizon": template.format(*high_water_mark)}
    for name, sql in definitions.items():
        connection.execute(f"create temp view {name} as\n{sql}")
