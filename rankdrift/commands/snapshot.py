"""`rankdrift snapshot create|list|diff|export`."""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from rankdrift.commands.options import DEFAULT_DB, Db, Json
from rankdrift.db.maintenance.export import export_snapshot
from rankdrift.db.maintenance.snapshot_diff import ChangedEntry, Difference, compare_readings
from rankdrift.db.reading import reading
from rankdrift.db.storage import snapshots
from rankdrift.db.storage.connection import connect
from rankdrift.presentation.text import format_table
from rankdrift.terminal import print_json, print_notice, print_output

_MAX_EXAMPLES = 5
_DIGEST_CHARS = 12


def run_snapshot_create(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="By default, today's date.")
    ] = None,
    db: Db = DEFAULT_DB,
) -> None:
    """Create a snapshot of the current data.

    An analysis with --snapshot NAME then always sees this data. Nothing is copied.
    """
    with closing(connect(db)) as connection:
        existing = snapshots.list_snapshots(connection)
        snapshot = snapshots.create_snapshot(connection, name)
    if snapshot in existing:
        print_notice(f"Nothing has changed since the snapshot {snapshot.name!r}.")
    print_output(snapshot.name)


def run_snapshot_list(db: Db = DEFAULT_DB, as_json: Json = False) -> None:
    """List the snapshots, oldest first. Two with the same digest select the same data."""
    with closing(connect(db, read_only=True)) as connection:
        entries = snapshots.list_snapshots(connection)
    if as_json:
        print_json({"snapshots": entries})
    elif entries:
        rows = [(entry.name, entry.created_at, entry.digest[:_DIGEST_CHARS]) for entry in entries]
        print_output(format_table(["name", "created", "digest"], rows))
    else:
        print_notice("There are no snapshots yet. Create one with `rankdrift snapshot create`.")


def run_snapshot_diff(
    before: Annotated[str, typer.Argument(metavar="BEFORE", help="A snapshot.")],
    after: Annotated[
        str | None, typer.Argument(metavar="[AFTER]", help="By default, the current data.")
    ] = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Show which works, articles, weeks, searches and imports were added, removed or changed."""
    with reading(db, before) as old, reading(db, after) as new:
        differences = list(compare_readings(old, new))
        identical = not differences and old.digest == new.digest
    if as_json:
        topics = [asdict(difference) for difference in differences]
        print_json({"before": before, "after": after, "identical": identical, "changes": topics})
        return
    span = f"from {before} to {after or 'now'}"
    if identical:
        print_output(f"Nothing changed {span}.")
    elif not differences:
        print_output(f"More was fetched or decided {span}, but the study's data is the same.")
    else:
        print_output(
            "\n\n".join(
                [
                    f"Changes {span} (a search rank counts from 0)",
                    *map(_format_difference, differences),
                ]
            )
        )


def _format_difference(difference: Difference) -> str:
    kinds = {
        "added": ("+", difference.added),
        "removed": ("-", difference.removed),
        "changed": ("~", [_format_change(changed) for changed in difference.changed]),
    }
    counts = [f"{len(names):,} {kind}" for kind, (_, names) in kinds.items() if names]
    lines = [f"{difference.topic.capitalize()}: {', '.join(counts)}"]
    for sign, names in kinds.values():
        lines += [f"  {sign} {' '.join(name.split())}" for name in names[:_MAX_EXAMPLES]]
        if len(names) > _MAX_EXAMPLES:
            lines.append(f"  {sign} and {len(names) - _MAX_EXAMPLES:,} more (--json lists all)")
    return "\n".join(lines)


def _format_change(changed: ChangedEntry) -> str:
    parts = [
        f"{name.replace('_', ' ')} {_format_value(old)} → {_format_value(new)}"
        for name, (old, new) in changed.values.items()
    ]
    return f"{changed.name}: {'; '.join(parts) or 'its rows differ'}"


def _format_value(value: object) -> str:
    return "none" if value is None else str(value)


def run_snapshot_export(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A snapshot.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The new database.")],
    pseudonymize: Annotated[
        bool,
        typer.Option(
            "--pseudonymize/--no-pseudonymize",
            help="Replace the user ids, queries and search ids of click logs.",
        ),
    ] = True,
    db: Db = DEFAULT_DB,
) -> None:
    """Write a snapshot as a separate database, without raw pages or imported files.

    Analyses of it with --snapshot NAME give the same output. An existing file is never replaced.
    Tokens in chart.url are redacted.
    """
    if export_snapshot(db, name, file, pseudonymize=pseudonymize):
        print_notice("The user ids, queries and search ids of click logs are pseudonymized.")
    print_output(f"Wrote the snapshot {name!r} to {file}.")
