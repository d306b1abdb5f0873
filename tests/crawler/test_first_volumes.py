"""The parsers of NDL Search and SPARQL results, and the selection of a first volume."""

import pytest

from rankdrift.crawler.discovery.first_volumes import SeriesQuery, select_first_volume
from rankdrift.crawler.parsers.ndl import parse_record_page
from rankdrift.crawler.parsers.responses import ParseError
from rankdrift.crawler.parsers.sparql import parse_bindings
from support.catalogues import format_record, format_record_page

ISBN, OTHER_ISBN = "9784840215855", "9784041002926"
AUTHOR = "山田, 花子, 1970-"


def select_volume(records, authors=(), is_comic=False, total_count=None):
    page = parse_record_page(format_record_page(records, total_count))
    return select_first_volume(page, SeriesQuery("旅の本", authors, is_comic))


@pytest.mark.parametrize(
    "volume", ["", "1", "０１", "第1巻", "[1]", "上", "上巻", "v.1", "Ⅰ", "1 (始まりの町)", "巻ノ1"]
)
def test_first_volume_numbers(volume):
    assert select_volume([format_record("旅の本", ISBN, volume=volume)]).isbn == ISBN


@pytest.mark.parametrize(
    "other",
    [
        *(
            format_record("旅の本", OTHER_ISBN, volume=volume)
            for volume in ("2", "10", "11 (町)", "1.5", "下", "II", "IV", "外伝1", "1-3")
        ),
        format_record("旅の本 2", OTHER_ISBN),
        format_record("旅の本の料理", OTHER_ISBN),
        format_record("旅の本", OTHER_ISBN, volume="1", genre="漫画"),
        format_record("旅の本", OTHER_ISBN, volume="1", series="電撃コミックス"),
        format_record("旅の本", OTHER_ISBN, category="デジタル"),
        format_record("遠い町", OTHER_ISBN, series="旅の本 ; 15"),
    ],
)
def test_other_books_are_never_the_first_volume(other):
    assert select_volume([other])[:2] == (None, ())
    assert select_volume([other, format_record("旅の本", ISBN)]).isbn == ISBN


def test_author_and_kind_distinguish_equal_titles():
    records = [
        format_record("旅の本 : 始まり", ISBN, creator=AUTHOR),
        format_record("旅の本", "9784840114400", creator="鈴木, 一郎"),
        format_record("旅の本", OTHER_ISBN, creator=AUTHOR, genre="漫画"),
    ]
    assert select_volume(records, ["山田花子"]).isbn == ISBN
    assert select_volume(records, ["山田花子"], is_comic=True).isbn == OTHER_ISBN
    assert len(select_volume(records).candidates) == 2


@pytest.mark.parametrize(
    ("records", "options", "reason"),
    [
        ([format_record("旅の本", ISBN)], {"total_count": 900}, "1 of 900"),
        ([format_record("旅の本", ISBN, creator=AUTHOR)], {"authors": ["鈴木一郎"]}, "author"),
        ([format_record("旅の本 : 画集", ISBN)], {}, "spin-off"),
        (
            [
                format_record("旅の本", ISBN, issued="2015.4"),
                format_record("旅の本", OTHER_ISBN, volume="2", issued="2001"),
            ],
            {},
            "reissue",
        ),
    ],
)
def test_doubtful_record_is_only_a_candidate(records, options, reason):
    volume = select_volume(records, **options)
    assert volume.isbn is None and reason in volume.reason
    assert [record.isbns for record in volume.candidates] == [(ISBN,)]


@pytest.mark.parametrize("body", [b"", b"<html><p>Maintenance</p></html>", b"<rss><channel>"])
def test_invalid_response_is_not_an_empty_result(body):
    with pytest.raises(ParseError):
        parse_record_page(body)


def test_recorded_ndl_responses(shared_data):
    def parse_file(name):
        return parse_record_page((shared_data / "ndl" / f"{name}.xml").read_bytes())

    (record,) = parse_file("opensearch-series").records
    assert (record.isbns, record.issued) == (("9784840114400",), "2005-11")
    page = parse_file("opensearch-volume")
    assert (page.records[0].volume, page.records[0].isbns) == ("下", (OTHER_ISBN,))
    assert select_first_volume(page, SeriesQuery("天地明察", ["冲方丁"], False)).isbn is None
    page = parse_file("opensearch-japanese")
    assert [record.title for record in page.records if record.is_comic] == ["異世界薬局"]
    assert sum(bool(record.isbns) for record in page.records) == 5 and not page.is_complete
    records = parse_file("opensearch-many-2026").records
    assert (len(records), sum(record.is_printed_book for record in records)) == (10, 9)
    assert parse_file("sru-not-found") == ([], 0)
    with pytest.raises(ParseError, match="not an OpenSearch result"):
        parse_file("sru-volume")


def test_recorded_sparql_response(shared_data):
    rows = parse_bindings((shared_data / "wikidata" / "sparql-2016.json").read_bytes())
    assert rows[0]["s"] == "http://www.wikidata.org/entity/Q2306"
    assert rows[1]["o"] == "Pink Floyd"
