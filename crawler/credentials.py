"""API keys, which come from the environment and are never stored."""

import os
import re
from base64 import b64encode

from rankdrift.crawler.sources import SOURCES, Source
from rankdrift.errors import UnavailableSourceError

KEY_VARIABLES = {
    name: (*source.login_variables[:1], source.key_variables[0])
    for name, source in SOURCES.items()
    if source.key_variables
}
"""The variables that each source needs, without their alternative names."""


def get_api_key(source: Source) -> str:
    """Return the first key in `source.key_variables`, or raise UnavailableSourceError."""
    return _read_variable(source, source.key_variables)


def get_basic_token(source: Source) -> str:
    """Return the login and key in the encoding of HTTP basic authentication."""
    login = _read_variable(source, source.login_variables)
    return b64encode(f"{login}:{get_api_key(source)}".encode()).decode()


def list_secrets(source: Source) -> list[str]:
    """Return every value to redact for `source`, or raise UnavailableSourceError."""
    if not source.login_variables:
        return [get_api_key(source)]
    login = _read_variable(source, source.login_variables)
    return [get_basic_token(source), get_api_key(source), login]


def _read_variable(source: Source, variables: tuple[str, ...]) -> str:
    for variable in variables:
        if key := os.environ.get(variable, "").strip():
            if not re.fullmatch(r"[!-~]+", key):
                raise UnavailableSourceError(
                    f"{variable} contains whitespace or non-ASCII characters."
                )
            return key
    description = "API login and password" if source.login_variables else "API key"
    assignments = " ".join(f"{variable}=…" for variable in KEY_VARIABLES[source.name])
    raise UnavailableSourceError(
        f'source = "{source.name}" needs your {description} in the environment: '
        f"export {assignments}"
    )
