"""Parse a search from any source into one search row and its hits."""

from collections.abc import Collection
from itertools import count

from rankdrift.core.engines import infer_engine
from rankdrift.core.json_codec import encode_json
from rankdrift.core.urls import is_in_domain
from rankdrift.crawler.paging import get_page_step
from rankdrift.crawler.parsers.google import parse_page
from rankdrift.crawler.parsers.ranking import Ranking
from rankdrift.crawler.parsers.responses import ParseError, to_parse_error
from rankdrift.crawler.parsers.serp import ResultPage
from rankdrift.crawler.parsers.services import NO_ORGANIC_RESULTS
from rankdrift.crawler.sources import SOURCES, load_object
from rankdrift.db.storage.records import (
    CardRow,
    CorrectionRow,
    EngineRow,
    Fetch,
    HitRow,
    Observation,
    Parse,
    SearchRow,
)
from rankdrift.presentation.text import format_count

_SERVICE_READERS = {
    name: source.page_reader
    for name, source in SOURCES.items()
    if source.stage == "search" and source.page_reader
}
_UNCONFIRMED_EMPTY = "an empty page was not confirmed by a second request"
_UNCONFIRMED_CORRECTION = "a corrected query was not confirmed by a second request"


def get_repeat_step(page_number: int) -> str:
    return f"{get_page_step(page_number)} repeat"


def read_page(source: str, fetch: Fetch, queries: Collection[str] = ()) -> ResultPage:
    """Return the page in `fetch`. An error gives a failed page, so earlier pages are kept.

    If `queries` are given, a service's response for any other query is `failed`.
    """
    try:
        if source in _SERVICE_READERS:
            return load_object(_SERVICE_READERS[source])(fetch, queries)
        if fetch.error or fetch.body is None:
            raise ParseError(fetch.error or "no response")
        return parse_page(fetch.body, status=fetch.status, url=fetch.url, with_citations=True)
    except Exception as error:
        parse_error = to_parse_error(error)
        return ResultPage(parse_error.outcome, str(parse_error))


class SearchReader:
    """Builds a ranking from a search's responses, for the crawl and the parser alike."""

    def __init__(self, source: str, query: str, depth: int, *, is_saved: bool = False) -> None:
        self._is_saved = is_saved
        self._source = source
        self._query = query
        self.ranking = Ranking(depth)
        self.has_unconfirmed_correction = False

    def read_page(self, fetch: Fetch) -> ResultPage:
        queries = [self._query, *filter(None, [self.ranking.corrected_query])]
        return read_page(self._source, fetch, queries)

    def needs_repeat(self, fetch: Fetch, page: ResultPage) -> bool:
        """Return whether `page` is a service's HTTP 200 that one request does not establish."""
        if self._source not in _SERVICE_READERS or fetch.status != 200 or page.outcome == "blocked":
            return False
        is_new_correction = page.corrected_query not in (None, self.ranking.corrected_query)
        # A saved response cannot be repeated, so its correction is accepted.
        return (is_new_correction and not self._is_saved) or not _has_organic_results(page)

    def add_page(self, fetch: Fetch, page: ResultPage, repeat_fetch: Fetch | None) -> None:
        """Add `page`, as read from `fetch`, or the outcome of its repeat if it needs one."""
        if not self.needs_repeat(fetch, page):
            self.ranking.add(page)
            return
        repeat = self.read_page(repeat_fetch) if repeat_fetch else None
        if repeat and _has_organic_results(repeat):
            self.ranking.add(repeat)
        elif _has_organic_results(page):
            self.ranking.add(page)
            self.has_unconfirmed_correction = True
            if repeat and _is_error(repeat):
                self.ranking.error_page = repeat
        elif _is_error(last_page := repeat or page) or (repeat and not _is_error(page)):
            self.ranking.add(last_page)
        else:
            self.ranking.add(ResultPage("failed", _UNCONFIRMED_EMPTY))


def _has_organic_results(page: ResultPage) -> bool:
    return page.outcome == "ok" and page.detail != NO_ORGANIC_RESULTS


def _is_error(page: ResultPage) -> bool:
    return page.outcome in ("blocked", "failed")


def _is_identified(hit: HitRow, card: CardRow) -> bool:
    if hit.host is None:
        return card.site_name is not None
    return hit.article is not None or not is_in_domain(hit.host, "wikipedia.org")


def _read_ranking(observation: Observation) -> Ranking:
    responses = observation.get_responses()
    context = observation.context
    is_saved = observation.source == "saved" or context.get("is_saved", False)
    reader = SearchReader(
        observation.source, observation.subject, context["depth"], is_saved=is_saved
    )
    ranking = reader.ranking
    for page_number in count(1):
        fetch = responses.get(get_page_step(page_number))
        if fetch is None and page_number > 1:
            break
        fetch = fetch or Fetch("", observation.observed_at)
        reader.add_page(fetch, reader.read_page(fetch), responses.get(get_repeat_step(page_number)))
        if ranking.error_page:
            break
        if is_saved:
            # Every result that the user saved is kept, however deep.
            ranking.depth = max(ranking.depth, len(ranking.results))
        elif ranking.is_complete:
            break
    if reader.has_unconfirmed_correction and not ranking.error_page:
        ranking.error_page = ResultPage("failed", _UNCONFIRMED_CORRECTION)
    return ranking


def parse_search(observation: Observation) -> Parse:
    context, ranking = observation.context, _read_ranking(observation)
    hits = ranking.build_hits(observation.get_responses())
    first_page = ranking.pages[0] if ranking.pages else ResultPage("failed")
    row = SearchRow(
        0,
        observation.subject,
        context["language"],
        context["country"],
        context["device"],
        observation.source,
        observation.observed_at,
        ranking.depth,
        len(hits),
        ranking.miss_state,
        first_page.has_ai_overview,
        first_page.has_featured_snippet,
        first_page.has_wikipedia_panel,
    )
    cards = [
        CardRow(0, hit.rank, result.display_url, result.site_name)
        for hit, result in zip(hits, ranking.results, strict=False)
        if hit.url is None
    ]
    corrections = [CorrectionRow(0, ranking.corrected_query)] if ranking.corrected_query else []
    unidentified_count = sum(not _is_identified(hits[card.rank], card) for card in cards)
    detail = f"{format_count(unidentified_count, 'result')} could not be identified"
    source = SOURCES.get(observation.source)  # saved pages have no entry
    engine = (source and source.engine) or infer_engine(row.source)
    optional_rows: dict[str, list[tuple[object, ...]]] = {}
    if (location := context.get("location", "")) or engine != infer_engine(row.source):
        optional_rows["engine_rows"] = [EngineRow(0, engine, location)]
    if sources := [(citation.host, citation.url) for citation in first_page.citations]:
        optional_rows["citation_rows"] = [(0, encode_json(sources).decode())]
    return Parse(
        ranking.outcome,
        {
            "search_rows": [row],
            "hit_rows": hits,
            "card_rows": cards,
            "correction_rows": corrections,
            **optional_rows,
        },
        ranking.error_page.detail if ranking.error_page else detail if unidentified_count else None,
    )
