"""The state that all spiders of one crawl share: the database, attempted jobs and outcomes."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from rankdrift.core import clock
from rankdrift.crawler.planning.plan import Job, Plan, Shard
from rankdrift.crawler.sources import PARSERS, Source, load_object
from rankdrift.db.queries.crawl_history import get_last_attempt_time
from rankdrift.db.storage.connection import begin_transaction, connect
from rankdrift.db.storage.lock import acquire_crawl_lock
from rankdrift.db.storage.records import Observation, Parse
from rankdrift.db.storage.writer import save_crawl, save_observation, save_parse, to_json
from rankdrift.db.study.derived_state import update_article_decisions, update_derived_state
from rankdrift.db.study.model import Study
from rankdrift.db.study.settings import save_study
from rankdrift.errors import StorageError

# Observations within this interval share a commit, so a crash loses at most this much work.
_COMMIT_INTERVAL_SECONDS = 0.25
_KINDS_WITH_TITLES = ("search", "article", "proposals")

ProgressFactory = Callable[[str], AbstractContextManager[Callable[[int, int], None]]]


@dataclass(frozen=True)
class CrawlOptions:
    shard: Shard = field(default_factory=Shard)
    attended: bool = False
    retry_permanent: bool = False
    open_progress: ProgressFactory = lambda label: nullcontext(lambda done, total: None)


@dataclass
class SourceStats:
    """The results of one source, across all its spiders in a crawl."""

    outcomes: Counter[str] = field(default_factory=Counter)
    errors: list[tuple[str, str]] = field(default_factory=list)
    """The subject and detail of each blocked or failed observation."""
    stop_reason: str | None = None
    """Why the source was stopped with jobs remaining."""
    last_request_time: float | None = None


class Session:
    def __init__(self, plan: Plan, options: CrawlOptions) -> None:
        self.plan = plan
        self.study = plan.study
        self.options = options
        self.source_stats: dict[str, SourceStats] = defaultdict(SourceStats)
        self.error: Exception | None = None
        """The exception that ended the crawl, such as a full disk. Scrapy would only log it."""
        self._attempted_jobs: set[str] = set()
        self._crawl_ids: dict[str, int] = {}
        self._uncommitted: list[tuple[Observation, Parse]] = []
        self._last_commit_time = 0.0
        self._has_new_titles = False

    @property
    def has_failed(self) -> bool:
        return self.error is not None or any(
            stats.errors or stats.stop_reason for stats in self.source_stats.values()
        )

    def plan_jobs(self, source: Source) -> list[Job]:
        """Return the due jobs of `source` that this crawl has not attempted.

        The least recently attempted come first, so that a failing job cannot starve the others.
        """
        self.commit_observations()
        connection = self.plan.connection
        if self._has_new_titles:
            with begin_transaction(connection):
                update_article_decisions(connection)
            self._has_new_titles = False
        due_jobs = load_object(source.planner)(self.plan)
        jobs = [job for job in due_jobs if to_json(list(job)) not in self._attempted_jobs]
        return sorted(
            jobs, key=lambda job: get_last_attempt_time(connection, job.kind, job.subject)
        )

    def start_job(self, job: Job, source: Source) -> Observation:
        """Mark `job` as attempted, and return its empty observation."""
        self._attempted_jobs.add(to_json(list(job)))
        timestamp = clock.get_timestamp()
        return Observation(job.kind, source.name, job.subject, dict(job.context), timestamp)

    def add_observation(self, observation: Observation, parse: Parse) -> None:
        """Queue a complete observation, and commit the queue if the commit interval has passed."""
        self._uncommitted.append((observation, parse))
        self._has_new_titles |= observation.kind in _KINDS_WITH_TITLES
        stats = self.source_stats[observation.source]
        stats.outcomes[parse.outcome] += 1
        if parse.outcome in ("blocked", "failed"):
            stats.errors.append((observation.subject, parse.detail or parse.outcome))
        if time.monotonic() - self._last_commit_time >= _COMMIT_INTERVAL_SECONDS:
            self.commit_observations()

    def commit_observations(self) -> None:
        """Write the queued observations and their parses in one transaction."""
        if not self._uncommitted:
            return
        batch, self._uncommitted = self._uncommitted, []
        with begin_transaction(self.plan.connection) as connection:
            for observation, parse in batch:
                if observation.source not in self._crawl_ids:
                    self._crawl_ids[observation.source] = save_crawl(connection, observation.source)
                crawl_id = self._crawl_ids[observation.source]
                observation_id = save_observation(connection, observation, crawl_id=crawl_id)
                save_parse(connection, observation_id, parse, PARSERS[observation.kind].version)
        self._last_commit_time = time.monotonic()

    def update_derived_state(self) -> None:
        """Commit the queue, and recompute the decisions and weeks that depend on it."""
        self.commit_observations()
        with begin_transaction(self.plan.connection) as connection:
            update_derived_state(connection)
        self._has_new_titles = False


@contextmanager
def open_session(study: Study, database: Path, options: CrawlOptions) -> Iterator[Session]:
    """Lock the database and store the study. On exit, even an interrupt, update derived state.

    Args:
        study: The study to crawl.
        database: The database file, which is created if it is missing.
        options: The shard and other options of this crawl.

    Yields:
        The session.
    """
    with acquire_crawl_lock(database), closing(connect(database, create=True)) as connection:
        plan = Plan(connection, study, clock.get_utc_date(), options.shard, options.retry_permanent)
        with begin_transaction(connection):
            save_study(connection, study)
            update_derived_state(connection)
        session = Session(plan, options)
        try:
            yield session
        finally:
            if not isinstance(session.error, StorageError):
                session.update_derived_state()
