"""The OpenSearch responses of NDL Search, the catalogue of Japan's National Diet Library."""

import re
from typing import NamedTuple
from xml.etree import ElementTree

from rankdrift.core.text import normalize_text
from rankdrift.crawler.parsers.charts import read_isbn, read_release_date
from rankdrift.crawler.parsers.responses import ParseError, to_parse_error

_TYPE_ATTRIBUTE = "{http://www.w3.org/2001/XMLSchema-instance}type"
_DC = "{http://purl.org/dc/elements/1.1/}"
# The genre, then the classes of comics in the NDC and in the library's own NDLC.
_COMIC_CLASS = re.compile(r"漫画|726\.1|Y84|Y16")
_COMIC_IMPRINT = re.compile(r"コミック|comic", re.IGNORECASE)


class BookRecord(NamedTuple):
    """One catalogue record. A text field that the record lacks is empty."""

    title: str
    """In the form "Title = Parallel title : Subtitle"."""
    volume: str
    series_titles: tuple[str, ...]
    """Imprints or series, in the form "Name ; number"."""
    creators: str
    issued: str
    """YYYY-MM or YYYY."""
    isbns: tuple[str, ...]
    is_comic: bool
    is_printed_book: bool


class RecordPage(NamedTuple):
    records: list[BookRecord]
    total_count: int
    """The number of matches, which may exceed the number of `records`."""

    @property
    def is_complete(self) -> bool:
        return len(self.records) >= self.total_count


def parse_record_page(body: bytes) -> RecordPage:
    """Parse an RSS response.

    Raises:
        ParseError: `body` is not a complete list of results.
    """
    try:
        root = ElementTree.fromstring(body)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise to_parse_error(error) from error
    if root.findtext(".//{*}diagnostic/{*}message") == "Record does not exist":
        return RecordPage([], 0)
    total_count = root.findtext("channel/{*}totalResults", "").strip()
    if not total_count.isdecimal():
        raise ParseError("the response is not an OpenSearch result: it has no totalResults")
    return RecordPage(list(map(_parse_item, root.iterfind("channel/item"))), int(total_count))


def _parse_item(item: ElementTree.Element) -> BookRecord:
    def list_texts(*paths: str) -> list[str]:
        return [normalize_text(node.text or "") for path in paths for node in item.iterfind(path)]

    isbns = (
        read_isbn(re.sub(r"\(.*", "", node.text or ""))
        for node in item.iterfind(f"{_DC}identifier")
        # Not SetISBN or ErrorISBN.
        if node.get(_TYPE_ATTRIBUTE) in ("dcndl:ISBN", "dcndl:ISBN13")
    )
    issued = " ".join(list_texts("{*}issued", f"{_DC}date"))
    series_titles, categories = list_texts("{*}seriesTitle"), set(list_texts("category"))
    classes = list_texts("{*}genre", f"{_DC}subject")
    # Comic imprints also publish novels, so the imprint counts only for an unclassified record.
    is_comic = any(
        map(_COMIC_CLASS.fullmatch, classes)
        if classes
        else map(_COMIC_IMPRINT.search, series_titles)
    )
    return BookRecord(
        title=next(iter(list_texts(f"{_DC}title", "title")), ""),
        volume=" ".join(list_texts("{*}volume")),
        series_titles=tuple(series_titles),
        creators=" ".join(list_texts("author", f"{_DC}creator")),
        issued=read_release_date(issued) or "".join(re.findall(r"\d{4}", issued)[:1]),
        isbns=tuple(dict.fromkeys(filter(None, isbns))),
        is_comic=is_comic,
        is_printed_book=categories <= {"図書", "本", "紙", "児童書"},
    )
