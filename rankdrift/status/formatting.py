"""Format a status as text."""

import json
from collections import Counter
from collections.abc import Iterator

from rankdrift.db.study.coverage import WorkCoverage
from rankdrift.db.study.titles import is_weak_query
from rankdrift.presentation.coverage import describe_duplicate
from rankdrift.presentation.text import format_count, format_table
from rankdrift.status.next_steps import iter_next_steps
from rankdrift.status.state import Status
from rankdrift.status.weeks import describe_missing_weeks

_MAX_PROBLEMS = 10
_MAX_LISTED_WORKS = 50
_SUMMARY_ITEM_COUNT = 5


def format_status(status: Status, *, show_details: bool = False) -> str:
    """Format a status for the terminal.

    Args:
        status: The result of `read_status`.
        show_details: Whether to list every work of a large study, instead of a summary.

    Returns:
        The non-empty sections, separated by blank lines.
    """
    is_summary = len(status.works) > _MAX_LISTED_WORKS and not show_details

    def join_items(items: list[str], separator: str = "\n") -> str:
        if is_summary and len(items) > _SUMMARY_ITEM_COUNT:
            omitted_count = len(items) - _SUMMARY_ITEM_COUNT
            items = [*items[:_SUMMARY_ITEM_COUNT], f"… and {omitted_count:,} more (--details)"]
        return separator.join(items)

    sections = {
        "Notices": "\n".join(f"- {notice}" for notice in status.notices),
        "Works (`rankdrift status --details` lists each one)": _summarize_works(status.works)
        if is_summary
        else "",
        "Works (a search rank counts from 0)": "" if is_summary else _format_works_table(status),
        "Duplicate works (to study one instead, exclude the other)": join_items(
            [f"{work.work}: {describe_duplicate(work)}" for work in status.works if work.same_as]
        ),
        "Weeks left out of the paper's tables": join_items(_count_missing_weeks(status.works))
        if is_summary
        else "\n".join(
            f"{work.work}: {describe_missing_weeks(work)}"
            for work in status.works
            if work.weeks_missing
        ),
        "To resolve in study.toml": join_items(
            [ambiguity for work in status.works for ambiguity in _iter_ambiguities(work)], "\n\n"
        ),
        "Sources": "\n".join(_iter_source_lines(status)),
        "Queries that Google corrected (ranks are for the correction)": join_items(
            [
                f"{query} → {corrected_query} (last on {observed_at[:10]})"
                for query, corrected_query, observed_at in status.corrections
            ]
        ),
        "Also stored": "\n".join(_iter_inventory_lines(status)),
        "Searches still needed (save each page, then `rankdrift import serp`)": join_items(
            [f"{link.work}: {link.url}" for link in status.search_links]
        ),
        "Next": "\n".join(f"- {step}" for step in iter_next_steps(status)),
    }
    return "\n\n".join(f"{title}\n{text}" for title, text in sections.items() if text)


def _summarize_works(all_works: list[WorkCoverage]) -> str:
    works = [work for work in all_works if not work.excluded]
    duplicate_count = sum(work.same_as is not None for work in all_works)
    counts = {
        "works": Counter(
            studied=len(works),
            duplicate=duplicate_count,
            excluded=len(all_works) - len(works) - duplicate_count,
        ),
        "articles": Counter(str(work.article_state) for work in works),
        "books": Counter(str(work.volume_state) for work in works),
        "searches": Counter(work.search_state or "missing" for work in works),
    }
    lines = [
        f"{name}: {', '.join(f'{count:,} {state}' for state, count in (+states).most_common())}"
        for name, states in counts.items()
        if states
    ]
    lines.append(
        f"weeks: {sum(work.weeks_with_sales for work in works):,} with sales, "
        f"{sum(work.weeks_with_views for work in works):,} with views, "
        f"{sum(work.weeks_used for work in works):,} used"
    )
    return "\n".join(lines)


