"""A Google service account, whose key file is named by the environment and never stored."""

import os
from functools import partial
from pathlib import Path
from typing import Any

lazy from google.auth.exceptions import GoogleAuthError, TransportError
lazy from google.auth.transport.requests import Request
lazy from google.oauth2.service_account import Credentials

from rankdrift.core.json_codec import decode_json
from rankdrift.core.search_console import CREDENTIALS_VARIABLE
from rankdrift.crawler.session import Session
from rankdrift.errors import UnavailableSourceError

_SCOPES = ["https://www.googleapis.com/auth/webmasters.readonly"]
_OAUTH_ERRORS = ("invalid_grant", "invalid_client", "invalid_scope", "unauthorized_client")


class TokenError(Exception):
    """No access token was issued. The message quotes neither the request nor the response."""


def load_credentials() -> Any:
    """Return the credentials in the key file, or raise UnavailableSourceError.

    `google.auth.default` is not used, because it probes a metadata server. No message includes the
    variable's value, which may be the key itself.
    """
    if not (path := os.environ.get(CREDENTIALS_VARIABLE, "").strip()):
        raise UnavailableSourceError(
            "[search_console] needs the JSON key file of a service account: "
            f"export {CREDENTIALS_VARIABLE}=/path/to/key.json"
        )
    try:
        content = Path(path).expanduser().read_bytes()
    except OSError, RuntimeError:
        raise UnavailableSourceError(
            f"{CREDENTIALS_VARIABLE} is not the path of a readable file."
        ) from None
    try:
        key = decode_json(content.removeprefix(b"\xef\xbb\xbf"))
        return Credentials.from_service_account_info(key, scopes=_SCOPES)
    except ValueError, TypeError, AttributeError, GoogleAuthError:
        raise UnavailableSourceError(
            f"The file in {CREDENTIALS_VARIABLE} is not the JSON key of a service account."
        ) from None


def check_credentials(session: Session) -> None:
    """Raise UnavailableSourceError unless the key file is valid. No request is sent."""
    load_credentials()


def get_access_token(credentials: Any, timeout_seconds: float) -> str:
    """Return the token of `credentials`, renewed if it has expired, or raise TokenError."""
    if not credentials.valid:
        try:
            credentials.refresh(partial(Request(), timeout=timeout_seconds, allow_redirects=False))
        except TransportError:
            raise TokenError("the token endpoint did not respond") from None
        except (GoogleAuthError, ValueError, TypeError) as error:
            code = next((f" ({code})" for code in _OAUTH_ERRORS if code in str(error)), "")
            raise TokenError(
                f"no access token was issued{code}; check the key in {CREDENTIALS_VARIABLE} and "
                "the system clock"
            ) from None
    return credentials.token
