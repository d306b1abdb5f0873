"""Wikipedia titles: redirects, disambiguation pages, first revisions, moves and title search."""

import re
from collections.abc import Generator, Iterator
from functools import cached_property
from urllib.parse import urlencode

from scrapy import Request

from rankdrift.core.text import normalize_text
from rankdrift.crawler.parsers.wikipedia import find_page, is_disambiguation, read_api_response
from rankdrift.crawler.parsers.wikipedia_moves import (
    list_possible_former_titles,
    read_edit_summaries,
)
from rankdrift.crawler.planning.moves import MAX_FORMER_TITLES, MAX_HISTORY_PAGES
from rankdrift.crawler.planning.plan import Job
from rankdrift.crawler.spiders.site import SiteSpider
from rankdrift.db.storage.records import Fetch

_MAX_REDIRECT_PAGES = 20  # of 500 redirects each
_TRANSIENT_ERROR = re.compile(rb'"code":\s*"(?:maxlag|ratelimited|readonly|internal_api_error)')
_SEARCH_OPERATORS = re.compile(r'["*?~\\]|(?<!\S)[-!]+|(?<!\S)([a-z-]+):')


class WikipediaSpider(SiteSpider):
    name = "wikipedia"
    # robots.txt disallows /w/ for crawlers. API clients follow the API policy instead.
    custom_settings = {"ROBOTSTXT_OBEY": False}  # noqa: RUF012

    @cached_property
    def origin(self) -> str:
        return self.study.wikipedia_origin

    def is_transient(self, fetch: Fetch) -> bool:
        has_api_error = bool(_TRANSIENT_ERROR.search((fetch.body or b"")[:200]))
        return has_api_error or super().is_transient(fetch)

    def iter_requests(self, job: Job) -> Iterator[Request]:
        if job.kind == "proposals":
            terms = " ".join(_SEARCH_OPERATORS.sub(r"\1 ", job.subject).split()) or job.subject
            query = {"list": "search", "srsearch": terms, "srnamespace": "0", "srlimit": "10"}
            yield self._build_api_request("search", query)
        elif job.kind == "moves":
            yield from self._iter_move_requests(job)
        elif article := (yield from self._resolve_title(job.subject)):
            # A separate request, because its `continue` would page through every revision.
            query = {"prop": "revisions", "rvprop": "timestamp", "rvdir": "newer", "rvlimit": "1"}
            yield self._build_api_request("first revision", {"titles": article, **query})

    def _resolve_title(self, title: str) -> Generator[Request, None, str | None]:
        """Request the target of `title` and its redirects. Return its title if it is an article."""
        query = {
            "titles": normalize_text(title),
            "redirects": "1",
            "converttitles": "1",
            "prop": "pageprops|redirects",
            "ppprop": "disambiguation",
            "rdnamespace": "0",
            "rdlimit": "max",
        }
        continuation: dict[str, str] = {}
        for page_number in range(1, _MAX_REDIRECT_PAGES + 1):
            yield self._build_api_request(f"title {page_number}", query | continuation)
            try:
                payload = read_api_response(self.last_fetch)
                page = find_page(payload, title)
                if not page or is_disambiguation(page):
                    break
                if not (continuation := dict(payload.get("continue", {}))):
                    return page["title"]
            except Exception:
                break  # the parser reports the error
        return None

    def _iter_move_requests(self, job: Job) -> Iterator[Request]:
        """Request the edit summaries since `first_day`, then the log of each former title."""
        query = {
            "titles": job.subject,
            "prop": "revisions",
            "rvprop": "timestamp|comment",
            "rvdir": "newer",
            "rvstart": f"{job.context['first_day']}T00:00:00Z",
            "rvlimit": "max",
        }
        summaries: list[str] = []
        continuation: dict[str, str] = {}
        for page_number in range(1, MAX_HISTORY_PAGES + 1):
            yield self._build_api_request(f"history {page_number}", query | continuation)
            try:
                payload = read_api_response(self.last_fetch)
                summaries += read_edit_summaries(payload, job.subject)
                continuation = dict(payload.get("continue", {}))
            except Exception:
                return  # the parser reports the error
            if "rvcontinue" not in continuation:
                break
        candidates = list_possible_former_titles(summaries, job.context["titles"])
        # An edit summary can be hidden, so the most likely former titles are always requested.
        titles = list(dict.fromkeys([*job.context["likely_titles"], *candidates]))
        for number, title in enumerate(titles[:MAX_FORMER_TITLES], 1):
            log_query = {
                "list": "logevents",
                "letype": "move",
                "letitle": title,
                "leprop": "title|type|timestamp|details",
                "lelimit": "max",
            }
            yield self._build_api_request(f"move log {number}", log_query)

    def _build_api_request(self, step: str, query: dict[str, str]) -> Request:
        parameters = {"action": "query", "format": "json", "formatversion": "2", **query}
        return self.build_request(step, f"{self.origin}/w/api.php?{urlencode(parameters)}")
