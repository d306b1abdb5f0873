"""`rankdrift crawl`."""

from collections import defaultdict
from collections.abc import Collection
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from rankdrift.commands.options import DEFAULT_DB, DEFAULT_STUDY, Db, StudyFile
from rankdrift.crawler.sources import STAGES
from rankdrift.presentation.text import format_count
from rankdrift.terminal import print_notice, print_output, show_progress
lazy from rankdrift.crawler.planning.estimate import estimate_requests
lazy from rankdrift.crawler.planning.plan import Shard
lazy from rankdrift.crawler.planning.searches import describe_skipped_searches
lazy from rankdrift.crawler.process import crawl_study
lazy from rankdrift.crawler.session import CrawlOptions, SourceStats, open_session
lazy from rankdrift.crawler.stages import load_crawl_study

_MAX_SUBJECTS_PER_ERROR = 3


Stage = StrEnum("Stage", {name: name for name in STAGES})  # type: ignore[misc]

ShardOption = Annotated[
    str, typer.Option("--shard", metavar="I/N", help="Take only this machine's share of the works.")
]
Attended = Annotated[
    bool,
    typer.Option(
        "--attended", help="Search in a visible window, and wait while you deal with a challenge."
    ),
]


def run_crawl(
    study: StudyFile = DEFAULT_STUDY,
    db: Db = DEFAULT_DB,
    only: Annotated[
        list[Stage] | None,
        typer.Option(metavar="|".join(STAGES), help="Collect only this. Repeatable."),
    ] = None,
    shard: ShardOption = "1/1",
    attended: Attended = False,
    retry_permanent: Annotated[
        bool, typer.Option("--retry-permanent", help="Ask again for chart weeks that had expired.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say how many requests it would take, and make none.")
    ] = False,
) -> None:
    """Collect what is due: chart weeks, searches, Wikipedia titles, pageviews and referrals."""
    if dry_run:
        estimate = estimate_requests(
            load_crawl_study(study), db, Shard.parse(shard), only or (), retry_permanent
        )
        print_output(estimate.format_summary())
    elif not crawl_and_summarize(
        study, db, only or (), shard=shard, attended=attended, retry_permanent=retry_permanent
    ):
        raise typer.Exit(1)


def crawl_and_summarize(
    study_path: Path,
    database: Path,
    only: Collection[str] = (),
    *,
    shard: str = "1/1",
    attended: bool = False,
    retry_permanent: bool = False,
    stop_reasons: dict[str, str | None] | None = None,
) -> bool:
    """Crawl the due jobs, and print the outcomes of each source.

    Args:
        study_path: The study file.
        database: The database file.
        only: The stages to crawl. Empty means all.
        shard: The shard, as "I/N".
        attended: Whether to open a browser window and wait at challenges.
        retry_permanent: Whether to request chart weeks that had expired.
        stop_reasons: Receives, for each crawled source, why it was stopped early, or None.

    Returns:
        True if no observation was blocked or failed.
    """
    study = load_crawl_study(study_path)
    options = CrawlOptions(Shard.parse(shard), attended, retry_permanent, show_progress)
    with open_session(study, database, options) as session:
        has_search_stage = study.search.source != "none" and (not only or "search" in only)
        if has_search_stage and (notice := describe_skipped_searches(session.plan)):
            print_notice(notice)
        try:
            crawl_study(session, only)
        except KeyboardInterrupt:
            print_notice(
                "Interrupted. What was collected is kept, and the next run goes on from there."
            )
            raise
        finally:
            for source, stats in session.source_stats.items():
                _print_source_stats(source, stats)
                if stop_reasons is not None:
                    stop_reasons[source] = stats.stop_reason
    if not session.source_stats:
        print_notice("Nothing is due.")
    elif session.has_failed:
        print_notice("The next run tries again. `rankdrift status` shows what is missing.")
    return not session.has_failed


def _print_source_stats(source: str, stats: SourceStats) -> None:
    counts = ", ".join(f"{count:,} {outcome}" for outcome, count in stats.outcomes.most_common())
    print_notice(f"{source}: {counts or 'nothing collected'}")
    subjects: dict[str, list[str]] = defaultdict(list)
    for subject, detail in stats.errors:
        if subject not in subjects[detail]:
            subjects[detail].append(subject)
    for detail, names in subjects.items():
        omitted_count = len(names) - _MAX_SUBJECTS_PER_ERROR
        suffix = f" and {format_count(omitted_count, 'other')}" if omitted_count > 0 else ""
        print_notice(f"  {', '.join(names[:_MAX_SUBJECTS_PER_ERROR])}{suffix}: {detail}")
    if stats.stop_reason:
        print_notice(f"  Stopped: {stats.stop_reason}")
