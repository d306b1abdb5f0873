"""Record each imported file once, and import all the files of a command atomically.

Example:
    def import_file(connection, file):
        options = {"log": name, **table_options.to_dict()}
        if find_import(connection, "clicks", file, options) is None:
            parse_id = record_import(connection, "clicks", file, options, subject=name)
            save_rows(connection, parse_id, ...)

    results = import_files(database, paths, import_file)

An import whose observation is more than the file, such as a saved search page, calls
`rankdrift.db.storage.writer` instead of `record_import`.
"""

import os
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from rankdrift.core import clock
from rankdrift.db.imports.file_copy import FileCopy
from rankdrift.db.storage.connection import open_transaction
from rankdrift.db.storage.records import Observation, Parse
from rankdrift.db.storage.writer import save_import, save_observation, save_parse, to_json
from rankdrift.db.study.derived_state import update_derived_state
from rankdrift.errors import InputError
from rankdrift.tabular.files import InputFile

_PARSER_VERSION = 1


def import_files[T](
    database: Path,
    paths: Sequence[Path | InputFile],
    import_file: Callable[[sqlite3.Connection, InputFile], T],
) -> list[T]:
    """Import files in one transaction, then update the study's derived state.

    After an error, nothing is imported and no new database remains.

    Args:
        database: The database path. It is created if it does not exist.
        paths: The files to import.
        import_file: Called for each file, and again if another process creates `database` first.

    Returns:
        The result of `import_file` for each of `paths`.

    Raises:
        InputError: A file or the directory of `database` does not exist.
    """
    files = [path if isinstance(path, InputFile) else InputFile(path) for path in paths]

    def import_into_database(path: Path) -> list[T]:
        with open_transaction(path) as connection:
            results = [import_file(connection, file) for file in files]
            update_derived_state(connection)
        return results

    if not database.exists():
        target = database.resolve()
        if not target.parent.is_dir():
            raise InputError(f"The database directory {database.parent} does not exist.")
        with TemporaryDirectory(
            prefix=f"{target.name}.", suffix=".partial", dir=target.parent
        ) as directory:
            temporary_path = Path(directory, target.name)
            results = import_into_database(temporary_path)
            if _move_if_absent(temporary_path, target):
                return results
    return import_into_database(database)


def _move_if_absent(temporary_path: Path, target: Path) -> bool:
    """Move `temporary_path` to `target` and return True, unless `target` exists."""
    if target.exists():
        return False
    # SQLite would replay a deleted database's WAL into the new one.
    Path(f"{target}-wal").unlink(missing_ok=True)
    try:
        os.link(temporary_path, target)
    except FileExistsError:
        return False
    except OSError:  # The file system has no hard links.
        temporary_path.rename(target)
    return True


def find_import(
    connection: sqlite3.Connection, kind: str, file: InputFile, options: Mapping[str, object]
) -> int | None:
    """Find an earlier import of the same bytes with the same options.

    Args:
        connection: The database.
        kind: The import kind, such as `panel`.
        file: The file, which is compared by SHA-256.
        options: The options as passed to `record_import`.

    Returns:
        The number of the newest match that is not undone, or None.
    """
    if not connection.execute("select 1 from imports where kind = ?", [kind]).fetchone():
        return None  # This avoids waiting for the digest, which `FileCopy` computes in its thread.
    (import_id,) = connection.execute(
        """select max(id) from imports where kind = ? and sha256 = ? and options = ?
        and uid not in (select key from live_decisions where kind = 'undo')""",
        [kind, file.sha256, to_json(options)],
    ).fetchone()
    return import_id


def record_import(
    connection: sqlite3.Connection,
    kind: str,
    file: InputFile,
    options: Mapping[str, object],
    *,
    subject: str | None = None,
    copy: FileCopy | None = None,
) -> int:
    """Write an import, its observation, the file's bytes and a parse.

    Args:
        connection: The database, in a write transaction.
        kind: The import kind, such as `panel`.
        file: The imported file.
        options: The options that affect the rows, also stored as the observation's context.
        subject: The observation's subject. Defaults to the file name.
        copy: An entered `FileCopy` of `file`, if the caller has started the compression.

    Returns:
        The parse ID, for `save_rows`.
    """
    with nullcontext(copy) if copy else FileCopy(file) as file_copy:
        file_copy.save_body(connection)
    import_id = save_import(connection, kind, file.name, file.sha256, options)
    now = clock.get_timestamp()
    observation = Observation(kind, "import", subject or file.name, dict(options), now)
    observation_id = save_observation(connection, observation, import_id=import_id)
    connection.execute(
        "insert into fetches values (null, ?, ?, ?, null, '{}', null, ?, '')",
        [observation_id, file.name, now, file.sha256],
    )
    # The rows have not been read yet, but the bytes and the options determine them.
    digest = sha256(to_json([kind, file.sha256, options]).encode()).hexdigest()
    return save_parse(connection, observation_id, Parse("ok"), _PARSER_VERSION, digest=digest)
