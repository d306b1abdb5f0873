"""`rankdrift browse`."""

from contextlib import suppress
from typing import Annotated

import typer

from rankdrift.commands.options import DEFAULT_DB, Db, SnapshotName
from rankdrift.commands.target_option import Target, parse_target_option
from rankdrift.terminal import print_notice
lazy from rankdrift.browse.server import HOST, build_datasette, open_listener, serve_datasette

Port = Annotated[
    int, typer.Option("--port", min=0, max=65535, metavar="N", help="0 takes any free port.")
]


def run_browse(
    target: Target = None, port: Port = 8001, db: Db = DEFAULT_DB, snapshot: SnapshotName = None
) -> None:
    """Explore the data in your browser, with Datasette.

    The site is read-only and open to this machine alone. It shows new rows while a crawl writes.
    """
    datasette = build_datasette(db, snapshot, parse_target_option(target))
    with open_listener(port) as listener, suppress(KeyboardInterrupt):
        print(f"http://{HOST}:{listener.getsockname()[1]}/", flush=True)
        print_notice("Open that URL in your browser. Ctrl+C stops the site.")
        serve_datasette(datasette, listener)
