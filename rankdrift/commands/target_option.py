"""The `--target` option, which several commands share."""

from typing import Annotated

import typer

from rankdrift.analysis.drift.settings import DEFAULT_TARGET
from rankdrift.core.targets import normalize_target
from rankdrift.errors import InputError

Target = Annotated[
    str | None,
    typer.Option(
        "--target",
        metavar="TARGET",
        help="Track this domain, directory (example.org/blog/) or page in every query. "
        f"[default: each query's own target, or else {DEFAULT_TARGET}]",
    ),
]


def parse_target_option(text: str | None) -> str | None:
    """Return the canonical spelling of `--target`, or None if `text` is. Raise InputError."""
    try:
        return None if text is None else normalize_target(text)
    except ValueError as error:
        raise InputError(f"--target {error}.") from error
