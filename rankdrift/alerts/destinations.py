"""Send messages through Apprise. A URL is a credential, so it is never stored, logged or shown."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import pbkdf2_hmac
from importlib.util import find_spec

lazy import apprise

_TIMEOUT_SECONDS = 60
_HASH_ITERATIONS = 50_000
_HASH_BYTES = 4


class DeliveryError(Exception):
    """A message was not delivered. The text has no part of the URL."""


def hash_url(url: str, salt: str) -> str:
    """Return an identifier that distinguishes a few URLs, and is too short to recover one."""
    return pbkdf2_hmac(
        "sha256", os.fsencode(url), salt.encode(), _HASH_ITERATIONS, _HASH_BYTES
    ).hex()


@contextmanager
def _disable_logging() -> Iterator[None]:
    """Apprise and urllib3 log URLs and response bodies."""
    previous_level = logging.root.manager.disable
    logging.disable()
    try:
        yield
    finally:
        logging.disable(previous_level)


def load_notifier(url: str) -> apprise.Apprise:
    """Return a notifier for `url`, or raise DeliveryError. An unknown HTTP URL receives JSON."""
    if find_spec("apprise") is None:
        raise DeliveryError('Apprise is not installed (pip install "rankdrift[alerts]")')
    with _disable_logging():
        notifier = apprise.Apprise()
        try:
            if notifier.add(url) or notifier.add(re.sub("^http", "json", url)):
                return notifier
        except Exception:  # A plugin's exception may quote the URL.
            raise DeliveryError("Apprise cannot parse it") from None
    raise DeliveryError("it is not a URL that Apprise supports")


def send_message(notifier: apprise.Apprise, title: str, body: str) -> None:
    """Send `body` as plain text, or raise DeliveryError."""
    with _disable_logging():
        try:
            if notifier.notify(body, title, body_format="text", timeout=_TIMEOUT_SECONDS):
                return
        except Exception as error:  # A plugin's exception may quote the URL.
            raise DeliveryError(f"Apprise raised {type(error).__name__}") from None
    raise DeliveryError("it did not respond, or it refused the message")
