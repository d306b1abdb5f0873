"""Saved result pages, joined into searches.

Each file is one import, and its observation holds every page of its search so far. It therefore
parses independently, and supersedes the previous observation, which has the same `observed_at`.
"""

import sqlite3
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

from rankdrift.db.queries.search_history import SavedSearch, read_saved_searches
from rankdrift.db.storage.bodies import DamagedBodyError
from rankdrift.db.storage.observations import read_observation
from rankdrift.db.storage.records import Fetch, Observation, Parse
from rankdrift.db.storage.writer import save_import, save_observation, save_parse, to_json
from rankdrift.tabular.files import InputFile

KIND = "serp"
_SETTING_NAMES = ("language", "country", "device", "location")


class UnusablePageError(Exception):
    """A page is rejected. The other pages are still imported."""


def join_page(connection: sqlite3.Connection, page: Observation, page_number: int) -> Observation:
    """Add a page to the stored search of the same query, settings and day.

    Args:
        connection: An open database.
        page: An observation with the responses of one page.
        page_number: The number of that page, from 1.

    Returns:
        An observation with every page of the search so far.

    Raises:
        UnusablePageError: An earlier page is missing, damaged or pruned.
    """
    day = page.observed_at[:10]
    settings = {name: page.context.get(name, "") for name in _SETTING_NAMES}
    same_day = read_saved_searches(connection, page.subject, day, source=page.source, **settings)
    search = _find_parent_search(same_day, page.observed_at, page_number)
    if search is None and page_number == 1:
        return page
    if search is None:
        missing_number = max((other.page_count for other in same_day), default=0) + 1
        raise UnusablePageError(
            f"this is page {page_number} of {page.subject!r}, and its ranks depend on page "
            f"{missing_number} from the same day ({day} UTC), which is not imported. Import that "
            "first, or give the pages one --date"
        )
    try:
        earlier = read_observation(connection, search.observation_id)
    except DamagedBodyError as error:
        raise UnusablePageError("the other pages of its search are damaged in storage") from error
    if earlier is None:
        raise UnusablePageError("the other pages of its search have been pruned")
    # The last response to a step takes precedence, so this replaces an earlier copy.
    fetches = list(
        replace(page, fetches=[*earlier.fetches, *page.fetches]).get_responses().values()
    )
    return replace(page, observed_at=earlier.observed_at, fetches=fetches)


def read_link_responses(connection: sqlite3.Connection, steps: list[str]) -> dict[str, Fetch]:
    """Return the responses, by step, of the last saved search that has any of `steps`.

    Args:
        connection: An open database.
        steps: The step names of /goto links.

    Returns:
        All link responses of that search, or {} if it is missing, pruned or damaged.
    """
    (observation_id,) = connection.execute(
        """select max(p.observation_id)
        from live_parses p cross join fetches f on f.observation_id = p.observation_id
        where p.kind = 'search' and p.import_id is not null
            and f.step in (select value from json_each(?))""",
        [to_json(steps)],
    ).fetchone()
    with suppress(DamagedBodyError):
        if observation_id and (observation := read_observation(connection, observation_id)):
            responses = observation.get_responses()
            return {step: fetch for step, fetch in responses.items() if step.startswith("link ")}
    return {}


def get_page_time(connection: sqlite3.Connection, import_id: int, step: str) -> str:
    """Look up the time that an import assigned to its page.

    Args:
        connection: An open database.
        import_id: The import.
        step: The page's step name.

    Returns:
        The page's `fetched_at`.
    """
    (fetched_at,) = connection.execute(
        """select f.fetched_at from observations o join fetches f on f.observation_id = o.id
        where o.import_id = ? and f.step = ?""",
        [import_id, step],
    ).fetchone()
    return fetched_at


def _find_parent_search(
    searches: list[SavedSearch], observed_at: str, page_number: int
) -> SavedSearch | None:
    if page_number == 1:
        return next((search for search in searches if search.observed_at == observed_at), None)
    candidates = [search for search in searches if search.page_count >= page_number - 1]
    earlier_searches = [search for search in candidates if search.observed_at <= observed_at]
    return earlier_searches[-1] if earlier_searches else next(iter(candidates), None)


def save_search(
    connection: sqlite3.Connection,
    file: InputFile,
    options: Mapping[str, object],
    search: Observation,
    parse_search: Callable[[Observation], Parse],
    parser_version: int,
) -> Parse:
    """Parse and store a search. The file's own bytes are omitted, since they may name an account.

    Args:
        connection: A database with an open transaction.
        file: The imported file, for its name and hash.
        options: The import's command options.
        search: The observation to store.
        parse_search: The parser.
        parser_version: The parser's version.

    Returns:
        The stored parse.

    Raises:
        UnusablePageError: The parse is blocked or failed.
    """
    parse = parse_search(search)
    if parse.outcome in ("blocked", "failed"):
        raise UnusablePageError(f"{parse.outcome}: {parse.detail}")
    import_id = save_import(connection, KIND, file.name, file.sha256, options)
    observation_id = save_observation(connection, search, import_id=import_id)
    save_parse(connection, observation_id, parse, parser_version)
    return parse
