"""The study settings stored in a database."""

import sqlite3
from collections.abc import Mapping
from datetime import date
from typing import Any

from rankdrift.core.text import normalize_text
from rankdrift.db.storage.decisions import read_decisions, save_decisions
from rankdrift.db.study.model import Query, Search, Study, Work
from rankdrift.errors import InputError

# These keys are specific to a user or machine, and must not be included in exports.
_EXCLUDED_KEYS: Any = {"contact": True, "timeout": True, "endpoints": True, "search": {"browser"}}


def read_stored_study(connection: sqlite3.Connection) -> Study:
    """Read the stored study.

    Args:
        connection: An open connection.

    Returns:
        The study that was last crawled, or the defaults if the database has only imports.
    """
    stored = read_decisions(connection, "study").get("settings")
    return Study.model_validate(stored) if stored else Study(search=Search(source="none"))


def save_study(connection: sqlite3.Connection, study: Study) -> None:
    """Store `study`, except for `_EXCLUDED_KEYS`.

    Args:
        connection: A connection in a transaction.
        study: The study to store.

    Raises:
        InputError: The database belongs to a different study.
    """
    settings = study.model_dump(mode="json", exclude=_EXCLUDED_KEYS)
    require_same_study(read_decisions(connection, "study").get("settings"), settings)
    save_decisions(connection, "study", {"settings": settings})


def require_same_study(
    stored_settings: Mapping[str, Any] | None, new_settings: Mapping[str, Any] | None
) -> None:
    """Raise InputError if the settings differ in `language` or `generated`, or share no subject."""
    if not stored_settings or not new_settings:
        return
    cause = None
    stored_subjects, new_subjects = (
        _collect_subjects(stored_settings),
        _collect_subjects(new_settings),
    )
    if stored_settings["language"] != new_settings["language"]:
        cause = f"its language is {stored_settings['language']!r}, not {new_settings['language']!r}"
    elif stored_settings["generated"] != new_settings["generated"]:
        cause = "one is of generated data and the other is not"
    # With one subject on each side, a corrected title is the more likely cause.
    elif (
        stored_subjects
        and new_subjects
        and len(stored_subjects | new_subjects) > 2
        and stored_subjects.isdisjoint(new_subjects)
    ):
        cause = (
            f"none of its works and queries, such as {min(stored_subjects)!r}, is in this one "
            "(to replace them all, keep one listed for a run)"
        )
    if cause:
        raise InputError(f"The database holds a different study: {cause}. Use another --db.")


def _collect_subjects(settings: Mapping[str, Any]) -> set[str]:
    titles = {work["title"] for work in settings["works"]}
    query_texts = {query["text"] for query in settings["queries"]}
    return set(map(normalize_text, titles | query_texts))


def list_works(connection: sqlite3.Connection, study: Study) -> list[Work]:
    """List the imported works and those of `study`.

    Args:
        connection: An open connection.
        study: The study, whose values override imported ones key by key.

    Returns:
        The works in title order.
    """
    rows = connection.execute(
        """select r.title, r.start, r.series, r.isbn, r.article, r.query, r.volume
        from live_parses p cross join work_rows r on r.parse_id = p.parse_id
        where p.kind = 'works' order by p.observed_at, p.parse_id"""
    )
    works = {
        title: Work.model_construct(
            title=title,
            start=date.fromisoformat(start),
            series=series,
            isbn=tuple((isbn or "").split()),
            article=article,
            query=query,
            volume=tuple(volume.split(" | ")) if volume else (),
        )
        for title, start, series, isbn, article, query, volume in rows
    }
    for work in study.works:
        overrides = {key: value for key, value in work if value}
        works[work.title] = works.get(work.title, work).model_copy(update=overrides)
    return [works[title] for title in sorted(works)]


def list_queries(connection: sqlite3.Connection, study: Study) -> list[Query]:
    """List the imported queries and those of `study`.

    Args:
        connection: An open connection.
        study: The study.

    Returns:
        The distinct queries, sorted by text and target.
    """
    rows = connection.execute(
        """select r.text, r.target from live_parses p cross join query_rows r
        on r.parse_id = p.parse_id where p.kind = 'queries'"""
    )
    pairs = {*rows, *((query.text, query.target) for query in study.queries)}
    return [Query.model_construct(text=text, target=target) for text, target in sorted(pairs)]
