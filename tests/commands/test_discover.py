"""`discover` against a real SPARQL engine and a mock catalogue, with generated entities."""

import csv
import time
from pathlib import Path

import pytest

from rankdrift.crawler.discovery import DEFAULT_ORIGINS
from rankdrift.demo.server import MockResponse
from support import catalogues as ids
from support.catalogues import Catalogues, format_record

PERIOD = ("--since", "2017-10-01", "--until", "2017-12-31")
FIRST_ISBN, OTHER_ISBN = "978-4-8402-1585-5", "978-4-04-100292-6"


@pytest.fixture
def catalogues(project, sites):
    project.write_study(works=[])
    sites.override = Catalogues()
    return sites.override


def read_rows():
    with Path("works.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["title"]: row for row in csv.DictReader(file)}


def add_novel_anime(catalogues, title, start="2017-10-06"):
    book_id = catalogues.add_entity(ids.LIGHT_NOVEL, title, article=title)
    return catalogues.add_anime(title, start, [book_id])


def test_file_is_imported_unchanged(cli, project, catalogues):
    book_id = catalogues.add_entity(ids.LIGHT_NOVEL, "旅の本", article="旅の本 (小説)")
    catalogues.add_anime('旅の本, "完全版"', "2017-10-01", [book_id])
    catalogues.add_anime("+旅の本", "2017-12-31", [book_id], article="+旅の本/100%?")
    catalogues.add_anime("前の季節", "2017-09-30", [book_id])
    catalogues.add_anime("次の季節", "2018-01-01", [book_id])
    catalogues.add_anime("遊び", "2017-10-06", [catalogues.add_entity(ids.VIDEO_GAME, "遊び")])
    catalogues.records += [
        format_record("旅の本", "4-8402-1585-5", issued="2000.7"),
        format_record("旅の本", OTHER_ISBN, volume="2", issued="2000.10"),
    ]
    result = cli("discover", *PERIOD, "-o", "works.csv")
    assert result.status == 0 and "2 with the first volume's ISBN" in result.out
    assert read_rows()["'+旅の本"]["isbn"] == FIRST_ISBN
    assert cli("import", "works", "works.csv").status == 0
    assert project.select_rows(
        "select title, start, series, isbn, article from work_rows order by start"
    ) == [
        ('旅の本, "完全版"', "2017-10-01", "旅の本", "9784840215855", "旅の本 (小説)"),
        ("+旅の本", "2017-12-31", "旅の本", "9784840215855", "+旅の本/100%?"),
    ]
    requests = project.sites.requests
    assert [request.path for request in requests].count("/api/opensearch") == 1
    assert all("(tests@example.org)" in request.headers["User-Agent"] for request in requests)


def test_ambiguous_volumes_and_books_are_listed(cli, catalogues):
    add_novel_anime(catalogues, "二つの版")
    catalogues.records += [format_record("二つの版", isbn) for isbn in (FIRST_ISBN, OTHER_ISBN)]
    book_ids = [catalogues.add_entity(ids.LIGHT_NOVEL, title) for title in ("甲の本", "乙の本")]
    catalogues.add_anime("合作", "2017-10-06", book_ids)
    result, rows = cli("discover", *PERIOD), read_rows()
    assert rows["二つの版"]["isbn"] == rows["合作"]["isbn"] == rows["合作"]["series"] == ""
    for isbn in (FIRST_ISBN, OTHER_ISBN):
        assert isbn in rows["二つの版"]["candidates"] and isbn in result.out
    assert "甲の本, 乙の本" in rows["合作"]["note"]


def test_imprecise_date_is_not_taken_as_a_day(cli, catalogues):
    book_id = catalogues.add_entity(ids.LIGHT_NOVEL, "本", article="本")
    year_id, month_id, refined_id = (
        catalogues.add_entity(ids.ANIME, title, P144=[book_id]) for title in ("年", "月", "日")
    )
    catalogues.add_date(year_id, "2017-01-01", precision=9)
    catalogues.add_date(month_id, "2017-10-01", precision=10)
    catalogues.add_date(refined_id, "2017-01-01", precision=9)
    catalogues.add_date(refined_id, "2017-10-02", rank="Deprecated")
    catalogues.add_date(refined_id, "2017-11-03")
    result = cli("discover", *PERIOD)
    assert {title: row["start"] for title, row in read_rows().items()} == {"日": "2017-11-03"}
    assert "年 (2017), 月 (2017-10)" in result.err


def test_film_starts_at_its_first_release_in_the_country(cli, sites, catalogues):
    book_id = catalogues.add_entity(ids.LITERARY_WORK, "洋書", article="洋書", P407=[ids.ENGLISH])
    film_id = catalogues.add_entity(ids.ANIME_FILM, "洋画", P144=[book_id])
    catalogues.add_date(film_id, "2017-05-01", "P577")
    catalogues.add_date(film_id, "2017-11-03", "P577", place=ids.JAPAN)
    revival_id = catalogues.add_entity(ids.FILM, "再上映", P144=[book_id])
    for day in ("1990-01-05", "2017-11-10"):
        catalogues.add_date(revival_id, day, "P577")
    catalogues.add_anime("連続もの", "2017-10-06", [book_id])
    assert cli("discover", *PERIOD, "--kind", "film").status == 0
    assert {title: row["start"] for title, row in read_rows().items()} == {"洋画": "2017-11-03"}
    assert {request.path for request in sites.requests} == {"/sparql"}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, {"両方": "小説版"}),
        ({"book_kind": "comic"}, {"両方": "漫画版", "漫画だけ": "漫画版"}),
        ({"book_kind": "any"}, {"両方": "", "漫画だけ": "漫画版"}),
    ],
)
def test_book_kind_selects_the_source(cli, project, catalogues, settings, expected):
    project.write_study(works=[], **settings)
    comic_id = catalogues.add_entity(ids.MANGA, "漫画版")
    novel_id = catalogues.add_entity(ids.LIGHT_NOVEL, "小説版")
    catalogues.add_anime("両方", "2017-10-06", [comic_id, novel_id])
    catalogues.add_anime("漫画だけ", "2017-10-06", [comic_id])
    result = cli("discover", *PERIOD)
    assert {title: row["series"] for title, row in read_rows().items()} == expected
    assert ("Excluded 1 adaptation of comics" in result.err) == (not settings)


