"""Timestamps are stored as UTC ISO 8601 strings in seconds, which sort chronologically."""

from datetime import UTC, date, datetime, timedelta

_MAX_CLOCK_SKEW = timedelta(hours=1)


def get_timestamp() -> str:
    """Return the current time in the stored format, such as `2024-06-03T12:00:00Z`."""
    return format_timestamp(datetime.now(UTC))


def get_max_plausible_timestamp() -> str:
    """Return the latest timestamp that a correct clock, on any machine, can have stored."""
    return format_timestamp(datetime.now(UTC) + _MAX_CLOCK_SKEW)


def get_utc_date() -> date:
    """Return the current date in UTC."""
    return datetime.now(UTC).date()


def format_timestamp(value: datetime) -> str:
    """Convert a datetime to the stored format.

    Args:
        value: The datetime. A naive value is interpreted as local time.

    Returns:
        A UTC timestamp such as `2024-06-03T12:00:00Z`.
    """
    return value.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def parse_date(timestamp: str) -> date:
    """Extract the date from a stored timestamp.

    Args:
        timestamp: A string that starts with `YYYY-MM-DD`.

    Returns:
        That date.
    """
    return date.fromisoformat(timestamp[:10])
