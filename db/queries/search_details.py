"""The columns of the searches frame that only some sources provide."""

import sqlite3

lazy import pandas as pd

from rankdrift.db.storage.writer import to_json

_DETAILS = {
    "absent_sites": ("absence_rows", "group_concat(site, ' ')"),
    "citations": ("citation_rows", "sources"),
}


def read_search_details(
    connection: sqlite3.Connection, search_ids: pd.Series
) -> dict[str, pd.Series]:
    """Read the reported absences and the AI overview citations of searches.

    Args:
        connection: An open database.
        search_ids: `parse_id << 32 | search_seq` of each search.

    Returns:
        `absent_sites` and `citations`, as `drift` takes them, with the index of `search_ids`. A
        column is omitted if the database has no value for it.
    """
    columns = {}
    for name, (table, expression) in _DETAILS.items():
        if connection.execute(f"select 1 from {table}").fetchone():
            rows = connection.execute(
                f"""select (select {expression} from {table}
                    where parse_id = k.value >> 32 and search_seq = k.value & 4294967295)
                from json_each(?) k""",
                [to_json(search_ids.tolist())],
            )
            columns[name] = pd.Series([text for (text,) in rows], search_ids.index, dtype=str)
    return columns
