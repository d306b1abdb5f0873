"""Validate and convert single columns of the input frames."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankdrift.analysis.frames import is_blank, to_floats
from rankdrift.core.ranks import MAX_POSITION, MAX_RANK
from rankdrift.errors import InputError

IntArray = NDArray[np.int64]
FloatArray = NDArray[np.float64]
CodeArray = NDArray[np.int32]

SECONDS_PER_DAY = 86_400
_MAX_COUNT = 1_000_000  # the limit of depth and snippet_chars


def encode_texts(column: pd.Series, *, to_lower: bool = False) -> tuple[CodeArray, pd.Index]:
    """Return codes into the distinct trimmed values of `column`, with -1 for a blank cell."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, labels = column.cat.codes.to_numpy(), column.cat.categories
    else:
        codes, labels = pd.factorize(column)
    labels = labels.astype(str).str.strip()
    merged_codes, texts = pd.factorize(labels.str.lower() if to_lower else labels)
    merged_codes[(texts == "")[merged_codes]] = -1
    return map_codes(codes, merged_codes), texts


def map_codes(codes: NDArray[np.integer], new_codes: NDArray[np.integer]) -> CodeArray:
    """Return the element of `new_codes` that each of `codes` indexes. The code -1 is preserved."""
    return np.append(new_codes, -1).astype(np.int32)[codes]


def parse_times(frame: pd.DataFrame) -> IntArray:
    """Return the `observed_at` or `date` column of `frame` as Unix time in seconds."""
    name = next((name for name in ("observed_at", "date") if name in frame), None)
    if name is None:
        raise InputError("There is no column named date or observed_at.")
    codes, texts = encode_texts(frame[name])
    if (codes < 0).any():
        raise InputError(f"A row has no {name}: the {name} column must not be blank.")
    times = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
    is_invalid = times.isna()[codes]
    if is_invalid.any():
        raise InputError(
            f"{name} {texts[codes[is_invalid][0]]!r} is not a date such as 2024-06-01."
        )
    seconds = times.as_unit("s").asi8
    if not texts.str.endswith("Z").all():
        # As in `import ranks`, a UTC offset does not change a search's calendar date.
        days = pd.to_datetime(
            texts.str.replace("[T ].*", "", regex=True), format="ISO8601", errors="coerce"
        )
        midnight = days.as_unit("s").asi8
        seconds = np.where(
            days.isna(), seconds, seconds.clip(midnight, midnight + SECONDS_PER_DAY - 1)
        )
    return seconds[codes]


def parse_ranks(results: pd.DataFrame) -> IntArray:
    """Return 0-based ranks, with -1 for a blank cell, which other trackers use for unranked."""
    if "search_rank" in results:
        return parse_integers(results["search_rank"], 0, MAX_RANK, default=-1)
    if "position" in results:
        return parse_integers(results["position"], 1, MAX_POSITION, default=0) - 1
    raise InputError(
        "The results need a column named position (from 1) or search_rank (from 0). "
        "A column named `rank` could be either, so rename it."
    )


def parse_integers(
    column: pd.Series, minimum: int, maximum: int = _MAX_COUNT, default: int | None = None
) -> IntArray:
    """Return `column` as integers. A blank cell becomes `default`, or is an error without one."""
    numbers = _validate_integers(column, minimum, maximum, allow_blank=default is not None)
    if default is not None and numbers.dtype.kind == "f":
        numbers = np.where(np.isnan(numbers), default, numbers)
    return numbers.astype(np.int64, copy=False)


def parse_snippet_chars(results: pd.DataFrame) -> FloatArray:
    """Return the optional column `snippet_chars`, with NaN for a blank cell."""
    if "snippet_chars" not in results:
        return np.full(len(results), np.nan)
    chars = _validate_integers(results["snippet_chars"], 0, _MAX_COUNT, allow_blank=True)
    return chars.astype(float, copy=False)


def _validate_integers(
    column: pd.Series, minimum: int, maximum: int, *, allow_blank: bool
) -> IntArray | FloatArray:
    """Return `column` as numbers, with NaN for a blank cell. The result may be a read-only view."""
    is_integer_dtype = column.dtype == np.int64
    numbers = column.to_numpy() if is_integer_dtype else to_floats(column)
    is_valid = (numbers >= minimum) & (numbers <= maximum)
    if not is_integer_dtype:
        is_valid &= numbers == np.floor(numbers)
    if allow_blank and not is_valid.all():
        is_valid |= is_blank(column)
    if not is_valid.all():
        raise InputError(
            f"{column.name} must be an integer from {minimum} to {maximum:,}, "
            f"not {column[~is_valid].iloc[0]}."
        )
    return numbers
