"""The read-only loopback server for one database."""

import errno
import socket
from pathlib import Path
from typing import Any

import uvicorn
from datasette import Request, Response

from rankdrift.browse.datasette_adapter import ReadOnlyDatasette, View, build_asgi_app
from rankdrift.browse.pages import PAGES
from rankdrift.db.reading import reading
from rankdrift.errors import InputError

HOST = "127.0.0.1"


def build_datasette(path: Path, snapshot: str | None = None, target: str | None = None) -> Any:
    """Build a read-only Datasette with the default time limits.

    Args:
        path: The database file.
        snapshot: The snapshot to serve, or None for the current data.
        target: The canonical target that pages track by default, or None for each query's own.

    Returns:
        The Datasette instance.

    Raises:
        InputError: `path` is not a rankdrift database, or has no such snapshot.
    """
    with reading(path, snapshot):
        pass  # Validates both arguments once, instead of failing on every request.
    return ReadOnlyDatasette(path, snapshot, target)


def load_pages() -> None:
    """Import every page module, so that the first request does not wait for their libraries."""
    for page in PAGES:
        page.load_module()


def open_listener(port: int) -> socket.socket:
    """Listen on `HOST`.

    Args:
        port: The TCP port, or 0 for any free port.

    Returns:
        The listening socket.

    Raises:
        InputError: `port` cannot be bound.
    """
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else "cannot be used"
        raise InputError(f"Port {port} {cause}. Choose another with --port.") from error


def serve_datasette(datasette: Any, listener: socket.socket) -> None:
    """Serve requests until the process is interrupted.

    Args:
        datasette: The result of `build_datasette`.
        listener: The result of `open_listener`.
    """
    config = uvicorn.Config(_require_local_host(build_asgi_app(datasette)), log_level="warning")
    load_pages()
    uvicorn.Server(config).run([listener])


def _require_local_host(app: View) -> View:
    """Wrap `app` to reject non-local Host headers, which prevents DNS rebinding."""

    async def check_host(scope: dict[str, Any], receive: Any, send: Any) -> None:
        is_http = scope["type"] == "http"
        if is_http and Request(scope, receive).host.split(":")[0] not in (HOST, "localhost"):
            await Response.text(f"Open this site at {HOST} or localhost.", 403).asgi_send(send)
        else:
            await app(scope, receive, send)

    return check_host
