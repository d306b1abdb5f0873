"""`import sales`: add a file to the earlier imports without counting any sale twice."""

import sqlite3

from rankdrift.db.imports import keyed
from rankdrift.db.imports.rank_chart_file import open_rank_table
from rankdrift.db.imports.rank_charts import import_rank_chart
from rankdrift.db.imports.sales_conflicts import compare_with_stored_sales
from rankdrift.db.imports.sales_file import COLUMNS, SalesFile, SalesLayout, read_sales
from rankdrift.db.imports.sales_index import STORED_COLUMNS
from rankdrift.db.imports.superseding import describe_superseded_imports, supersede_imports
from rankdrift.db.storage.writer import save_rows
from rankdrift.errors import InputError
from rankdrift.tabular.columns import TableOptions
from rankdrift.tabular.files import InputFile
from rankdrift.tabular.reader import Table


def import_sales(
    connection: sqlite3.Connection,
    file: InputFile,
    options: TableOptions,
    layout: SalesLayout,
    *,
    replace: bool = False,
) -> keyed.ImportResult:
    """Import daily or weekly sales, or a chart with ranks only.

    Args:
        connection: The database, in a write transaction.
        file: The file to import.
        options: How to read `file`.
        layout: The period, coverage and duplicate handling that the user declared.
        replace: Whether rows may overwrite or supersede earlier imports.

    Returns:
        The import's number, summary and notices.

    Raises:
        InputError: A row is invalid, or conflicts or overlaps with an earlier import.
    """
    if rank_table := open_rank_table(file, options):
        return import_rank_chart(connection, rank_table, options, layout, replace=replace)
    table = Table(file, COLUMNS, options)
    if layout.chart or layout.lag_days:
        raise InputError(
            f"--chart and --lag require a chart with ranks only; {file.path} has sales."
        )
    sales = read_sales(table, layout)
    changes = compare_with_stored_sales(connection, table, sales, replace=replace)
    superseded_ids = changes.superseded_ids
    recorded_options = _build_recorded_options(sales, layout, options)

    def save_sales_rows(parse_id: int) -> None:
        file_row = (sales.period_days, sales.coverage, sales.top_n)
        save_rows(connection, parse_id, "sales_file_rows", [file_row])
        rows = (row[:-1] for row in sales.rows)
        save_rows(connection, parse_id, "sales_rows", rows, STORED_COLUMNS)
        supersede_imports(connection, parse_id, superseded_ids)

    return keyed.save_import_once(
        connection,
        "sales",
        table,
        recorded_options,
        save_sales_rows,
        changed_count=changes.changed_count,
        is_outdated=bool(superseded_ids)
        or changes.adds_release_dates
        or _has_coverage_changed(connection, file, sales),
        content=sales.describe_rows("daily figure" if sales.period_days == 1 else "weekly figure"),
        notes=[*sales.notes, *describe_superseded_imports(connection, superseded_ids)],
    )


def _build_recorded_options(
    sales: SalesFile, layout: SalesLayout, options: TableOptions
) -> dict[str, object]:
    layout_options = {
        "period": "day" if sales.period_days == 1 else "week",
        "coverage": f"top-{sales.top_n}" if sales.top_n else sales.coverage,
        "week_ending": sales.week_ending,
        "repeats": layout.repeats,
    }
    return {name: value for name, value in layout_options.items() if value} | options.to_dict()


def _has_coverage_changed(
    connection: sqlite3.Connection, file: InputFile, sales: SalesFile
) -> bool:
    """Return whether the latest live import of `file` declared a different coverage."""
    newest = connection.execute(
        """select f.coverage, f.top_n from live_parses p join imports i on i.id = p.import_id
        join sales_file_rows f on f.parse_id = p.parse_id
        where p.kind = 'sales' and i.sha256 = ? order by p.parse_id desc limit 1""",
        [file.sha256],
    ).fetchone()
    return newest not in (None, (sales.coverage, sales.top_n))
