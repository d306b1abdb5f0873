"""The final step of every analysis command: print the result and record its provenance."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

lazy import pandas as pd

from rankdrift.db.reading import Reading
from rankdrift.db.storage.analyses import build_provenance, record_analysis
from rankdrift.output_paths import check_output_paths
from rankdrift.result_tables import build_result_tables
from rankdrift.terminal import print_json, print_output
lazy from rankdrift.spreadsheet import write_csv


class Result(Protocol):
    def summary(self) -> str: ...
    def to_frame(self) -> pd.DataFrame: ...
    def to_dict(self) -> dict[str, Any]: ...


def publish_result(
    reading: Reading,
    analysis: str,
    result: Result,
    *,
    settings: Mapping[str, object],
    seed: int | None = None,
    as_json: bool = False,
    csv: Path | None = None,
) -> None:
    """Print a result and record it in the database.

    Args:
        reading: The database or snapshot that was analysed.
        analysis: The recorded analysis name, such as "regress".
        result: The result to print.
        settings: Every option that could change the result, without paths or timestamps.
        seed: The random seed, or None for a deterministic analysis.
        as_json: Whether to print JSON instead of the summary.
        csv: An output path for `result.to_frame()`.
    """
    provenance, summary = build_provenance(reading, settings, seed), result.summary()
    print_result(reading, result, summary, as_json=as_json, csv=csv, provenance=provenance)
    tables = build_result_tables(reading, analysis, result, settings)
    record_analysis(reading.path, analysis, provenance, summary, tables)


def print_result(
    reading: Reading,
    result: Result,
    summary: str,
    *,
    as_json: bool,
    csv: Path | None,
    **json_keys: object,
) -> None:
    """Print a result as text or JSON, and optionally write it as CSV.

    Args:
        reading: The open database, which `csv` must not overwrite.
        result: The result to print.
        summary: The text output.
        as_json: Whether to print JSON instead of `summary`.
        csv: An output path for `result.to_frame()`.
        **json_keys: Additional top-level keys of the JSON output.
    """
    if csv is not None:
        check_output_paths(reading.path, csv)
        write_csv(result.to_frame(), csv)
    if as_json:
        print_json({**result.to_dict(), **json_keys})
    else:
        print_output(summary)
