"""`rankdrift reparse`, `prune` and `merge`."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer
lazy from rich.filesize import decimal

from rankdrift.commands.options import DEFAULT_DB, Db
from rankdrift.core import clock
from rankdrift.errors import InputError
from rankdrift.presentation.text import format_count, format_table
from rankdrift.terminal import print_notice, print_output, show_progress
lazy from rankdrift.crawler.reparse import reparse_database
lazy from rankdrift.db.maintenance.merge import merge_databases
lazy from rankdrift.db.maintenance.prune import prune_bodies

_DAYS_PER_UNIT = {"day": 1, "week": 7, "month": 30, "year": 365}
_MAX_AGE_DAYS = 365_000
_USABLE_OUTCOMES = ("ok", "empty")


def run_reparse(db: Db = DEFAULT_DB) -> None:
    """Parse the stored pages again with the current parsers, and report the changes.

    It uses no network. Snapshots keep the parses that they had.
    """
    with show_progress("Parsing") as report_progress:
        result = reparse_database(db, report_progress)
    print_output(
        f"Parsed {format_count(result.read, 'observation')} again: "
        f"{result.changes.total():,} changed."
    )
    if result.pruned:
        print_output(
            f"Left {result.pruned:,} as they were, since their pages are no longer stored."
        )
    if result.changes:
        rows = [
            (*change, f"{count:,}", result.examples[change])
            for change, count in sorted(result.changes.items())
        ]
        print_output(
            "\n" + format_table(["kind", "was", "is now", "count", "example"], rows, "lllr")
        )
    unusable_count = sum(
        count
        for change, count in result.changes.items()
        if change.outcome_before in _USABLE_OUTCOMES
        and change.outcome_after not in _USABLE_OUTCOMES
    )
    if unusable_count:
        print_notice(
            f"{format_count(unusable_count, 'observation')} that had been read "
            "can no longer be used."
        )
    if result.damaged:
        print_notice(
            f"The stored pages of {format_count(result.damaged, 'observation')} are damaged, "
            "so their earlier rows are kept. Check the disk, or restore a backup."
        )
    if unusable_count or result.damaged:
        raise typer.Exit(1)


def run_prune(
    older_than: Annotated[
        str, typer.Option("--older-than", metavar="AGE", help="Such as 90d, 12w, 6m or 1y.")
    ],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Report what would be deleted.")
    ] = False,
    db: Db = DEFAULT_DB,
) -> None:
    """Delete old raw pages and shrink the file.

    Parsed rows, snapshots and imported files stay. A deleted page can never be parsed again.
    """
    before = clock.format_timestamp(datetime.now(UTC) - _parse_age(older_than))
    result = prune_bodies(db, before, dry_run=dry_run)
    pages = f"{format_count(result.body_count, 'raw page')} ({decimal(result.stored_bytes)})"
    print_output(
        f"{'Would delete' if dry_run else 'Deleted'} {pages} last fetched before {before}."
    )
    if result.file_bytes_after != result.file_bytes_before:
        sizes = decimal(result.file_bytes_before), decimal(result.file_bytes_after)
        print_output("The database went from {} to {}.".format(*sizes))


def _parse_age(text: str) -> timedelta:
    if match := re.fullmatch(r"(\d{1,9}) ?([a-z]*)", text.strip().lower()):
        for unit, days in _DAYS_PER_UNIT.items():
            if (match[2] or "d") in (unit[0], unit, f"{unit}s"):
                return timedelta(min(int(match[1]) * days, _MAX_AGE_DAYS))
    raise InputError(
        f"--older-than {text!r} is not an age in days, weeks, months or years, "
        "such as 90d, 12w, 6m or 1y."
    )


def run_merge(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="The databases to add.")],
    db: Db = DEFAULT_DB,
) -> None:
    """Add other databases of the same study to this one, which is created if necessary.

    The other files are not changed, and merging one twice adds nothing.
    """
    for result in merge_databases(db, files):
        counts = (
            (result.observation_count, "new observation"),
            (result.reparse_count, "newer parse"),
            (result.retraction_count, "undo decision"),
        )
        added = (
            ", ".join(format_count(count, noun) for count, noun in counts if count) or "nothing new"
        )
        if result.duplicate_import_count:
            file_count = format_count(result.duplicate_import_count, "file")
            added += f" ({file_count} imported in both, counted once)"
        print_output(f"{result.source}: {added}.")
