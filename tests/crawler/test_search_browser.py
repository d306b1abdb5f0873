"""The browser source, with a real Chromium and sites on loopback."""

import gzip
import os
import shutil
import signal
import socketserver
import subprocess
import threading
from compression import zstd
from contextlib import contextmanager

import pytest

from rankdrift.crawler.browser import executable
from rankdrift.crawler.browser.executable import find_browser
from rankdrift.demo.server import MockResponse, run_server
from rankdrift.errors import InputError
from support.search_sites import (
    CHALLENGE,
    build_results,
    get_search_key,
    list_requested_searches,
    render_page,
)

BROWSER = {"source": "browser"}
ONE_PAGE = {"source": "browser", "depth": 10}


def build_queries(*texts):
    return [{"text": text} for text in texts]


def read_miss_states(project):
    return dict(project.select_rows("select query, miss_state from searches"))


def test_browser_crawl_stores_served_ranks(project, sites):
    project.write_study(search=BROWSER)
    project.run_command("crawl")
    assert sorted(
        project.select_rows(
            "select work, rank, snippet_chars from wikipedia_ranks where work is not null"
        )
    ) == sorted((work.title, work.rank, work.snippet_chars) for work in sites.dataset.works)
    searches = list_requested_searches(sites)
    assert len(searches) == len(set(searches)) == 6
    first = next(request for request in sites.requests if request.path == "/search")
    assert (first.query["hl"], first.query["gl"]) == ("ja", "jp")
    assert first.headers["Accept-Language"].startswith("ja")
    assert "Headless" in first.headers["User-Agent"] and "rankdrift/" in first.headers["User-Agent"]

    sites.requests.clear()
    assert "Nothing is due" in project.run_command("crawl").stderr
    assert sites.requests == []


def test_captured_japanese_page_gives_wikipedia_rank_0(project, sites, shared_data):
    (path,) = shared_data.glob("google/**/2025-nwatab-ja-non-latin*")
    sites.override = lambda request: (
        get_search_key(request) and MockResponse(gzip.decompress(path.read_bytes()))
    )
    project.write_study([], search={**BROWSER, "depth": 5}, queries=build_queries("q"))
    project.run_command("crawl")
    assert project.select_rows("select state, rank from wikipedia_ranks") == [("ranked", 0)]
    assert project.select_rows("select host from search_results where rank = 0") == [
        ("ja.wikipedia.org",)
    ]


def test_mobile_crawl_blocks_media_and_other_hosts(project, sites):
    other_requests = []
    with run_server(
        lambda request: other_requests.append(request) or MockResponse(b"")
    ) as other_origin:
        localhost_origin = other_origin.replace("127.0.0.1", "localhost")
        header = (
            '<img src="/a.png"><video src="/a.mp4" autoplay></video><script src="/a.js"></script>'
            "<style>@font-face{font-family:f;src:url(/a.woff)}body{font-family:f}</style>"
            f'<script src="{other_origin}/b.js"></script><script src="/moved.js"></script>'
        )
        responses = {
            "/search": MockResponse(render_page(build_results(0, 10), header=header)),
            "/moved.js": MockResponse(
                b"", status=302, headers={"Location": f"{localhost_origin}/c.js"}
            ),
        }
        sites.override = lambda request: responses.get(request.path)
        project.write_study([], search={**ONE_PAGE, "device": "mobile"}, queries=build_queries("q"))
        project.run_command("crawl")
    assert other_requests == []
    assert {request.path for request in sites.requests} == {"/search", "/a.js", "/moved.js"}
    assert "Mobile" in sites.requests[0].headers["User-Agent"]
    assert project.select_rows("select device, miss_state from searches") == [("mobile", "absent")]


@pytest.mark.parametrize(
    "block",
    [
        MockResponse(b"", status=302, headers={"Location": "/sorry/index"}),
        MockResponse(b"", status=429),
    ],
)
def test_block_stops_only_the_search_source(project, sites, block):
    def handle_request(request):
        if request.path == "/sorry/index":
            return MockResponse(CHALLENGE, status=429)
        return (
            block if get_search_key(request) and len(list_requested_searches(sites)) > 1 else None
        )

    sites.override = handle_request
    project.write_study(search=BROWSER)
    stderr = project.run_command("crawl", status=1).stderr
    assert all(
        alternative in stderr for alternative in ("--attended", "serpapi", "serper", "import serp")
    )
    assert len(list_requested_searches(sites)) == 2
    assert list(read_miss_states(project).values()).count("blocked") == 1
    assert project.select_rows("select count(*) from search_results") == [(10,)]
    assert project.select_rows("select count(views) from panel") == [
        (12 * len(sites.dataset.works),)
    ]


def test_endless_reload_is_blocked(project, sites):
    shell = b"""<html><body><noscript><a href="/httpservice/retry/enablejs"></a></noscript>
        <script>location.reload()</script></body></html>"""
    sites.override = lambda request: MockResponse(shell)
    project.write_study([], search=ONE_PAGE, queries=build_queries("a", "b"), timeout=8)
    project.run_command("crawl", status=1)
    assert read_miss_states(project) == {"a": "blocked"}
    assert len(list_requested_searches(sites)) == 4


