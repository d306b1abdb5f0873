"""Select the targets of each query, and compute their state and rank on each day.

The view `wikipedia_ranks` defines the same state in SQL; a test checks that the two agree.
"""

from collections import defaultdict
from unicodedata import normalize

import numpy as np
import pandas as pd

from rankdrift.analysis.drift.columns import IntArray
from rankdrift.analysis.drift.details import find_citations, flag_reported_absences
from rankdrift.analysis.drift.history import (
    ABSENT,
    LIST_KEYS,
    RANKED,
    SUSPECT,
    UNKNOWN,
    History,
    flag_run_ends,
)
from rankdrift.analysis.drift.settings import DEFAULT_TARGET
from rankdrift.analysis.frames import require_columns
from rankdrift.core.ranks import MAX_POSITION
from rankdrift.core.targets import build_article_url, normalize_target, parse_target
from rankdrift.core.urls import get_site, is_in_domain, parse_url
from rankdrift.errors import InputError

SERIES_KEYS = ["query", "target", "article", *LIST_KEYS[1:]]
_NO_RANK = MAX_POSITION + 1


def validate_target(target: str) -> str:
    """Return the canonical spelling of `target`, or raise InputError."""
    try:
        return normalize_target(str(target))
    except ValueError as error:
        raise InputError(f"{error}.") from error


def build_series(
    lists: pd.DataFrame, target: str | None, tracked: pd.DataFrame, articles: pd.DataFrame
) -> pd.DataFrame:
    """Return one row per list and target, with `SERIES_KEYS`, `list`, `domain` and `has_path`.

    `article` is '' unless the target is a domain that includes the query's article.
    """
    require_columns(tracked, ["query", "target"], "table of tracked queries")
    require_columns(articles, ["query", "article", "host", "title"], "table of articles")
    query_targets, query_articles = defaultdict(set), defaultdict(set)
    for query, text in tracked[["query", "target"]].to_numpy():
        query_targets[query].add(validate_target(text))
    for query, article, host in articles[["query", "article", "host"]].to_numpy():
        query_articles[query].add((article, host))
        query_targets[query].add(DEFAULT_TARGET)

    rows = []
    for query in lists["query"].unique().tolist():
        for text in {target} if target else query_targets[query] or {DEFAULT_TARGET}:
            domain, path, _ = parse_target(text)
            matching = [
                (article, host)
                for article, host in query_articles[query]
                if not path and is_in_domain(host, domain)
            ]
            rows += [
                (query, text, *article_and_domain, bool(path))
                for article_and_domain in matching or [("", get_site(domain) if path else domain)]
            ]
    targets = pd.DataFrame(rows, columns=["query", "target", "article", "domain", "has_path"])
    series = lists.reset_index(names="list").merge(targets, on="query")
    return series.sort_values(SERIES_KEYS, ignore_index=True)


