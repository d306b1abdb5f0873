"""Week numbers of dated panels, which count from each work's first date in any live import."""

import sqlite3
from collections.abc import Iterable
from datetime import date
from hashlib import sha256
from itertools import groupby
from operator import itemgetter

from rankdrift.core.weeks import to_week_number
from rankdrift.db.imports.keyed_rows import Row, save_columns, select_rows
from rankdrift.db.storage.records import Parse
from rankdrift.db.storage.writer import save_parse, save_rows


def find_first_dates(rows: Iterable[Row]) -> dict[tuple[str, str], str]:
    """Return the earliest `week_start` of each (panel, work) in `rows`."""
    first_dates: dict[tuple[str, str], str] = {}
    for row in rows:
        key = row["panel"], row["work"]
        first_dates[key] = min(row["week_start"], first_dates.setdefault(key, row["week_start"]))
    return first_dates


def compute_week_number(row: Row, first_dates: dict[tuple[str, str], str]) -> float:
    """Return the week of `row`, which is fractional if it starts on another weekday."""
    first_date = date.fromisoformat(first_dates[row["panel"], row["work"]])
    return float(to_week_number((date.fromisoformat(row["week_start"]) - first_date).days))


def renumber_weeks(connection: sqlite3.Connection) -> None:
    """Add a parse to each panel import whose week numbers an import or undo has changed.

    Args:
        connection: The database, in a write transaction.
    """
    rows = select_rows(
        connection,
        """select r.* from live_parses p cross join panel_rows r on r.parse_id = p.parse_id
        where p.kind = 'panel' and r.week_start is not null
        order by r.parse_id, r.panel, r.work, r.week""",
    )
    first_dates = find_first_dates(rows)
    has_changed = False
    for old_parse_id, group in groupby(rows, itemgetter("parse_id")):
        parse_rows = list(group)
        weeks = [int(compute_week_number(row, first_dates)) for row in parse_rows]
        # Later imports also get a new parse, because the newest parse takes precedence.
        has_changed |= weeks != [row["week"] for row in parse_rows]
        if not has_changed:
            continue
        observation_id, version, digest = connection.execute(
            "select observation_id, parser_version, digest from parses where id = ?", [old_parse_id]
        ).fetchone()
        digest = sha256(f"{digest}{weeks}".encode()).hexdigest()
        parse_id = save_parse(connection, observation_id, Parse("ok"), version, digest=digest)
        renumbered = (row | {"week": week} for row, week in zip(parse_rows, weeks, strict=True))
        save_columns(connection, parse_id, "panel_rows", renumbered, list(rows[0])[1:])
        _copy_covariates(connection, old_parse_id, parse_id)


def _copy_covariates(connection: sqlite3.Connection, old_parse_id: int, parse_id: int) -> None:
    """Copy the covariates of `old_parse_id` to `parse_id`, with the latter's week numbers."""
    rows = connection.execute(
        "select work, week, week_start from panel_rows where parse_id = ?", [parse_id]
    )
    weeks = {(work, week_start): week for work, week, week_start in rows}
    cells = connection.execute(
        """select panel, work, week_start, name, value
        from panel_covariate_rows join panel_rows using (parse_id, panel, work, week)
        where parse_id = ?""",
        [old_parse_id],
    )
    renumbered = [
        (panel, work, weeks[work, week_start], name, value)
        for panel, work, week_start, name, value in cells
    ]
    save_rows(connection, parse_id, "panel_covariate_rows", renumbered)
