"""Axis scales and compact tick labels for narrow figures."""

import math
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
_UNITS = ((1e9, "bn"), (1e6, "M"), (1e3, "k"))


def to_float_array(column: pd.Series) -> FloatArray:
    """Return `column` as floats, with NaN for missing values."""
    return pd.to_numeric(column).to_numpy(dtype=float, na_value=np.nan)


def to_day_numbers(column: pd.Series) -> FloatArray:
    """Convert `column` (timestamps or ISO 8601 text) to matplotlib date numbers."""
    timestamps = pd.to_datetime(column, utc=True, format="ISO8601").dt.tz_localize(None)
    return np.asarray(dates.date2num(timestamps.to_numpy()), float)


class CompactNumberFormatter(ticker.Formatter):
    """Format ticks as 500, 1,000, 1,500, or as 5k, 10k, 15k if the axis reaches 10,000."""

    def format_ticks(self, values: list[float]) -> list[str]:
        low, high = self.axis.get_view_interval() if self.axis else (0, 0)
        units = _UNITS if max(abs(low), abs(high)) >= 1e4 else ()
        labels = []
        for value in values:
            divisor, suffix = next((unit for unit in units if abs(value) >= unit[0]), (1, ""))
            digits = f"{value / divisor:,.9f}".rstrip("0").removesuffix(".")
            labels.append("0" if digits == "-0" else digits.replace("-", "−") + suffix)
        return labels

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]


def set_number_ticks(axis: Axis, max_intervals: int = 5, *, integer: bool = False) -> None:
    """Set numeric ticks on a linear or logarithmic `axis`, with about `max_intervals` intervals."""
    if axis.get_scale() == "log":
        low, high = axis.get_view_interval()
        steps = (1, 2, 5) if high < 60 * low else (1, 3) if high < 1000 * low else (1,)
        axis.set_major_locator(ticker.LogLocator(subs=steps, numticks=max_intervals + 2))
        axis.set_minor_locator(ticker.NullLocator())
    else:
        locator = ticker.MaxNLocator(
            max_intervals, steps=[1, 2, 5, 10], integer=integer, min_n_ticks=1
        )
        axis.set_major_locator(locator)
    axis.set_major_formatter(CompactNumberFormatter())


def set_percent_ticks(axis: Axis) -> None:
    """Set ticks on `axis` that display fractions as percentages."""
    set_number_ticks(axis)
    axis.set_major_formatter(lambda fraction, _: f"{fraction * 100 + 0:g}%")


def choose_scale(values: FloatArray) -> Literal["log", "linear"]:
    """Return "log" if `values` are positive and span over a factor of 20, else "linear"."""
    low, high = np.min(values), np.max(values)
    return "log" if low > 0 and high > 20 * low else "linear"


def set_date_ticks(axes: Axes, first: float, last: float) -> None:
    """Set the x limits and date ticks of `axes` for the date numbers `first` to `last`."""
    margin = max((last - first) * 0.03, 0.6)
    axes.set_xlim(first - margin, last + margin)
    start, end = (pd.Timestamp(dates.num2date(day)) for day in (first - margin, last + margin))
    span = last - first
    if span <= 100:
        step = next(days for days in (1, 2, 3, 7, 14, 21, 28) if span / days < 5)
        ticks = pd.date_range(dates.num2date(math.floor(first)), end, freq=f"{step}D")
        ticks, template = ticks[ticks >= start], "{0.day} {0:%b}"
    elif span <= 1000:
        step = next(months for months in (1, 2, 3, 6) if span / months <= 170)
        ticks = pd.date_range(start.ceil("D"), end, freq="MS")
        ticks, template = ticks[(ticks.month - 1) % step == 0], "{0:%b}"
    else:
        ticks = pd.date_range(start.ceil("D"), end, freq=f"{math.ceil(span / 1900)}YS")
        template = "{0.year}"
    labels = [template.format(tick) for tick in ticks]
    if span <= 1000:
        starts_year = ~ticks.year.duplicated()
        labels = [
            f"{label}\n{tick.year}" if shows_year else label
            for label, tick, shows_year in zip(labels, ticks, starts_year, strict=True)
        ]
    axes.set_xticks(dates.date2num(ticks.to_numpy(dtype="datetime64[s]")), labels)
