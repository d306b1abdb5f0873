"""`import list`, `import undo` and `import purge`."""

import sys
from collections.abc import Mapping
from contextlib import closing
from typing import Annotated

import typer

from rankdrift.commands.options import DEFAULT_DB, Db, Json
from rankdrift.errors import InputError
from rankdrift.terminal import print_json, print_notice, print_output
lazy from rankdrift.db.imports import history
lazy from rankdrift.db.maintenance.purge import plan_purge, purge_imports
lazy from rankdrift.db.reading import reading
lazy from rankdrift.db.storage.connection import connect, open_transaction
lazy from rankdrift.db.study.derived_state import update_derived_state
lazy from rankdrift.presentation.text import format_table


def _format_options(options: Mapping[str, object]) -> str:
    return " ".join(
        _format_options(value) if isinstance(value, Mapping) else f"{name}={value}"
        for name, value in options.items()
    )


def run_import_list(db: Db = DEFAULT_DB, as_json: Json = False) -> None:
    """List the imported files, with the numbers that `import undo` takes."""
    with reading(db) as data:
        entries = history.list_imports(data.connection)
    if as_json:
        print_json({"imports": [entry._asdict() for entry in entries]})
    elif entries:
        headers = ("number", "kind", "file", "imported", "state", "options")
        rows = (
            (
                entry.number,
                entry.kind,
                entry.file_name,
                entry.imported_at,
                entry.state,
                _format_options(entry.options),
            )
            for entry in entries
        )
        print_output(format_table(headers, rows, "r"))
    else:
        print_output("Nothing has been imported.")


def run_import_undo(
    selectors: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NUMBER|FILE]...", help="As `import list` shows them. Default: the latest."
        ),
    ] = None,
    db: Db = DEFAULT_DB,
) -> None:
    """Retract an import of any kind.

    Rows that it replaced count again. Existing snapshots are unaffected.
    """
    distinct_selectors: list[str | None] = [*dict.fromkeys(selectors)] if selectors else [None]
    with open_transaction(db, create=False) as connection:
        undone = [history.undo_import(connection, name) for name in distinct_selectors]
        update_derived_state(connection)
    for entry, replaced in undone:
        print_output(f"Undid import {entry.number}: {entry.kind} from {entry.file_name}.")
        for other in replaced:
            name = f"Import {other.number} ({other.file_name}), which it had replaced,"
            if other.state == "live":
                print_output(f"{name} counts again.")
            else:
                print_notice(
                    f"{name} remains retracted, as later imports may overlap it. Import it again."
                )


def run_import_purge(
    selectors: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NUMBER|FILE]...",
            help="As `import list` shows them. Default: the latest undone import.",
        ),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")] = False,
    db: Db = DEFAULT_DB,
) -> None:
    """Erase an undone import's file and rows permanently.

    Snapshots that include the import are deleted. It names them, and asks first.
    """
    with closing(connect(db)) as connection:
        plan = plan_purge(connection, [*selectors] if selectors else [None])
        names = ", ".join(f"{entry.number} ({entry.file_name})" for entry in plan.entries)
        print_notice(
            f"This permanently erases import {names}, and the analyses recorded while it was live."
        )
        if plan.snapshot_names:
            snapshot_names = ", ".join(map(repr, plan.snapshot_names))
            print_notice(f"It breaks these snapshots, which will be deleted: {snapshot_names}.")
        for number in plan.sharing_numbers:
            print_notice(f"Import {number} has the same file, so that copy of it remains stored.")
        if not yes:
            print_notice("Erase it? [y/N]")
            if _read_answer() not in ("y", "yes"):
                raise InputError("Nothing was erased. Answer y, or specify --yes.")
        purge_imports(connection, plan)
    print_output(f"Erased import {names}. Backups and exports are not affected.")


def _read_answer() -> str:
    """Return a line of standard input in lower case, or '' if it is closed."""
    try:
        return sys.stdin.readline().strip().lower() if sys.stdin else ""
    except OSError:
        return ""