def _count_missing_weeks(works: list[WorkCoverage]) -> list[str]:
    """Return one line per reason, most frequent first."""
    week_counts: Counter[str] = Counter()
    work_counts: Counter[str] = Counter()
    for work in works:
        for reason, weeks in work.weeks_missing:
            week_counts[reason] += len(weeks)
            work_counts[reason] += 1
    return [
        f"{format_count(count, 'week')} of {format_count(work_counts[reason], 'work')}: {reason}"
        for reason, count in week_counts.most_common()
    ]


def _format_works_table(status: Status) -> str:
    if not status.works:
        return ""
    headers = ("work", "article", "query", "volume", "rank", "sales", "views", "used")
    rows = [
        (work.work, "(duplicate)" if work.same_as else "(excluded)", *[None] * 6)
        if work.excluded
        else (
            work.work,
            work.article or f"({work.article_state})",
            work.query,
            work.volume or f"({work.volume_state})",
            work.search_rank if work.search_state == "ranked" else work.search_state,
            work.weeks_with_sales,
            work.weeks_with_views,
            work.weeks_used,
        )
        for work in status.works
    ]
    key = f"sales, views and used count weeks, of {status.study.weeks} for each work."
    return f"{format_table(headers, rows, 'llllrrrr')}\n{key}"


def _iter_source_lines(status: Status) -> Iterator[str]:
    if not status.sources:
        return
    headers = ("source", "state", "last crawl", "last success", "attempts", "failed", "expired")
    rows = [
        (
            source.source,
            source.state,
            source.last_crawl,
            source.last_success,
            source.observations,
            len(source.problems),
            source.given_up,
        )
        for source in status.sources
    ]
    yield format_table(headers, rows, "llllrrr")
    for source in status.sources:
        if source.has_collapsed:
            ratio = (source.latest_yield or 0) / (source.usual_yield or 1)
            yield (
                f"{source.source}: its yield has collapsed, to {ratio:.0%} of the usual. "
                "The site may have changed."
            )
        for problem in source.problems[:_MAX_PROBLEMS]:
            yield f"{source.source}: {problem.subject}: {problem.outcome}: {problem.detail}"
        if len(source.problems) > _MAX_PROBLEMS:
            yield f"{source.source}: the rest are in --json and in the crawl_log view."


def _iter_inventory_lines(status: Status) -> Iterator[str]:
    for name, rows in status.inventory["panels"].items():
        yield f"panel {name}: {format_count(rows, 'row')}"
    for target, queries in status.inventory["tracked_queries"].items():
        yield f"{format_count(queries, 'query', 'queries')} tracked for {target}"
    for kind, file_count in status.inventory["imports"].items():
        yield f"{format_count(file_count, 'import')} of {kind}"


def _format_toml(key: str, value: str) -> str:
    return f"{key} = {json.dumps(value, ensure_ascii=False)}"


def _iter_ambiguities(work: WorkCoverage) -> Iterator[str]:
    """Yield each ambiguity of `work`, with the study.toml lines that would resolve it."""
    instruction = f"Under [[works]] with {_format_toml('title', work.work)}, add"
    if work.article_state == "doubtful":
        lines = [_format_toml("article", name) for name in work.article_candidates or ["…"]]
        yield "\n  ".join([f"Which article? {work.article_doubt}. {instruction} one of:", *lines])
    if work.volume_state == "doubtful":
        lines = [
            f"{_format_toml('isbn', isbn)}  # {title}" if isbn else _format_toml("volume", title)
            for title, isbn in work.volume_candidates
        ]
        choice = "one of (a list adds up editions)" if lines[1:] else "this if it is right"
        yield "\n  ".join([f"Which book? {work.volume_doubt}. {instruction} {choice}:", *lines])
    elif work.volume_state == "unmatched" and work.volume_doubt:
        yield f"{work.work}: {work.volume_doubt}."
    if work.query and is_weak_query(work.query):
        yield (
            f"The query {work.query!r} is too short or general to stand for one work. "
            f"{instruction}:\n  {_format_toml('query', '…')}"
        )
    if work.article_created_on and work.article_created_on > work.start:
        yield (
            f"{work.article} was created on {work.article_created_on}, after the work began, and "
            f"may be split from the book's article. {instruction}:\n"
            f"  {_format_toml('article', '…')}"
        )
