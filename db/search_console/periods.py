"""The period that a table without a date column covers."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple
from unicodedata import normalize

from rankdrift.errors import InputError

_YEAR_FIRST_DATE = re.compile(r"(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)")
_YEAR_LAST_DATE = re.compile(r"\b\d\d?/\d\d?/\d\d(?:\d\d)?\b")
_NAMED_MONTH_DATE = re.compile(r"[A-Za-z]{3,9} \d\d?, \d{4}|\d\d? [A-Za-z]{3,9} \d{4}")
_DATE_FORMATS = (
    *(f"{order}/{year}" for order in ("%m/%d", "%d/%m") for year in ("%y", "%Y")),
    *("%b %d, %Y", "%B %d, %Y", "%d %b %Y", "%d %B %Y"),
)


class Period(NamedTuple):
    """A label, with the first and last day where they are known."""

    label: str
    first_date: date | None = None
    last_date: date | None = None

    @property
    def is_day(self) -> bool:
        """Whether the period is exactly one day. A range of hours has another label."""
        return self.first_date == self.last_date and self.label == str(self.first_date)


def create_period(first_date: date, last_date: date) -> Period:
    """Return the period from `first_date` to `last_date`, inclusive."""
    label = str(first_date) if first_date == last_date else f"{first_date}..{last_date}"
    return Period(label, first_date, last_date)


def create_month_period(first_date: date) -> Period:
    """Return the calendar month that starts on `first_date`."""
    next_month = (first_date + timedelta(31)).replace(day=1)
    return create_period(first_date, next_month - timedelta(1))


def parse_period(label: str) -> Period:
    """Return the period that `label` states. Relative or ambiguous dates remain unknown."""
    text = normalize("NFKC", label).strip()
    candidates = set()
    with suppress(ValueError):
        if month := re.fullmatch(r"(\d{4})[-/年](\d\d?)月?", text):
            return create_month_period(date(int(month[1]), int(month[2]), 1))
        candidates.add(tuple(date(*map(int, parts)) for parts in _YEAR_FIRST_DATE.findall(text)))
    texts = _YEAR_LAST_DATE.findall(text) or _NAMED_MONTH_DATE.findall(text)
    for date_format in _DATE_FORMATS:
        with suppress(ValueError):
            candidates.add(tuple(datetime.strptime(part, date_format).date() for part in texts))
    ranges = [days for days in candidates if len(days) in (1, 2) and days[0] <= days[-1]]
    if len(ranges) != 1:
        return Period(text)
    # One date with other text, as in "Week of 2026-10-05", does not state both ends.
    remainder = _NAMED_MONTH_DATE.sub("", text)
    if len(ranges[0]) == 1 and not re.fullmatch(r"[-\d/.年月日 ]{0,13}", remainder):
        return Period(text)
    return create_period(ranges[0][0], ranges[0][-1])


def parse_date_option(text: str) -> Period:
    """Return the period of `--date`, or raise InputError."""
    with suppress(ValueError):
        days = [date.fromisoformat(part.strip()) for part in text.split("..", 1)]
        if days[0] <= days[-1]:
            return create_period(days[0], days[-1])
    raise InputError(
        f"Invalid --date {text!r}; expected a day such as 2026-10-31, or a period such as "
        "2026-10-01..2026-10-31."
    )
