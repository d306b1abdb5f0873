"""The `rankdrift` command: which commands exist, and how errors become exit statuses."""

import atexit
import gc
import sqlite3
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from rankdrift import __version__
from rankdrift.errors import InputError, StorageError
from rankdrift.terminal import configure_output_encoding, print_notice

# Command -> "module:function" under rankdrift.commands, in the order of --help.
COMMANDS = {
    "demo": "demo:run_demo",
    "init": "init:run_init",
    "discover": "discover:run_discover",
    "run": "run:run_study",
    "crawl": "crawl:run_crawl",
    "status": "status:run_status",
    "regress": "regress:run_regress",
    "predict": "predict:run_predict",
    "referrals": "referrals:run_referrals",
    "drift": "drift:run_drift",
    "graph": "graph:run_graph",
    "report": "report:run_report",
    "browse": "browse:run_browse",
    "parse": "parse:run_parse",
    "query": "query:run_query",
    "reparse": "maintenance:run_reparse",
    "prune": "maintenance:run_prune",
    "merge": "maintenance:run_merge",
    "schedule": "schedule:run_schedule",
    "import panel": "import_panel:run_import_panel",
    "import sales": "import_sales:run_import_sales",
    "import works": "import_works:run_import_works",
    "import queries": "import_queries:run_import_queries",
    "import ranks": "import_ranks:run_import_ranks",
    "import serp": "import_serp:run_import_serp",
    "import search-console": "import_search_console:run_import_search_console",
    "import clickstream": "import_clickstream:run_import_clickstream",
    "import clicks": "import_logs:run_import_clicks",
    "import impressions": "import_logs:run_import_impressions",
    "import items": "import_logs:run_import_items",
    "import list": "import_history:run_import_list",
    "import undo": "import_history:run_import_undo",
    "import purge": "import_history:run_import_purge",
    "snapshot create": "snapshot:run_snapshot_create",
    "snapshot list": "snapshot:run_snapshot_list",
    "snapshot diff": "snapshot:run_snapshot_diff",
    "snapshot export": "snapshot:run_snapshot_export",
}
GROUPS = {
    "import": "Import your own files. Importing a file again has no effect.",
    "snapshot": "Name, compare and share states of the data.",
}


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"rankdrift {__version__}")
        raise typer.Exit


def _handle_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Measure how search rank shapes attention and sales, and how it drifts."""


def build_app(arguments: Sequence[str] = ()) -> typer.Typer:
    """Build the Typer app. If `arguments` name a command, only its module is imported."""
    app = typer.Typer(
        callback=_handle_global_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    groups = {"": app}
    for name, text in GROUPS.items():
        groups[name] = typer.Typer(help=text, no_args_is_help=True, rich_markup_mode=None)
        app.add_typer(groups[name], name=name)
    selected = [name for name in COMMANDS if name in (*arguments[:1], " ".join(arguments[:2]))]
    for name in selected or COMMANDS:
        group, _, word = name.rpartition(" ")
        module, function = COMMANDS[name].split(":")
        command = getattr(import_module(f"rankdrift.commands.{module}"), function)
        # By default, Typer truncates each line of the command list.
        groups[group].command(word, short_help=command.__doc__.partition("\n")[0])(command)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Exit with 0 when done, 1 after failed or blocked work, 2 on bad input or usage."""
    if arguments is None:
        arguments = sys.argv[1:]
        configure_output_encoding()
        # Scanning the libraries' objects, during imports and at exit, took a quarter of the time.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    try:
        build_app(arguments)(list(arguments), prog_name="rankdrift")
    except InputError as error:
        print_notice(f"Error: {error}")
        sys.exit(2)
    except (StorageError, sqlite3.DatabaseError) as error:
        print_notice(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        print_notice(
            f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}"
        )
        sys.exit(2 if error.filename else 1)
