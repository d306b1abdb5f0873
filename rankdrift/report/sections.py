"""The analyses that the report presents, in order.

To add one, write a module that builds its `Section` and add an entry to `ANALYSES`.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from rankdrift.presentation.text import format_count
from rankdrift.report.blocks import Section
from rankdrift.report.clicks import build_clicks_section
from rankdrift.report.drift import build_drift_section, describe_drift_points
from rankdrift.report.referrals import (
    build_attention_sections,
    build_referral_sections,
    describe_attention_data,
    describe_referral_data,
)
from rankdrift.report.sales import build_sales_section
from rankdrift.report.search_console import build_performance_sections, describe_performance_data
from rankdrift.results import Results, format_log_title, format_sales_title


class ReportAnalysis(NamedTuple):
    """One analysis's part of the report. Both functions yield nothing if it has no result."""

    build_sections: Callable[[Results], Iterator[Section]]
    describe_data: Callable[[Results], Iterator[str]]
    """Yields the bullet points about its input, for the coverage section."""


def _build_anchor(prefix: str, number: int, section_count: int) -> str:
    return prefix if section_count == 1 else f"{prefix}-{number}"


def _build_sales_sections(results: Results) -> Iterator[Section]:
    for number, (panel, result) in enumerate(results.sales.items(), 1):
        anchor = _build_anchor("sales", number, len(results.sales))
        yield build_sales_section(anchor, format_sales_title(panel), result)


def _describe_sales_data(results: Results) -> Iterator[str]:
    for panel, result in results.sales.items():
        weeks = format_count(len(result.predictions), "week")
        works = format_count(len(result.works), "work")
        yield (
            f"{format_sales_title(panel)}. The tables use {weeks} of {works}, "
            f"and leave out {result.rows_dropped:,}."
        )


def _build_drift_sections(results: Results) -> Iterator[Section]:
    if results.drift is not None:
        yield build_drift_section(results.drift)


def _describe_drift_data(results: Results) -> Iterator[str]:
    if results.drift is not None:
        yield from describe_drift_points(results.drift)


def _build_click_sections(results: Results) -> Iterator[Section]:
    for number, (name, log) in enumerate(results.logs.items(), 1):
        anchor = _build_anchor("clicks", number, len(results.logs))
        yield build_clicks_section(anchor, format_log_title(name), log.evaluation)


def _describe_click_data(results: Results) -> Iterator[str]:
    for name, (evaluation, notes) in results.logs.items():
        counts = [
            format_count(total, noun)
            for noun in ("user", "item", "impression", "click")
            if (total := evaluation.totals[f"{noun}s"]) is not None
        ]
        yield " ".join(
            [f"{format_log_title(name)}. {', '.join(counts)}.", *notes, *evaluation.notes]
        )


ANALYSES = (
    ReportAnalysis(_build_sales_sections, _describe_sales_data),
    ReportAnalysis(build_referral_sections, describe_referral_data),
    ReportAnalysis(build_attention_sections, describe_attention_data),
    ReportAnalysis(_build_drift_sections, _describe_drift_data),
    ReportAnalysis(build_performance_sections, describe_performance_data),
    ReportAnalysis(_build_click_sections, _describe_click_data),
)


def build_analysis_sections(results: Results) -> list[Section]:
    """Return the sections of every analysis in `results`, in report order."""
    return [section for analysis in ANALYSES for section in analysis.build_sections(results)]


def describe_analysis_data(results: Results) -> list[str]:
    """Return the bullet points about the input of every analysis in `results`."""
    return [line for analysis in ANALYSES for line in analysis.describe_data(results)]
