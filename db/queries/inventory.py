"""The contents of a database, apart from the study's works."""

import sqlite3


def read_inventory(connection: sqlite3.Connection) -> dict[str, dict[str, int]]:
    """Count the imports, imported panels and tracked queries.

    Args:
        connection: An open database.

    Returns:
        Live imports by kind under "imports", rows by panel under "panels", and queries by target
        under "tracked_queries".
    """
    queries = {
        "imports": """select kind, count(*) from imports
            where id in (select import_id from live_parses where import_id is not null)
            group by 1""",
        "panels": "select panel, count(*) from imported_panel group by 1",
        "tracked_queries": "select target, count(*) from tracked_queries group by 1",
    }
    return {name: dict(connection.execute(query)) for name, query in queries.items()}


def read_row_columns(connection: sqlite3.Connection, table: str) -> list[str]:
    """List the columns that a parser's rows fill.

    Args:
        connection: An open database.
        table: A table of parsed rows, such as `view_rows`.

    Returns:
        The column names in order, without `parse_id`.
    """
    query = "select name from pragma_table_info(?) where name != 'parse_id' order by cid"
    return [name for (name,) in connection.execute(query, [table])]
