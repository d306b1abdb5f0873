"""The length of a snippet: its code points without a leading date or byline and an ellipsis."""

import re

_DIRECTION_MARKS = "\u200e\u200f\u061c\u202a\u202b\u202c\u2066\u2067\u2068\u2069"
_MARK_REMOVAL_TABLE = dict.fromkeys(map(ord, _DIRECTION_MARKS))
_MAX_PREFIX_CHARS = 120
# The separators that Google has used between a prefix and the snippet text.
_SEPARATOR = re.compile(rf" [{_DIRECTION_MARKS}]*(—|–|-|·|\.\.\.)[{_DIRECTION_MARKS}]*(?: |$)")

# \w excludes Indic and Thai vowel signs, so a word is any run of non-space, non-digit characters.
_WORD = r"[^\s\d]{1,14}"
_DAY = r"\d{1,2}"
_YEAR = r"(?=\d{4})(?:19|20|25|13|14|[^\x00-\x7f]{2})\d\d"  # also the Thai and Hijri eras
_ERA = r"(?: ?(?:г|р|ж|թ|წ|م|هـ|ه\.ش)\.?)?"
_AGO_BEFORE = (
    "vor|il y a|hace|fa|há|hai|för|for|før|před|pred|prije|pre|пре|преди|пред|acum|prieš|pirms"
    "|πριν(?: από)?|قبل|منذ|לפני|duela"
)
_AGO_AFTER = (
    "ago|fa|atrás|geleden|gelede|sedan|siden|sitten|temu|tagasi|назад|тому|önce|əvvəl|oldin|ezelőtt"
    "|(?:yang )?lalu|trước|nakalipas|पहले|আগে|முன்|پیش|قبل|پہلے"
)
_DATE_PATTERNS = (
    rf"{_DAY}[./-] ?{_DAY}[./-] ?(?:{_YEAR}|\d\d)\.?{_ERA}",  # 28.09.2014
    rf"{_YEAR}[./-] ?{_DAY}[./-] ?{_DAY}\.?",  # 2018/09/07, 2018. 9. 7.
    rf"{_YEAR} ?[年년] ?{_DAY} ?[月월] ?{_DAY} ?[日일]",
    rf"{_WORD} {_DAY}, {_YEAR}",  # Sep 7, 2014
    rf"{_DAY}\.? (?:de )?{_WORD},? (?:del? |ค\.ศ\. |พ\.ศ\. )?{_YEAR}\.?{_ERA}",  # 2 de jul. de 2022
    rf"{_DAY} [\u0600-\u06ff]+ [\u0600-\u06ff]+ {_YEAR}{_ERA}",  # months of two words
    rf"{_DAY}-{_WORD}-{_YEAR}",  # 07-Sept-2018
    rf"{_DAY} (?:thg|tháng) {_DAY}, {_YEAR}",
    rf"{_YEAR}(?:\.| m\.)? {_WORD} {_DAY}(?:\.| d\.)?",  # 2018. szept. 7.
    rf"{_YEAR}\. gada {_DAY}\. {_WORD}",
    rf"(?:{_AGO_BEFORE}) {_DAY} {_WORD}(?: (?:{_AGO_AFTER}))?",  # vor 3 Tagen
    r"(?:قبل|לפני) (?:يوم|ساع|دقيق|יום|יומיים|שע|דק)\S*(?: \S+)?",  # one and two have no digit
    rf"{_DAY} {_WORD} (?:{_AGO_AFTER})",  # 3 days ago
    rf"{_DAY} ?(?:日|時間|分|週間|か月|天|小时|小時|分钟|分鐘|일|시간|분|주) ?[前전]",
    rf"{_DAY} (?:\S+(?:ที่ผ่านมา|ที่แล้ว)|napja|órája|perce)",
)
_DATE = re.compile("|".join(_DATE_PATTERNS), re.IGNORECASE)
# A paper's author has initials ("by JM Smith"); its year and citation count follow after dots.
_BYLINE = re.compile(
    r"(?:by|von|de|par|por|di|door|av|af|przez|oleh|автор:|Автор:) [A-ZА-Я]{1,4} [^—·]{2,30}"
    r"|[^—·]{2,30} (?:著|저술)"
    rf"|[^—]{{2,60}} · (?:{_YEAR}|[^—·\d]{{2,25}}\d+[^—·\d]{{0,12}}|{'|'.join(_DATE_PATTERNS)})"
)
# Labels that older result pages displayed before the date.
_LABEL = re.compile(
    r"(?:Mobile-friendly|Site mobile|Für Mobilgeräte|スマホ対応|Jump to [^-]{1,60}) - "
)


def count_snippet_chars(text: str) -> int:
    """Count a snippet's code points, with whitespace collapsed.

    Args:
        text: The snippet as displayed.

    Returns:
        The length without a leading label, date or byline, and without a trailing ellipsis.
    """
    text = _strip_prefix(" ".join(text.split())).strip(f" {_DIRECTION_MARKS}")
    return len(text.removesuffix("...").removesuffix("…").rstrip(f" {_DIRECTION_MARKS}"))


def _strip_prefix(text: str) -> str:
    if label := _LABEL.match(text):
        text = text[label.end() :]
    for separator in _SEPARATOR.finditer(text, 0, _MAX_PREFIX_CHARS):
        prefix = text[: separator.start()].translate(_MARK_REMOVAL_TABLE).strip()
        if _DATE.fullmatch(prefix) or (separator[1] == "—" and _BYLINE.fullmatch(prefix)):
            return text[separator.end() :]
    return text
