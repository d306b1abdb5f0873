"""`import sales` for a chart with ranks only. Its rows never overlap with reported sales."""

import sqlite3
from operator import attrgetter

from rankdrift.db.imports import keyed
from rankdrift.db.imports.rank_chart_file import read_rank_chart
from rankdrift.db.imports.sales_file import SalesLayout
from rankdrift.db.imports.sales_index import STORED_COLUMNS, SalesRow
from rankdrift.db.imports.superseding import describe_superseded_imports, supersede_imports
from rankdrift.db.storage.writer import save_rows
from rankdrift.presentation.text import format_count
from rankdrift.tabular.columns import TableOptions
from rankdrift.tabular.reader import Table

_get_key = attrgetter("title", "isbn", "day", "store")
_get_entry = attrgetter("title", "isbn", "day", "store", "chart_rank")
_get_list = attrgetter("day", "store")
_get_list_rank = attrgetter("day", "store", "chart_rank")


def import_rank_chart(
    connection: sqlite3.Connection,
    table: Table,
    options: TableOptions,
    layout: SalesLayout,
    *,
    replace: bool,
) -> keyed.ImportResult:
    """Import `table`, which `open_rank_table` returned. The arguments are `import_sales`'s."""
    chart = read_rank_chart(table, layout)
    rows = chart.rows
    recorded_options = {
        "period": "day" if chart.period_days == 1 else "week",
        "coverage": f"top-{chart.top_n}" if chart.top_n else chart.coverage,
        "week_ending": chart.week_ending,
        "lag_days": layout.lag_days,
        "chart": layout.chart,
    }
    superseded_ids = _find_superseded_parses(connection, table, rows, options, replace=replace)

    def save_chart_rows(parse_id: int) -> None:
        file_row = (chart.period_days, chart.coverage, chart.top_n)
        save_rows(connection, parse_id, "sales_file_rows", [file_row])
        stored = ((*row[:-1], "power_law") for row in rows)
        save_rows(connection, parse_id, "sales_rows", stored, (*STORED_COLUMNS, "sales_basis"))
        supersede_imports(connection, parse_id, superseded_ids)

    return keyed.save_import_once(
        connection,
        "sales",
        table,
        {name: value for name, value in recorded_options.items() if value} | options.to_dict(),
        save_chart_rows,
        changed_count=0,
        is_outdated=bool(superseded_ids),
        content=f"{chart.describe_rows('rank')}, as estimates of relative demand",
        notes=[*chart.notes, *describe_superseded_imports(connection, superseded_ids)],
    )


def _find_superseded_parses(
    connection: sqlite3.Connection,
    table: Table,
    rows: list[SalesRow],
    options: TableOptions,
    *,
    replace: bool,
) -> list[int]:
    """Return the parses of this file with other dates or names, and of files that `rows` corrects.

    Raises:
        InputError: An import contradicts `rows`, and either `replace` is false or that import
            has dates or lists that `rows` lacks.
    """
    files = connection.execute(
        """select p.parse_id, i.sha256 = ? and json_extract(i.options, '$.sheet') is ?
        from live_parses p join imports i on i.id = p.import_id where p.kind = 'sales'
        and (select sales_basis from sales_rows r where r.parse_id = p.parse_id limit 1) is not null
        order by p.parse_id""",
        [table.file.sha256, options.sheet],
    ).fetchall()
    query = f"select {', '.join(STORED_COLUMNS)}, parse_id from sales_rows where parse_id = ?"
    superseded_ids = []
    for parse_id, is_same_table in files:
        old_rows = list(map(SalesRow._make, connection.execute(query, [parse_id])))
        if is_same_table:
            if set(map(_get_entry, old_rows)) != set(map(_get_entry, rows)):
                superseded_ids.append(parse_id)
            continue
        if not (conflicts := _find_conflicts(rows, old_rows)):
            continue
        label = keyed.format_import_label(connection, parse_id)
        cause = (
            f"{label} has other entries for this list and date. If the file is another chart, "
            "name it with --chart NAME"
        )
        row, count_text = min(conflicts), format_count(len(conflicts), "row")
        if set(map(_get_list, old_rows)) - set(map(_get_list, rows)):
            cause += ". If it is a correction, undo that import first"
            raise table.create_error(row, "chart_rank", cause)
        if not replace:
            raise keyed.create_conflict_error(table, row, "chart_rank", cause, count_text)
        superseded_ids.append(parse_id)
    return superseded_ids


def _find_conflicts(rows: list[SalesRow], old_rows: list[SalesRow]) -> list[int]:
    """Return the numbers of `rows` that are new, but whose rank or title `old_rows` already has."""
    ranks, keys, entries = (
        set(map(get_values, old_rows)) for get_values in (_get_list_rank, _get_key, _get_entry)
    )
    return [
        row.number
        for row in rows
        if (_get_list_rank(row) in ranks or _get_key(row) in keys)
        and _get_entry(row) not in entries
    ]
