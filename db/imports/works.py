"""`import works` and `import queries`: study entries from a table instead of the study file."""

import re
import sqlite3
from contextlib import suppress
from datetime import date, timedelta

from rankdrift.core.isbn import normalize_isbn
from rankdrift.core.targets import normalize_target
from rankdrift.core.text import normalize_text
from rankdrift.db.imports import aliases, keyed, keyed_rows
from rankdrift.db.storage.writer import save_rows
from rankdrift.presentation.text import format_count
from rankdrift.tabular.columns import Column, TableOptions
from rankdrift.tabular.files import InputFile
from rankdrift.tabular.reader import Table

_DEFAULT_TARGET = "wikipedia.org"
# Two start dates of one title that are closer than this are a conflict, not two seasons.
_MIN_SEASON_GAP = timedelta(weeks=4)


def _parse_title(text: str) -> str:
    """Normalize `text`, without the apostrophe that escapes a formula character in a CSV file."""
    return normalize_text(re.sub(r"^'(?=[-+=@])", "", text))


def _parse_isbn_list(text: str) -> str:
    """Parse one ISBN, which may contain spaces, or several. Return them space-separated."""
    with suppress(ValueError):
        return normalize_isbn(text)
    parts = re.split(r"(?:[\s;|/、，；]|,(?!\d+E))+", re.sub(r"(?i)ISBN(-1[03])?:?", "", text))
    return " ".join(
        sorted({normalize_isbn(part) for part in parts if part} or {normalize_isbn(text)})
    )


def _parse_volume_list(text: str) -> str:
    """Parse one title, or several separated by `|`. Return them separated by ` | `."""
    titles = (normalize_text(title).strip() for title in text.split("|"))
    return " | ".join(dict.fromkeys(filter(None, titles)))


_START_HEADERS = (
    "start_date",
    "release_date",
    "date",
    "開始日",
    "放送開始日",
    "放送開始",
    "公開日",
)
_WORK_COLUMNS = (
    Column("title", "text", ("work", *aliases.TITLE_HEADERS), normalizer=_parse_title),
    Column("start", "date", _START_HEADERS),
    Column(
        "series",
        "text",
        ("シリーズ", "シリーズ名", "原作"),
        optional=True,
        blank=True,
        normalizer=_parse_title,
    ),
    Column(
        "isbn",
        "isbn",
        ("isbns", *aliases.ISBN_HEADERS),
        optional=True,
        blank=True,
        normalizer=_parse_isbn_list,
    ),
    Column(
        "article",
        "text",
        ("wikipedia_article", "記事", "記事名"),
        optional=True,
        blank=True,
        normalizer=_parse_title,
    ),
    Column(
        "query", "text", aliases.QUERY_HEADERS, optional=True, blank=True, normalizer=_parse_title
    ),
    Column(
        "volume", "text", ("volumes",), optional=True, blank=True, normalizer=_parse_volume_list
    ),
)
_TARGET_HEADERS = ("domain", "target_domain", "site", "ドメイン", "対象", "対象ドメイン")
_QUERY_COLUMNS = (
    Column("text", "text", ("query", *aliases.QUERY_HEADERS), normalizer=normalize_text),
    Column(
        "target", "text", _TARGET_HEADERS, optional=True, blank=True, normalizer=normalize_target
    ),
)


def import_works(
    connection: sqlite3.Connection, file: InputFile, options: TableOptions, *, replace: bool = False
) -> keyed.ImportResult:
    """Import works to study.

    Args:
        connection: The database, in a write transaction.
        file: The file to import.
        options: How to read `file`.
        replace: Whether rows may overwrite the values of earlier imports.

    Returns:
        The import's number, summary and notices.

    Raises:
        InputError: A row is invalid or conflicts with an earlier import.
    """
    table = Table(file, _WORK_COLUMNS, options)
    names = [column.name for column in _WORK_COLUMNS]
    rows = keyed_rows.read_rows(table, names)
    notes = []
    if titles := _merge_later_seasons(rows):
        notes.append(
            f"Kept only the first start of {format_count(len(titles), 'title')} listed again for a "
            f"later season: {', '.join(titles)}. "
            "To study that season instead, list only its row."
        )
    rows = keyed_rows.drop_duplicate_rows(table, rows, ["title"])
    existing = keyed_rows.select_rows(
        connection,
        """select r.title, r.start, r.series, r.isbn, r.article, r.query, r.volume,
            max(r.parse_id) parse_id
        from live_parses p cross join work_rows r on r.parse_id = p.parse_id
        where p.kind = 'works' group by r.title""",
    )
    pairs = keyed_rows.pair_rows(rows, existing, ["title"])
    return keyed.save_import_once(
        connection,
        "works",
        table,
        options.to_dict(),
        lambda parse_id: keyed_rows.save_columns(connection, parse_id, "work_rows", rows, names),
        changed_count=keyed_rows.count_changed_rows(
            connection, table, pairs, names, replace=replace
        ),
        content=format_count(len(rows), "work"),
        notes=notes,
    )


def _merge_later_seasons(rows: list[keyed_rows.Row]) -> list[str]:
    """Give each later season in `rows` its title's first start, and return those titles."""
    first_starts: dict[str, str] = {}
    for row in rows:
        title = row["title"]
        first_starts[title] = min(row["start"], first_starts.setdefault(title, row["start"]))
    titles = []
    for row in rows:
        first_start = first_starts[row["title"]]
        if date.fromisoformat(row["start"]) - date.fromisoformat(first_start) >= _MIN_SEASON_GAP:
            row["start"] = first_start
            titles.append(row["title"])
    return list(dict.fromkeys(titles))


def import_queries(
    connection: sqlite3.Connection, file: InputFile, options: TableOptions
) -> keyed.ImportResult:
    """Import queries to track.

    Args:
        connection: The database, in a write transaction.
        file: The file to import.
        options: How to read `file`.

    Returns:
        The import's number, summary and notices.

    Raises:
        InputError: A row is invalid.
    """
    table = Table(file, _QUERY_COLUMNS, options)
    rows = dict.fromkeys(
        (text, target or _DEFAULT_TARGET) for _, text, target in table.iter_rows("text", "target")
    )
    return keyed.save_import_once(
        connection,
        "queries",
        table,
        options.to_dict(),
        lambda parse_id: save_rows(connection, parse_id, "query_rows", rows),
        changed_count=0,
        content=format_count(len(rows), "query", "queries"),
    )
