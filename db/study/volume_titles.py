"""Classification of a sales listing's title: its volume number, edition and kind of book."""

import re
from typing import Literal, NamedTuple

from rankdrift.core.text import casefold_text
from rankdrift.db.study.titles import SEPARATORS, has_cjk_text, to_title_key, to_word_key

_NUMBER = (
    r"\d{1,3}(?:\.\d+)?(?![\d年月期])|[ivx]+(?![a-z'’]| [a-z])"
    r"|[一二三四五六七八九十上中下]+(?![^\W巻])"
)
VOLUME = re.compile(
    rf"[(\[<〈【]?\s*(?:第|vol(?:ume|\.)?|book|#|×|no\.|その)?\s*({_NUMBER})\s*巻?[)\]>〉】]?(?!\w)"
)
EDITION = re.compile(r"版|edition|tie[- ]?in|セット|box|ガイド|ファンブック|画集")
_FIRST_NUMBERS = ("1", "i", "一", "上")
_IMPRINT = re.compile(
    r"\([^()]*(?:文庫|ノベル|ブックス|新書|コミック|books|novel|comic|manga|kc|mfc)[^()]*\)$"
)
_COMIC = re.compile(
    r"コミック|コミカライズ|漫画|まんが|マンガ|comic|graphic novel"
    r"|(?<![a-z])(?:kc|mfc|manga)(?![a-z])"
)
_NOVEL = re.compile(r"文庫|ノベル|小説|(?<![a-z])novels?(?![a-z])")
_EDITION_PREFIX = re.compile(
    r"[(\[【〈]?(?:新装|新訳|新|改訂|改訂新|愛蔵|完全|決定|文庫|特装|限定|合本|普及)版[)\]】〉]? ?"
)
_FORMAT = (
    r"a (?:novel|memoir|thriller|mystery)|(?:mass market |trade )?paperback|hard(?:cover|back)"
    r"|(?:(?:movie|film|tv|media|netflix) )?tie[- ]?in|large print|kindle|e-?book"
    r"|(?:\d+th )?anniversary|deluxe|special|collector['’]s"
)
# A trailing label that names a format of the same text, or its position 1 in a named series.
_FORMAT_LABEL = re.compile(
    rf"(?: ?[(\[](?:(?:{_FORMAT})(?: edition)?|[^()]+ (?:book |#)1)[)\]]"
    rf"|(?: ?[:,]| [-–—]) ?(?:{_FORMAT})(?: edition)?)+$"
)
_SEPARATOR_CHARS = "".join(SEPARATORS)

Kind = Literal["novel", "comic"]
Role = Literal["first", "later", "edition", "subtitled", "related"]


class TitleMatch(NamedTuple):
    """How a listing's title relates to a series."""

    role: Role
    kind: Kind | None = None
    """The kind of book that the title or its imprint states."""
    is_numbered: bool = False
    format_label: str = ""
    """Text such as `(movie tie-in)`. Listings that differ only in it are one book."""


def remove_edition_prefix(title: str) -> str:
    """Return `title` case-folded, without a leading edition word such as 新装版."""
    casefolded = casefold_text(title)
    prefix = _EDITION_PREFIX.match(casefolded)
    return casefolded[prefix.end() :] if prefix else casefolded


def has_comic_imprint(title: str) -> bool:
    """Return whether `title` ends with the parenthesized imprint of a comic."""
    imprint = _IMPRINT.search(casefold_text(title))
    return bool(imprint and _COMIC.search(imprint[0]))


def classify_title(title: str, series: str, start_year: int) -> TitleMatch | None:
    """Relate a listing's title to a series.

    Args:
        title: The listing's title.
        series: The name of the series.
        start_year: The year of the work's start, which a title may have as a label.

    Returns:
        The match, or None if `title` belongs to another series.
    """
    casefolded, series_key = casefold_text(title), to_title_key(series)
    if not to_title_key(casefolded).startswith(series_key):
        base_title = remove_edition_prefix(title)
        match = None if base_title == casefolded else classify_title(base_title, series, start_year)
        return match._replace(role="edition") if match and match.role == "first" else match
    if not series_key:
        return None
    key_indexes = [
        index for index, character in enumerate(casefolded) if character not in SEPARATORS
    ]
    end = key_indexes[len(series_key) - 1] + 1
    name, rest = casefolded[:end], casefolded[end:]
    if re.fullmatch(r"[a-z]{2}|\d\d", casefolded[end - 1 : end + 1]):
        return None  # the name ends inside a word or a number
    if _is_longer_title(name, rest):
        return None

    kind: Kind | None = "comic" if _COMIC.search(rest) else "novel" if _NOVEL.search(rest) else None
    if not has_cjk_text(casefolded) and to_word_key(name) != to_word_key(series):
        return TitleMatch("related", kind)  # "Hitman" is not "Hit Man"
    label = _FORMAT_LABEL.search(rest) or re.search(rf" ?\({start_year}\b[^()]*\)$", rest)
    if label:
        rest = rest[: label.start()]
    rest = _IMPRINT.sub("", rest)
    suffix = rest.strip(_SEPARATOR_CHARS + ",")
    volume = VOLUME.match(suffix)
    if suffix and volume is None:
        if len(series_key) <= 2 and rest[0].isalnum():
            return None  # too many unrelated titles start with so short a name
        return TitleMatch(_classify_unnumbered_suffix(rest, suffix), kind)
    if not has_cjk_text(name) and suffix == "i":
        return TitleMatch("related", kind)  # "Elizabeth I" is not a volume of "Elizabeth"
    if volume and volume[1].lstrip("0") not in _FIRST_NUMBERS:
        return TitleMatch("later", kind, is_numbered=True)
    after = suffix[volume.end() :] if volume else ""
    role: Role = "first"
    if EDITION.search(after):
        role = "edition"
    elif VOLUME.match(after.strip(_SEPARATOR_CHARS)):
        role = "related"  # in "1-3" or "I (3)", the first number starts a set or names a part
    return TitleMatch(role, kind, bool(volume), label[0].strip() if label else "")


def _is_longer_title(name: str, rest: str) -> bool:
    """Return whether `rest` continues the phrase `name`, as in "Before" + " I Go to Sleep"."""
    return bool(
        not has_cjk_text(name)
        and re.match(r",? [a-z]", rest)
        and not VOLUME.match(rest.lstrip(", "))
        and not _FORMAT_LABEL.fullmatch(rest)
        and not EDITION.search(rest)
        and not _COMIC.search(rest)
    )


def _classify_unnumbered_suffix(rest: str, suffix: str) -> Role:
    """Classify the text after the series name: `rest` as written, `suffix` without separators."""
    if re.fullmatch(r"[(【]?\w{1,4}版[)】]?\s*\(?1?\)?巻?|.*(?:edition|tie[- ]?in)\W*", suffix):
        return "edition"
    has_delimiter = re.match(r" ?[:(\[【〈〜~―—–-]", rest)
    has_number = re.search(r"(?<!\d)\d{1,3}\)?巻?$|^\(\d{4}\b", suffix)
    return "subtitled" if has_delimiter and not has_number else "related"
