"""Decide which request a search makes next. No network, clock or database."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rankdrift.crawler.paging import get_max_page_count, get_page_step
from rankdrift.crawler.parsers.goto_links import get_link_step, is_link_refused, resolve_link
from rankdrift.crawler.parsers.ranking import Ranking, build_hit
from rankdrift.crawler.parsers.search import SearchReader, get_repeat_step
from rankdrift.crawler.sources import SOURCES
from rankdrift.db.storage.records import Fetch, HitRow, Observation

LINKS_REFUSED = "Google refused to say where its /goto links lead"
LINK_DELAY_SECONDS = 2

_MAX_CONSECUTIVE_ERRORS = 3

Goal = list[str]
"""The titles of one article, any of which ends the search. With none, any article does."""


class PageRequest(NamedTuple):
    number: int
    step: str
    bypass_cache: bool


class LinkRequest(NamedTuple):
    goto: str
    step: str


@dataclass
class LinkCircuitBreaker:
    """Stops link requests at Google's first refusal, or after consecutive connection errors."""

    is_refused: bool = False
    error_count: int = 0

    @property
    def is_open(self) -> bool:
        return self.is_refused or self.error_count >= _MAX_CONSECUTIVE_ERRORS

    def record_response(self, fetch: Fetch) -> None:
        self.error_count = self.error_count + 1 if fetch.error else 0
        self.is_refused |= is_link_refused(fetch)


def is_goal_met(goal: Goal, articles: Collection[str]) -> bool:
    return any(not goal or article in goal for article in articles)


@dataclass(frozen=True)
class LinkPolicy:
    """Which results a search needs to identify."""

    wikipedia_host: str
    goals: Sequence[Goal | None]
    """One for each work with this query; None if its article is undecided."""
    is_tracked: bool = False
    """A tracked query needs every result's host."""

    def is_needed(self, hit: HitRow, site_name: str | None, preceding: Sequence[HitRow]) -> bool:
        """Return whether the URL of `hit` could change a rank, given the `preceding` hits."""
        if hit.url is not None:
            return False
        if hit.host is None and self.is_tracked:
            return True
        articles = self.get_articles(preceding)
        if all(goal is not None and is_goal_met(goal, articles) for goal in self.goals):
            return False
        if hit.host is None:
            return site_name is None
        return hit.host == self.wikipedia_host and hit.article is None

    def get_articles(self, hits: Sequence[HitRow]) -> list[str]:
        return [hit.article for hit in hits if hit.article and hit.host == self.wikipedia_host]


class SearchPlanner:
    """The requests of one search. Add each response to `observation` before taking the next."""

    def __init__(
        self, observation: Observation, wikipedia_host: str, breaker: LinkCircuitBreaker
    ) -> None:
        self._observation = observation
        self._breaker = breaker
        context = observation.context
        self._policy = LinkPolicy(wikipedia_host, context["work_goals"], context["is_tracked"])
        self._reader = SearchReader(observation.source, observation.subject, context["depth"])
        self.unresolved_count = 0
        """The number of needed links that are unresolved."""

    def iter_requests(self) -> Iterator[PageRequest | LinkRequest]:
        ranking, hits = self._reader.ranking, list[HitRow]()
        page_limit = SOURCES[self._observation.source].max_page_count
        for number in range(1, (page_limit or get_max_page_count(ranking.depth)) + 1):
            yield from self._request_page(number)
            yield from self._request_links(ranking, hits)
            goals, articles = self._observation.context["until"], self._policy.get_articles(hits)
            are_goals_met = goals and all(is_goal_met(goal, articles) for goal in goals)
            if ranking.error_page or ranking.is_complete or are_goals_met:
                break

    def _request_page(self, number: int) -> Iterator[PageRequest]:
        step, repeat_step = get_page_step(number), get_repeat_step(number)
        yield PageRequest(number, step, self._observation.context["is_repeat"])
        fetch = self._observation.get_responses()[step]
        page = self._reader.read_page(fetch)
        if self._reader.needs_repeat(fetch, page):
            yield PageRequest(number, repeat_step, bypass_cache=True)
        self._reader.add_page(fetch, page, self._observation.get_responses().get(repeat_step))

    def _request_links(self, ranking: Ranking, hits: list[HitRow]) -> Iterator[LinkRequest]:
        """Append the results after `hits` to it, resolving the needed links in rank order."""
        for result in ranking.results[len(hits) : ranking.depth]:
            hit = build_hit(len(hits), result, self._observation.get_responses())
            if result.goto and self._policy.is_needed(hit, result.site_name, hits):
                yield from iter_link_requests(result.goto, self._observation.fetches, self._breaker)
                hit = build_hit(len(hits), result, self._observation.get_responses())
                self.unresolved_count += hit.url is None
            hits.append(hit)


def iter_link_requests(
    goto: str, fetches: Sequence[Fetch], breaker: LinkCircuitBreaker
) -> Iterator[LinkRequest]:
    """Yield the requests that resolve `goto`. Append each response to `fetches` before the next."""
    while not breaker.is_open:
        pending_goto = resolve_link(goto, {fetch.step: fetch for fetch in fetches}).pending_goto
        if pending_goto is None:
            return
        yield LinkRequest(pending_goto, get_link_step(pending_goto))
        breaker.record_response(fetches[-1])
