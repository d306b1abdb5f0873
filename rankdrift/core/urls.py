"""The canonical form of URLs and hosts, and the Wikipedia article that a URL names."""

import re
import string
from functools import lru_cache
from ipaddress import ip_address
from unicodedata import normalize
from urllib.parse import parse_qs, quote, unquote, urlsplit

lazy import idna

_MOBILE_WIKIPEDIA = re.compile(r"\.m\.wikipedia\.org$")
# Chinese and Serbian articles also live under a script variant, such as /zh-tw/TITLE.
_ARTICLE_PATH = re.compile(r"/(?:wiki|zh|zh-[a-z]+|sr-e[cl])/(.+)")
_TRACKING_PARAMETERS = (
    r"utm_\w+|srsltid|gclid|gclsrc|gad_source|gad_campaignid|gbraid|wbraid|dclid|_ga|_gl|fbclid"
    r"|msclkid|yclid|twclid|ttclid|igshid|mc_cid|mc_eid|_x_tr_\w+"
)
_TRACKING_PARAMETER = re.compile(rf"(?:{_TRACKING_PARAMETERS})(?:=|$)", re.IGNORECASE | re.ASCII)

# A URL that matches the first pattern in full, and nowhere the second, is already canonical.
# Both are also valid in RE2, so that pandas can apply them to an entire column.
_PLAIN_TEXT = r"(?:[A-Za-z0-9_.~!$&'()*+,;=:@/-]|%[89A-F][0-9A-F])"
SIMPLE_URL_PATTERN = rf"https?://[a-z0-9.-]*[a-z0-9]/{_PLAIN_TEXT}*(?:\?{_PLAIN_TEXT}+)?"
SPECIAL_URL_PATTERN = (
    rf"translate\.goog|wikipedia\.org/.*%|[?&](?:&|$|(?i:{_TRACKING_PARAMETERS})(?:[=&]|$))"
)
_SIMPLE_URL = re.compile(SIMPLE_URL_PATTERN)
_SPECIAL_URL = re.compile(SPECIAL_URL_PATTERN)

_URL = re.compile(
    r"(?P<prefix>(?:https?:)?//)?(?P<user>[^/?#]*@)?(?P<host>\[[^/?#\]]*\]|[^/?#:@\[\]\s]+)"
    r"(?::(?P<port>\d*))?(?P<path>/[^?#]*)?(?:\?(?P<query>[^#]*))?(?:#(?P<fragment>.*))?",
    re.IGNORECASE | re.DOTALL,
)
_DEFAULT_PORTS = {"http://": "80", "https://": "443"}
_ESCAPE_OR_UNSAFE = re.compile(
    r"%([0-7][0-9A-Fa-f])|((?:%[89A-Fa-f][0-9A-Fa-f])+)|%|[^!-~]+|[\"<>\\^`{|}#\[\]]"
)
# The characters that mean the same encoded or not. Delimiters, such as / and &, do not.
_DECODED_CHARACTERS = frozenset(f"{string.ascii_letters}{string.digits}-._~!$'()*,:@")
_TRANSLATOR_HOST = re.compile(r"translate\.google(?:usercontent)?(?:\.[a-z]{2,3}){1,2}")
_PROXY_SUFFIX = ".translate.goog"


def canonicalize_url(url: str) -> str:
    """Return the canonical spelling of `url`, or `url` itself if it is not an HTTP(S) URL.

    The host is lower-case ASCII, and percent-encoding is normalized. Translation wrappers,
    tracking parameters, text fragments and default ports are removed. The scheme, `www.`, the
    order of parameters and a trailing slash are kept, since each can select another page.

    Args:
        url: A URL, with or without a scheme.

    Returns:
        The canonical URL.
    """
    if _SIMPLE_URL.fullmatch(url) and not _SPECIAL_URL.search(url):
        return url
    return _rebuild_url(url)


