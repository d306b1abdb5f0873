"""`import ranks`: search results over time, from another tool."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from numpy.typing import NDArray

from rankdrift.core.engines import DEFAULT_ENGINE, infer_engine
from rankdrift.core.text import normalize_text, to_comparison_key
from rankdrift.db.imports import keyed
from rankdrift.db.imports.file_copy import FileCopy
from rankdrift.db.imports.ranks_absences import Absences
from rankdrift.db.imports.ranks_columns import normalize_engine
from rankdrift.db.imports.ranks_storage import find_changed_searches, save_ranks
from rankdrift.db.imports.ranks_table import RanksTable
from rankdrift.db.imports.registration import find_import, record_import
from rankdrift.errors import InputError
from rankdrift.presentation.text import format_count
from rankdrift.tabular.columns import TableOptions
from rankdrift.tabular.files import InputFile


@dataclass(frozen=True)
class RanksOrigin:
    """The name of the exporting tool, and the defaults for rows that omit a search setting."""

    source: str | None = None
    """If None, it is the tool whose layout the file has, or else `import`."""
    language: str = ""
    country: str = ""
    device: str = ""
    engine: str = ""
    """If empty, the engine is inferred from `source`."""
    location: str = ""
    date: datetime | None = None
    targets: tuple[str, ...] = ()
    """If there is one, it identifies the site of a file in which no row has a URL."""


def import_ranks(
    connection: sqlite3.Connection,
    file: InputFile,
    options: TableOptions,
    origin: RanksOrigin,
    count_snippet_chars: Callable[[str], int | None],
    *,
    replace: bool = False,
) -> keyed.ImportResult:
    """Import search results that another tool exported.

    Args:
        connection: The database, in a write transaction.
        file: The file to import.
        options: How to read `file`.
        origin: The source name and the default search settings.
        count_snippet_chars: Returns the length of a snippet.
        replace: Whether searches may overwrite those of earlier imports.

    Returns:
        The import's number, summary and notices.

    Raises:
        InputError: The source is blank, or a row is invalid or conflicts with an earlier import.
    """
    ranks_table = RanksTable(file, options, origin.date)
    table, layout = ranks_table.table, ranks_table.layout
    source = origin.source if origin.source is not None else layout.name if layout else "import"
    if not (source := source.strip().lower()):
        raise InputError(f"Invalid --source {origin.source!r}; expected the name of a tool.")
    defaults = {
        name: getattr(origin, name).strip().lower() for name in ("language", "country", "device")
    }
    defaults["location"] = normalize_text(origin.location)
    day = ranks_table.date and ranks_table.date.date().isoformat()
    recorded_options = {
        name: value for name, value in {"source": source, **defaults, "date": day}.items() if value
    } | options.to_dict()
    defaults["engine"] = normalize_engine(origin.engine) or infer_engine(source)
    # The inferred engine is not recorded, so that stating it does not make the import a new one.
    recorded_options["engine"] = defaults["engine"]
    if defaults["engine"] == infer_engine(source):
        del recorded_options["engine"]
    with FileCopy(file, long_distance=True) as copy:
        previous_import = find_import(connection, "ranks", file, recorded_options)
        if previous_import and not _has_later_ranks(connection, previous_import):
            return keyed.ImportResult(previous_import, None)

        ranks = ranks_table.read_ranks(defaults, origin.targets)
        # Detecting that a later import replaced this file requires its rows to be in the database.
        connection.execute("savepoint ranks")
        parse_id = record_import(connection, "ranks", file, recorded_options, copy=copy)
    save_ranks(connection, parse_id, ranks, source, count_snippet_chars)
    changed_searches = find_changed_searches(connection, parse_id)
    is_unchanged = previous_import and not changed_searches
    if is_unchanged:
        connection.execute("rollback to ranks")
    connection.execute("release ranks")
    if previous_import and is_unchanged:
        return keyed.ImportResult(previous_import, None)

    if changed_searches and not replace:
        search = {name: column[changed_searches[0][0]] for name, column in ranks.searches.items()}
        import_label = keyed.format_import_label(connection, changed_searches[0][1])
        cause = f"{import_label} has other results for {search['query']!r} on this date"
        count_text = format_count(len(changed_searches), "search", "searches")
        raise keyed.create_conflict_error(table, search["first_row"], "url", cause, count_text)
    search_count_text = format_count(len(ranks.searches["date"]), "search", "searches")
    content = f"{format_count(len(ranks.seqs), 'result')} of {search_count_text}"
    if changed_searches:
        content += f"; {len(changed_searches):,} replaced earlier ones"
    notes = [*table.notes, *(ranks_table.tracker.notes if ranks_table.tracker else ())]
    notes += [*_iter_absence_notes(ranks.absences), *_iter_notes(ranks.searches)]
    return keyed.ImportResult(keyed.get_import_number(connection, parse_id), content, notes)


def _iter_absence_notes(absences: Absences) -> Iterator[str]:
    for site, count in Counter(site for _, site in absences.depths).most_common(5):
        yield f"The file reports {site} as absent from {format_count(count, 'search', 'searches')}."
    if absences.unattributed_count:
        yield (
            f"Unranked rows whose site cannot be determined: {absences.unattributed_count:,}. "
            "They are unknown, not absent. If the file is about one domain, undo this import and "
            "repeat it with --target DOMAIN."
        )


def _iter_notes(searches: dict[str, NDArray[Any]]) -> Iterator[str]:
    search_count = len(searches["date"])
    if incomplete_count := int((searches["miss_state"] == "unknown").sum()):
        yield (
            f"Incomplete result lists: {incomplete_count:,} of the {search_count:,} searches. "
            "A site that is missing from those is unknown, not absent."
        )
    if (engines := sorted(set(searches["engine"]))) != [DEFAULT_ENGINE]:
        yield (
            f"Search engine: {', '.join(engines)}. A study's panel uses only the ranks of its "
            f"search.engine (default: {DEFAULT_ENGINE})."
        )
    keys = {query: to_comparison_key(query) for query in dict.fromkeys(searches["query"])}
    key_counts = Counter(keys.values())
    if similar_queries := [query for query, key in keys.items() if key_counts[key] > 1]:
        examples = ", ".join(map(repr, sorted(similar_queries, key=to_comparison_key)[:6]))
        yield f"Queries that differ only in case, width or spaces are kept apart: {examples}."


def _has_later_ranks(connection: sqlite3.Connection, import_id: int) -> bool:
    query = "select 1 from live_parses where kind = 'ranks' and import_id > ?"
    return connection.execute(query, [import_id]).fetchone() is not None
