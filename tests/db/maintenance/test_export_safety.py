"""`snapshot export` with a full disk, a kill, tokens and shoppers' ids, on generated data."""

import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from rankdrift.db.clicks.logs import read_log
from rankdrift.db.maintenance.redaction import UrlRedactor
from rankdrift.db.reading import reading
from rankdrift.demo.server import NOT_FOUND, MockResponse
from support.full_disk import limit_file_size
from support.search_history import build_result_urls, select_rows, write_ranks


@pytest.fixture
def output_directory(cli):
    urls = build_result_urls("https://ja.wikipedia.org/wiki/Work", 1)
    cli("import", "ranks", write_ranks("a.csv", "2024-01-01", urls))
    cli("snapshot", "create", "paper")
    Path("out").mkdir()
    return Path("out")


def test_export_is_complete_or_absent(cli, output_directory):
    assert cli("snapshot", "export", "paper", "whole.db").status == 0
    size_bytes = Path("whole.db").stat().st_size
    for limit_bytes in (size_bytes // 2, size_bytes - 1):
        with limit_file_size(limit_bytes):
            result = cli("snapshot", "export", "paper", "out/a.db")
        assert (result.status, list(output_directory.iterdir())) == (1, [])
        assert "a.db could not be written" in result.err
    assert cli("drift", "--db", "whole.db").out == cli("drift").out
    assert select_rows("whole.db", "pragma journal_mode") == [("delete",)]


@pytest.mark.skipif(not hasattr(os, "O_TMPFILE"), reason="needs O_TMPFILE")
@pytest.mark.usefixtures("cli")
def test_killed_export_leaves_no_file(output_directory):
    program = """import os, pathlib
from rankdrift.db.maintenance import export
export.redact_urls = lambda connection: os.kill(os.getpid(), 9)
export.export_snapshot(pathlib.Path("rankdrift.db"), "paper", pathlib.Path("out/a.db"))"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -9
    assert not list(output_directory.iterdir())


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://me:pw@a.example/w/{week_start}", "https://a.example/w/{week_start}"),
        ("https://a.example/?d={week_end}&k=abc", "https://a.example/?d={week_end}&k=REDACTED"),
        (
            "https://a.example/f/Ab9xQ/2024-01-08.html",
            "https://a.example/f/REDACTED/2024-01-08.html",
        ),
        (
            "https://a.example/x9Yz-{week_start:%Y/%m/%d}",
            "https://a.example/REDACTED{week_start:%Y/%m/%d}",
        ),
        ("/list;sid=9f?p=2&QUJDRA==#key=a1", "/REDACTED?p=2&REDACTED#key=REDACTED"),
    ],
)
def test_url_keeps_only_harmless_parts(url, expected):
    assert UrlRedactor().redact_url(url) == UrlRedactor().redact_url(expected) == expected


def test_export_has_no_token_of_chart_url(project, sites, cli):
    def handle_request(request):
        if request.path.startswith("/feed/"):
            return MockResponse(b"", status=302, headers={"Location": "/login?s=SESSION99"})
        return NOT_FOUND

    sites.override = handle_request
    for token in ("OLDTOKEN1", "NEWTOKEN2"):
        url = f"{sites.origin}/feed/P{token}/{{week_start}}?key={token}"
        work = {"title": "星の本", "start": "2020-01-08"}
        project.write_study([work], chart={"source": "table", "url": url}, weeks=1)
        project.start_command("crawl", "--only", "charts").communicate()
    cli("snapshot", "create", "paper")
    assert cli("snapshot", "export", "paper", "a.db").status == 0
    assert cli("snapshot", "export", "paper", "b.db", "--db", "a.db").status == 0
    for token in (b"OLDTOKEN1", b"NEWTOKEN2", b"SESSION99"):
        assert token in project.db.read_bytes()
        assert token not in Path("a.db").read_bytes()
    status_arguments = ("status", "--snapshot", "paper", "--json")
    assert cli(*status_arguments, "--db", "b.db").json() == cli(*status_arguments).json()


def test_export_pseudonymizes_shoppers_with_same_graph(cli):
    generator = random.Random(0)
    for name in ("a.csv", "b.csv"):
        rows = [
            f"shopper{generator.randrange(60)},item{generator.randrange(30)},"
            f"{int(generator.random() < 0.3)},{generator.choice(['', 'private', 'private 2'])},"
            f"{index % 5 + 1},visit{index // 5}\n"
            for index in range(600)
        ]
        Path(name).write_text("user,item,clicked,query,position,search_id\n" + "".join(rows))
    assert cli("import", "clicks", "a.csv", "b.csv").status == 0
    cli("snapshot", "create", "paper")
    assert "pseudonymized" in cli("snapshot", "export", "paper", "shared.db").err
    cli("snapshot", "export", "paper", "plain.db", "--no-pseudonymize")
    events = {}
    for name in ("rankdrift.db", "shared.db", "plain.db"):
        with reading(name) as data:
            events[name] = read_log(data).events
    original, shared = events["rankdrift.db"], events["shared.db"]
    assert events["plain.db"].equals(original)
    for column in ("user", "query", "search_id"):
        assert shared[column].cat.codes.equals(original[column].cat.codes)
        assert set(shared[column].dropna()).isdisjoint(original[column].dropna())
    assert select_rows("shared.db", "pragma freelist_count") == [(0,)]
    assert select_rows("shared.db", "select count(*) from bodies") == [(0,)]
    arguments = ("graph", "--snapshot", "paper", "--json")
    actual, expected = cli(*arguments, "--db", "shared.db").json(), cli(*arguments).json()
    pseudonyms = dict(zip(original["user"], shared["user"], strict=True))
    for user in expected["users"]:
        user["user"] = pseudonyms[user["user"]]
    assert actual == expected
