"""Checks that the sales data supports a title match as the work's first volume."""

import re
from collections import defaultdict
from collections.abc import Collection
from datetime import date, timedelta
from functools import cached_property
from typing import NamedTuple

from rankdrift.core.text import casefold_text
from rankdrift.db.study.titles import to_title_key
from rankdrift.db.study.volume_titles import TitleMatch, has_comic_imprint

# Every new volume sells for a few months. An older one that is still listed is usually the first.
_MIN_BOOK_AGE = timedelta(days=180)
# A book that is released in week 1 may be the subject of the study.
_MAX_RELEASE_DELAY = timedelta(days=7)
_MIN_ISBNS_OF_UNNUMBERED_SERIES = 3
_COMIC_ADAPTATION = re.compile(
    r"[^\x00-\x7f] ?(?:@|the ?)comic|コミカライズ|(?:コミック|漫画|マンガ)版"
)


class Listing(NamedTuple):
    """A book as the sales data identifies it. `isbn` and `released_on` may be empty."""

    title: str
    isbn: str
    released_on: str = ""


class ListingExtent(NamedTuple):
    """The sales rows of some listings."""

    coverage: str
    """`complete`, `top` or `listed`: the most complete coverage among their files."""
    last_day: str


class SupportCheck:
    """Evidence from all the `listings` of one source about a match for a `book_kind`."""

    def __init__(self, listings: Collection[Listing], book_kind: str, is_comic_chart: bool) -> None:
        self._listings = listings
        self._book_kind = book_kind
        self._is_comic_chart = is_comic_chart

    def find_objection(
        self,
        matches: dict[Listing, TitleMatch],
        extent: ListingExtent,
        start: date,
        *,
        has_other_kind: bool,
    ) -> str | None:
        """Check the only candidate for a first volume.

        Args:
            matches: The candidate's listings.
            extent: The sales rows of those listings.
            start: The work's start.
            has_other_kind: Whether the series also has listings of the other kind of book.

        Returns:
            The reason why the match is ambiguous, or None if it is supported.
        """
        is_numbered = any(match.is_numbered for match in matches.values())
        has_stated_kind = has_other_kind or any(match.kind for match in matches.values())
        release_dates = [listing.released_on for listing in matches if listing.released_on]
        released_on = min(release_dates, default="")
        # A date may lack its day or month.
        release = date.fromisoformat(f"{released_on}-01-01"[:10]) if released_on else None
        if release and release > start + _MAX_RELEASE_DELAY:
            return f"it was released on {released_on}, after the work's start"
        if self._book_kind == "comic" and not has_stated_kind and self._marks_comics:
            return "it lacks the imprint that marks comics in this data, so it may be a novel"
        if extent.coverage == "complete":
            return None  # other volumes and the comic would be listed too

        if not is_numbered:
            if (
                release
                and min(start, date.fromisoformat(extent.last_day)) - release < _MIN_BOOK_AGE
            ):
                return (
                    f"it has no volume number and is a new release ({released_on}), so it may be "
                    "a later volume or a comic"
                )
            if not release and extent.coverage == "top" and self._omits_volume_numbers:
                return "it has no volume number or release date, and this chart omits some numbers"
        if self._book_kind == "novel" and not has_stated_kind:
            if release and start - release < _MIN_BOOK_AGE:
                return f"it is a new release ({released_on}), so it may be a comic or a reissue"
            if self._has_unmarked_comics:
                return (
                    "this data has comics without marking them, so it may be a comic (to study "
                    'comics, set book_kind = "comic")'
                )
        return None

    @cached_property
    def _marks_comics(self) -> bool:
        """Whether comics have imprints, and are therefore distinguishable from novels."""
        return not self._is_comic_chart and any(
            has_comic_imprint(listing.title) for listing in self._listings
        )

    @cached_property
    def _isbns_by_key(self) -> dict[str, set[str]]:
        isbns: dict[str, set[str]] = defaultdict(set)
        for listing in self._listings:
            isbns[to_title_key(listing.title)].update(filter(None, [listing.isbn]))
        return isbns

    @cached_property
    def _omits_volume_numbers(self) -> bool:
        """Whether most titles are numbered, but several volumes share an unnumbered one."""
        unnumbered_counts = [
            len(isbns)
            for key, isbns in self._isbns_by_key.items()
            if not re.search(r"\d\W?巻?$", key)
        ]
        return (
            2 * len(unnumbered_counts) < len(self._isbns_by_key)
            and max(unnumbered_counts, default=0) >= _MIN_ISBNS_OF_UNNUMBERED_SERIES
        )

    @cached_property
    def _has_unmarked_comics(self) -> bool:
        """Whether, without imprints, a title names a comic or a series has two volumes 1."""
        return not self._marks_comics and (
            any(_COMIC_ADAPTATION.search(casefold_text(book.title)) for book in self._listings)
            or any(
                len(isbns) > 1 and re.search(r"(?<!\d)1\W?巻?$", key)
                for key, isbns in self._isbns_by_key.items()
            )
        )
