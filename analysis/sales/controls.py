"""The caller's own covariates, as columns of the panel and as terms of the log model."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from rankdrift.analysis.frames import is_blank, to_floats
from rankdrift.analysis.sales.columns import FloatArray
from rankdrift.errors import InputError

CONTROL_PREFIX = "control:"
_MAX_CATEGORY_COUNT = 100
_MODEL_COLUMNS = {"sales", "views", "week", "search_rank", "search_position", "snippet_chars"}
_INTERNAL_COLUMN = re.compile(r"work|week_start|cutoff|weekly_\w+|\w+_state|search_gap_days")
_TRANSFORM = re.compile(r"(log|C)\((.+)\)")


def read_controls(rows: pd.DataFrame, controls: Iterable[str]) -> pd.DataFrame:
    """Validate and convert the requested covariates.

    Args:
        rows: Rows of a validated panel.
        controls: Column names. `log(NAME)` takes the logarithm, and `C(NAME)` forces categories.

    Returns:
        A float or text column `CONTROL_PREFIX + control` for each control, NaN where blank.

    Raises:
        InputError: A column is absent, is already a model term, or has an invalid value.
    """
    columns = {CONTROL_PREFIX + control: _read_control(rows, control) for control in controls}
    return pd.DataFrame(columns, index=rows.index)


def build_control_terms(rows: pd.DataFrame, column: str) -> dict[str, FloatArray]:
    """Encode one control for a design matrix.

    Args:
        rows: The rows of the design, in which `column` has no missing value.
        column: The name of a column from `read_controls`.

    Returns:
        Values by term name: the standardized numbers, or an indicator for each category except
        the most frequent. It is empty if the control is constant.
    """
    values = rows[column]
    if values.nunique() < 2:
        return {}
    if pd.api.types.is_numeric_dtype(values):
        return {column: ((values - values.mean()) / values.std()).to_numpy()}
    return {
        f"{column}={category}": (values == category).to_numpy(float)
        for category in values.value_counts().index[1:]
    }


def _read_control(rows: pd.DataFrame, control: str) -> pd.Series:
    match = None if control in rows else _TRANSFORM.fullmatch(control)
    transform, name = match.groups() if match else (None, control)
    if name in _MODEL_COLUMNS and (transform, name) not in (("C", "week"), ("log", "week")):
        raise InputError(f"Invalid control {control!r}: {name} is already in the regression.")
    if name not in rows or is_blank(rows[name]).all():
        available = ", ".join(
            str(column)
            for column in rows
            if column not in _MODEL_COLUMNS and not _INTERNAL_COLUMN.fullmatch(str(column))
        )
        hint = f"Covariates: {available}" if available else "`import panel` keeps further columns"
        raise InputError(f"The panel has no values in a column {name!r} to control for. {hint}.")
    cells = rows[name][~is_blank(rows[name])]
    numbers = pd.Series(to_floats(cells), cells.index)
    is_declared_categorical = transform == "C" or isinstance(cells.dtype, pd.CategoricalDtype)
    if transform != "log" and (is_declared_categorical or numbers.notna().mean() <= 0.5):
        if (category_count := cells.nunique()) > _MAX_CATEGORY_COUNT:
            raise InputError(
                f"The control {control!r} has {category_count:,} categories, such as "
                f"{str(cells.iloc[0])!r}; the limit is {_MAX_CATEGORY_COUNT}."
            )
        return cells.astype(str)
    is_valid = (numbers.abs() < 1e100) & (numbers > 0 if transform else True)
    if not is_valid.all():
        row = is_valid.idxmin()
        raise InputError(
            f"The control {control!r} must be a {'positive ' if transform else ''}number or empty, "
            f"but week {rows.at[row, 'week']} of {rows.at[row, 'work']!r} has {str(cells[row])!r}. "
            f"To treat its values as categories, use 'C({name})'."
        )
    return np.log(numbers) if transform else numbers
