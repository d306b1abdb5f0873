"""Which articles a study needs from the clickstream, and which of them are stored."""

import sqlite3
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from rankdrift.db.clickstream.dump import DumpRow
from rankdrift.db.clickstream.searches import (
    read_article_searches,
    read_title_articles,
    read_work_articles,
)
from rankdrift.db.storage.writer import to_json


class StudyArticle(NamedTuple):
    titles: list[str]
    is_work: bool
    search_months: set[str]
    """The months in which a search ranked the article."""


def read_study_articles(connection: sqlite3.Connection) -> dict[str, StudyArticle]:
    """Return the articles of works and of Wikipedia queries, by current title."""
    titles: dict[str, set[str]] = defaultdict(set)
    for title, article in read_title_articles(connection).items():
        titles[article].add(title)
    months: dict[str, set[str]] = defaultdict(set)
    for search in read_article_searches(connection):
        if search.search_rank is not None:
            months[search.article].add(search.day[:7])
    works = set(read_work_articles(connection).values())
    return {
        article: StudyArticle(
            sorted({article, *titles[article]}), article in works, months[article]
        )
        for article in sorted({*works, *months})
    }


def list_dumps(connection: sqlite3.Connection) -> list[DumpRow]:
    """Return the stored dumps of the study's language, oldest month first."""
    query = f"select {', '.join(DumpRow._fields)} from live_dumps order by month, observed_at"
    return [DumpRow(*row) for row in connection.execute(query)]


def list_missing_articles(
    connection: sqlite3.Connection, month: str, articles: dict[str, StudyArticle]
) -> list[str]:
    """List the articles whose counts in one month are not stored.

    A dump counts an article under its title of that month. If a stored title has counts, a
    redirect that is created later therefore does not require the dump again.

    Args:
        connection: An open database.
        month: The month, such as `2024-10`.
        articles: The articles to test.

    Returns:
        The keys of `articles` for which the month's dump must be read.
    """
    if any(dump.month == month and dump.has_every_title for dump in list_dumps(connection)):
        return []
    has_counts = dict(
        connection.execute(
            """select r.title,
                max(coalesce(search_referrals, link_referrals, other_referrals) is not null)
            from live_dumps d cross join referral_rows r on r.parse_id = d.parse_id
            where d.month = ? and r.title in (select value from json_each(?)) group by r.title""",
            [month, to_json([title for article in articles.values() for title in article.titles])],
        )
    )
    return [
        name
        for name, article in articles.items()
        if not any(map(has_counts.get, article.titles))
        and not all(title in has_counts for title in article.titles)
    ]


def get_download_directory(connection: sqlite3.Connection) -> Path:
    """Return the directory for incomplete downloads, which is beside the database file."""
    (path,) = connection.execute(
        "select file from pragma_database_list where name = 'main'"
    ).fetchone()
    return Path(f"{path}-downloads")
