"""Selection of a work's Wikipedia article. Ambiguous matches are listed, never selected."""

import re
import sqlite3
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from rankdrift.core.json_codec import decode_json
from rankdrift.db.storage.views import build_engine_expression
from rankdrift.db.study.model import Study, Work
from rankdrift.db.study.titles import (
    clean_query,
    has_cjk_text,
    is_valid_title,
    list_prefixes,
    to_title_key,
    to_word_key,
)

_ENGINE_EXPRESSION = build_engine_expression("s")
_MAX_CANDIDATES = 5
_MIN_PREFIX_CHARS = 3


class Page(NamedTuple):
    """The page that a title resolves to."""

    state: str
    article: str
    created_on: str
    redirects: list[str]
    observed_at: str


@dataclass(frozen=True)
class ArticleChoice:
    state: Literal["found", "pending", "doubtful"]
    article: str | None = None
    origin: str | None = None
    reason: str | None = None
    candidates: list[str] = field(default_factory=list)
    # The titles and query that the choice depends on, which the crawler must fetch or refresh.
    lookups: list[str] = field(default_factory=list)
    proposal_query: str | None = None


class ArticleEvidence:
    """The stored search results and Wikipedia responses."""

    def __init__(self, connection: sqlite3.Connection, study: Study) -> None:
        self._connection = connection
        self._study = study
        rows = connection.execute(
            """select p.subject, r.state, r.article, r.created_on, r.redirects, p.observed_at
            from live_parses p cross join article_rows r on r.parse_id = p.parse_id
            where p.kind = 'article' order by p.observed_at, p.observation_id"""
        ).fetchall()
        self._original_titles = {row[0]: row[2] for row in reversed(rows) if row[1] == "article"}
        self._pages = {
            title: Page(state, article, created_on, decode_json(redirects), observed_at)
            for title, state, article, created_on, redirects, observed_at in rows
        }

    def get_page(self, title: str) -> Page | None:
        """Return the page for `title`, or None if it has not been fetched."""
        if not is_valid_title(title):
            return Page("missing", "", "", [], "")
        return self._pages.get(title)

    def get_original_title(self, title: str) -> str:
        """Return the first observed title of the article, so that a rename keeps its query."""
        page, name = self._pages[title], self._original_titles[title]
        return name if name in page.redirects else page.article

    def find_search_hit(self, title: str) -> str | None:
        """Return the first Wikipedia article in the study's engine's results for `title`.

        The earliest search that has one is used, so that later drift does not change it.
        """
        row = self._connection.execute(
            f"""select article from search_results r
            where query = ? and host = ? and article is not null and exists (
                select 1 from search_rows s
                where s.parse_id = r.parse_id and s.seq = r.search_seq and {_ENGINE_EXPRESSION} = ?
            ) and not exists (
                -- An unidentified card above it may be the work's article.
                select 1 from hit_rows h where h.parse_id = r.parse_id
                    and h.search_seq = r.search_seq and h.rank < r.rank and h.host = r.host
                    and h.url is null and h.article is null
            )
            order by observed_at, parse_id, rank limit 1""",
            [title, self._study.wikipedia_host, self._study.search.engine],
        ).fetchone()
        return row[0] if row else None

    def read_proposals(self, query: str) -> list[str] | None:
        """Return the latest Wikipedia search results for `query`, or None if there is no search."""
        row = self._connection.execute(
            """select parse_id from live_parses
            where kind = 'proposals' and subject = ? and outcome in ('ok', 'empty')
            order by observed_at desc, observation_id desc limit 1""",
            [query],
        ).fetchone()
        if row is None:
            return None
        rows = self._connection.execute(
            "select article from proposal_rows where parse_id = ? order by seq", row
        )
        return [article for (article,) in rows]


def choose_article(work: Work, evidence: ArticleEvidence) -> ArticleChoice:
    """Select `work.article`, else the search engine's hit, else a Wikipedia search result."""
    if work.article:
        return _resolve_title(work.article, "given", evidence)
    hit = evidence.find_search_hit(work.title)
    if hit is None:
        return _choose_from_proposals(work, evidence)
    choice = _resolve_title(hit, "google", evidence)
    page = evidence.get_page(hit)
    if page is None:
        return choice
    is_other_film = _is_film_of_other_year(work, page.article or "")
    if choice.article and _is_similar_title(work, page) and not is_other_film:
        return choice
    if is_other_film or page.state == "disambiguation":
        dated_choice = _choose_from_proposals(work, evidence)
        if (
            dated_choice.state == "pending"
            or _get_title_year(dated_choice.article or "") == work.start.year
        ):
            return replace(dated_choice, lookups=[*dated_choice.lookups, hit])
    query = clean_query(work.title)
    candidates = [choice.article] if choice.article else []
    candidates += [
        name for name in evidence.read_proposals(query) or [] if name not in (hit, *candidates)
    ]
    return ArticleChoice(
        "doubtful",
        reason=choice.reason or f"Google's first Wikipedia result, {hit}, is unlike the title",
        candidates=candidates[:_MAX_CANDIDATES],
        lookups=[hit],
        proposal_query=query,
    )


