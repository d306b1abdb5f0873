"""Import a monthly clickstream dump. Its checksum is stored, but not its bytes."""

import re
import sqlite3
from hashlib import sha256

from rankdrift.core import clock
from rankdrift.db.clickstream.coverage import list_dumps, read_study_articles
from rankdrift.db.clickstream.dump import (
    DumpError,
    DumpRow,
    ReferralRow,
    filter_dump,
    iter_blocks,
    parse_line,
    sum_referrals,
)
from rankdrift.db.imports.keyed import ImportResult
from rankdrift.db.imports.registration import find_import
from rankdrift.db.storage.decisions import read_decisions
from rankdrift.db.storage.records import Observation, Parse
from rankdrift.db.storage.writer import (
    save_import,
    save_observation,
    save_parse,
    save_rows,
    to_json,
)
from rankdrift.db.study.settings import read_stored_study
from rankdrift.errors import InputError
from rankdrift.presentation.text import format_count
from rankdrift.tabular.files import InputFile

_KIND = "clickstream"
_PARSER_VERSION = 1
_MONTH = re.compile(r"(?<!\d)(20\d\d)[-_/.]?(0[1-9]|1[0-2])(?!\d)")
_EDITION = re.compile(r"(?<![a-z])([a-z]{2,3}|simple)wiki(?![a-z])")


def import_clickstream(
    connection: sqlite3.Connection, file: InputFile, month: str | None = None
) -> ImportResult:
    """Import the study's articles from a dump, or every article if the study has none yet.

    Args:
        connection: The database, in a write transaction.
        file: The dump, with or without gzip compression.
        month: The dump's month, such as `2024-10`. By default it is read from the file name.

    Returns:
        The import's number and summary.

    Raises:
        InputError: The month is unknown, the language is not the study's, or the dump is invalid.
    """
    month, language = _parse_month(file, month), _parse_language(connection, file)
    titles = _list_required_titles(connection)
    options: dict[str, object] = {"month": month, "language": language}
    number = find_import(connection, _KIND, file, options)
    if titles:
        options["titles"] = sha256(to_json(titles).encode()).hexdigest()[:12]
    if number := number or find_import(connection, _KIND, file, options):
        return ImportResult(number, None)

    notes = []
    if any(dump.month == month and dump.sha256 != file.sha256 for dump in list_dumps(connection)):
        notes.append(
            f"Another file for {month} is stored. For the articles that {file.name} supplies, its "
            "counts replace the earlier ones; they are not added."
        )
    number = save_import(connection, _KIND, file.name, file.sha256, options)
    observation = Observation(_KIND, "import", month, options, clock.get_timestamp())
    observation_id = save_observation(connection, observation, import_id=number)
    digest = sha256(to_json([_KIND, file.sha256, options]).encode()).hexdigest()
    parse_id = save_parse(connection, observation_id, Parse("ok"), _PARSER_VERSION, digest=digest)
    try:
        if titles:
            with file.open() as stream:
                lines, line_count = filter_dump(stream, titles)
            save_rows(connection, parse_id, "referral_rows", sum_referrals(lines, titles))
            content = f"{len(lines):,} of {format_count(line_count, 'line')}"
            content += " lead to the study's articles"
        else:
            line_count, title_count = _save_every_title(connection, parse_id, file)
            content = f"{format_count(line_count, 'line')}, {format_count(title_count, 'article')}"
    except DumpError as error:
        raise InputError(f"Cannot import {file.path}: {error}.") from error
    dump = DumpRow(language, month, file.sha256, file.size, line_count, not titles)
    save_rows(connection, parse_id, "dump_rows", [dump])
    return ImportResult(number, f"{month}, {content}", notes)


def _parse_month(file: InputFile, option: str | None) -> str:
    named = (match := _MONTH.search(file.name)) and "-".join(match.groups())
    if option is None:
        if not named:
            raise InputError(f"The name {file.name} has no month. Specify it: --month 2024-10.")
        return named
    if not (match := _MONTH.fullmatch(option.strip())):
        raise InputError(f"Invalid --month {option!r}; expected a month such as 2024-10.")
    month = "-".join(match.groups())
    if named and named != month:
        raise InputError(f"--month {month} contradicts the name {file.name}. Omit it, or rename.")
    return month


def _parse_language(connection: sqlite3.Connection, file: InputFile) -> str:
    """Return the language to store, or raise InputError if the database has another one."""
    named = match[1] if (match := _EDITION.search(file.name.lower())) else ""
    if read_decisions(connection, "study"):
        study = read_stored_study(connection)
        language, edition = study.language, study.wikipedia_edition
    else:
        language = edition = max((dump.language for dump in list_dumps(connection)), default="")
    if named and edition and named != edition.split("-")[-1]:
        raise InputError(
            f"{file.name} is a dump of {named}.wikipedia.org, but the database is about "
            f"{edition}.wikipedia.org. Use another --db."
        )
    return language or named


def _list_required_titles(connection: sqlite3.Connection) -> list[str]:
    """Return the titles of the study's articles, or [] if they are not known yet."""
    works = read_decisions(connection, "work").values()
    if not read_decisions(connection, "study") or any(
        work.get("state") == "pending" for work in works
    ):
        return []
    articles = read_study_articles(connection).values()
    return sorted(title for article in articles for title in article.titles)


def _save_every_title(
    connection: sqlite3.Connection, parse_id: int, file: InputFile
) -> tuple[int, int]:
    """Return the line and title counts. SQLite sums the blocks on disk, in constant memory."""
    connection.execute(f"create temp table blocks (parse_id, {', '.join(ReferralRow._fields)})")
    line_count = 0
    with file.open() as stream:
        for block in iter_blocks(stream):
            lines = list(map(parse_line, block.splitlines()))
            line_count += len(lines)
            save_rows(connection, parse_id, "temp.blocks", sum_referrals(lines))
    title_count = connection.execute(
        """insert into referral_rows
        select ?, title, sum(search_referrals), sum(link_referrals), sum(other_referrals)
        from temp.blocks group by title""",
        [parse_id],
    ).rowcount
    connection.execute("drop table temp.blocks")
    return line_count, title_count
