"""Targets: the domain, directory or page whose rank is tracked."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

from rankdrift.core.urls import canonicalize_url, get_site, is_in_domain, parse_url

_PATH_AND_QUERY = re.compile(r"(?:(?:\w+:)?//)?[^/?#]*([^?#]*)\??([^#]*)")


class Target(NamedTuple):
    """A parsed target. `str()` returns its canonical spelling."""

    host: str
    path: str = ""
    """Empty for a domain. A directory's path ends with a slash, and it has no `query_string`."""
    query_string: str = ""

    def __str__(self) -> str:
        return f"{self.host}{self.path}{self.query_string and '?'}{self.query_string}"

    def matches_host(self, host: str) -> bool:
        """Return whether the canonical `host` can serve the target. A path excludes subdomains."""
        if self.path:
            return get_site(host) == get_site(self.host)
        return is_in_domain(host, self.host) or f"www.{host}" == self.host

    def matches_path(self, url: str) -> bool:
        """Return whether the path and query string of the canonical `url` belong to the target."""
        path, query_string = _split_url(url)
        if self.path.endswith("/") and not self.query_string:
            return f"{path}/".startswith(self.path)
        required_parameters = set(filter(None, self.query_string.split("&")))
        return not self.path or (
            path.rstrip("/") == self.path.rstrip("/")
            and required_parameters <= set(query_string.split("&"))
        )


@lru_cache(maxsize=4096)
def parse_target(text: str) -> Target:
    """Parse a target from user input.

    Args:
        text: A domain (`example.org`), a directory (`example.org/blog/`) or a page
            (`example.org/pricing`), with or without a scheme.

    Returns:
        The target, without scheme, port, tracking parameters and fragment.

    Raises:
        ValueError: `text` has no valid domain, or has a wildcard.
    """
    url = canonicalize_url(text.strip())
    host, _ = parse_url(url)
    if host is None or not re.fullmatch(r"[\w-]+(\.[\w-]+)+", host):
        raise ValueError(
            f"{text!r} is not a domain, directory or page, "
            "such as example.org, example.org/blog/ or example.org/pricing"
        )
    path, query_string = _split_url(url)
    if path.endswith("/*"):
        raise ValueError(f"{text!r} has a wildcard; a directory is written {host}{path[:-1]}")
    return Target(host, (path or "/") if query_string or path.strip("/") else "", query_string)


def normalize_target(text: str) -> str:
    """Return the canonical spelling of the target `text`, or raise ValueError."""
    return str(parse_target(text))


def build_article_url(host: str, title: str) -> str:
    """Return the canonical URL of the Wikipedia article `title`, for a result without a URL."""
    return canonicalize_url(f"https://{host}/wiki/{quote(title)}")


def _split_url(url: str) -> tuple[str, str]:
    """Return the path and query string of `url`, which may lack a scheme."""
    match = _PATH_AND_QUERY.match(url)
    assert match is not None  # every group is optional
    return match[1], match[2]
