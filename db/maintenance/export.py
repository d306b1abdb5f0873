"""Export of one snapshot as a separate database."""

import sqlite3
from pathlib import Path

from rankdrift.db.maintenance.copying import (
    attach_database,
    copy_observations,
    copy_parses,
    copy_rows,
)
from rankdrift.db.maintenance.redaction import redact_urls
from rankdrift.db.reading import Reading, compute_selection_digest, get_high_water_mark, reading
from rankdrift.db.storage.append_only import suspend_append_only
from rankdrift.db.storage.new_file import create_database_file
from rankdrift.errors import InputError, StorageError
lazy from rankdrift.db.clicks.pseudonyms import pseudonymize_events


def export_snapshot(database: Path, name: str, path: Path, *, pseudonymize: bool = True) -> bool:
    """Write the data that a snapshot selects to a new file, without raw bodies.

    Rows are copied into an empty file, so its free pages contain no other data either. Possible
    tokens in the URLs of charts are redacted.

    Args:
        database: The database that has the snapshot.
        name: The snapshot's name.
        path: The output file.
        pseudonymize: Whether to replace the user ids, queries and search ids of click logs.

    Returns:
        Whether the export has a pseudonymized click log.

    Raises:
        InputError: The snapshot or the output directory is missing, or `path` exists.
        StorageError: The selected data does not match the snapshot's digest, or the write failed.
    """
    # SQLite would replay a stale journal into the new file.
    for output_path in (path, Path(f"{path}-wal"), Path(f"{path}-journal")):
        if output_path.exists() or output_path.is_symlink():
            raise InputError(
                f"{output_path} already exists, and an export never overwrites a file."
            )
    if not path.parent.is_dir():
        raise InputError(f"There is no directory {path.parent} for the export {path.name}.")
    with reading(database, name) as source, create_database_file(path) as connection:
        with attach_database(connection, database):
            connection.execute("begin")
            try:
                _copy_selection(source, connection)
            finally:
                connection.commit()  # detaching requires it; after an error the file is discarded
        has_events = connection.execute("select 1 from event_chunk_rows limit 1").fetchall()
        is_pseudonymized = pseudonymize and bool(has_events)
        _remove_private_data(connection, source.digest, is_pseudonymized)
    return is_pseudonymized


def _remove_private_data(connection: sqlite3.Connection, digest: str, pseudonymize: bool) -> None:
    change_count = connection.total_changes
    connection.execute("begin")
    with suspend_append_only(connection):
        redact_urls(connection)
        if pseudonymize:
            pseudonymize_events(connection)
    has_changed = connection.total_changes > change_count
    if has_changed:
        connection.execute(
            "insert or ignore into redacted_digests values (?, ?)",
            [compute_selection_digest(connection), digest],
        )
    connection.commit()
    if has_changed:
        connection.execute("vacuum")  # the replaced values are still in free space


def _copy_selection(source: Reading, connection: sqlite3.Connection) -> None:
    for table, query in (
        ("selected_parses", "select json_group_array(parse_id) from live_parses"),
        ("selected_decisions", "select json_group_array(decision_id) from live_decisions"),
    ):
        connection.execute(
            f"create temp table {table} as select value as id from json_each(?)",
            source.connection.execute(query).fetchone(),
        )
    copy_observations(
        connection, "select observation_id as id from other.parses where id in selected_parses"
    )
    copy_parses(connection, "select id from selected_parses")
    rows = "from other.decisions r where id in selected_decisions order by id"
    copy_rows(connection, "decisions", rows, {"id": "null"})
    digest = compute_selection_digest(connection)
    # The source may itself be an export.
    is_redacted = copy_rows(
        connection,
        "redacted_digests",
        f"""from other.redacted_digests r where digest = '{digest}'
        and original_digest in (select digest from other.snapshots)""",
    )
    if digest != source.digest and not is_redacted:
        raise StorageError(
            f"The snapshot {source.snapshot!r} no longer selects the data that it was created "
            "from. The database has been changed by another program."
        )
    connection.execute(
        """insert into main.snapshots
            (name, created_at, observation_id, parse_id, decision_id, digest)
        select name, created_at, ?, ?, ?, digest from other.snapshots where name = ?""",
        [*get_high_water_mark(connection), source.snapshot],
    )
