"""Detection of works that share a book or an article, which count as one work."""

from collections.abc import Mapping, Sequence

from rankdrift.db.study.model import Work
from rankdrift.db.study.volumes import VolumeChoice


def find_duplicate_works(
    works: Sequence[Work], articles: Mapping[str, str | None], volumes: Mapping[str, VolumeChoice]
) -> dict[str, dict[str, str]]:
    """Find the works that would repeat another work's sales or views.

    Of the works that share a book or article, the earliest one with a matched book is kept.

    Args:
        works: The works that are not excluded.
        articles: The article of each work, by title.
        volumes: The book of each work, by title.

    Returns:
        By the title of each other work: `same_as`, the kept work, and `shared`, which is
        `book` or `article`.
    """
    owners: dict[tuple[str, object], str] = {}
    duplicates = {}
    for work in sorted(
        works, key=lambda work: (volumes[work.title].state != "found", work.start, work.title)
    ):
        keys: list[tuple[str, object]] = [
            ("book", book) for book in (*volumes[work.title].listings, *work.isbn)
        ]
        if article := articles[work.title]:
            keys.append(("article", article))
        owner = work.title
        if shared_key := next((key for key in keys if key in owners), None):
            owner = owners[shared_key]
            duplicates[work.title] = {"same_as": owner, "shared": shared_key[0]}
        for key in keys:
            owners.setdefault(key, owner)
    return duplicates