@lru_cache(maxsize=65536)
def _rebuild_url(url: str) -> str:
    match = _URL.fullmatch(url.strip())
    if match is None:
        return url
    prefix, user, host, port, path, query, fragment = match.groups("")
    prefix, host = prefix.lower(), _encode_host(host)
    if not host or (not prefix and (user or "." not in host)):
        return url
    if _TRANSLATOR_HOST.fullmatch(host):
        wrapped_url = parse_qs(query).get("u", [""])[0]
        if wrapped_url.lower().startswith(("http://", "https://")):
            return _rebuild_url(wrapped_url)
    elif host.endswith(_PROXY_SUFFIX):
        options = {name: values[0] for name, values in parse_qs(query).items()}
        host = _decode_proxy_host(host, options)
        prefix = "http://" if options.get("_x_tr_sch") == "http" else prefix

    if is_in_domain(host, "wikipedia.org") and _ARTICLE_PATH.match(path):
        title = unquote(path, errors="surrogateescape").replace(" ", "_")
        path = quote(normalize("NFC", title), safe="/!$&'()*+,;=:@", errors="replace")
    parameters = _normalize_escapes(query).split("&")
    query = "&".join(item for item in parameters if item and not _TRACKING_PARAMETER.match(item))
    fragment = _normalize_escapes(fragment).partition(":~:")[0]
    port = "" if port == _DEFAULT_PORTS.get(prefix) else port
    path = _normalize_escapes(path) or ("/" if prefix else "")
    suffix = (query and f"?{query}") + (fragment and f"#{fragment}")
    return f"{prefix}{user}{host}{port and f':{port}'}{path}{suffix}"


def _normalize_escapes(component: str) -> str:
    return _ESCAPE_OR_UNSAFE.sub(_normalize_escape, component)


def _normalize_escape(match: re.Match[str]) -> str:
    if match[1] and (character := chr(int(match[1], 16))) in _DECODED_CHARACTERS:
        return character
    if match[1] or match[2]:
        return match[0].upper()
    return quote(match[0], safe="", errors="replace")


def _encode_host(host: str) -> str:
    """Return `host` in lower-case ASCII, or only lower-cased if it is not a valid IDN."""
    if "%" in host and re.fullmatch(r"[\w.-]+", decoded_host := unquote(host)):
        host = decoded_host
    if not host.isascii():
        try:
            # Not idna.encode, which rejects labels that browsers accept, such as emoji.
            labels = idna.uts46_remap(host, std3_rules=False).split(".")
        except UnicodeError:
            labels = [host]
        else:
            labels = [
                label if label.isascii() else f"xn--{label.encode('punycode').decode()}"
                for label in labels
            ]
        if re.fullmatch(r"[\w.-]+", encoded_host := ".".join(labels)):
            host = encoded_host
    return host.lower().rstrip(".")


def _decode_proxy_host(host: str, options: dict[str, str]) -> str:
    """Return the origin of a translate.goog host, in which `-` is a dot and `--` a hyphen."""
    name = options.get("_x_tr_hp", "") + host.removesuffix(_PROXY_SUFFIX)
    encodings = options.get("_x_tr_enc", "").split(",")
    if "1" in encodings:
        name = name.removeprefix("1-")
    is_idn = "0" in encodings and name.startswith("0-")
    name = re.sub(r"\b-\b", ".", name[2:] if is_idn else name).replace("--", "-")
    return f"xn--{name.lower()}" if is_idn else name.lower()


def canonicalize_host(host: str) -> str:
    """Convert a host name to its canonical form.

    Args:
        host: A host name, in Unicode or Punycode.

    Returns:
        `host` in lower-case ASCII, without a translation proxy or Wikipedia's `m.`.
    """
    host = _encode_host(host)
    if host.endswith(_PROXY_SUFFIX):
        host = _decode_proxy_host(host, {})
    return _MOBILE_WIKIPEDIA.sub(".wikipedia.org", host)


@lru_cache
def is_loopback(url: str) -> bool:
    """Return whether the host of `url` is `localhost` or a loopback IP address."""
    host = urlsplit(url).hostname or ""
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def is_in_domain(host: str, domain: str) -> bool:
    """Return whether the canonical `host` is `domain` or one of its subdomains."""
    return host == domain or host.endswith(f".{domain}")


def get_site(host: str) -> str:
    """Return `host` without a `www.` or mobile prefix, which a result's card may not display."""
    return re.sub(r"^(?:www|m|mobile)\.(?=.+\.)", "", host)


@lru_cache(maxsize=65536)
def parse_url(url: str) -> tuple[str | None, str | None]:
    """Extract the host and Wikipedia article from a URL.

    Args:
        url: A URL, with or without a scheme.

    Returns:
        The canonical host and the article title in NFC. Each is None if `url` has none.
    """
    url = canonicalize_url(url)
    try:
        parts = urlsplit(url if re.match(r"(\w+:)?//", url) else f"//{url}")
    except ValueError:
        return None, None
    host = canonicalize_host(parts.hostname or "")
    if not is_in_domain(host, "wikipedia.org"):
        return host or None, None
    if path := _ARTICLE_PATH.match(parts.path):
        title = unquote(path[1])
    else:
        title = parse_qs(parts.query).get("title", [""])[0]
    return host, normalize("NFC", title).replace("_", " ").strip() or None
