"""The categories of a click log's items."""

import sqlite3


def read_item_categories(connection: sqlite3.Connection, log: str) -> dict[str, str]:
    """Read each item's latest non-null category.

    Args:
        connection: A connection with the `live_parses` view.
        log: The log's name.

    Returns:
        The categories by item, in item order.
    """
    rows = connection.execute(
        """select r.item, r.category, max(r.parse_id)
        from live_parses p cross join item_rows r on r.parse_id = p.parse_id
        where p.kind = 'items' and p.subject = ? and r.category is not null
        group by r.item order by r.item""",
        [log],
    )
    return {item: category for item, category, _ in rows}
