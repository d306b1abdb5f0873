"""`rankdrift parse`: saved Google pages as JSON lines."""

import os
from dataclasses import asdict

import typer

from rankdrift.commands.options import Files
from rankdrift.errors import InputError
from rankdrift.terminal import print_json, print_notice
lazy from rankdrift.crawler.parsers.google import parse_page
lazy from rankdrift.crawler.parsers.google.files import find_saved_pages, read_saved_page
lazy from rankdrift.crawler.parsers.serp import ResultPage


def run_parse(files: Files) -> None:
    """Read saved Google pages, without a database.

    Takes .html and .html.gz files of up to 32 MiB (decompressed), or directories of them, and
    prints a line of JSON for each. A result's rank counts from 0 on its page. Exits with 1 if a
    page is blocked or failed.
    """
    status = 0
    for path in find_saved_pages(files):
        name = os.fsencode(path).decode(errors="replace")
        try:
            page = parse_page(read_saved_page(path), with_citations=True)
        except InputError as error:
            page = ResultPage("failed", str(error).replace(str(path), name))
            print_notice(f"Error: {error}")
            status = 2
        else:
            if page.outcome in ("blocked", "failed"):
                print_notice(f"{name}: {page.outcome}: {page.detail}")
                status = max(status, 1)
        print_json({"file": name, **asdict(page)})
    raise typer.Exit(status)
