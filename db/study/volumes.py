"""Matching of sales listings to a work's book: the first volume of its series."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from rankdrift.core.text import casefold_text
from rankdrift.db.study.model import Work
from rankdrift.db.study.titles import (
    clean_query,
    has_cjk_text,
    list_prefixes,
    to_title_key,
    to_word_key,
)
from rankdrift.db.study.volume_support import Listing, ListingExtent, SupportCheck
from rankdrift.db.study.volume_titles import (
    EDITION,
    VOLUME,
    Role,
    TitleMatch,
    classify_title,
    remove_edition_prefix,
)

_MAX_CANDIDATES = 8
_NUMBER_THEN_SUBTITLE = re.compile(r"\d\)? [^\d(]")
_SEVERAL_BOOKS = "several books could be the first volume"


@dataclass(frozen=True)
class VolumeChoice:
    # unlisted: the book exists, but has no row. unmatched: there is no evidence that it exists.
    state: Literal["found", "unlisted", "doubtful", "unmatched"]
    listings: list[Listing] = field(default_factory=list)
    reason: str | None = None
    candidates: list[Listing] = field(default_factory=list)


class Catalog:
    """An index of the listings of one sales source.

    Args:
        listings: The listings.
        has_shared_period: Tests whether some listings have sales in one period.
        get_extent: Describes the sales rows of some listings.
        book_kind: The study's `book_kind`.
        is_comic_chart: Whether every listing is a comic.
    """

    def __init__(
        self,
        listings: Iterable[Listing],
        has_shared_period: Callable[[list[Listing]], bool],
        get_extent: Callable[[list[Listing]], ListingExtent],
        book_kind: str = "novel",
        *,
        is_comic_chart: bool = False,
    ) -> None:
        all_listings = sorted(listings)
        self._keyed_listings = sorted(
            (to_title_key(title), listing)
            for listing in all_listings
            for title in {casefold_text(listing.title), remove_edition_prefix(listing.title)}
        )
        self._by_isbn: dict[str, list[Listing]] = defaultdict(list)
        for listing in all_listings:
            self._by_isbn[listing.isbn].append(listing)
        self._has_shared_period = has_shared_period
        self._get_extent = get_extent
        self._book_kind = book_kind
        self._is_comic_chart = is_comic_chart
        self._support = SupportCheck(all_listings, book_kind, is_comic_chart)

    def match_work(self, work: Work, article: str | None) -> VolumeChoice:
        """Select the listings of `work` by ISBN, declared volume, or title and `article`."""
        if not self._keyed_listings:
            return VolumeChoice("unmatched")
        isbn_matches = [listing for isbn in work.isbn for listing in self._by_isbn.get(isbn, [])]
        if work.volume:
            return self._match_declared_volume(
                work, self._find_by_titles(work.volume), isbn_matches
            )

        matches = self._classify_listings(work, article)
        if work.isbn:
            # Rows with another ISBN are other books; rows with none can still match by title.
            matches = {listing: match for listing, match in matches.items() if not listing.isbn}
        if isbn_matches:
            # The book is known, so ignore spin-offs and listings that share a period with it.
            first_volumes = [
                listing
                for listing, match in matches.items()
                if match.role == "first" and not self._is_other_kind(match)
            ]
            matches = {
                listing: TitleMatch("first")
                for listing in first_volumes
                + self._find_by_titles(book.title for book in isbn_matches)
                if not listing.isbn
                and not any(self._has_shared_period([listing, book]) for book in isbn_matches)
            }
        choice = self._select_first_volume(matches)
        if choice.state == "found" and not isbn_matches:
            choice = self._require_support(work, choice, matches)
        if not work.isbn or choice.state == "doubtful":
            return choice
        listings = isbn_matches + choice.listings
        if listings or choice.candidates:
            return VolumeChoice("found", listings) if listings else choice
        return VolumeChoice("unlisted" if any(self._by_isbn) else "unmatched")

    def _find_by_titles(self, titles: Iterable[str]) -> list[Listing]:
        found = []
        for title in titles:
            key = to_title_key(title)
            books = [book for book in self._find_by_prefix(key) if to_title_key(book.title) == key]
            exact = [book for book in books if to_word_key(book.title) == to_word_key(title)]
            found += exact if exact and not has_cjk_text(key) else books
        return found

    def _match_declared_volume(
        self, work: Work, title_matches: list[Listing], isbn_matches: list[Listing]
    ) -> VolumeChoice:
        if work.isbn:
            title_matches = [listing for listing in title_matches if not listing.isbn]
        elif len({listing.isbn for listing in title_matches} - {""}) > len(work.volume):
            return _build_ambiguous_choice("several ISBNs have this title", title_matches)
        listings = list(dict.fromkeys(title_matches + isbn_matches))
        if listings:
            return VolumeChoice("found", listings)
        return VolumeChoice("unmatched", reason="no row has the title given as volume")

    def _find_by_prefix(self, key: str) -> Iterator[Listing]:
        for index in range(bisect_left(self._keyed_listings, (key,)), len(self._keyed_listings)):
            if not self._keyed_listings[index][0].startswith(key):
                return
            yield self._keyed_listings[index][1]

    def _classify_listings(self, work: Work, article: str | None) -> dict[Listing, TitleMatch]:
        matches: dict[Listing, TitleMatch] = {}
        weak_roles = ("related", "subtitled")
        for names in _list_series_names(work, article):
            for name in names:
                for listing in self._find_by_prefix(to_title_key(name)):
                    match = classify_title(listing.title, name, work.start.year)
                    if match and (listing not in matches or matches[listing].role in weak_roles):
                        matches[listing] = (
                            match._replace(kind="comic") if self._is_comic_chart else match
                        )
            if any(match.role not in weak_roles for match in matches.values()):
                break
        return matches

    def _is_other_kind(self, match: TitleMatch) -> bool:
        return self._book_kind != "any" and match.kind not in (None, self._book_kind)

    def _select_first_volume(self, matches: dict[Listing, TitleMatch]) -> VolumeChoice:
        def filter_by_role(*roles: Role) -> list[Listing]:
            return [
                listing
                for listing, match in matches.items()
                if match.role in roles and not self._is_other_kind(match)
            ]

        first_volumes, later_volumes = filter_by_role("first"), filter_by_role("later")
        if self._book_kind == "comic" and any(matches[book].kind for book in first_volumes):
            # Beside a marked comic, an unmarked title is the novel.
            first_volumes = [book for book in first_volumes if matches[book].kind]
        if not first_volumes:
            return self._explain_missing_first_volume(matches, later_volumes)

        is_numbered = any(matches[book].is_numbered for book in first_volumes)
        editions = filter_by_role("edition") + ([] if is_numbered else filter_by_role("subtitled"))
        formats: dict[str, list[Listing]] = defaultdict(list)
        for book in first_volumes:
            formats[matches[book].format_label].append(book)
        if editions or any(
            len({book.isbn for book in books} - {""}) > 1 or self._has_shared_period(books)
            for books in formats.values()
        ):
            return _build_ambiguous_choice(_SEVERAL_BOOKS, first_volumes + editions)
        if unnumbered := _find_subtitled_first_volumes(
            first_volumes, later_volumes, filter_by_role("related", "subtitled")
        ):
            return _build_ambiguous_choice(_SEVERAL_BOOKS, first_volumes + unnumbered)
        # Listings of one ISBN are one book, so one of them cannot be a later volume.
        isbns = {listing.isbn for listing in first_volumes} - {""}
        later_volumes = [listing for listing in later_volumes if listing.isbn not in isbns]
        release_month = min(
            (book.released_on[:7] for book in first_volumes if book.released_on), default=""
        )
        if any(book.released_on and book.released_on[:7] < release_month for book in later_volumes):
            return _build_ambiguous_choice(
                "it came out after a later volume, as a comic or reissue would", first_volumes
            )
        same_book = [listing for isbn in isbns for listing in self._by_isbn[isbn]]
        return VolumeChoice("found", sorted({*first_volumes, *same_book}))

    def _explain_missing_first_volume(
        self, matches: dict[Listing, TitleMatch], later_volumes: list[Listing]
    ) -> VolumeChoice:
        reason = "no row is plainly the first volume"
        if kind := next((match.kind for match in matches.values() if match.role == "first"), None):
            reason = f'the only first volume is a {kind}, and book_kind is "{self._book_kind}"'
        if others := [listing for listing, match in matches.items() if match.role != "later"]:
            return _build_ambiguous_choice(reason, others)
        if later_volumes:
            return VolumeChoice("unlisted", reason="only later volumes are listed")
        return VolumeChoice("unmatched")

    def _require_support(
        self, work: Work, choice: VolumeChoice, matches: dict[Listing, TitleMatch]
    ) -> VolumeChoice:
        objection = self._support.find_objection(
            {listing: matches.get(listing, TitleMatch("first")) for listing in choice.listings},
            self._get_extent(choice.listings),
            work.start,
            has_other_kind=any(map(self._is_other_kind, matches.values())),
        )
        return _build_ambiguous_choice(objection, choice.listings) if objection else choice


def _find_subtitled_first_volumes(
    first_volumes: list[Listing], later_volumes: list[Listing], related: list[Listing]
) -> list[Listing]:
    """Return the `related` listings that may be a first volume without a number.

    If volumes are titled "X 2 Subtitle", the first may be "X Subtitle", and "X 1" a comic.
    """

    def has_subtitle(books: list[Listing]) -> bool:
        titles = (casefold_text(book.title) for book in books)
        return any(
            _NUMBER_THEN_SUBTITLE.search(title) and not EDITION.search(title) for title in titles
        )

    def filter_unnumbered(books: list[Listing]) -> list[Listing]:
        return [book for book in books if not re.search(r"\d", book.title)]

    if (
        filter_unnumbered(first_volumes)
        or has_subtitle(first_volumes)
        or not has_subtitle(later_volumes)
    ):
        return []
    return filter_unnumbered(related)


def _build_ambiguous_choice(reason: str, candidates: list[Listing]) -> VolumeChoice:
    return VolumeChoice("doubtful", reason=reason, candidates=sorted(candidates)[:_MAX_CANDIDATES])


def _list_series_names(work: Work, article: str | None) -> list[list[str]]:
    """Return groups of candidate series names: from `work` first, then from `article`."""
    if work.series:
        return [[work.series]]
    work_names = [work.title, clean_query(work.title)]
    if article is None:
        return [work_names]
    article_name = clean_query(article)
    key = to_title_key(article_name)
    # The book's title may be the article's title plus part of the work's subtitle.
    prefixes = [name for name in list_prefixes(work.title) if to_title_key(name).startswith(key)]
    # In sales data, "X 2" is a later volume of X, not the book of X's second season.
    return [
        [name for name in names if not VOLUME.fullmatch(to_title_key(name).removeprefix(key))]
        for names in (work_names, [*prefixes, article_name])
    ]