def _get_title_year(title: str) -> int | None:
    """Return the year in a disambiguation such as "(2024 film)" or "(2024年の映画)"."""
    match = re.search(r" \([^()]*?(?<!\d)(\d{4})(?!\d)[^()]*\)$", title)
    return int(match[1]) if match else None


def _is_film_of_other_year(work: Work, article: str) -> bool:
    """Return whether `article` is a namesake. A film may open a year after its premiere."""
    year = _get_title_year(article)
    is_film = re.search(r"(?i)(?:film|映画)[^()]*\)$", article) and article != work.title
    return bool(year and is_film and abs(year - work.start.year) > 1)


def _resolve_title(title: str, origin: str, evidence: ArticleEvidence) -> ArticleChoice:
    page = evidence.get_page(title)
    if page is None:
        return ArticleChoice("pending", lookups=[title])
    if page.state == "article":
        return ArticleChoice("found", page.article, origin, lookups=[title])
    page_type = "a disambiguation page" if page.state == "disambiguation" else "not an article"
    return ArticleChoice("doubtful", reason=f"{title} is {page_type}", lookups=[title])


def _is_similar_title(work: Work, page: Page) -> bool:
    """Return whether a title of `page` is similar to the title or series of `work`.

    For a work without an article, Google returns the article of its author or an actor.
    """
    work_keys = {to_title_key(clean_query(name)) for name in (work.title, work.series) if name}
    page_keys = {to_title_key(clean_query(name)) for name in (page.article, *page.redirects)}
    return any(
        work_key in page_key
        or page_key in work_key
        or SequenceMatcher(None, work_key, page_key).ratio() >= 0.5
        for work_key in work_keys
        for page_key in page_keys
    )


def _choose_from_proposals(work: Work, evidence: ArticleEvidence) -> ArticleChoice:
    query = clean_query(work.title)
    proposals = evidence.read_proposals(query)
    page = evidence.get_page(work.title)
    if proposals is None or page is None:
        return ArticleChoice("pending", lookups=[work.title], proposal_query=query)

    matches = _find_title_matches(work.title, proposals, page)
    if dated_matches := [name for name in matches if _get_title_year(name) == work.start.year]:
        matches = dated_matches
    if len(matches) == 1 and _is_film_of_other_year(work, matches[0]):
        reason = f"{matches[0]} is not from the year of the work's start"
    elif len(matches) == 1 and (dated_matches or page.state != "disambiguation"):
        title = work.title if matches[0] == page.article else matches[0]
        return replace(_resolve_title(title, "wikipedia", evidence), proposal_query=query)
    elif page.state == "disambiguation":
        reason = f"{work.title} is a disambiguation page"
    else:
        reason = f"{'several articles have' if matches else 'no article has'} this name"
    others = [name for name in dict.fromkeys(matches + proposals) if name != page.article]
    candidates = ([page.article] if page.state == "article" else []) + others
    return ArticleChoice(
        "doubtful",
        reason=reason,
        candidates=candidates[:_MAX_CANDIDATES],
        lookups=[work.title],
        proposal_query=query,
    )


def _find_title_matches(title: str, proposals: list[str], page: Page) -> list[str]:
    """Return the articles that match `title`, or else a prefix of it (as for a sequel)."""
    if page.state == "article" and title.endswith(")") and title != clean_query(title):
        return [page.article]  # the title has a disambiguation suffix
    proposals = [name for name in proposals if name not in page.redirects]  # exclude former titles
    keys = {name: to_title_key(clean_query(name)) for name in proposals}
    exact_matches = [name for name in proposals if keys[name] == to_title_key(clean_query(title))]
    if page.state == "article" and page.article not in exact_matches:
        exact_matches.insert(0, page.article)
    if not has_cjk_text(title):  # "Hitman" is not "Hit Man"
        words = to_word_key(clean_query(title))
        exact_matches = [
            name
            for name in exact_matches
            if name == page.article or to_word_key(clean_query(name)) == words
        ] or exact_matches
    prefix_keys = [
        key for key in map(to_title_key, list_prefixes(title)) if len(key) >= _MIN_PREFIX_CHARS
    ]
    return exact_matches or [name for name in proposals if keys[name] in prefix_keys]
