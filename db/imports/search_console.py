"""Import Google Search Console's exports."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from rankdrift.core.search_console import (
    DOMAIN_PREFIX,
    SOURCE_NAME,
    get_site_host,
    normalize_site,
)
from rankdrift.core.urls import get_site, is_in_domain, parse_url
from rankdrift.db.imports.keyed import ImportResult, get_import_number
from rankdrift.db.imports.registration import find_import, record_import
from rankdrift.db.search_console.archives import bundle_directory, bundle_files, list_members
from rankdrift.db.search_console.export import Export, add_tables
from rankdrift.db.search_console.periods import Period, parse_date_option
from rankdrift.db.search_console.records import PerformanceRow
from rankdrift.db.search_console.tables import COLUMNS, read_member
from rankdrift.db.storage.writer import save_rows
from rankdrift.errors import InputError
from rankdrift.presentation.text import format_count
from rankdrift.tabular.columns import TableOptions
from rankdrift.tabular.files import InputFile
from rankdrift.tabular.reader import Table

_EXPORT_NAME = re.compile(r"(?:(https?)___)?([\w-]+(?:\.[a-zA-Z\d-]+)+)_?-Performance-on-")
_NON_SEARCH_NAME = re.compile(r"-Performance-on-(Discover|Google.News)")


def group_export_files(paths: Sequence[Path], options: TableOptions) -> list[InputFile]:
    """Combine the files that belong to one export.

    Args:
        paths: Files and directories.
        options: The format options.

    Returns:
        One file per import. A directory becomes a zip. So do the CSV files of one directory if
        they include a filter table or are parts of a bulk export, whose repeated keys are summed.
    """
    exports: list[InputFile] = []
    csv_files = defaultdict(list)
    for path in dict.fromkeys(paths):
        if path.is_dir():
            exports.append(bundle_directory(path))
        elif path.name.lower().endswith((".csv", ".csv.gz")):
            csv_files[path.parent].append(InputFile(path))
        else:
            exports.append(InputFile(path))
    for directory, files in csv_files.items():
        members = [read_member(file, options) for file in files] if files[1:] else []
        is_bulk = members and all(
            "sum_position" in table.headers for member in members for table, _ in member.tables
        )
        if is_bulk or any(member.filters for member in members):
            files = [bundle_files(directory, list({file.sha256: file for file in files}.values()))]
        exports += files
    return exports


def import_search_console(
    connection: sqlite3.Connection,
    file: InputFile,
    site: str | None = None,
    date: str | None = None,
    options: TableOptions | None = None,
) -> ImportResult:
    """Import one export. Its rows supersede earlier rows with the same dimensions and period.

    Args:
        connection: The database, in a write transaction.
        file: A zip of CSV files, a workbook, a CSV file, or saved API rows in JSON.
        site: The property, if the file has no site column. By default it is inferred from the
            file's name or pages.
        date: The day or `FIRST..LAST` period of tables that do not state theirs.
        options: The format options.

    Returns:
        The import's number and summary.

    Raises:
        InputError: The file is invalid or has no rows, or its site is unknown.
    """
    options = options or TableOptions()
    try:
        site = None if site is None else normalize_site(site)
    except ValueError as error:
        raise InputError(f"Invalid --site: {error}.") from error
    period = None if date is None else parse_date_option(date)
    export = _read_export(file, period, options)
    if not all(table.site for table in export.tables):
        site = site or _infer_site(connection, file, export)
    stored_options = options.to_dict() | {
        name: value for name, value in (("site", site), ("date", period and period.label)) if value
    }
    if number := find_import(connection, SOURCE_NAME, file, stored_options):
        return ImportResult(number, None)

    parse_id = record_import(connection, SOURCE_NAME, file, stored_options)
    row_counts: dict[str, int] = defaultdict(int)
    sites = set()
    for seq, (table, rows) in enumerate(export.tables.items()):
        keys = sorted(rows)
        table = table._replace(seq=seq, site=table.site or site or "")
        if not table.period:
            table = table._replace(first_date=keys[0][0], last_date=keys[-1][0])
        save_rows(connection, parse_id, "performance_tables", [table])
        values = ((seq, *key, *rows[key]) for key in keys)
        save_rows(connection, parse_id, "performance_rows", values, PerformanceRow._fields)
        row_counts[table.dimensions.replace(",", "+") or "period"] += len(rows)
        sites.add(table.site)
    counts = [f"{format_count(count, 'row')} by {name}" for name, count in row_counts.items()]
    if periods := sorted({table.period for table in export.tables if table.period}):
        export.notes.append(
            f"Rows without a day are totals of a period, which `drift` does not use as a series: "
            f"{'; '.join(periods[:3])}{'; …' * (len(periods) > 3)}."
        )
    content = f"{', '.join(sorted(sites))}: {', '.join(counts)}"
    return ImportResult(get_import_number(connection, parse_id), content, export.notes)


def _read_export(file: InputFile, period: Period | None, options: TableOptions) -> Export:
    export = Export()
    directories = defaultdict(list)
    for member in list_members(file):
        content = read_member(member, options)
        if not content.is_recognized:
            Table(member, COLUMNS, options)  # raises the InputError that names the missing column
        if match := _NON_SEARCH_NAME.search(file.name):
            content.filters.append(("Search type", re.sub(r"\W", "_", match[1])))
        directories[member.path.parent].append(content)
    for members in directories.values():
        add_tables(export, members, period)
    if not export.tables:
        raise InputError(
            f"{file.path} has no rows with impressions. If it is one file of an export, import "
            "the export's zip or directory."
        )
    return export


def _infer_site(connection: sqlite3.Connection, file: InputFile, export: Export) -> str:
    """Return the property in the name of `file`, or else the one that has all its pages."""
    if match := _EXPORT_NAME.match(file.name):
        scheme, host = match.groups()
        return normalize_site(f"{scheme}://{host}" if scheme else f"{DOMAIN_PREFIX}{host}")
    pages = {page for rows in export.tables.values() for _, _, page, *_ in rows}
    hosts = {parse_url(page)[0] or "" for page in pages if page.startswith("http")}
    domain = min(map(get_site, hosts), key=len, default="")
    if not domain or not all(is_in_domain(host, domain) for host in hosts):
        raise InputError(
            f"{file.path} does not state its site. Specify it: --site sc-domain:example.org or "
            "--site https://example.org/."
        )
    stored_sites = [
        site
        for (site,) in connection.execute("select distinct site from live_performance_tables")
        if get_site(get_site_host(site)) == domain
        and ("/" not in site or all(page.startswith(site) for page in pages if page))
    ]
    return stored_sites[0] if len(stored_sites) == 1 else domain
