"""The report's sections on visits from search and on Wikipedia views."""

from collections.abc import Iterator
from functools import partial

from rankdrift.analysis.charts.referrals import (
    draw_referral_effects,
    draw_referrals_by_rank,
    draw_search_shares,
    draw_view_curves,
)
from rankdrift.presentation import attention, referrals
from rankdrift.presentation.tables import COUNT_FORMAT, Column
from rankdrift.report.blocks import (
    Block,
    Bullets,
    Chart,
    Charts,
    Heading,
    Section,
    TableBlock,
    Text,
    build_table_blocks,
)
from rankdrift.results import Results

_WORKS_PER_FIGURE = 10
_MAX_CURVE_COUNT = 120
_MAX_EXPANDED_ROWS = 20
_REFERRALS_PURPOSE = (
    "Does an article's search result change how many people reach it from search engines? The "
    "paper of Sakurai and Tajima assumes that a worse position brings fewer. Visits are from "
    "Wikipedia's monthly clickstream, and those from its own links measure interest in the subject."
)
_ATTENTION_PURPOSE = "How much was each work's article read, and when?"
_ROW_COLUMNS = {
    "article": Column("article"),
    "month": Column("month", "s"),
    "search_rank": Column("rank (from 0)", ".1f"),
    "snippet_chars": Column("snippet (chars)", COUNT_FORMAT),
    "has_ai_overview": Column("AI overview", ".0%"),
    "search_referrals": Column("from search", COUNT_FORMAT),
    "link_referrals": Column("from links", COUNT_FORMAT),
    "left_out": Column("left out"),
}


def build_referral_sections(results: Results) -> Iterator[Section]:
    """Yield the section on visits from search, if `results` has that analysis."""
    if (result := results.referrals) is None:
        return
    charts = []
    if any(evidence.design for evidence in result.evidence.values()):
        caption = "An interval that excludes zero is evidence of an effect."
        charts.append(
            Chart(
                "effects",
                "Effects, with 95% intervals",
                caption,
                partial(draw_referral_effects, result),
            )
        )
    if not result.used_rows.empty:
        caption = "One point per article and month, adjusted for the month."
        if result.evidence["rank"].design:
            caption += " The line has the estimated slope."
        draw = partial(draw_referrals_by_rank, result)
        charts.append(Chart("by-rank", "Visits by position", caption, draw))
    blocks: list[Block] = [
        TableBlock(referrals.build_evidence_table(result)),
        Text(referrals.MODEL, is_note=True),
        Charts(charts),
        *build_table_blocks("Each article and month", result.rows, _ROW_COLUMNS, is_collapsed=True),
        Heading("Limits"),
        Bullets(referrals.LIMITS),
    ]
    yield Section(
        "referrals", referrals.TITLE, result.findings(), blocks, purpose=_REFERRALS_PURPOSE
    )


def describe_referral_data(results: Results) -> Iterator[str]:
    """Yield the bullet point about the input of the referrals analysis."""
    if results.referrals is not None:
        yield f"{referrals.TITLE}. {referrals.describe_rows(results.referrals)}"


def build_attention_sections(results: Results) -> Iterator[Section]:
    """Yield the section on each work's views, if `results` has any."""
    if (result := results.attention) is None:
        return
    works = result.works
    blocks: list[Block] = []
    charts = []
    has_shares = works["search_share"].notna().any()
    if has_shares:
        caption = "One point per work: its share of the visits in the stored clickstream months."
        charts.append(
            Chart(
                "share", "Share of visits from search", caption, partial(draw_search_shares, result)
            )
        )
    # A study with sales has the figures of that analysis, so it gets the top works only.
    curve_count = min(len(works), _WORKS_PER_FIGURE if results.sales else _MAX_CURVE_COUNT)
    for start in range(0, curve_count, _WORKS_PER_FIGURE):
        selected = works.iloc[start : start + _WORKS_PER_FIGURE]
        title = f"Views a day, works {start + 1} to {start + len(selected)} of {len(works):,}"
        caption = "" if start else "Most viewed first, each scaled to its own peak."
        draw = partial(draw_view_curves, result, selected)
        charts.append(Chart(f"curves-{start // _WORKS_PER_FIGURE + 1}", title, caption, draw))
    blocks.append(Charts(charts))
    blocks += build_table_blocks(
        "Each work's views",
        works,
        attention.WORK_COLUMNS,
        is_collapsed=len(works) > _MAX_EXPANDED_ROWS,
    )
    if not has_shares:
        note = (
            "The share of visits from search needs a month of Wikipedia's clickstream: set "
            "clickstream = true in the study file and use `rankdrift run`, or use "
            "`rankdrift import clickstream`."
        )
        blocks.append(Text(note, is_note=True))
    elif results.referrals is None:
        note = (
            "The effect of rank on these visits needs searches: choose a search source in the "
            "study file, or use `rankdrift import serp`."
        )
        blocks.append(Text(note, is_note=True))
    yield Section("views", attention.TITLE, result.findings(), blocks, purpose=_ATTENTION_PURPOSE)


def describe_attention_data(results: Results) -> Iterator[str]:
    """Yield the bullet point about the daily views."""
    if results.attention is not None:
        day_count = len(results.attention.daily_views)
        yield f"{attention.TITLE}. {day_count:,} days are known in the works' weeks."
