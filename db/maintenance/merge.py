"""Merge the databases that several workers wrote for one study."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rankdrift.db.maintenance.copying import (
    attach_database,
    copy_observations,
    copy_parses,
    copy_rows,
)
from rankdrift.db.maintenance.merge_imports import find_duplicate_imports, require_disjoint_imports
from rankdrift.db.reading import get_high_water_mark
from rankdrift.db.storage.bodies import copy_bodies
from rankdrift.db.storage.connection import begin_transaction, build_file_uri, connect
from rankdrift.db.storage.decisions import read_decisions
from rankdrift.db.storage.migrations import needs_migration
from rankdrift.db.study.derived_state import update_derived_state
from rankdrift.db.study.settings import require_same_study
from rankdrift.errors import InputError
lazy from rankdrift.db.imports.panel_weeks import renumber_weeks


@dataclass(frozen=True)
class MergeResult:
    """The counts of what one source database added."""

    source: Path
    observation_count: int
    reparse_count: int
    """Existing observations for which the source has a later parse."""
    retraction_count: int
    duplicate_import_count: int
    """Files that both databases had imported, which count once."""


def merge_databases(database: Path, sources: Sequence[Path]) -> Iterator[MergeResult]:
    """Add each source to `database` in one transaction. A repeated merge adds nothing.

    Args:
        database: The target file, which is created if necessary.
        sources: The databases to add. They are not modified.

    Yields:
        The result for each source, after it is committed.

    Raises:
        InputError: A source is not a database of the same study, or has an overlapping import.
    """
    with ExitStack() as stack:
        migrated_paths = [stack.enter_context(_open_migrated_source(source)) for source in sources]
        if database.exists() and any(database.samefile(source) for source in sources):
            raise InputError(
                f"{database} cannot be merged into itself. Specify the target with --db."
            )
        study = _read_study_settings(database) if database.exists() else None
        for source, copy in zip(sources, migrated_paths, strict=True):
            source_study = _read_study_settings(copy)
            with _prefix_input_errors(source):
                require_same_study(study, source_study)
            study = study or source_study
        connection = stack.enter_context(closing(connect(database, create=True)))
        for source, copy in zip(sources, migrated_paths, strict=True):
            with (
                _prefix_input_errors(source),
                attach_database(connection, copy),
                begin_transaction(connection),
            ):
                result = _merge_source(connection, source)
                update_derived_state(connection)
            yield result


@contextmanager
def _prefix_input_errors(source: Path) -> Iterator[None]:
    """Add the name of `source` to any InputError that the block raises."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source} was not merged. {error}") from error


@contextmanager
def _open_migrated_source(source: Path) -> Iterator[Path]:
    """Yield `source`, or a temporary copy to migrate if its schema is outdated."""
    if not source.is_file():
        raise InputError(f"There is no database at {source}.")
    with ExitStack() as stack:
        with closing(sqlite3.connect(build_file_uri(source), uri=True)) as original:
            try:
                is_outdated = needs_migration(original, source)
            except sqlite3.DatabaseError as error:
                raise InputError(f"{source} cannot be opened as a database: {error}.") from error
            if not original.execute("select 1 from sqlite_master").fetchone():
                raise InputError(f"{source} is empty, not a rankdrift database.")
            if is_outdated:
                source = Path(stack.enter_context(TemporaryDirectory()), source.name)
                with closing(sqlite3.connect(source)) as copy:
                    original.backup(copy)
        yield source


def _read_study_settings(path: Path) -> dict[str, Any] | None:
    with closing(connect(path, read_only=True)) as connection:
        return read_decisions(connection, "study").get("settings")


def _merge_source(connection: sqlite3.Connection, source: Path) -> MergeResult:
    retraction_count = _copy_decisions(connection)
    duplicate_ids = find_duplicate_imports(connection)
    require_disjoint_imports(connection, duplicate_ids)
    last_observation_id, last_parse_id, _ = get_high_water_mark(connection)
    observation_count = copy_observations(
        connection,
        f"""select id from other.observations where uid not in (select uid from main.observations)
        and ifnull(import_id, 0) not in ({", ".join(map(str, duplicate_ids))})""",
    )
    # Copy only the new observations' bodies, so that a repeated merge does not restore pruned ones.
    copy_bodies(
        connection,
        f"select body_sha256 from main.fetches where observation_id > {last_observation_id}",
    )
    copy_parses(connection, _build_new_parses_query(last_observation_id))
    (reparse_count,) = connection.execute(
        "select count(*) from main.parses where observation_id <= ? and id > ?",
        [last_observation_id, last_parse_id],
    ).fetchone()
    if connection.execute(
        "select 1 from panel_rows where parse_id > ?", [last_parse_id]
    ).fetchone():
        renumber_weeks(connection)
    return MergeResult(
        source, observation_count, reparse_count, retraction_count, len(duplicate_ids)
    )


def _build_new_parses_query(last_observation_id: int) -> str:
    """Return a query for the ids of the source's parses to copy.

    These are all parses of observations above `last_observation_id` and, for any other observation,
    the source's newest parse if it is later than the target's.
    """
    return f"""select p.id from other.parses p
        cross join other.observations source on source.id = p.observation_id
        cross join main.observations target on target.uid = source.uid
        where target.id > {last_observation_id} or (
            p.id = (select max(id) from other.parses where observation_id = source.id)
            and (
                select digest != p.digest
                    and (parser_version, parsed_at) <= (p.parser_version, p.parsed_at)
                from main.parses where observation_id = target.id order by id desc limit 1
            )
            and (p.parser_version, p.parsed_at, p.digest) not in (
                select parser_version, parsed_at, digest from main.parses
                where observation_id = target.id
            )
        )"""


def _copy_decisions(connection: sqlite3.Connection) -> int:
    """Copy the `undo` decisions and return their count.

    The study is copied too if the target has none. `update_derived_state` derives all other
    decisions.
    """
    if not read_decisions(connection, "study"):
        rows = "from other.decisions r where kind = 'study' order by id"
        copy_rows(connection, "decisions", rows, {"id": "null"})
    return copy_rows(
        connection,
        "decisions",
        """from other.decisions r
        where id in (select max(id) from other.decisions where kind = 'undo' group by key)
        and not exists (
            select 1 from main.decisions d where d.kind = 'undo' and d.key = r.key and (
                d.decided_at > r.decided_at or (d.decided_at = r.decided_at and d.value is r.value)
            )
        ) order by id""",
        {"id": "null"},
    )
