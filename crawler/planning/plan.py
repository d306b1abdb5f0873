"""The inputs and outputs of planners and estimators."""

import re
import sqlite3
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, NamedTuple, Self
from zlib import crc32

from rankdrift.db.storage.decisions import read_decisions
from rankdrift.db.study.model import Study
from rankdrift.db.study.weeks import is_search_day_usable
from rankdrift.errors import InputError


class Job(NamedTuple):
    """An observation to make. `context` is stored, and is the parser's only request context."""

    kind: str
    subject: str
    context: dict[str, Any]


class RequestCounts(NamedTuple):
    minimum: int
    likely: int
    maximum: int | None
    """None if it depends on redirects that have not been looked up."""


class Lookahead(NamedTuple):
    """Work that becomes due during a crawl, for estimates."""

    stages: set[str]
    unsearched_count: int
    """The number of works whose title will be searched."""
    undecided_count: int
    """The number of works whose article the crawl may find or change."""


@dataclass(frozen=True)
class Shard:
    number: int = 1
    count: int = 1

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"(\d+)/(\d+)", text.strip())
        if match is None or not 1 <= int(match[1]) <= int(match[2]):
            raise InputError(
                f"Invalid shard {text!r}; expected I/N with I from 1 to N, such as 1/2."
            )
        return cls(int(match[1]), int(match[2]))

    def has_member(self, name: str) -> bool:
        """Assignment is by hash, so adding a work moves no other work to another shard."""
        return crc32(name.encode()) % self.count == self.number - 1


@dataclass(frozen=True)
class Plan:
    connection: sqlite3.Connection
    study: Study
    today: date
    shard: Shard = Shard()
    retry_permanent: bool = False

    def read_works(self) -> dict[str, dict[str, Any]]:
        """Return the work decisions of this shard by title, except excluded and duplicate ones."""
        duplicates = read_decisions(self.connection, "duplicate")
        return {
            title: work
            for title, work in read_decisions(self.connection, "work").items()
            if not work["excluded"] and title not in duplicates and self.shard.has_member(title)
        }

    def read_windows(self) -> dict[str, tuple[date, date]]:
        """Return the first and last day of each work's weeks, by title."""
        return {
            title: (date.fromisoformat(volume["first_day"]), date.fromisoformat(volume["last_day"]))
            for title, volume in read_decisions(self.connection, "volume").items()
        }

    def list_unsearchable_works(self) -> list[str]:
        """Return the works for which no analysis would use a search that is made today."""
        if self.study.clickstream:
            return []  # `referrals` uses searches of any date
        windows, max_gap = self.read_windows(), self.study.max_search_gap
        return [
            title
            for title in self.read_works()
            if title in windows and not is_search_day_usable(self.today, *windows[title], max_gap)
        ]

    def read_searchable_works(self) -> dict[str, dict[str, Any]]:
        """Return the result of `read_works` without `list_unsearchable_works`."""
        unsearchable = set(self.list_unsearchable_works())
        return {
            title: work for title, work in self.read_works().items() if title not in unsearchable
        }

    @property
    def period_start(self) -> date:
        """The first day of this search period. With calendar periods, a late run skips none."""
        if self.study.search.every == "month":
            return self.today.replace(day=1)
        if self.study.search.every == "week":
            return self.today - timedelta(self.today.weekday())
        return self.today
