import gzip
import json
import subprocess
import sys

from test_google_layouts import BASIC, DESKTOP, EMPTY, FIXTURES
from test_google_refusals import CHALLENGE


def parse_output_lines(result):
    return [json.loads(line) for line in result.out.splitlines()]


def test_prints_one_json_line_per_file(cli, tmp_path):
    (tmp_path / "a.html").write_text(DESKTOP, "utf-8")
    (tmp_path / "b.html.gz").write_bytes(gzip.compress(EMPTY.encode()))
    result = cli("parse", "a.html", "b.html.gz")
    first, second = parse_output_lines(result)
    assert (result.status, result.err) == (0, "")
    assert (first["file"], first["outcome"]) == ("a.html", "ok")
    assert first["results"][2] == {
        "rank": 2,
        "kind": "video",
        "url": "https://video.example/watch?v=1",
        "host": "video.example",
        "goto": None,
        "title": "灯台の一日",
        "snippet": "光が回る様子。",
        "snippet_chars": 7,
        "article": None,
        "display_url": None,
        "site_name": None,
    }
    assert (second["outcome"], second["results"]) == ("empty", [])


def test_directory_is_read_in_order_without_frame_files(cli, tmp_path):
    for name in ("b.html", "a.HTML", "deeper/c.htm", "b_files/frame.html", "notes.txt"):
        file = tmp_path / "saved" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(BASIC, "utf-8")
    files = [line["file"] for line in parse_output_lines(cli("parse", "saved"))]
    assert files == ["saved/a.HTML", "saved/b.html", "saved/deeper/c.htm"]


def test_a_blocked_page_exits_with_1_and_the_rest_is_read(cli, tmp_path):
    (tmp_path / "sorry.html").write_text(CHALLENGE)
    result = cli("parse", "sorry.html", FIXTURES / "basic.html")
    assert result.status == 1 and "challenge" in result.err
    assert [line["outcome"] for line in parse_output_lines(result)] == ["blocked", "ok"]


def test_bad_files_are_named_and_the_rest_is_read(cli, tmp_path):
    (tmp_path / "huge.html.gz").write_bytes(gzip.compress(b" " * (33 * 2**20), 1))
    (tmp_path / "cut.html.gz").write_bytes(gzip.compress(DESKTOP.encode())[:200])
    result = cli("parse", "huge.html.gz", "cut.html.gz", FIXTURES / "basic.html")
    assert result.status == 2
    assert "32 MiB" in result.err and "cut.html.gz is not a complete gzip file" in result.err
    assert [line["outcome"] for line in parse_output_lines(result)] == ["failed", "failed", "ok"]


def test_directory_without_pages_exits_with_2(cli, tmp_path):
    (tmp_path / "bare").mkdir()
    for name, reason in (("missing.html", "no such file"), ("bare", "contains no .html")):
        result = cli("parse", name)
        assert (result.status, result.out) == (2, "") and reason in result.err


def test_parse_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "rankdrift", "parse", str(FIXTURES)]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "selectolax" in imported and not imported & {"pandas", "numpy", "scrapy"}