def find_points(
    history: History,
    series: pd.DataFrame,
    articles: pd.DataFrame,
    input_searches: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Return one row per series and day, in that order. `input_searches` is as `drift` got it.

    The other columns are state, rank, snippet_chars, url, depth, has_ai_overview and is_cited.
    """
    columns = ["list", "time", "day", "depth", "miss_state", "is_suspect"]
    searches = history.searches.loc[~history.searches["is_context"], columns]
    points = series[["list"]].reset_index(names="series")
    points = points.merge(searches.reset_index(names="search"), on="list")
    matches = _find_first_matches(history, series, articles)
    # A lookup by one integer key is several times faster than a merge on two.
    matches.index = pd.Index(matches.pop("search") * len(series) + matches.pop("series"))
    matches = matches.reindex(points["search"] * len(series) + points["series"])
    points = pd.concat([points, matches.set_axis(points.index)], axis=1)

    first_hostless = _find_first_hostless(history, series, points)
    rank = points["rank"].fillna(_NO_RANK).to_numpy()
    is_ambiguous = (first_hostless < rank) | (points["is_ambiguous"] == 1).to_numpy()
    conditions = [points["is_suspect"].to_numpy(), is_ambiguous, rank < _NO_RANK]
    conditions.append(flag_reported_absences(input_searches, series, points))
    state = np.select(conditions, [SUSPECT, UNKNOWN, RANKED, ABSENT], points["miss_state"])
    is_ranked = state == RANKED
    points = points.assign(
        state=state,
        rank=points["rank"].where(is_ranked),
        snippet_chars=points["snippet_chars"].where(is_ranked),
        url=points["url"].where(is_ranked).fillna(-1).astype(np.int64),
    )
    columns = ["series", "day", "state", "rank", "snippet_chars", "url", "depth"]
    points = _select_daily_points(points).reset_index(drop=True)
    return points[columns].assign(**find_citations(input_searches, series, points, articles))


def _find_first_hostless(history: History, series: pd.DataFrame, points: pd.DataFrame) -> IntArray:
    """Return, for each of `points`, the first rank of a hit without a host that may be the target.

    A card with only a site name is not Wikipedia's, but the name does not rule out other domains.
    """
    hostless = history.hits[history.hits["host"].to_numpy() < 0]
    first_ranks = np.full((2, len(history.searches)), _NO_RANK)
    for ranks, hits in zip(first_ranks, (hostless, hostless[hostless["label"] < 0]), strict=True):
        np.minimum.at(ranks, hits["search"].to_numpy(), hits["rank"].to_numpy())
    is_wikipedia = np.array(
        [is_in_domain(domain, "wikipedia.org") for domain in series["domain"]], int
    )
    return first_ranks[is_wikipedia[points["series"]], points["search"]]


def _find_first_matches(
    history: History, series: pd.DataFrame, articles: pd.DataFrame
) -> pd.DataFrame:
    """Return the first hit per series and search that is the target, or may be (`is_ambiguous`)."""
    domain_codes, domains = pd.factorize(series["domain"])
    code_by_domain = {domain: code for code, domain in enumerate(domains.tolist())}
    pairs = [
        (host_code, code_by_domain[domain], domain == host, False)
        for host_code, host in enumerate(history.hosts)
        for domain in _list_matching_domains(host)
        if domain in code_by_domain
    ]
    pairs += [
        (host_code, code_by_domain[domain], False, True)
        for host_code, domain in _find_hidden_subdomains(history, list(code_by_domain))
    ]
    host_domains = pd.DataFrame(
        pairs, columns=["host", "domain", "is_exact", "is_hidden"], dtype=np.int64
    )
    targets = pd.DataFrame(
        {"list": series["list"], "domain": domain_codes, "is_article": series["article"] != ""}
    ).reset_index(names="series")

    is_candidate_host = np.zeros(len(history.hosts) + 1, bool)
    is_candidate_host[host_domains["host"]] = True
    matches = history.hits.take(np.flatnonzero(is_candidate_host[history.hits["host"].to_numpy()]))
    matches = matches.assign(list=history.searches["list"].to_numpy()[matches["search"]])
    matches = matches.merge(host_domains, on="host").merge(targets, on=["list", "domain"])
    matches = matches[(matches["is_hidden"] == 0) | matches["is_host_inferred"]]
    lacks_title = matches["is_article"] & (matches["url"] < 0) & (matches["label"] < 0)
    matches["is_ambiguous"] = (lacks_title | (matches["is_hidden"] == 1)).astype(np.int8)
    if series["has_path"].any():
        matches = _filter_by_path(matches, history, series)
    if matches["is_article"].any():
        matches = matches[
            ~matches["is_article"] | _flag_possible_articles(matches, history, series, articles)
        ]
    matches = matches.take(np.lexsort((-matches["rank"], matches["series"], matches["search"])))
    is_first = flag_run_ends(matches["search"].to_numpy(), matches["series"].to_numpy())
    return matches.loc[
        is_first, ["series", "search", "rank", "url", "snippet_chars", "is_ambiguous"]
    ]


def _filter_by_path(matches: pd.DataFrame, history: History, series: pd.DataFrame) -> pd.DataFrame:
    """Drop the `matches` outside their series' directory or page. An unknown path is ambiguous."""
    has_path = series["has_path"].to_numpy()[matches["series"]]
    groups = matches[has_path].groupby(["series", "host", "url", "label", "is_hidden"], sort=False)
    targets, urls = [parse_target(text) for text in series["target"]], history.urls.tolist()

    def match_hit(series_id: int, host: int, url: int, label: int, is_hidden: int) -> bool | None:
        target = targets[series_id]
        if not is_hidden and not target.matches_host(history.hosts[host]):
            return False
        if url >= 0:
            return target.matches_path(urls[url])
        if label >= 0:
            return target.matches_path(build_article_url(target.host, history.labels[label]))
        return None

    verdicts = np.ones(len(matches))
    verdicts[has_path] = np.array([match_hit(*key) for key in groups.size().index], float)[
        groups.ngroup()
    ]
    return matches.assign(is_ambiguous=matches["is_ambiguous"] | np.isnan(verdicts))[verdicts != 0]


def _find_hidden_subdomains(history: History, domains: list[str]) -> list[tuple[int, str]]:
    """Return (host code, domain) for each of `domains` that an inferred host may conceal.

    A card without a displayed URL has its platform's usual host, such as medium.com, even if the
    result is on a subdomain, such as me.medium.com.
    """
    hits = history.hits
    host_codes = np.unique(hits["host"].to_numpy()[hits["is_host_inferred"].to_numpy()])
    subdomains = defaultdict(list)
    for domain in domains:
        for parent in list_domain_suffixes(domain)[1:]:
            subdomains[parent].append(domain)
    return [
        (code, domain)
        for code in host_codes[host_codes >= 0].tolist()
        for domain in subdomains[get_site(history.hosts[code])]
        if domain not in _list_matching_domains(history.hosts[code])
    ]


def _list_matching_domains(host: str) -> list[str]:
    return [*list_domain_suffixes(host), f"www.{host}"]  # a www. target includes its apex


def list_domain_suffixes(host: str) -> list[str]:
    """Return `host` and each of its parent domains."""
    labels = host.split(".")
    return [".".join(labels[start:]) for start in range(len(labels))]


def _flag_possible_articles(
    matches: pd.DataFrame, history: History, series: pd.DataFrame, articles: pd.DataFrame
) -> pd.Series:
    """Return a mask of the `matches` that are their series' article, or have an unknown title."""
    rows = articles[["article", "title"]].to_numpy()
    titles = {(article, normalize("NFC", title)) for article, title in rows}
    series_articles, urls = series["article"].tolist(), history.urls.tolist()
    # One code for both kinds of evidence: 0 is none, then the URLs, then the labels.
    evidence = np.where(matches["label"] < 0, matches["url"], matches["label"] + len(urls)) + 1
    evidence_count = len(urls) + len(history.labels) + 1

    def get_title(index: int) -> str | None:
        return parse_url(urls[index])[1] if index < len(urls) else history.labels[index - len(urls)]

    codes, pairs = pd.factorize(matches["series"] * evidence_count + evidence)
    is_possible = [
        code == 0 or (series_articles[series_id], get_title(code - 1)) in titles
        for series_id, code in (divmod(pair, evidence_count) for pair in pairs.tolist())
    ]
    return (matches["is_exact"] == 1) & np.array(is_possible)[codes]


def _select_daily_points(points: pd.DataFrame) -> pd.DataFrame:
    """Return each series' last conclusive point per day, or else its most informative one."""
    state, depth = points["state"].to_numpy(), points["depth"].to_numpy()
    series, day = points["series"].to_numpy(), points["day"].to_numpy()
    series_steps = np.diff(series)
    if ((series_steps > 0) | ((series_steps == 0) & (np.diff(day) > 0))).all():
        return points
    covered_depth = pd.Series(
        np.select([state == RANKED, state == ABSENT], [points["rank"] + 1, depth])
    )
    max_depth = covered_depth.groupby([series, day], sort=False).transform("max").to_numpy()
    # `absent` at depth 10 is less informative than rank 25, or than `absent` at depth 30.
    priority = np.where((state == ABSENT) & (depth >= max_depth), RANKED, state)
    order = np.lexsort((points["time"], priority, day, series))
    return points.take(order[flag_run_ends(series[order], day[order])])
