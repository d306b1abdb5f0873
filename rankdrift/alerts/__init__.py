"""Alerts about lasting shifts, exits and sources that stopped working."""

import os
import re

URL_VARIABLE = "RANKDRIFT_ALERT_URLS"


def read_urls() -> list[str]:
    """Return the distinct URLs in the environment. Whitespace, or a comma, separates them."""
    parts = re.split(r",?\s+|,(?=\w+://)", os.environ.get(URL_VARIABLE, ""))
    return list(dict.fromkeys(filter(None, parts)))
