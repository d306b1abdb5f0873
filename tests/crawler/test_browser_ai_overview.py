"""Waiting for an AI overview that arrives after the results, in a real Chromium."""

import socketserver
import threading
import time

import pytest

from rankdrift.demo.server import MockResponse
from support.search_sites import CHALLENGE, build_results, get_search_key, render_page

PLACEHOLDER = '<div id="overview" data-mcpr><div data-async-type="folsrch">Searching</div></div>'
MARK_LOADED = 'overview.dataset.loaded = "1";'
ADD_CONTENT = 'overview.firstChild.innerHTML = "<div id=m-x-content>A summary</div>";'


def create_page(script=None, delay_ms=0):
    """Return ten results. With `script`, an overview is loading, and `script` runs later."""
    html = render_page(build_results(0, 10))
    if script is None:
        return html
    overview = f"{PLACEHOLDER}<script>setTimeout(() => {{ {script} }}, {delay_ms})</script>"
    return html.replace(b'<div id="main">', f'<div id="main">{overview}'.encode())


def crawl_overview_state(project, timeout):
    """Crawl one query, check that its results are kept, and return `has_ai_overview`."""
    search = {"source": "browser", "depth": 10}
    project.write_study([], search=search, queries=[{"text": "q"}], timeout=timeout)
    project.run_command("crawl")
    assert project.select_rows("select count(*) from search_results") == [(10,)]
    ((state,),) = project.select_rows("select has_ai_overview from searches")
    return state


@pytest.mark.parametrize(
    ("script", "delay_ms", "timeout", "expected"),
    [
        pytest.param(ADD_CONTENT + MARK_LOADED, 15_000, 30, 1, id="arrives after 15 s"),
        pytest.param(MARK_LOADED, 2000, 30, 0, id="finishes with no overview"),
        pytest.param("", 0, 8, None, id="never arrives"),
        pytest.param("location = '/sorry/index'", 4000, 30, None, id="navigates away"),
        pytest.param("while (true);", 4000, 8, None, id="freezes"),
    ],
)
def test_loading_overview_is_awaited(project, sites, script, delay_ms, timeout, expected):
    html = create_page(script, delay_ms)
    sites.override = lambda request: MockResponse(html if get_search_key(request) else CHALLENGE)
    assert crawl_overview_state(project, timeout) == expected


def test_page_without_overview_does_not_wait(project, sites):
    html = create_page().replace(
        b"</body>", b"<script>setTimeout(() => fetch('/late'), 8000)</script></body>"
    )
    sites.override = lambda request: MockResponse(html)
    assert crawl_overview_state(project, 30) == 0
    assert "/late" not in [request.path for request in sites.requests]


def test_results_are_kept_if_the_response_stays_open_for_the_overview(project, sites):
    class OpenResponseHandler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(65536)
            headers = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n"
            self.request.sendall(headers + create_page("").removesuffix(b"</body></html>"))
            time.sleep(30)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), OpenResponseHandler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        sites.origin = f"http://127.0.0.1:{server.server_address[1]}"
        try:
            assert crawl_overview_state(project, 6) is None
        finally:
            server.shutdown()
