"""Sentences about a study's coverage, shared by `status` and the report."""

from collections.abc import Mapping
from typing import Any

from rankdrift.presentation.estimates import describe_rank_chart_choice, describe_sales_bases
from rankdrift.presentation.text import format_count
lazy from rankdrift.db.study.coverage import WorkCoverage


def describe_duplicate(work: WorkCoverage) -> str | None:
    """Return why `work` is counted as another work, or None if it is not."""
    if work.same_as is None:
        return None
    return f"shares its {work.shared} with {work.same_as}, so they count as that one work"


def describe_sales_source(choice: Mapping[str, Any] | None) -> str | None:
    """Return which sales source the result `choice` of `read_sales_source` selects, or None."""
    if choice is None:
        return None
    sentences = [_describe_chart_choice(choice)] if "used" in choice else []
    if "rank_chart_weeks" in choice:
        sentences.append(describe_rank_chart_choice(choice["rank_chart_weeks"]))
    return " ".join([*sentences, *describe_sales_bases(choice.get("bases", ()))])


def _describe_chart_choice(choice: Mapping[str, Any]) -> str:
    chart = f"the crawled chart ({format_count(choice['chart_weeks'], 'week')} with sales)"
    imports = f"the imported files ({format_count(choice['import_weeks'], 'week')} with sales)"
    if choice["used"] == "both":
        return f"Sales come from {imports}, continued by {chart}."
    used, unused = (chart, imports) if choice["used"] == "chart" else (imports, chart)
    return f"Sales come from {used}, not from {unused}. Their scales differ, so they are not mixed."
