"""Calendar months as text, such as `2024-10`."""

from datetime import date


def to_month_number(month: str) -> int:
    """Return the number of months from January of year 0 to `month`."""
    return int(month[:4]) * 12 + int(month[5:7]) - 1


def add_months(month: str, count: int) -> str:
    """Return the month that is `count` months after `month`."""
    year, index = divmod(to_month_number(month) + count, 12)
    return f"{year:04d}-{index + 1:02d}"


def list_months(first_day: date, last_day: date) -> list[str]:
    """Return each month from that of `first_day` to that of `last_day`, inclusive."""
    first, last = first_day.isoformat(), last_day.isoformat()
    count = to_month_number(last) - to_month_number(first) + 1
    return [add_months(first, offset) for offset in range(count)]
