"""Derive the recommended next steps from a status."""

from collections.abc import Iterator

from rankdrift.crawler.sources import load_object
from rankdrift.db.study.coverage import VIEWS_UNKNOWN
from rankdrift.presentation.text import format_count
lazy from rankdrift.status.state import Status


def iter_next_steps(status: Status) -> Iterator[str]:
    works = [work for work in status.works if not work.excluded]
    if (
        any(work.article_state == "pending" for work in works)
        or any(VIEWS_UNKNOWN in reason for work in works for reason, _ in work.weeks_missing)
        or any(source.problems for source in status.sources)
    ):
        yield "`rankdrift run` fetches what is missing, and retries what failed."
    if doubtful_count := sum(
        "doubtful" in (work.article_state, work.volume_state) for work in works
    ):
        count = format_count(doubtful_count, "doubtful work")
        yield f"Settle {count} in study.toml, then run again."
    yield from _describe_unused_searches(status)
    if status.works_needing_resolution:
        yield (
            f"A saved result for {_format_titles(status.works_needing_resolution)} could not be "
            "identified from its card. Run `rankdrift import serp --resolve-links` on its page."
        )
    if works and status.study.clickstream:
        yield "`rankdrift referrals` tests whether rank changes visits from search, without sales."
    if works and status.study.chart.source == "none" and "sales" not in status.inventory["imports"]:
        yield (
            "No work has any sales, which only `regress` and `predict` need. To add them, use "
            "`rankdrift import sales`, or choose a source under [chart] in study.toml."
        )
    elif works and not any(work.weeks_with_sales for work in works):
        yield (
            "No work has any sales: none is on a chart that was collected, or in an imported "
            "file. A top 30 rarely holds an old first volume, so bring sales of your own with "
            "`rankdrift import sales`. If a book goes by another name, give its series or "
            "isbn in study.toml."
        )
    for source in status.active_sources:
        if source.next_steps:
            yield from load_object(source.next_steps)(status.study, works)
    if any(work.weeks_used for work in works) or status.inventory["panels"]:
        yield "`rankdrift regress` prints the tables, and `rankdrift report` draws them."
    if status.inventory["tracked_queries"] or "ranks" in status.inventory["imports"]:
        yield "`rankdrift drift` shows ranks over time."
    if "clicks" in status.inventory["imports"]:
        yield "`rankdrift graph` evaluates the click log."
    if not status.works and not any(status.inventory.values()):
        yield (
            "List works in study.toml and use `rankdrift run`, or `rankdrift import` a file. "
            "`rankdrift discover` writes such a list."
        )


def _describe_unused_searches(status: Status) -> Iterator[str]:
    search = status.study.search
    study_setting = (status.study.language, status.study.country, search.device, search.location)
    unranked = {work.work for work in status.works if work.article and not work.search_state}
    works_by_setting: dict[tuple[str, ...], list[str]] = {}
    out_of_range_works = set()
    for work, setting, is_imported in status.query_settings:
        if all(
            value in ("", study_value)
            for value, study_value in zip(setting, study_setting, strict=True)
        ):
            out_of_range_works |= {work} & unranked
        elif is_imported or work in unranked:
            works_by_setting.setdefault(setting, []).append(work)
    for other_setting, works in works_by_setting.items():
        has_location = bool(other_setting[-1])
        names = "country, device and location" if has_location else "country and device"
        stored, expected = (
            ", ".join(part or "unstated" for part in setting[: 3 + has_location])
            for setting in (other_setting, study_setting)
        )
        yield (
            f"Searches for {_format_titles(works)} are stored but not used: their language, "
            f"{names} are {stored}, and the study's are {expected}. "
            "Search again, or change study.toml."
        )
    if out_of_range_works:
        yield (
            f"Searches for {_format_titles(sorted(out_of_range_works))} are stored but not used: "
            f"they were made over {status.study.max_search_gap} months from the work's weeks. "
            "To use them all the same, raise max_search_gap in study.toml."
        )


def _format_titles(works: list[str]) -> str:
    return works[0] + (f" and {format_count(len(works) - 1, 'other work')}" if works[1:] else "")
