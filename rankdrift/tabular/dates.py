"""Parse dates and times in common formats. An ambiguous day and month order is an error."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone
from functools import lru_cache

from rankdrift.tabular.columns import DateOrder

_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTHS = {
    name[:end]: number for number, name in enumerate(_MONTH_NAMES, 1) for end in (3, 4, None)
}
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925}
_WEEKDAY = re.compile(
    r"\(?\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b[.,)]?|\([月火水木金土日]\)|[月火水木金土日]曜日?"
)
_TIME_OF_DAY = re.compile(
    r"(?:t|,? (?:at )?|(?<=[日)]))(?P<hour>\d\d?)[:時](?P<minute>\d\d?)分?"
    r"(?::?(?P<second>\d\d)秒?(?:[.,](?P<fraction>\d+))?)? ?(?:(?P<meridiem>[ap])\.?m\.?)? ?"
    r"(?P<zone>z|utc|gmt|jst)? ?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?$"
)
_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")


def _split_date_and_time(text: str) -> tuple[str, re.Match[str] | None]:
    normalized = unicodedata.normalize("NFKC", text).lower()
    time_match = _TIME_OF_DAY.search(normalized)
    return (normalized[: time_match.start()] if time_match else normalized), time_match


def _expand_year(digits: str) -> int:
    # The spreadsheet convention: 30 to 99 are 1930 to 1999.
    year = int(digits)
    return year if len(digits) == 4 else year + (2000 if year < 30 else 1900)


@lru_cache(maxsize=65536)
def _parse_date_candidates(text: str) -> dict[DateOrder, date]:
    """Return the date that `text` denotes in each order for which it is valid."""
    text = _WEEKDAY.sub("", text).strip()
    if era := re.match(f"({'|'.join(_ERAS)}) ?(元|\\d\\d?)", text):
        text = f"{_ERAS[era[1]] + int(era[2].replace('元', '1'))}{text[era.end() :]}"
    if week := re.fullmatch(r"(\d{4})-?w(\d\d)", text):
        with suppress(ValueError):
            return {"ymd": date.fromisocalendar(int(week[1]), int(week[2]), 1)}
    if re.fullmatch(r"(19|20)\d{6}", text):
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    parts = re.split(r"(?:(?<=\d)(?:st|nd|rd|th))?[-/., 年月]+", text.rstrip("日. "))
    if len(parts) != 3:
        return {}
    has_month_name = not all(map(str.isdecimal, parts))
    candidates = {}
    for order in ("ymd",) if "年" in text else _ORDERS:
        year, month, day = (parts[order.index(letter)] for letter in "ymd")
        # 06-Oct-17 is a spreadsheet format that never starts with the year.
        if (
            len(year) not in (2, 4)
            or len(day) > 2
            or (has_month_name and order == "ymd" and len(year) == 2)
        ):
            continue
        with suppress(ValueError):
            candidates[order] = date(_expand_year(year), _MONTHS.get(month) or int(month), int(day))
    return {order: day for order, day in candidates.items() if 1800 <= day.year <= 2200}


def detect_date_orders(texts: Iterable[str]) -> set[DateOrder]:
    """Return the orders that are valid for every order-dependent date in `texts`."""
    orders = set(_ORDERS)
    for text in texts:
        day = _split_date_and_time(text)[0]
        if re.match(r"\d\d?[-/. ]+\d\d?[-/. ]", day) and _parse_date_candidates(day):
            orders &= _parse_date_candidates(day).keys()
    return orders


def parse_datetime(text: str, infer_orders: Callable[[], set[DateOrder]]) -> datetime:
    """Parse `text`. The result is midnight without a time, and naive without a time zone.

    `infer_orders` is called only if `text` is ambiguous. Raises ValueError with the cause.
    """
    date_text, time_match = _split_date_and_time(text)
    candidates = _parse_date_candidates(date_text)
    if not candidates:
        is_serial_number = re.fullmatch(r"\d{5}(\.\d+)?", text)
        raise ValueError(
            f"{text!r} is not a date such as 2017-10-06"
            + (
                "; if it is a spreadsheet's day number, format it as a date"
                if is_serial_number
                else ""
            )
        )
    dates = set(candidates.values())
    if len(dates) > 1:
        consistent_dates = {candidates[order] for order in infer_orders() if order in candidates}
        if len(consistent_dates) != 1:
            raise ValueError(
                f"{text!r} is ambiguous: it may be {' or '.join(map(str, sorted(dates)))}. "
                f"Give --date-order {' or '.join(candidates)}, or write dates as 2017-10-06"
            )
        dates = consistent_dates
    try:
        return datetime.combine(dates.pop(), _parse_time(time_match) if time_match else time())
    except ValueError:
        raise ValueError(f"{text!r} has no valid time of day") from None


def parse_partial_date(text: str, infer_orders: Callable[[], set[DateOrder]]) -> str:
    """Return `text` as `YYYY-MM-DD`, or as `YYYY-MM` if it has no day. Raises ValueError."""
    normalized = unicodedata.normalize("NFKC", text).lower()
    normalized = re.sub(r"[上中下]旬|末日?|発売|予定", "", normalized).strip()
    if month := re.fullmatch(r"(\d{4})[-/.]?(\d\d)|(\d{4})[-/.](\d)", normalized):
        normalized = f"{month[1] or month[3]}年{month[2] or month[4]}月"
    if normalized.endswith("月"):
        return f"{parse_datetime(f'{normalized}1日', infer_orders):%Y-%m}"
    if month := re.fullmatch(r"([a-z]+|\d\d?)[-/., ]+(\d{4})", normalized):
        return f"{parse_datetime(f'{month[2]}-{month[1]}-1', infer_orders):%Y-%m}"
    return f"{parse_datetime(normalized, infer_orders):%Y-%m-%d}"


def _parse_time(time_match: re.Match[str]) -> time:
    hour = int(time_match["hour"])
    if time_match["meridiem"]:
        if hour > 12:
            raise ValueError("hour must be at most 12 with am or pm")
        hour = hour % 12 + (12 if time_match["meridiem"] == "p" else 0)
    zone = None
    if time_match["sign"]:
        offset = timedelta(hours=int(time_match["hours"]), minutes=int(time_match["minutes"] or 0))
        zone = timezone(-offset if time_match["sign"] == "-" else offset)
    elif time_match["zone"]:
        zone = timezone(timedelta(hours=9 if time_match["zone"] == "jst" else 0))
    microseconds = int((time_match["fraction"] or "").ljust(6, "0")[:6])
    return time(hour, int(time_match["minute"]), int(time_match["second"] or 0), microseconds, zone)
