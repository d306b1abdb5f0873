"""`rankdrift import serp`."""

import re
from datetime import datetime, timedelta
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from rankdrift.commands.options import DEFAULT_DB, DEFAULT_STUDY, Db, Files
from rankdrift.core import clock
from rankdrift.errors import InputError
from rankdrift.presentation.text import format_count
from rankdrift.terminal import print_notice, print_output
lazy from rankdrift.crawler.saved_pages import PageFlags
lazy from rankdrift.crawler.saved_searches import import_saved_pages
lazy from rankdrift.crawler.stages import load_crawl_study

_FALLBACK_HELP = "For pages that do not show it."


class Device(StrEnum):
    desktop = "desktop"
    mobile = "mobile"


def run_import_serp(
    files: Files,
    date: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d", "%Y/%m/%d"],
            metavar="YYYY-MM-DD",
            help="The day of the search. Default: the page's own, else the file's.",
        ),
    ] = None,
    query: Annotated[str | None, typer.Option(help=_FALLBACK_HELP)] = None,
    page: Annotated[int | None, typer.Option(min=1, help=f"From 1. {_FALLBACK_HELP}")] = None,
    language: Annotated[str | None, typer.Option(help=_FALLBACK_HELP)] = None,
    country: Annotated[str | None, typer.Option(help=_FALLBACK_HELP)] = None,
    device: Annotated[
        Device | None, typer.Option(case_sensitive=False, help=_FALLBACK_HELP)
    ] = None,
    resolve_links: Annotated[
        bool,
        typer.Option(
            "--resolve-links",
            help="Request each opaque /goto link from Google, 2 seconds apart, to store its URL.",
        ),
    ] = False,
    study: Annotated[
        Path, typer.Option(metavar="FILE", help="The study file, until the database holds a study.")
    ] = DEFAULT_STUDY,
    db: Db = DEFAULT_DB,
) -> None:
    """Import Google result pages saved from your own browser, or from SerpApi or Serper.

    Takes .html, .html.gz, .mhtml and .json files, or directories of them. Pages of one query and
    day are joined, and ranks count from 0 across them. Account details and API keys are not
    stored. Exits with 1 if a page is blocked or unreadable, or lacks the page before it; the others
    are still imported.
    Also exits with 1 if --resolve-links leaves a link unresolved.
    """
    # Stored days are UTC, and the user's may be ahead.
    if date and date.date() > clock.get_utc_date() + timedelta(1):
        raise InputError(f"--date {date:%Y-%m-%d} is in the future.")
    flags = PageFlags(
        date.date() if date else None,
        query and " ".join(query.split()),
        page,
        _parse_code("--language", language, r"[a-z]{2,3}(-[a-z]+)*", "ja"),
        _parse_code("--country", country, "[a-z]{2}", "jp"),
        device and device.value,
    )
    has_file = study.exists() or study != DEFAULT_STUDY
    file_study = load_crawl_study(study) if has_file else None
    imports = import_saved_pages(db, files, flags, file_study, resolve_links=resolve_links)
    for result in imports:
        name = str(result.path).encode(errors="replace").decode()
        (print_output if result.is_stored else print_notice)(f"{name}: {result.message}.")
        for note in result.notes:
            print_notice(f"{name}: {note}.")
    if rejected_count := sum(not result.is_stored for result in imports):
        print_notice(f"Not imported: {format_count(rejected_count, 'page')} of {len(imports):,}.")
    if rejected_count or any(result.has_unresolved_links for result in imports):
        raise typer.Exit(1)


def _parse_code(flag: str, value: str | None, pattern: str, example: str) -> str | None:
    code = value and value.strip().lower()
    if code and not re.fullmatch(pattern, code):
        raise InputError(f"Invalid {flag} {value!r}; expected a code such as {example}.")
    return code
