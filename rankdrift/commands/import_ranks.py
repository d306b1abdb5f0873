"""The `import ranks` command."""

import sqlite3
from dataclasses import replace as replace_fields
from datetime import datetime
from typing import Annotated

import typer

from rankdrift.analysis.drift.settings import DEFAULT_TARGET
from rankdrift.commands.import_output import run_table_import
from rankdrift.commands.options import DEFAULT_DB, Columns, Db, Encoding, Files, Replace
from rankdrift.commands.table_options import Dates, Decimal, Sheet
from rankdrift.commands.target_option import parse_target_option
from rankdrift.core.urls import is_in_domain
from rankdrift.tabular.columns import TableOptions, parse_column_mapping
from rankdrift.tabular.files import InputFile
lazy from rankdrift.core.snippets import count_snippet_chars
lazy from rankdrift.db.imports.keyed import ImportResult
lazy from rankdrift.db.imports.ranks import RanksOrigin, import_ranks
lazy from rankdrift.db.imports.targets import record_import_targets, suggest_import_target


def run_import_ranks(
    files: Files,
    target: Annotated[
        list[str] | None,
        typer.Option(
            "--target",
            metavar="TARGET",
            help="The domain, directory or page to track in these queries. May be repeated.",
        ),
    ] = None,
    source: Annotated[
        str | None,
        typer.Option(
            "--source",
            metavar="NAME",
            help="The tool. Sources are never mixed. Default: the recognized tool, or import.",
        ),
    ] = None,
    date: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d", "%Y/%m/%d"], metavar="YYYY-MM-DD", help="For rows that give none."
        ),
    ] = None,
    engine: Annotated[
        str,
        typer.Option(
            "--engine",
            metavar="NAME",
            help="The search engine of rows that have none. "
            "Default: the engine that --source names, or google.",
        ),
    ] = "",
    language: Annotated[str, typer.Option("--language", help="For rows that give none.")] = "",
    country: Annotated[str, typer.Option("--country", help="For rows that give none.")] = "",
    location: Annotated[str, typer.Option("--location", help="For rows that give none.")] = "",
    device: Annotated[str, typer.Option("--device", help="For rows that give none.")] = "",
    replace: Replace = False,
    column: Columns = None,
    encoding: Encoding = None,
    date_order: Dates = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    db: Db = DEFAULT_DB,
) -> None:
    """Import search results from another tool, for `drift`.

    Columns: date, query, position (from 1), url. Optional: title, snippet, language, country,
    location, device, engine. A position is stored as a rank, which counts from 0. Exports of
    SerpBear, serposcope, Semrush, Ahrefs and advertools are recognized by their headers.
    """
    targets = sorted({name for text in target or () if (name := parse_target_option(text))})
    options = TableOptions(parse_column_mapping(column), encoding, date_order, decimal, sheet)
    origin = RanksOrigin(source, language, country, device, engine, location, date, tuple(targets))

    def import_file(connection: sqlite3.Connection, file: InputFile) -> ImportResult:
        result = import_ranks(
            connection, file, options, origin, count_snippet_chars, replace=replace
        )
        return _apply_targets(connection, result, targets)

    run_table_import(db, files, import_file)


def _apply_targets(
    connection: sqlite3.Connection, result: ImportResult, targets: list[str]
) -> ImportResult:
    """Record `targets` for the import of `result`, or suggest one, and add that to the output."""
    if targets:
        if not record_import_targets(connection, result.number, targets):
            return result
        content = f"{result.content or 'no new results'}; tracking {', '.join(targets)}"
        return replace_fields(result, content=content)
    site = suggest_import_target(connection, result.number)
    if site is None or is_in_domain(site, DEFAULT_TARGET):
        return result
    note = (
        f"Most results are from {site}, but these queries track {DEFAULT_TARGET}. "
        f"To track that site, run this command again with --target {site}."
    )
    return replace_fields(result, notes=[*result.notes, note])
