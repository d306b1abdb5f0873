"""`import serp`: saved pages go into the same tables as crawled ones."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple, cast

from rankdrift.crawler.paging import get_interface_language, get_page_step
from rankdrift.crawler.parsers.goto_links import get_link_step, resolve_link
from rankdrift.crawler.saved_pages import PageFlags, SavedPage, list_page_files, read_page_file
from rankdrift.crawler.search_requests import Goal, LinkPolicy
from rankdrift.crawler.sources import PARSERS
from rankdrift.db.imports.registration import find_import, import_files
from rankdrift.db.imports.serp import (
    KIND,
    UnusablePageError,
    get_page_time,
    join_page,
    read_link_responses,
    save_search,
)
from rankdrift.db.storage.connection import connect
from rankdrift.db.storage.decisions import read_decisions
from rankdrift.db.storage.records import CardRow, Fetch, HitRow, Observation, Parse
from rankdrift.db.study.model import Study
from rankdrift.db.study.settings import list_queries, list_works, read_stored_study
from rankdrift.errors import InputError
from rankdrift.presentation.text import format_count
from rankdrift.tabular.files import InputFile
lazy from rankdrift.crawler.saved_links import LinkResolver


class PageImport(NamedTuple):
    path: Path
    is_stored: bool
    """Whether this or an earlier import stored the page."""
    message: str
    notes: Sequence[str] = ()
    has_unresolved_links: bool = False
    """Whether `--resolve-links` left any link of the page unresolved."""


class _PageLinks(NamedTuple):
    fetches: list[Fetch]
    has_new_fetches: bool
    error: str | None


def import_saved_pages(
    database: Path,
    paths: Sequence[Path],
    flags: PageFlags,
    study: Study | None = None,
    *,
    resolve_links: bool = False,
) -> list[PageImport]:
    """Import saved result pages, joining those of one query and day into a search.

    Args:
        database: The database file, which is created if any page is usable.
        paths: Page files, or directories of them.
        flags: The date, and fallbacks for settings that a page does not show.
        study: Supplies the remaining settings if the database has no study.
        resolve_links: Whether to request the pages' /goto links.

    Returns:
        The result for each file, including the rejected ones.
    """
    pages, rejected = {}, []
    for path in list_page_files(paths):
        try:
            pages[path] = read_page_file(path, flags)
        except (UnusablePageError, InputError) as error:
            rejected.append(PageImport(path, False, str(error)))
    sorted_paths = sorted(
        pages, key=lambda path: (pages[path][0].number, pages[path][0].observed_at)
    )
    links: dict[tuple[Path, int], _PageLinks] = {}
    if resolve_links:  # before the transaction, which would otherwise block other writers
        resolver = LinkResolver(study or Study.model_validate({"search": {"source": "none"}}))
        links = {
            (path, page.index): _resolve_page_links(database, page, resolver)
            for path in sorted_paths
            for page in pages[path]
        }

    @cache
    def get_importer(connection: sqlite3.Connection) -> _Importer:
        is_stored = bool(read_decisions(connection, "study"))
        return _Importer(connection, flags, read_stored_study(connection) if is_stored else study)

    def import_page(connection: sqlite3.Connection, file: InputFile, page: SavedPage) -> PageImport:
        try:
            return get_importer(connection).add_page(file, page, links.get((file.path, page.index)))
        except UnusablePageError as error:
            return PageImport(file.path, False, str(error))

    def import_file(connection: sqlite3.Connection, file: InputFile) -> list[PageImport]:
        return [import_page(connection, file, page) for page in pages[file.path]]

    imports = import_files(database, sorted_paths, import_file) if pages else []
    return [*chain.from_iterable(imports), *rejected]


def _resolve_page_links(database: Path, page: SavedPage, resolver: LinkResolver) -> _PageLinks:
    stored_responses: dict[str, Fetch] = {}
    if page.gotos and database.exists():
        with closing(connect(database, read_only=True)) as connection:
            stored_responses = read_link_responses(connection, list(map(get_link_step, page.gotos)))
    new_fetches = resolver.fetch_links(page.gotos, stored_responses)
    responses = stored_responses | {fetch.step: fetch for fetch in new_fetches}
    error = None
    if unresolved_count := sum(not resolve_link(goto, responses).url for goto in page.gotos):
        reason = f" ({resolver.stop_reason})" if resolver.stop_reason else ""
        error = f"{format_count(unresolved_count, 'link')} could not be resolved{reason}"
    return _PageLinks(list(responses.values()), bool(new_fetches), error)


class _Importer:
    def __init__(
        self, connection: sqlite3.Connection, flags: PageFlags, known_study: Study | None
    ) -> None:
        self._connection = connection
        self._study = study = known_study or read_stored_study(connection)
        self._options = {name: str(value) for name, value in flags._asdict().items() if value}
        self._settings = {
            "language": study.language,
            "country": study.country,
            "device": study.search.device,
        }
        if known_study is None:  # unstated settings are stored as unknown
            self._settings = dict.fromkeys(self._settings, "")
        queries = [query.text for query in list_queries(connection, study)]
        queries += [work.title for work in list_works(connection, study)]
        works = read_decisions(connection, "work").values()
        queries += [work.get("query") for work in works]
        articles = read_decisions(connection, "article")
        self._goals: dict[str, list[Goal]] = {}
        for work in works:
            if article := articles.get(work.get("article")):
                self._goals.setdefault(work["query"], []).append(article["titles"])
        # A page shows a wide or doubled space as a plain one.
        self._spellings = {" ".join(query.split()): query for query in queries if query}

    def add_page(self, file: InputFile, page: SavedPage, links: _PageLinks | None) -> PageImport:
        errors = [links.error] if links and links.error else []
        page_options = self._options | ({"index": str(page.index)} if page.index else {})
        link_options = {**page_options, "resolve_links": "True"}
        earlier_import_id = find_import(self._connection, KIND, file, link_options) or find_import(
            self._connection, KIND, file, page_options
        )
        if earlier_import_id and not (links and links.has_new_fetches):
            message = f"already imported, as import {earlier_import_id}"
            return PageImport(page.path, True, message, errors, bool(errors))
        if earlier_import_id:  # the file's time may have changed since
            observed_at = get_page_time(
                self._connection, earlier_import_id, get_page_step(page.number)
            )
            page = replace(page, observed_at=observed_at)
        link_fetches = links.fetches if links else []
        options = link_options if link_fetches else page_options
        is_response = page.source != "saved"
        # A service's defaults are not the study's, so its unstated settings are unknown.
        settings = dict.fromkeys(self._settings, "") if is_response else dict(self._settings)
        settings |= {name: value for name, value in page.settings.items() if value}
        if settings["language"] == get_interface_language(self._study):
            settings["language"] = self._study.language
        query = self._spellings.get(page.query, page.query)
        status, step = 200 if is_response else None, get_page_step(page.number)
        fetch = Fetch(file.name, page.observed_at, status, body=page.body, step=step)
        context: dict[str, object] = {**settings, "depth": self._study.search.depth}
        if is_response:
            context["is_saved"] = True
        fetches = [fetch, *link_fetches]
        single_page = Observation("search", page.source, query, context, page.observed_at, fetches)
        search, parser = join_page(self._connection, single_page, page.number), PARSERS["search"]
        parse = save_search(
            self._connection, file, options, search, parser.parse_observation, parser.version
        )
        message = (
            f"page {page.number} of {query!r} ({', '.join(filter(None, settings.values()))}) on "
            f"{page.observed_at[:10]}, dated by {page.dated_by}; the search has "
            f"{format_count(len(parse.rows['hit_rows']), 'result')}"
        )
        notes = [
            f"Google corrected the query to {corrected_query!r}"
            for _, corrected_query in parse.rows["correction_rows"]
        ]
        if not links and (unidentified_count := self._count_needed_links(query, parse)):
            notes.append(
                f"{format_count(unidentified_count, 'result')} could not be identified, which may "
                "leave a rank unknown. Import the page again with --resolve-links"
            )
        notes += errors + self._describe_conflicts(page, settings)
        return PageImport(page.path, True, message, notes, bool(errors))

    def _count_needed_links(self, query: str, parse: Parse) -> int:
        policy = LinkPolicy(self._study.wikipedia_host, self._goals.get(query, [[]]))
        hits = cast(Sequence[HitRow], parse.rows["hit_rows"])
        return sum(
            policy.is_needed(hits[card.rank], card.site_name, hits[: card.rank])
            for card in cast(Sequence[CardRow], parse.rows["card_rows"])
        )

    def _describe_conflicts(self, page: SavedPage, settings: dict[str, str]) -> list[str]:
        page_values = {**settings, "query": page.query, "page": str(page.number)}
        notes = [
            f"the page gives its {name} as {page_values[name]}, "
            f"so --{name} {option_value} is not used"
            for name, option_value in self._options.items()
            if page_values.get(name, option_value) != option_value
        ]
        return notes + [
            f"its {name} is {settings[name]} and the study's is {study_value}, "
            "so it gives no work a rank"
            for name, study_value in self._settings.items()
            if study_value
            and settings[name] not in ("", study_value)
            and page.query in self._spellings
        ]
