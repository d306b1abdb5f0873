"""`import serp`. The pages are synthetic, except where `shared_data` gives real ones."""

import gzip
import json
import os
import sqlite3
from compression import zstd
from contextlib import closing
from email.message import EmailMessage
from pathlib import Path

from rankdrift.core.urls import canonicalize_url
from rankdrift.crawler.parsers.google import describe_page, parse_page
from rankdrift.crawler.sources import PARSERS
from rankdrift.db.storage.observations import read_observation
from support.search_sites import CHALLENGE, build_results, build_wikipedia_result, render_page

NOON = 1_767_614_400  # 2026-01-05
FIRST = render_page(build_results(0, 8))
SECOND = render_page([*build_results(8, 2), build_wikipedia_result("A")], start=10, has_next=False)
RANKS = "select state, rank, source from wikipedia_ranks"


def write_page(name, content, seconds=NOON):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content)
    os.utime(name, (seconds, seconds))
    return name


def select_rows(sql):
    with closing(sqlite3.connect("rankdrift.db")) as connection:
        return connection.execute(sql).fetchall()


def test_directory_import_joins_pages_in_any_order_and_is_idempotent(cli):
    write_page("pages/a.html.gz", gzip.compress(SECOND), NOON - 60)
    write_page("pages/b.html", FIRST)
    result = cli("import", "serp", "pages")
    assert result.status == 0 and "2026-01-05, dated by the file's time" in result.out
    assert select_rows(RANKS) == [("ranked", 10, "saved")]
    assert cli("import", "serp", "pages").out.count("already imported") == 2
    assert select_rows("select count(*) from observations") == [(2,)]


def test_pages_join_across_imports_and_undo_removes_the_last(cli):
    cli("import", "serp", write_page("1.html", FIRST))
    assert select_rows(RANKS) == [("unknown", None, "saved")]
    cli("import", "serp", write_page("2.html", SECOND, NOON + 60))
    assert select_rows(RANKS) == [("ranked", 10, "saved")]
    assert cli("import", "undo").status == 0
    assert select_rows(RANKS) == [("unknown", None, "saved")]


def test_page_without_preceding_pages_is_rejected(cli):
    result = cli(
        "import", "serp", write_page("1.html", FIRST), write_page("2.html", SECOND, NOON + 86400)
    )
    assert result.status == 1 and "2.html: this is page 2" in result.err
    assert select_rows(RANKS) == [("unknown", None, "saved")]
    assert (
        "dated by --date" in cli("import", "serp", "1.html", "2.html", "--date", "2025-03-01").out
    )
    assert select_rows(f"{RANKS} where observed_at like '2025-03-01%'") == [("ranked", 10, "saved")]


def test_import_reports_invalid_pages_and_stores_valid_ones(cli):
    invalid_paths = [
        write_page("b.html", CHALLENGE),
        write_page("c.html", FIRST[:900]),
        write_page("d.html.gz", b"no"),
    ]
    assert cli("import", "serp", *invalid_paths).status == 1
    assert not Path("rankdrift.db").exists()
    result = cli("import", "serp", *invalid_paths, write_page("a.html", FIRST))
    assert result.status == 1
    assert all(text in result.err for text in ("b.html: blocked", "c.html: failed", "d.html.gz"))
    assert select_rows("select result_count from searches") == [(8,)]


def test_settings_precedence_is_page_then_options_then_study(cli):
    study = 'language = "en"\ncountry = "gb"\n[search]\nsource = "none"\n'
    Path("study.toml").write_text(f'{study}[[queries]]\ntext = "a　b"\n', encoding="utf-8")
    result = cli(
        "import", "serp", write_page("1.html", FIRST), "--language", "de", "--country", "US"
    )
    assert "--language de is not used" in result.err
    result = cli("import", "serp", write_page("2.html", render_page(build_results(0, 3), "a b")))
    assert "its language is ja and the study's is en" in result.err
    assert select_rows(
        "select query, language, country, device from searches order by parse_id"
    ) == [
        ("q", "ja", "us", "desktop"),
        ("a　b", "ja", "gb", "desktop"),
    ]


def test_mhtml_archive_is_imported(cli):
    archive = EmailMessage()
    archive.add_related(FIRST, "text", "html", cte="quoted-printable")
    assert (
        cli("import", "serp", Path(write_page("pages/a.mhtml", bytes(archive))).parent).status == 0
    )
    assert select_rows("select query, result_count from searches") == [("q", 8)]


def test_account_details_are_not_stored(cli):
    header = (
        '<a aria-label="Google Account: Reader (reader@example.org)" href="/SignOut">Reader</a>'
        '<script>var user = "reader@example.org"</script>'
    )
    assert (
        cli(
            "import", "serp", write_page("1.html", render_page(build_results(0, 8), header=header))
        ).status
        == 0
    )
    bodies = [zstd.decompress(body) for (body,) in select_rows("select zstd from bodies")]
    assert b"reader" not in b"".join([*bodies, Path("rankdrift.db").read_bytes()]).lower()


def test_captured_pages_are_stored_and_reparse_identically(cli, shared_data):
    directory = shared_data / "google"
    expected = {}
    for line in (directory / "pages.jsonl").read_text(encoding="utf-8").splitlines():
        path = directory / json.loads(line)["file"]
        html = gzip.decompress(path.read_bytes())
        metadata, page = describe_page(html), parse_page(html)
        if page.outcome == "ok" and metadata.query and metadata.start == 0:
            expected[path] = [r.url and canonicalize_url(r.url) for r in page.results]
    assert len(expected) > 40
    assert cli("import", "serp", *expected).status == 0

    with closing(sqlite3.connect("rankdrift.db")) as connection:
        stored = {}
        for observation_id, digest, name in select_rows(
            """select observation_id, digest, file_name
            from live_parses join imports on id = import_id"""
        ):
            reparsed = PARSERS["search"].parse_observation(
                read_observation(connection, observation_id)
            )
            assert reparsed.compute_digest() == digest
            stored[name] = [hit.url for hit in reparsed.rows["hit_rows"]]
    assert stored == {path.name: urls for path, urls in expected.items()}


def test_unstated_country_is_unknown_without_a_study(cli):
    assert describe_page(FIRST).country is None
    assert cli("import", "serp", write_page("1.html", FIRST)).status == 0
    assert select_rows("select country from searches") == [("",)]
