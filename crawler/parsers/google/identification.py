"""Identify a result that has no URL from its displayed URL, title and site name."""

import re
from unicodedata import normalize
from urllib.parse import unquote

from rankdrift.core.urls import canonicalize_host, is_in_domain
from rankdrift.crawler.parsers.google.links import parse_display_host

# Cards of these sites display a count of comments or followers instead of a URL.
_HOST_BY_SITE_NAME = {
    "Bluesky": "bsky.app",
    "Facebook": "www.facebook.com",
    "Instagram": "www.instagram.com",
    "LinkedIn": "www.linkedin.com",
    "Medium": "medium.com",
    "note": "note.com",
    "Pinterest": "www.pinterest.com",
    "Quora": "www.quora.com",
    "Reddit": "www.reddit.com",
    "Stack Overflow": "stackoverflow.com",
    "Threads": "www.threads.com",
    "TikTok": "www.tiktok.com",
    "X": "x.com",
    "YouTube": "www.youtube.com",
}
_WIKIPEDIA_NAME = re.compile(
    "[wv][iy][kc]i+p[eéèēai]|viquip|uiquip|уикипед|в[иі]к[иі]пед|βικιπαίδ|ウィキペディア|위키백과"
    "|[维維]基百科|ויקיפדיה|و[يی][كک][يی]\u200c?[بپ]|विकिपीडिया|উইকিপিডিয়া|วิกิพีเดีย|ვიკიპედია|վիքիպեդիա",
    re.IGNORECASE,
)
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u061c\u202a-\u202e\u2066-\u2069]")
_PATH_SEPARATOR = re.compile(r" ?[›‹] ?|/")
_ARTICLE_DIRECTORY = re.compile(r"wiki|zh|zh-[a-z]+|sr-e[cl]")
_TITLE_SEPARATOR = re.compile(r" [-–—|] ")
_ELLIPSIS = re.compile(r" ?(?:\.\.\.|…)$")
_INVALID_TITLE_CHARACTER = re.compile(r"[#<>\[\]|{}]")
_PUNCTUATION = re.compile(r"\W*")


def is_wikipedia_name(text: str) -> bool:
    """Return whether `text` starts with Wikipedia's name in any of its large editions."""
    return _WIKIPEDIA_NAME.match(_strip_direction_marks(text)) is not None


def identify_card(
    title: str, display_url: str | None, site_name: str | None
) -> tuple[str | None, str | None]:
    """Return the host and the Wikipedia article of a result card.

    Args:
        title: The result's title, possibly truncated or ending in the site's name.
        display_url: The displayed URL, such as `https://en.wikipedia.org › wiki › Lam...`.
        site_name: The displayed site name, such as `Reddit · r/rust`.

    Returns:
        `(host, article)`. Each is None unless the card determines it.
    """
    display_url = _strip_direction_marks(display_url or "")
    host = parse_display_host(display_url)
    if host is None:
        return _get_site_host(site_name or ""), None
    if not is_in_domain(canonicalize_host(host), "wikipedia.org"):
        return host, None
    article = _identify_article(_strip_direction_marks(title), display_url)
    return host, None if article is None or _INVALID_TITLE_CHARACTER.search(article) else article


def _strip_direction_marks(text: str) -> str:
    return text.strip() if text.isascii() else _DIRECTION_MARKS.sub("", text).strip()


def _get_site_host(site_name: str) -> str | None:
    name = _strip_direction_marks(site_name.partition("·")[0])
    # Google displays the lower-case domain of a site that declares no name.
    is_domain = parse_display_host(name) == name and not is_wikipedia_name(name)
    return name if is_domain else _HOST_BY_SITE_NAME.get(name)


def _identify_article(card_title: str, display_url: str) -> str | None:
    """Combine the title and the path, since Google truncates and rewrites each of them."""
    directory, *segments = _PATH_SEPARATOR.split(display_url.rpartition("://")[2])[1:] or [""]
    title, has_site_suffix = _strip_site_suffix(normalize("NFC", card_title))
    is_title_complete = bool(title) and _ELLIPSIS.search(title) is None
    is_article_path = _ARTICLE_DIRECTORY.fullmatch(directory) is not None
    path = normalize("NFC", unquote("/".join(segments), errors="ignore")).replace("_", " ")
    prefix = re.sub("%.?$", "", _ELLIPSIS.sub("", path))

    if not (is_article_path and prefix):
        is_reliable = has_site_suffix or is_article_path
        is_home_page = is_wikipedia_name(title)
        return (
            _capitalize(title) if is_title_complete and is_reliable and not is_home_page else None
        )
    if "/" in title and not _starts_with(prefix, title):
        # Google displays any one segment of a path such as AC/DC.
        is_consistent = prefix.removeprefix(".../").casefold() in title.casefold()
        return _capitalize(title) if is_title_complete and is_consistent else None
    if prefix != path:
        is_extension = _starts_with(title, prefix) and len(title) > len(prefix)
        return prefix + title[len(prefix) :] if is_title_complete and is_extension else None
    return _check_complete_path(path, title if is_title_complete else None, card_title)


def _check_complete_path(path: str, title: str | None, card_title: str) -> str | None:
    """Return the article for a `path` that has no ellipsis, or None if the title contradicts it."""
    if not _starts_with(card_title, path):
        return path  # the title was shortened, translated or is that of a redirect's target
    suffix = (title or card_title)[len(path) :]
    if _TITLE_SEPARATOR.match(suffix) or (title is None and _ELLIPSIS.fullmatch(suffix)):
        return path
    # Google omits final punctuation (Apple Inc.) and what resembles a file extension (Node.js).
    is_omitted = _PUNCTUATION.fullmatch(suffix) or suffix.startswith(".")
    return path + suffix if title is not None and is_omitted else None


def _strip_site_suffix(title: str) -> tuple[str, bool]:
    """Return `title` without ` - Wikipedia`, and whether it had that suffix."""
    for separator in reversed(list(_TITLE_SEPARATOR.finditer(title))):
        if _WIKIPEDIA_NAME.search(title, separator.end()):
            return title[: separator.start()], True
    return title, False


def _starts_with(text: str, prefix: str) -> bool:
    return text[: len(prefix)].casefold() == prefix.casefold()


def _capitalize(title: str) -> str:
    """Wikipedia stores `iPhone` as `IPhone`."""
    return title[0].title() + title[1:]
