"""CSV output that is compatible with Excel and safe from formula injection."""

from pathlib import Path

import pandas as pd

from rankdrift.core.output_files import open_output

_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")


def escape_formula(cell: object) -> object:
    """Prevent a spreadsheet from evaluating a cell.

    Args:
        cell: Any value.

    Returns:
        `cell`, prefixed with an apostrophe if it is a string that starts like a formula.
    """
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_PREFIXES) else cell


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write UTF-8 CSV with a BOM, escaping formulas in cells and headers.

    Args:
        frame: The rows. It is not modified, and its index is not written.
        path: The output file. An existing file is replaced atomically.
    """
    escaped = frame.copy()
    for column in escaped.select_dtypes(exclude=["number", "bool", "datetime"]):
        # Not .map(), which would convert integers to floats in a column with None.
        escaped[column] = pd.Series(
            map(escape_formula, escaped[column]), escaped.index, dtype=object
        )
    with open_output(path) as file:
        escaped.rename(columns=escape_formula).to_csv(
            file, index=False, encoding="utf-8-sig", lineterminator="\r\n"
        )
