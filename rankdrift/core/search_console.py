"""Search Console's properties and dimensions, which the import, the API and `drift` share."""

import re
from urllib.parse import urlsplit

SOURCE_NAME = "search-console"
CREDENTIALS_VARIABLE = "GOOGLE_APPLICATION_CREDENTIALS"
DIMENSIONS = ("date", "query", "page", "country", "device", "appearance")
DOMAIN_PREFIX = "sc-domain:"


def normalize_site(text: str) -> str:
    """Validate the name of a Search Console property.

    Args:
        text: A URL prefix, or a domain with or without `sc-domain:`.

    Returns:
        The name with its host in lower case. A URL prefix ends with a slash.

    Raises:
        ValueError: `text` is neither.
    """
    text = text.strip()
    if re.fullmatch(rf"(?i)({DOMAIN_PREFIX})?[\w-]+(\.[\w-]+)+/?", text):
        return text.lower().rstrip("/")
    if match := re.fullmatch(r"(?i)(https?://[\w-]+(?:\.[\w-]+)+(?::\d+)?)(/[^\s?#]*)?", text):
        return f"{match[1].lower()}{(match[2] or '').rstrip('/')}/"
    raise ValueError(
        f"{text!r} is not a Search Console property, such as sc-domain:example.org or "
        "https://example.org/"
    )


def get_site_host(site: str) -> str:
    """Return the host of the normalized property `site`."""
    return urlsplit(site).hostname or site.removeprefix(DOMAIN_PREFIX)