def test_equal_titles_become_distinct_works(cli, catalogues):
    for start in ("2016-04-01", "2017-10-06", "2017-10-07"):
        add_novel_anime(catalogues, "同名", start)
    cli("discover", "--since", "2016-01-01", "--until", "2017-12-31")
    assert list(read_rows()) == ["同名 (2016)", "同名 (2017-10-06)", "同名 (2017-10-07)"]


def test_entities_are_read_in_batches(cli, catalogues):
    for index in range(45):
        add_novel_anime(catalogues, f"作品{index}")
    cli("discover", *PERIOD)
    assert [row["article"] == title for title, row in read_rows().items()] == [True] * 45


def test_retry_after_is_obeyed(cli, sites, catalogues):
    add_novel_anime(catalogues, "旅の本")
    responses = [MockResponse(b"Slow down", "text/plain", 429, {"Retry-After": "1"})]
    times = []

    def handle_request(request):
        times.append(time.monotonic())
        return responses.pop() if responses else catalogues(request)

    sites.override = handle_request
    assert cli("discover", *PERIOD).status == 0
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize(
    ("response", "request_count", "cause"),
    [
        (MockResponse(b"No contact", status=403), 1, "HTTP 403"),
        (MockResponse(b"", status=503), 3, "HTTP 503"),
        (MockResponse(b"", status=429, headers={"Retry-After": "3600"}), 1, "60 minutes"),
        (MockResponse(b'{"results": {"bindings": [ TimeoutException'), 1, "expected form"),
    ],
)
def test_failed_query_writes_nothing(cli, sites, catalogues, response, request_count, cause):
    sites.override = lambda request: response
    result = cli("discover", *PERIOD)
    assert result.status == 1 and cause in result.err
    assert len(sites.requests) == request_count and not Path("works.csv").exists()


def test_second_default_origin_is_the_fallback(cli, sites, catalogues, monkeypatch):
    monkeypatch.setitem(DEFAULT_ORIGINS, "wikidata", (f"{sites.origin}/retired", sites.origin))
    study = Path("study.toml")
    study.write_text(study.read_text().replace("wikidata =", "# wikidata ="))
    add_novel_anime(catalogues, "旅の本")
    assert cli("discover", *PERIOD).status == 0
    assert sites.requests[0].path == "/retired/sparql" and list(read_rows()) == ["旅の本"]


def test_blocked_catalogue_keeps_the_works(cli, sites, catalogues):
    for title in ("甲の本", "乙の本"):
        add_novel_anime(catalogues, title)
    sites.override = lambda request: (
        catalogues(request) if request.path == "/sparql" else MockResponse(b"", status=403)
    )
    result = cli("discover", *PERIOD)
    assert result.status == 1 and "NDL Search failed for 2 books" in result.err
    assert ["HTTP 403" in row["note"] for row in read_rows().values()] == [True, True]
    assert [request.path for request in sites.requests].count("/api/opensearch") == 1


def test_invalid_input_sends_no_request(cli, project, catalogues):
    result = cli("discover", "--since", "2018-01-01", "--until", "2017-01-01")
    assert result.status == 2 and "ascending" in result.err
    Path("works.csv").write_text("reviewed")
    assert cli("discover", *PERIOD).status == 2 and Path("works.csv").read_text() == "reviewed"
    project.write_study(works=[], contact="")
    result = cli("discover", *PERIOD, "--overwrite")
    assert result.status == 2 and "contact" in result.err
    assert project.sites.requests == []


def test_empty_period_writes_no_file(cli, catalogues):
    result = cli("discover", *PERIOD)
    assert result.status == 0 and "not written" in result.out and not Path("works.csv").exists()


def test_recorded_catalogue_response_gives_the_isbn(cli, sites, catalogues, shared_data):
    add_novel_anime(catalogues, "ドラゴンと魔法の水")
    response = MockResponse((shared_data / "ndl" / "opensearch-series.xml").read_bytes())
    sites.override = lambda request: catalogues(request) if request.path == "/sparql" else response
    assert cli("discover", *PERIOD).status == 0
    assert read_rows()["ドラゴンと魔法の水"]["isbn"].replace("-", "") == "9784840114400"
