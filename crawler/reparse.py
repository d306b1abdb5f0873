"""Apply the current parsers to stored responses, without network access."""

import multiprocessing
import os
import signal
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rankdrift.crawler.sources import PARSERS
from rankdrift.db.storage.bodies import DamagedBodyError
from rankdrift.db.storage.connection import begin_transaction, connect
from rankdrift.db.storage.observations import StoredObservation, list_observations, read_observation
from rankdrift.db.storage.records import Parse
from rankdrift.db.storage.writer import save_parse
from rankdrift.db.study.derived_state import update_derived_state

_BATCH_BYTES = 8_000_000
_OBSERVATION_OVERHEAD_BYTES = 10_000  # the fixed cost of reading an observation
_MIN_BATCHES_FOR_WORKERS = 8  # fewer finish before worker processes have started


class Change(NamedTuple):
    kind: str
    outcome_before: str
    outcome_after: str


@dataclass
class ReparseReport:
    read: int = 0
    pruned: int = 0
    damaged: int = 0
    changes: Counter[Change] = field(default_factory=Counter)
    examples: dict[Change, str] = field(default_factory=dict)
    """The subject of the first observation with each change."""


class _BatchResult(NamedTuple):
    read: int
    pruned: int
    damaged: int
    changed: list[tuple[StoredObservation, str, Parse]]


def reparse_database(
    database: Path, progress: Callable[[int, int], None] | None = None
) -> ReparseReport:
    """Append a parse wherever the result differs, then update the derived state.

    Args:
        database: The database file. Its snapshots are unaffected.
        progress: Called after each batch with the parsed count and the total count.

    Returns:
        The counts of parsed, pruned and damaged observations, and of each change.
    """
    with closing(connect(database)) as connection:
        stored = list_observations(connection, PARSERS)
        unpruned = [entry for entry in stored if not entry.is_pruned]
        report = ReparseReport(pruned=len(stored) - len(unpruned))
        with _parse_batches(database, _split_batches(unpruned)) as batches:
            for batch in batches:
                report.read += batch.read
                report.pruned += batch.pruned
                report.damaged += batch.damaged
                with begin_transaction(connection):
                    for entry, subject, parse in batch.changed:
                        version = PARSERS[entry.kind].version
                        save_parse(connection, entry.observation_id, parse, version)
                        change = Change(entry.kind, entry.outcome, parse.outcome)
                        report.changes[change] += 1
                        report.examples.setdefault(change, subject)
                if progress:
                    progress(report.read, len(unpruned))
        with begin_transaction(connection):
            update_derived_state(connection)
    return report


def _split_batches(entries: list[StoredObservation]) -> list[list[StoredObservation]]:
    batches: list[list[StoredObservation]] = []
    remaining_bytes = 0
    for entry in entries:
        if remaining_bytes <= 0:
            batches.append([])
            remaining_bytes = _BATCH_BYTES
        batches[-1].append(entry)
        remaining_bytes -= entry.size_bytes + _OBSERVATION_OVERHEAD_BYTES
    return batches


@contextmanager
def _parse_batches(
    database: Path, batches: list[list[StoredObservation]]
) -> Iterator[Iterator[_BatchResult]]:
    """Yield an iterator over the results of `batches`, in order."""
    parse = partial(_parse_batch, database)
    if len(batches) < _MIN_BATCHES_FOR_WORKERS:
        yield map(parse, batches)
        return
    # An open SQLite connection must not cross a fork.
    pool = ProcessPoolExecutor(
        mp_context=multiprocessing.get_context("spawn"), initializer=_initialize_worker
    )
    try:
        yield pool.map(parse, batches)
    finally:
        pool.shutdown(cancel_futures=True)


def _initialize_worker() -> None:
    """Leave SIGINT to the parent process, and exit when that ends, even by SIGKILL."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _parse_batch(database: Path, entries: list[StoredObservation]) -> _BatchResult:
    pruned, damaged, changed = 0, 0, []
    with closing(connect(database, read_only=True)) as connection:
        for entry in entries:
            try:
                observation = read_observation(connection, entry.observation_id)
            except DamagedBodyError:
                damaged += 1
                continue
            if observation is None:
                pruned += 1
            elif (
                parse := PARSERS[entry.kind].parse_observation(observation)
            ).compute_digest() != entry.digest:
                changed.append((entry, observation.subject, parse))
    return _BatchResult(len(entries) - pruned - damaged, pruned, damaged, changed)
