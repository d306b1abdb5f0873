"""Loading of study files. Each error is reported with its key and line."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from rankdrift.db.study.model import Chart, Endpoints, Query, Search, Study, Work
from rankdrift.errors import InputError
from rankdrift.tabular.decoding import TextFile
from rankdrift.tabular.files import InputFile

MAX_STUDY_BYTES = 20_000_000
_MAX_DEPTH = 20
_SECTIONS: dict[str, type[BaseModel]] = {
    "": Study,
    "chart": Chart,
    "search": Search,
    "works": Work,
    "queries": Query,
}

KeyPath = tuple[str | int, ...]


class SourceNames(NamedTuple):
    """The names that a study file may use, besides the source `none` and `Endpoints`' fields."""

    chart: Sequence[str] = ("oricon", "shoseki", "table")
    search: Sequence[str] = ("serpapi", "serper", "dataforseo", "browser")
    endpoints: Sequence[str] = ()


def load_study(path: Path, source_names: SourceNames | None = None) -> Study:
    """Read and validate a study file.

    Args:
        path: The TOML file, in any encoding that `TextFile` detects.
        source_names: The valid sources and endpoint keys. Defaults to `SourceNames()`.

    Returns:
        The validated study.

    Raises:
        InputError: The file is missing, too large or invalid. The message has the key and line.
    """
    source_names = source_names or SourceNames()
    if not path.is_file():
        raise InputError(f"There is no study file at {path}. `rankdrift init` writes one.")
    if path.stat().st_size > MAX_STUDY_BYTES:
        raise InputError(f"{path} is over {MAX_STUDY_BYTES:,} bytes, the limit for a study file.")
    text = "".join(TextFile(InputFile(path), None).iter_blocks())
    try:
        study = Study.model_validate(_parse_toml(path, text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(_format_syntax_error(path, text, error)) from error
    except ValidationError as error:
        lines = _find_key_lines(text)
        messages = [
            _format_validation_error(path, lines, details, source_names)
            for details in error.errors()
        ]
        raise InputError("\n".join(messages[:20])) from error
    if errors := list(_find_unknown_names(study, source_names)):
        lines = _find_key_lines(text)
        raise InputError("\n".join(_format_error(path, lines, *error) for error in errors))
    return study


def _parse_toml(path: Path, text: str) -> dict[str, object]:
    """Parse `text`, and reject values that would exceed a limit of Python in later steps."""
    nesting_error = InputError(
        f"{path} has arrays or tables that are nested more than {_MAX_DEPTH} levels deep."
    )
    try:
        document = tomllib.loads(text)
    except RecursionError:
        raise nesting_error from None
    except tomllib.TOMLDecodeError:
        raise
    except ValueError as error:  # an integer with thousands of digits
        raise InputError(f"{path} has a number that is too long.") from error
    values: list[object] = [document]
    for _ in range(_MAX_DEPTH):
        values = [
            item
            for value in values
            if isinstance(value, dict | list)
            for item in (value.values() if isinstance(value, dict) else value)
        ]
    if values:
        raise nesting_error
    return document


def _find_unknown_names(study: Study, source_names: SourceNames) -> Iterator[tuple[KeyPath, str]]:
    """Yield the key path and error reason of each source or endpoint not in `source_names`."""
    for section, source, valid_names in (
        ("chart", study.chart.source, source_names.chart),
        ("search", study.search.source, source_names.search),
    ):
        if source not in (*valid_names, "none"):
            yield (section, "source"), f"expected {_format_sources(valid_names)}, not {source!r}"
    valid_keys = list(dict.fromkeys([*Endpoints.model_fields, *source_names.endpoints]))
    for key in study.endpoints.model_extra or ():
        if key not in valid_keys:
            yield ("endpoints", key), _describe_unknown_key(["endpoints", key], valid_keys)


def _format_sources(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names if name != "none") + ' or "none"'


def _format_syntax_error(path: Path, text: str, error: tomllib.TOMLDecodeError) -> str:
    lines = text.rstrip().split("\n")
    match = re.search(r"line (\d+)", str(error))
    line_number = min(int(match[1]), len(lines)) if match else len(lines)
    return (
        f"{path}, line {line_number}: {lines[line_number - 1].strip()[:200]}\n"
        f'This is not valid TOML: {error}. Text goes in "straight quotes", and a date is written '
        "2017-10-06."
    )


def _find_key_lines(text: str) -> dict[KeyPath, int]:
    """Return the line number of each table and key in `text`, which tomllib does not keep."""
    lines: dict[KeyPath, int] = {}
    table: KeyPath = ()
    entry_counts: Counter[str] = Counter()
    for line_number, line in enumerate(text.lower().split("\n"), 1):
        if header := re.match(r"\s*(\[\[?)\s*([\w-]+)\s*\]", line):
            name = header[2]
            table = (name, entry_counts[name]) if header[1] == "[[" else (name,)
            entry_counts[name] += 1
            lines[table] = line_number
            lines.setdefault((name,), line_number)
        elif key := re.match(r"""\s*["']?([\w.-]+)["']?\s*=""", line):
            lines[(*table, *key[1].split("."))] = line_number
    return lines


def _format_validation_error(
    path: Path, lines: dict[KeyPath, int], details: ErrorDetails, source_names: SourceNames
) -> str:
    key_path = details["loc"]
    names = [part for part in key_path if isinstance(part, str)]
    reason = details["msg"].removeprefix("Value error, ")
    if details["type"] == "missing":
        reason = "this key is required"
        if names[0] == "search":
            sources = _format_sources(source_names.search)
            reason = f"choose how to search, with source = {sources} under [search]"
    elif details["type"] == "extra_forbidden":
        reason = _describe_unknown_key(names, list(_SECTIONS["".join(names[:-1])].model_fields))
    elif details["type"] == "tuple_type":
        reason = f"each entry starts with [[{names[0]}]], in double brackets"
    elif details["type"] != "value_error":
        reason += f", not {details['input']!r}"
    return _format_error(path, lines, key_path, reason)


def _format_error(path: Path, lines: dict[KeyPath, int], key_path: KeyPath, reason: str) -> str:
    names = [part for part in key_path if isinstance(part, str)]
    line_numbers = [
        lines[key_path[:size]] for size in range(len(key_path), 0, -1) if key_path[:size] in lines
    ]
    return (
        f"{path}{f', line {line_numbers[0]}' if line_numbers else ''}: {'.'.join(names)}: {reason}."
    )


def _describe_unknown_key(names: list[str], valid_keys: list[str]) -> str:
    *section, key = names
    if section and key in Study.model_fields:
        return "this key belongs at the top of the file, above the first [table]"
    if close_matches := get_close_matches(key, valid_keys, 1):
        return f"unknown key; did you mean {close_matches[0]}"
    return f"unknown key; the keys here are {', '.join(valid_keys)}"
