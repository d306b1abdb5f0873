"""Parse numbers in common formats: `12,345部`, `１２`, `1.234,5`, `(12)`, `▲3`."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from rankdrift.tabular.columns import DecimalMark

_AFFIXES = re.compile(
    r"(?:[$¥€£#第]|[Ww]eek)? ?(?P<body>.*?) ?"
    r"(?:(?P<japanese>部|冊|本|枚|個|点|件|回|円|位|字|文字|週目?)|copies|units|views|[€$])?",
    re.DOTALL,
)
_NEGATIVE = re.compile(r"[-−▲△] ?(.+)|\((.+)\)|(.+)-")
_SCIENTIFIC = re.compile(r"[0-9]+(?:[.,][0-9]+)?[eE][-+]?[0-9]+")
_SEPARATORS: dict[DecimalMark, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}
_NUMBER_PATTERNS = {
    style: re.compile(
        rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group} '’][0-9]{{3}})+"
        rf"|[1-9][0-9]?(?:{re.escape(group)}[0-9]{{2}})+{re.escape(group)}[0-9]{{3}}"  # lakhs
        rf"|(?=.[0-9]))(?:{re.escape(mark)}[0-9]+)?"
    )
    for style, (mark, group) in _SEPARATORS.items()
}


def _parse_number_candidates(text: str) -> dict[DecimalMark, float]:
    """Return the value of `text` under each decimal mark for which it is valid."""
    body, sign = unicodedata.normalize("NFKC", text).removeprefix("+"), 1
    if negative := _NEGATIVE.fullmatch(body):
        body, sign = negative[negative.lastindex or 0], -1
    parts = _AFFIXES.fullmatch(body)
    assert parts is not None
    body = parts["body"]
    if sign == 1 and body.startswith(("-", "−")):
        body, sign = body[1:], -1
    if _SCIENTIFIC.fullmatch(body):
        return dict.fromkeys(_SEPARATORS, sign * float(body.replace(",", ".")))
    candidates = {
        style: sign * float(re.sub(f"[{group} '’]", "", body).replace(mark, "."))
        for style, (mark, group) in _SEPARATORS.items()
        if _NUMBER_PATTERNS[style].fullmatch(body)
    }
    if parts["japanese"]:
        candidates.pop("comma", None)
    return candidates


def detect_decimal_marks(texts: Iterable[str]) -> set[DecimalMark]:
    """Return the decimal marks for which `texts`, the cells of one column, have evidence."""
    detected: set[DecimalMark] = set()
    padding_evidence: set[DecimalMark] = set()
    has_bare_number = False
    for text in texts:
        if text.isdigit():
            has_bare_number |= len(text) <= 3
        elif len(candidates := _parse_number_candidates(text)) == 1 and re.search("[.,，．]", text):
            detected.update(candidates)
        elif len(set(candidates.values())) == 2 and text.endswith("0"):
            padding_evidence.add(max(candidates, key=lambda style: abs(candidates[style])))
    # If 1,230 were padded to three decimals, 987 in the same column would be too.
    return detected or (padding_evidence if has_bare_number else set())


def parse_number(text: str, infer_mark: Callable[[str], DecimalMark | None]) -> float:
    """Parse `text`, calling `infer_mark` only if it is ambiguous. Raises ValueError."""
    if text.isascii() and text.isdigit():
        return float(text)
    candidates = _parse_number_candidates(text)
    values = set(candidates.values())
    if not values:
        raise ValueError(f"{text!r} is not a number")
    if len(values) == 1:
        return values.pop()
    if (style := infer_mark(text)) is None:
        raise ValueError(
            f"{text!r} is ambiguous: it may be {min(values):g} or {max(values):g}. Give "
            "--decimal point or --decimal comma, or write numbers without thousands separators"
        )
    return candidates[style]
