"""Integer keys by which the hits of two lists are paired, with or without URLs."""

import numpy as np
import pandas as pd

from rankdrift.analysis.drift.columns import IntArray
from rankdrift.analysis.drift.history import History
from rankdrift.core.urls import get_site, is_in_domain, parse_url


class HitKeys:
    """Keys that identify a hit by its URL, its Wikipedia article or its site.

    Within a pair of lists, each site uses the most precise key that all of its hits have.
    """

    def __init__(self, history: History) -> None:
        self._history = history
        self._urls = history.hits["url"].to_numpy(np.int32)
        self._fallback_keys = self._build_fallback_keys() if (self._urls < 0).any() else None

    def get_pair_keys(self, old_rows: IntArray, new_rows: IntArray) -> tuple[IntArray, IntArray]:
        """Return the keys of two arrays of hit indexes, in which each column is one list."""
        old_keys, new_keys = self._urls[old_rows], self._urls[new_rows]
        if self._fallback_keys is None:
            return old_keys, new_keys
        rows, keys = np.vstack([old_rows, new_rows]), np.vstack([old_keys, new_keys])
        articles, sites = (column[rows] for column in self._fallback_keys)
        pair_sites = sites * rows.shape[1] + np.arange(rows.shape[1])
        lacks_url = keys < 0
        needs_article = np.isin(pair_sites, pair_sites[lacks_url])
        needs_site = np.isin(pair_sites, pair_sites[lacks_url & (articles < 0)])
        keys = np.where(needs_article, np.where(needs_site | (articles < 0), sites, articles), keys)
        return keys[: len(old_rows)], keys[len(old_rows) :]

    def _build_fallback_keys(self) -> tuple[IntArray, IntArray]:
        """Return each hit's article key (or -1) and site key. Neither overlaps the URL codes."""
        history = self._history
        hosts, labels = history.hits["host"].to_numpy(), history.hits["label"].to_numpy()
        site_codes, site_names = pd.factorize(pd.Index([*map(get_site, history.hosts), ""]))
        sites = np.where(hosts < 0, len(site_names) + labels + 1, site_codes[hosts])
        site_count = len(site_names) + len(history.labels) + 1

        is_wikipedia = np.array(
            [is_in_domain(host, "wikipedia.org") for host in [*history.hosts, ""]]
        )
        rows = np.flatnonzero(is_wikipedia[hosts])
        url_indexes, url_codes = pd.factorize(self._urls[rows])
        url_titles = [
            parse_url(url)[1] if code >= 0 else None
            for code, url in zip(url_codes, _take_urls(history, url_codes), strict=True)
        ]
        title_codes, _ = pd.factorize(pd.Index([*url_titles, *history.labels, None], object))
        titles = np.where(
            self._urls[rows] >= 0,
            title_codes[url_indexes],
            title_codes[len(url_titles) :][labels[rows]],
        )
        articles = np.full(len(hosts), -1)
        first_key = len(history.urls)
        articles[rows] = np.where(
            titles < 0, -1, first_key + (titles + 1) * site_count + sites[rows]
        )
        return articles, first_key + sites


def _take_urls(history: History, codes: IntArray) -> list[str]:
    return history.urls.array.take(codes, allow_fill=True).tolist()
