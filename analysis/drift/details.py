"""Per-target facts that a source reports beside its result list: absences and citations."""

from functools import cache, partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankdrift.analysis.drift.columns import IntArray
from rankdrift.analysis.drift.history import SUSPECT
from rankdrift.core.json_codec import decode_json
from rankdrift.core.targets import Target, parse_target
from rankdrift.core.urls import get_site, is_in_domain, parse_url
from rankdrift.errors import InputError


def flag_reported_absences(
    searches: pd.DataFrame | None, series: pd.DataFrame, points: pd.DataFrame
) -> NDArray[np.bool_]:
    """Return a mask of the `points` whose search has the series' domain in `absent_sites`.

    Args:
        searches: The frame that `drift` was given.
        series: The result of `build_series`.
        points: The columns series and search, which are row indexes into those frames.
    """
    is_absent = np.zeros(len(points), bool)
    if searches is not None and "absent_sites" in searches:
        site_codes, site_lists = pd.factorize(searches["absent_sites"])
        domain_codes, domains = pd.factorize(series["domain"])
        # The last row is for the code -1.
        matches = np.zeros((len(site_lists) + 1, len(domains)), bool)
        for code, sites in enumerate(site_lists):
            for site in sites.split():
                matches[code] |= [is_in_domain(domain, site) for domain in domains]
        is_absent = matches[site_codes[points["search"]], domain_codes[points["series"]]]
    return is_absent


def find_citations(
    searches: pd.DataFrame | None,
    series: pd.DataFrame,
    points: pd.DataFrame,
    articles: pd.DataFrame,
) -> dict[str, NDArray[np.float64]]:
    """Return has_ai_overview and is_cited for each of `points`, as 1, 0 or NaN (unknown).

    A search without an overview cites nothing. The arguments are as for `flag_reported_absences`,
    but `points` also has a state. `articles` is as for `drift`.
    """
    has_overview = np.full(len(points), np.nan)
    if searches is not None and "has_ai_overview" in searches:
        flags = searches["has_ai_overview"].to_numpy(float, na_value=np.nan)
        has_overview = flags[points["search"]]
    has_overview[points["state"].to_numpy() == SUSPECT] = np.nan
    is_cited = np.where(has_overview == 0, 0, np.nan)
    if searches is not None and "citations" in searches:
        texts = searches["citations"].astype(str).reset_index(drop=True)
        indexes = np.flatnonzero((has_overview == 1) & texts.notna().to_numpy()[points["search"]])
        groups = series.groupby(["target", "article", "domain"], sort=False)
        group_ids = groups.ngroup().to_numpy()[points["series"]][indexes]
        keys = groups.size().index
        titles = articles.groupby("article")["title"].agg(frozenset)
        for group_id, rows in pd.Series(indexes).groupby(group_ids):
            target, article, domain = keys[group_id]
            is_cited[rows] = _match_source_lists(
                texts,
                points["search"].to_numpy()[rows],
                parse_target(domain if article else target),
                titles[article] if article else None,
            )
    return {"has_ai_overview": has_overview, "is_cited": is_cited}


def _match_source_lists(
    texts: pd.Series, indexes: IntArray, target: Target, titles: frozenset[str] | None
) -> NDArray[np.float64]:
    """Return 1, 0 or NaN for each of the JSON `texts` at `indexes`."""
    selected = texts.take(indexes)
    verdicts = np.zeros(len(selected))
    # Only a list that has the target's host or an unidentified source needs to be decoded.
    is_candidate = selected.str.contains(get_site(target.host), regex=False)
    is_candidate |= selected.str.contains(r"\[\s*null")
    match_source = cache(partial(_match_source, target, titles))

    @cache
    def match_list(text: str) -> float:
        try:
            matches = {match_source(host, url) for host, url in decode_json(text)}
        except (ValueError, TypeError) as error:
            raise InputError(
                f"citations must be a JSON array of [host, url], not {text[:80]!r}."
            ) from error
        return 1 if True in matches else np.nan if None in matches else 0

    verdicts[is_candidate.to_numpy()] = list(map(match_list, selected[is_candidate].tolist()))
    return verdicts


def _match_source(
    target: Target, titles: frozenset[str] | None, host: str | None, url: str | None
) -> bool | None:
    """Return whether a cited source is `target`, and one of `titles` if given. None if unknown."""
    if host is None:
        return None
    if not target.matches_host(host):
        return False
    if titles is None and not target.path:
        return True
    if url is None:
        return None
    return target.matches_path(url) if titles is None else parse_url(url)[1] in titles


def summarize_citations(points: pd.DataFrame) -> pd.DataFrame:
    """Return is_cited, cited_days and overview_days by series. Unknown values are missing.

    `is_cited` is that of the last day on which the presence of an overview is known.
    `overview_days` counts the days with an overview for which `is_cited` is known.
    """
    observed = points[points["has_ai_overview"].notna()]
    last_points = observed.drop_duplicates("series", keep="last").set_index("series")
    known = observed[observed["is_cited"].notna()].groupby("series")
    return pd.DataFrame(
        {
            "is_cited": last_points["is_cited"].astype("boolean"),
            "cited_days": known["is_cited"].sum().astype("Int64"),
            "overview_days": known["has_ai_overview"].sum().astype("Int64"),
        }
    )
