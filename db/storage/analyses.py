"""The `analyses` table: the input, settings and summary of each analysis."""

import logging
from collections.abc import Iterable, Mapping
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rankdrift import __version__
from rankdrift.core import clock
from rankdrift.db.reading import Reading
from rankdrift.db.storage.connection import begin_transaction, connect
from rankdrift.db.storage.result_tables import ResultTable, save_result_tables
from rankdrift.db.storage.writer import insert_row, to_json
from rankdrift.errors import StorageError

_LIBRARIES = ("numba", "numpy", "pandas", "scipy", "statsmodels")

logger = logging.getLogger(__name__)


def build_provenance(
    reading: Reading, settings: Mapping[str, object], seed: int | None
) -> dict[str, Any]:
    """Describe the input of an analysis.

    The result has no timestamp or path, so repeated runs on a snapshot give identical bytes.

    Args:
        reading: The data that was analysed.
        settings: The options of the analysis.
        seed: The random seed, or None if there is none.

    Returns:
        The snapshot name, input digest, `settings`, `seed` and library versions.
    """
    return {
        "snapshot": reading.snapshot,
        "input_digest": reading.digest,
        "settings": dict(settings),
        "seed": seed,
        "versions": {"rankdrift": __version__, **{name: version(name) for name in _LIBRARIES}},
    }


def record_analysis(
    path: Path,
    analysis: str,
    provenance: Mapping[str, Any],
    summary: str,
    tables: Iterable[ResultTable] = (),
) -> None:
    """Add a row to `analyses`, unless one has the same `analysis` and `provenance`.

    If the database is read-only or locked, this logs a warning and does not raise.

    Args:
        path: The database file.
        analysis: The name of the analysis, such as `regress`.
        provenance: The result of `build_provenance`.
        summary: The result as text.
        tables: The result's tables, which replace those of the previous analysis.
    """
    row = {
        **provenance,
        "analysis": analysis,
        "created_at": clock.get_timestamp(),
        "settings": to_json(provenance["settings"]),
        "versions": to_json(provenance["versions"]),
        "summary": summary,
    }
    try:
        with closing(connect(path)) as connection, begin_transaction(connection, timeout_seconds=5):
            existing = connection.execute(
                """select id from analyses
                where analysis = :analysis and input_digest = :input_digest
                    and snapshot is :snapshot and settings = :settings and seed is :seed
                    and versions = :versions""",
                row,
            ).fetchone()
            analysis_id = existing[0] if existing else insert_row(connection, "analyses", **row)
            save_result_tables(connection, analysis_id, tables)
    except StorageError as error:
        logger.warning("This analysis was not recorded. %s", error)
