"""`rankdrift discover`."""

import shlex
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from rankdrift.commands.options import DEFAULT_DB, DEFAULT_STUDY, Db, StudyFile
from rankdrift.errors import InputError
from rankdrift.output_paths import check_output_paths
from rankdrift.terminal import print_notice, print_output, show_progress
lazy from rankdrift.crawler.discovery.adaptations import DiscoveryRequest
lazy from rankdrift.crawler.discovery.run import discover_adaptations
lazy from rankdrift.crawler.parsers.responses import ParseError
lazy from rankdrift.crawler.stages import load_crawl_study
lazy from rankdrift.db.study.chart_sales import get_book_kind
lazy from rankdrift.presentation import discovery as presentation
lazy from rankdrift.presentation.text import format_count
lazy from rankdrift.spreadsheet import write_csv

_DATE_FORMATS = ["%Y-%m-%d", "%Y/%m/%d"]
_MIN_DATE, _MAX_DATE = date(1900, 1, 1), date(2199, 12, 31)


def run_discover(
    since: Annotated[
        datetime, typer.Option(formats=_DATE_FORMATS, metavar="DATE", help="The first start date.")
    ],
    until: Annotated[
        datetime, typer.Option(formats=_DATE_FORMATS, metavar="DATE", help="The last start date.")
    ],
    study_file: StudyFile = DEFAULT_STUDY,
    kind: Annotated[
        Literal["anime", "film"], typer.Option(help="Anime television series, or films.")
    ] = "anime",
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The CSV file to write.")
    ] = Path("works.csv"),
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the file if it exists.")
    ] = False,
    db: Db = DEFAULT_DB,
) -> None:
    """List the adaptations of books that started in a period, for `import works`.

    The list comes from Wikidata, and the ISBNs of Japanese books from NDL Search.
    """
    if not _MIN_DATE <= since.date() <= until.date() <= _MAX_DATE:
        raise InputError(
            f"Invalid period --since {since.date()} --until {until.date()}; expected dates in "
            f"ascending order, from {_MIN_DATE} to {_MAX_DATE}."
        )
    check_output_paths(db, output, inputs=[study_file])
    if output.exists() and not overwrite:
        raise InputError(f"{output} already exists. Specify another file, or --overwrite.")
    study = load_crawl_study(study_file)
    request = DiscoveryRequest(kind, since.date(), until.date(), get_book_kind(study))
    try:
        with show_progress("NDL Search") as report_progress:
            result = discover_adaptations(study, request, report_progress)
    except ParseError as error:
        print_notice(
            f"Error: the query to Wikidata failed ({error}). Nothing was written. Try again later, "
            "with a shorter period, or with another query service as wikidata under [endpoints]."
        )
        raise typer.Exit(1) from error

    for notice in presentation.iter_exclusion_notices(result.adaptations, request.book_kind):
        print_notice(notice)
    adaptations = [entry for entry in result.adaptations if not entry.exclusion]
    if not adaptations:
        print_output(
            f"No {kind} adaptation from {request.since} to {request.until} qualifies, so {output} "
            "was not written."
        )
        return
    write_csv(presentation.build_works_frame(adaptations), output)
    print_output(f"Wrote {format_count(len(adaptations), 'work')} to {output}.")
    print_output("\n".join(presentation.iter_summary_lines(adaptations)))
    print_output(f"Review the file, then: rankdrift import works {shlex.quote(str(output))}")
    if errors := result.catalogue_errors:
        print_notice(
            f"NDL Search failed for {format_count(len(errors), 'book')} ({errors[-1]}), so their "
            "isbn is empty. To retry, run the command again with --overwrite."
        )
        raise typer.Exit(1)
