"""A threaded HTTP server on loopback, for the demo and tests."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit


class MockRequest(NamedTuple):
    path: str
    """Not percent-decoded."""
    query: dict[str, str]
    headers: Mapping[str, str]
    body: bytes = b""


class MockResponse(NamedTuple):
    body: bytes
    content_type: str = "text/html; charset=utf-8"
    status: int = 200
    headers: Mapping[str, str] = {}


NOT_FOUND = MockResponse(b"Not found", "text/plain", 404)


@contextmanager
def run_server(handler: Callable[[MockRequest], MockResponse]) -> Iterator[str]:
    """Serve HTTP on a free port of 127.0.0.1 until the context exits.

    Args:
        handler: Returns the response to each GET or POST request. Called in worker threads.

    Yields:
        The origin, such as `http://127.0.0.1:49152`.
    """

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def handle(self) -> None:
            with suppress(ConnectionError):  # A browser disconnects when it closes a page.
                super().handle()

        def do_GET(self) -> None:
            url = urlsplit(self.path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {name.title(): value for name, value in self.headers.items()}
            response = handler(MockRequest(url.path, dict(parse_qsl(url.query)), headers, body))
            self.send_response(response.status)
            self.send_header("Content-Type", response.content_type)
            self.send_header("Content-Length", str(len(response.body)))
            for name, value in response.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(response.body)

        do_POST = do_GET

        def log_message(self, format: str, *args: object) -> None:
            """Disable the access log, because the crawl prints its own summary."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
