"""`rankdrift browse` as a subprocess, tested with real Chromium."""

import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlencode

import httpx
import pytest

from rankdrift.cli import main
from rankdrift.db.storage.connection import open_transaction
from support.browse_site import store_results
from support.browser_checks import WIDTHS, launch_chromium, open_page
from support.search_history import build_result_urls, select_rows

INJECTION_TEXT = (
    "<script>alert(1)</script>\"'><img src=x onerror=alert(2)>$x$ {{7*7}} 猫" + "w" * 60
)
SCRIPT_URL = "javascript:alert(3)"


@contextmanager
def run_browse_server(db):
    command = [sys.executable, "-m", "rankdrift", "browse", "--db", db, "--port", "0"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    try:
        yield process.stdout.readline().strip().rstrip("/")
    finally:
        process.send_signal(signal.SIGINT)
        output = "".join(process.communicate(timeout=60))
    assert process.returncode == 0 and "Traceback" not in output, output


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    directory = tmp_path_factory.mktemp("browse")
    path = directory / "rankdrift.db"
    for day, rank in enumerate([2, 4, None, 7], 1):
        results = [
            (SCRIPT_URL, INJECTION_TEXT, INJECTION_TEXT),
            SCRIPT_URL,
            (f"https://a.example/{INJECTION_TEXT}"),
        ]
        results += build_result_urls("https://ja.wikipedia.org/wiki/A", rank)
        store_results(path, f"2024-01-0{day}", results, query=INJECTION_TEXT, country="<b>$x$")
    store_results(path, "2024-01-05", [], query=INJECTION_TEXT, country="<b>$x$", miss="blocked")
    cell = '"' + INJECTION_TEXT.replace('"', '""') + '"'
    (directory / "p.csv").write_text(f"work,week,sales,views\n{cell},1,5,9\n{cell},2,,3")
    (directory / "c.csv").write_text(f"user,item,clicked\nu,{cell},1")
    for command in (
        ["import", "panel", str(directory / "p.csv")],
        ["import", "clicks", str(directory / "c.csv")],
        ["drift"],
    ):
        with pytest.raises(SystemExit, match="0"):
            main([*command, "--db", str(path)])
    return path


@pytest.fixture(scope="module")
def origin(db):
    with run_browse_server(db) as url:
        yield url


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as browser:
        yield browser


@pytest.mark.parametrize("width", WIDTHS)
def test_pages_escape_untrusted_text_and_fit_viewport(origin, browser, width):
    paths = [
        *("-/overview", "-/works", "-/queries", "-/clicks", "-/analyses?id=1"),
        *("search_results", "panel", "latest_wikipedia_ranks"),
        f"-/work?{urlencode({'work': INJECTION_TEXT})}",
        f"-/query?{urlencode({'query': INJECTION_TEXT})}",
        f"-/item?{urlencode({'item': INJECTION_TEXT})}",
        f"-/search?{urlencode({'text': '<script> 猫'})}",
    ]
    with open_page(browser, f"{origin}/rankdrift", width) as visit:
        assert visit.find_errors() == []
        for path in paths:
            visit.page.goto(f"{origin}/rankdrift/{path}")
            assert visit.find_errors() == [], path
            assert INJECTION_TEXT in visit.page.inner_text("body"), path
            assert visit.page.locator("a[href^='javascript' i], img, b").count() == 0, path


def test_comparison_form_selects_dates(origin, browser):
    with open_page(browser, origin) as visit:
        visit.page.get_by_role("link", name="猫").first.click()
        visit.page.select_option("[name=before]", label="2024-01-01 12:00")
        with visit.page.expect_navigation():
            visit.page.get_by_role("button", name="Compare").click()
        dates = visit.page.locator(".sides h3").all_inner_texts()
        assert dates == ["2024-01-01 12:00", "2024-01-04 12:00"]


def test_server_is_read_only_and_allows_concurrent_writer(db, origin):
    def count_crawls():
        sql = "select count(*) from crawls"
        return httpx.get(f"{origin}/rankdrift.json", params={"sql": sql}).json()["rows"][0][0]

    initial_count = count_crawls()
    with open_transaction(db) as connection:
        connection.execute("insert into crawls values (null, 'uid', 'spider', '2024', '0')")
        assert count_crawls() == initial_count and httpx.get(origin).status_code == 200
    assert count_crawls() == initial_count + 1
    sql = "with x as (select 1) delete from analyses"
    assert "readonly" in httpx.get(f"{origin}/rankdrift", params={"sql": sql}).text
    assert select_rows(db, "select count(*) from analyses") == [(1,)]


def test_server_rejects_non_local_host_header(origin):
    assert origin.startswith("http://127.0.0.1:")
    assert httpx.get(origin, headers={"Host": "localhost:9000"}).status_code == 200
    assert httpx.get(origin, headers={"Host": "site.example"}).status_code == 403
    assert httpx.get(f"{origin}/rankdrift/mistyped").status_code == 404


def test_busy_port_and_missing_database_are_input_errors(cli, db):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        result = cli("browse", "--db", db, "--port", port)
    assert result.status == 2 and f"Port {port} is in use" in result.err
    assert "There is no database" in cli("browse").err
