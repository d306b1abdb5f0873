"""`crawl --dry-run`: estimate the number of requests without sending any."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from rankdrift.core import clock
from rankdrift.crawler.planning.plan import Lookahead, Plan, RequestCounts, Shard
from rankdrift.crawler.planning.searches import describe_skipped_searches, list_unsearched_titles
from rankdrift.crawler.sources import Source, load_object
from rankdrift.crawler.stages import list_active_sources
from rankdrift.db.storage.dry_run import open_dry_run
from rankdrift.db.study.model import Study
from rankdrift.presentation.text import format_table


@dataclass(frozen=True)
class Estimate:
    counts: dict[str, RequestCounts]
    """By source name."""
    notes: tuple[str, ...] = ()
    skipped_searches: str | None = None
    """A notice that precedes the counts."""

    def format_summary(self) -> str:
        return "\n".join(filter(None, [self.skipped_searches, self._format_counts()]))

    def _format_counts(self) -> str:
        if not any(counts.minimum for counts in self.counts.values()):
            return "Nothing is due: a crawl would make 0 requests."
        rows = [
            (name, f"{minimum:,}", f"{likely:,}", "open" if maximum is None else f"{maximum:,}")
            for name, (minimum, likely, maximum) in self.counts.items()
        ]
        lines = [
            "Requests that a crawl would make (none was made):",
            format_table(("source", "at least", "likely", "at most"), rows, "lrrr"),
            "Likely: pages are full, and each work's article is on the first.",
            "Retries, repeats of doubtful results and requests for /goto links come on top.",
        ]
        if any(counts.maximum is None for counts in self.counts.values()):
            lines.append("Open: each redirect that Wikipedia lists for an article takes one more.")
        return "\n".join([*lines, *self.notes])


def estimate_requests(
    study: Study,
    database: Path,
    shard: Shard = Shard(),  # noqa: B008 (it is frozen)
    only: Collection[str] = (),
    retry_permanent: bool = False,
) -> Estimate:
    """Estimate the requests of a crawl. No API key or browser is required.

    Args:
        study: The study to crawl.
        database: The database file, which is neither changed nor created.
        shard: The shard of works and queries to include.
        only: The stages to include. Empty means all.
        retry_permanent: Whether to include chart weeks that had expired.

    Returns:
        The request counts of each active source.
    """
    sources = list_active_sources(study, only)
    for source in sources:
        if source.study_check:
            load_object(source.study_check)(study)
    with open_dry_run(database, study) as connection:
        plan = Plan(connection, study, clock.get_utc_date(), shard, retry_permanent)
        lookahead = _build_lookahead(plan, {source.stage for source in sources})
        counts = {
            source.name: load_object(source.estimator)(source, plan, lookahead)
            for source in sources
        }
        notes = tuple(
            load_object(source.estimate_note)(plan, counts[source.name])
            for source in sources
            if source.estimate_note and counts[source.name].likely
        )
        skipped_searches = describe_skipped_searches(plan) if "search" in lookahead.stages else None
        return Estimate(counts, notes, skipped_searches)


def estimate_job_requests(source: Source, plan: Plan, lookahead: Lookahead) -> RequestCounts:
    """The default estimator: one request for each due job."""
    job_count = len(load_object(source.planner)(plan))
    return RequestCounts(job_count, job_count, job_count)


def _build_lookahead(plan: Plan, stages: set[str]) -> Lookahead:
    titles = set(list_unsearched_titles(plan)) if "search" in stages else set()
    undecided_count = sum(
        title in titles or work["state"] == "pending" for title, work in plan.read_works().items()
    )
    return Lookahead(stages, len(titles), undecided_count if "wikipedia" in stages else 0)
