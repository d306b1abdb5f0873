"""A preview of a database under an edited study, without writing to the file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from rankdrift.db.reading import get_high_water_mark
from rankdrift.db.storage.connection import connect
from rankdrift.db.storage.views import shadow_views
from rankdrift.db.study.derived_state import update_derived_state
from rankdrift.db.study.model import Study
from rankdrift.db.study.settings import save_study

_MAX_ROW_ID = 2**63 - 1


@contextmanager
def open_dry_run(database: Path, study: Study) -> Iterator[sqlite3.Connection]:
    """Open a database read-only and apply `study` to temporary tables that shadow its own.

    Args:
        database: The database file. An empty database is used if it does not exist.
        study: The study to apply.

    Yields:
        A connection whose views show the decisions derived from `study`.
    """
    with TemporaryDirectory() as directory:
        if not database.exists():
            database = Path(directory, "empty.db")
            connect(database, create=True).close()
        with closing(connect(database, read_only=True)) as connection:
            connection.executescript(
                """create temp table decisions (id integer primary key, kind text, key text,
                    value text, decided_at text);
                create index temp.decisions_by_key on decisions (kind, key, id);
                insert into temp.decisions (id, kind, key, value, decided_at)
                select id, kind, key, value, decided_at from main.decisions;
                create temp table settled as select * from main.settled;"""
            )
            shadow_views(
                connection, get_high_water_mark(connection)._replace(decision_id=_MAX_ROW_ID)
            )
            save_study(connection, study)
            update_derived_state(connection)
            yield connection