def test_hung_page_or_killed_browser_fails_one_search(project, sites):
    pid_file, wrapper = project.directory / "pid", project.directory / "browser"
    wrapper.write_text(f'#!/bin/sh\necho $$ > "{pid_file}"\nexec "{find_browser()}" "$@"\n')
    wrapper.chmod(0o755)
    shell = b"""<html><body><a href="/httpservice/retry/enablejs"></a>
        <script>setTimeout(() => location.replace(location.href + "&sei=1"), 300)</script>"""

    def handle_request(request):
        query = request.query.get("q")
        if query == "b hangs":
            return MockResponse(b"<html><body><script>while (true) {}</script>")
        if query == "d is killed":
            os.kill(int(pid_file.read_text()), signal.SIGKILL)
        if query == "e waits for a script" and "sei" not in request.query:
            return MockResponse(shell)
        return None

    sites.override = handle_request
    queries = build_queries("a", "b hangs", "c", "d is killed", "e waits for a script")
    project.write_study([], search=ONE_PAGE, queries=queries, timeout=8)
    project.run_command("crawl", env={"RANKDRIFT_BROWSER": str(wrapper)}, status=1)
    assert list(read_miss_states(project).values()) == [
        "absent",
        "failed",
        "absent",
        "failed",
        "absent",
    ]


def test_truncated_page_is_failed(project, sites):
    html = render_page(build_results(0, 10))

    class TruncatingHandler(socketserver.StreamRequestHandler):
        def handle(self):
            self.request.recv(65536)
            head = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: {len(html)}"
            self.wfile.write(f"{head}\r\n\r\n".encode() + html[: html.index(b"https://s3")])

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), TruncatingHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        sites.origin = f"http://127.0.0.1:{server.server_address[1]}"
        project.write_study([], search=ONE_PAGE, queries=build_queries("q"), timeout=3)
        project.run_command("crawl", status=1)
        server.shutdown()
    assert read_miss_states(project) == {"q": "failed"}


@contextmanager
def start_virtual_display():
    with subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-nolisten", "tcp"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as process:
        try:
            yield f":{process.stdout.readline().strip()}"
        finally:
            process.terminate()


@pytest.mark.skipif(not shutil.which("Xvfb"), reason="Xvfb is not installed")
def test_attended_crawl_waits_for_user_and_persists_cookies(project, sites):
    """A script in the challenge page simulates the user."""
    solved = threading.Event()
    challenge = b"""<html><body><form id="captcha-form"><img src="/puzzle.png"></form><script>
        setInterval(async () => {
            if (!(await fetch("/solved")).ok) return;
            document.cookie = "pass=COOKIEVALUE; max-age=9999; path=/";
            location.href = "/search?q=a";
        }, 300)</script></body></html>"""

    def handle_request(request):
        if request.path == "/solved":
            return MockResponse(b"", status=200 if solved.is_set() else 404)
        if request.path == "/sorry/index":
            return MockResponse(challenge, status=429)
        if request.path != "/search":
            return None
        if "COOKIEVALUE" not in request.headers.get("Cookie", ""):
            return MockResponse(b"", status=302, headers={"Location": "/sorry/index"})
        return MockResponse(
            render_page(build_results(0, 10), header="<p>reader@example.org</p><img src=/me.png>")
        )

    sites.override = handle_request
    with start_virtual_display() as display:
        env = {"DISPLAY": display, "XDG_STATE_HOME": str(project.directory / "state")}
        project.write_study([], search=ONE_PAGE, queries=build_queries("a"))
        with project.start_command("crawl", "--attended", env=env) as run:
            assert "Deal with it in the window" in run.stderr.readline()
            solved.set()
            assert run.wait(120) == 0
        project.write_study([], search=ONE_PAGE, queries=build_queries("a", "b"))
        assert "Deal with it" not in project.run_command("crawl", "--attended", env=env).stderr

    assert read_miss_states(project) == {"a": "absent", "b": "absent"}
    assert "/puzzle.png" in {request.path for request in sites.requests}
    assert "Headless" not in sites.requests[0].headers["User-Agent"]
    bodies = [zstd.decompress(body) for (body,) in project.select_rows("select zstd from bodies")]
    stored = b"".join([*bodies, project.db.read_bytes()])
    assert b"reader@" not in stored and b"COOKIEVALUE" not in stored


def test_find_browser_follows_precedence_order(tmp_path, monkeypatch):
    executables = {name: tmp_path / name for name in ("set", "named", "chromium", "own")}
    for path in executables.values():
        path.touch(0o755)
    monkeypatch.setattr(executable, "_get_playwright_executable", lambda: str(executables["own"]))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("RANKDRIFT_BROWSER", "named")
    assert find_browser("set") == str(executables["set"])
    assert find_browser() == str(executables["named"])
    with pytest.raises(InputError, match=r"search\.browser: nothing"):
        find_browser("nothing")
    monkeypatch.delenv("RANKDRIFT_BROWSER")
    for name in ("chromium", "own"):
        assert find_browser() == str(executables[name])
        executables[name].unlink()


def test_missing_browser_error_includes_install_command(project, sites):
    project.write_study([], search=BROWSER, queries=[{"text": "q"}])
    env = {"PATH": "", "RANKDRIFT_BROWSER": "", "PLAYWRIGHT_BROWSERS_PATH": str(project.directory)}
    assert (
        "-m playwright install chromium" in project.run_command("crawl", env=env, status=2).stderr
    )
    assert sites.requests == []
