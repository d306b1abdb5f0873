"""Each domain's share of visibility: the top ten results, weighted by a click-through curve."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankdrift.analysis.drift.columns import FloatArray, IntArray
from rankdrift.analysis.drift.history import ABSENT, History, flag_run_ends, to_dates
from rankdrift.analysis.drift.lists import select_daily_searches
from rankdrift.analysis.drift.periods import flag_outer_periods
from rankdrift.analysis.drift.targets import list_domain_suffixes
from rankdrift.core.targets import parse_target
from rankdrift.core.urls import get_site

VISIBLE_DEPTH = 10
_MAX_CARRY_DAYS = 7
_MAX_HISTORY_DOMAINS = 200
_MAX_HISTORY_GAINERS = 20


class Visibility:
    """The shares of the domains in every list whose top ten is known.

    A domain is a host without `www.` or `m.`. A target that is a domain includes its subdomains.
    """

    def __init__(self, history: History, targets: Iterable[str], rates: FloatArray) -> None:
        self._rates = rates
        self._hosts = history.hits["host"].to_numpy()
        searches = history.searches
        hit_counts = np.diff(searches["first_hit"], append=len(history.hits))
        counts = searches["identified_count"]
        is_exhaustive = (searches["miss_state"] == ABSENT) & (counts == hit_counts) & (counts > 1)
        rows = select_daily_searches(searches[(counts >= VISIBLE_DEPTH) | is_exhaustive])
        self._lists, self._days, self._first_hits, self._hit_counts = (
            searches[name].to_numpy()[rows]
            for name in ("list", "day", "first_hit", "identified_count")
        )
        parsed = [parse_target(target) for target in targets]
        self._target_sites = {get_site(target.host) for target in parsed}
        parents = {target.host for target in parsed if not target.path}
        sites = [_get_domain(host, parents) for host in history.hosts]
        codes, self._domains = pd.factorize(pd.Index(sites, dtype=str))
        # A hit without a host gets the last code: it counts in the total, but for no domain.
        self._domain_codes = np.append(codes, len(self._domains))

    def summarize_domains(self) -> pd.DataFrame:
        """Return domain, is_target, share, start_share and change, by descending share.

        Each list has the same weight in both periods, so added or failed searches change nothing.
        """
        is_last = flag_run_ends(self._lists)
        list_indexes = np.cumsum(is_last) - is_last
        first_days, last_days = self._days[np.roll(is_last, 1)], self._days[is_last]
        start_shares, end_shares = (
            self._compute_period_shares(is_selected, list_indexes)
            for is_selected in flag_outer_periods(
                self._days, first_days[list_indexes], last_days[list_indexes]
            )
        )
        is_visible = (start_shares > 0) | (end_shares > 0)
        if (first_days == last_days).all():
            start_shares[:] = np.nan
        domains = pd.DataFrame(
            {
                "domain": self._domains,
                "is_target": self._domains.isin(self._target_sites),
                "share": end_shares,
                "start_share": start_shares,
                "change": end_shares - start_shares,
            }
        ).round(12)
        domains = domains[(is_visible | domains["is_target"]) & is_visible.any()]
        return domains.sort_values(["share", "domain"], ascending=[False, True], ignore_index=True)

    def compute_daily_shares(self, domains: pd.DataFrame) -> pd.DataFrame:
        """Return domain, date, share and list_count for the leading rows of `domains`.

        A list stands in for its missing searches for up to `_MAX_CARRY_DAYS` days.
        """
        is_selected = domains["is_target"] | (domains.index < _MAX_HISTORY_DOMAINS)
        is_selected |= domains["change"].abs().rank(method="first", ascending=False) <= (
            _MAX_HISTORY_GAINERS
        )
        names = domains.loc[is_selected, "domain"]
        dates, starts = np.unique(self._days, return_inverse=True)
        ends = dates.searchsorted(self._days + _MAX_CARRY_DAYS, "right")
        ends = np.where(flag_run_ends(self._lists), ends, np.minimum(ends, np.roll(starts, -1)))
        # Row len(names) collects all other domains.
        row_by_code = np.full(len(self._domains) + 1, len(names))
        row_by_code[self._domains.get_indexer(names)] = np.arange(len(names))
        # Difference arrays: a weight is added on its search's date, and subtracted when it expires.
        deltas = np.zeros((len(names) + 1, len(dates) + 1))
        for rank, rate in enumerate(self._rates):
            rows = np.flatnonzero(self._hit_counts > rank)
            offsets = row_by_code[self._get_codes(rows, rank)] * deltas.shape[1]
            for columns, weight in ((starts, rate), (ends, -rate)):
                deltas.flat += weight * np.bincount(offsets + columns[rows], minlength=deltas.size)
        weights = deltas.cumsum(axis=1)[:, :-1]
        list_counts = np.cumsum(
            np.bincount(starts, minlength=len(dates) + 1)
            - np.bincount(ends, minlength=len(dates) + 1)
        )
        return pd.DataFrame(
            {
                "domain": names.array.repeat(len(dates)),
                "date": np.tile(to_dates(dates), len(names)),
                "share": np.abs(weights[:-1] / weights.sum(axis=0)).round(12).ravel(),
                "list_count": np.tile(list_counts[:-1], len(names)),
            }
        )

    def _get_codes(self, rows: IntArray, rank: int) -> IntArray:
        """Return the domain code at `rank` of each of the searches `rows`."""
        return self._domain_codes[self._hosts[self._first_hits[rows] + rank]]

    def _compute_period_shares(
        self, is_selected: NDArray[np.bool_], list_indexes: IntArray
    ) -> FloatArray:
        search_counts = np.bincount(list_indexes, is_selected)
        weights = np.zeros(len(self._domains) + 1)
        for rank, rate in enumerate(self._rates):
            rows = np.flatnonzero(is_selected & (self._hit_counts > rank))
            weights += np.bincount(
                self._get_codes(rows, rank), rate / search_counts[list_indexes[rows]], len(weights)
            )
        return weights[:-1] / (weights.sum() or 1)


def _get_domain(host: str, parents: set[str]) -> str:
    """Return the shortest of `parents` that includes `host`, or else `host`, as a site."""
    matches = [suffix for suffix in list_domain_suffixes(host) if suffix in parents]
    return get_site(matches[-1] if matches else host)
