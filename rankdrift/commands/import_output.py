"""The execution and output that the table import commands share."""

import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path

from rankdrift.tabular.files import InputFile
from rankdrift.terminal import print_notice, print_output
lazy from rankdrift.db.imports.keyed import ImportResult
lazy from rankdrift.db.imports.registration import import_files


def run_table_import(
    db: Path,
    files: Sequence[Path | InputFile],
    import_file: Callable[[sqlite3.Connection, InputFile], ImportResult],
) -> None:
    """Call `import_file` for each of `files` in one transaction on `db`, and print the results."""
    for file, result in zip(files, import_files(db, files, import_file), strict=True):
        path = file.path if isinstance(file, InputFile) else file
        for note in result.notes:
            print_notice(note)
        if result.content is None:
            print_output(f"{path} is already imported (import {result.number}). Nothing changed.")
        else:
            print_output(f"Imported {path} (import {result.number}): {result.content}.")
