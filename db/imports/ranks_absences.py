"""Attribute a statement such as "not in the top 100" to the site whose positions a file lists."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from itertools import takewhile
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from tldextract import TLDExtract

from rankdrift.core.targets import Target, parse_target
from rankdrift.core.urls import get_site, is_in_domain
from rankdrift.db.imports.ranks_chunks import EncodedColumn
from rankdrift.db.imports.ranks_positions import UNSTATED_DEPTH

_PAGE_SIZE = 10


class Absences(NamedTuple):
    """The depth by seq and site, and the number of statements whose site is unknown."""

    depths: dict[tuple[int, str], int]
    unattributed_count: int


def find_absences(
    seqs: NDArray[np.int64],
    positions: NDArray[np.int64],
    hosts: EncodedColumn,
    labels: EncodedColumn,
    site_hints: Sequence[str],
) -> Absences:
    """Find the sites that the rows with a negative position state to be absent.

    Args:
        seqs: The search of each row.
        positions: The value of `encode_position` for each row.
        hosts: The host of each row's URL.
        labels: The file's name for each row's site, such as a serposcope target.
        site_hints: Sites that the file may be about, in order of precedence.

    Returns:
        The absences. A site that has a hit in the same search has none.
    """
    indexes = np.flatnonzero(positions < 0)
    if not len(indexes):
        return Absences({}, 0)
    sites = {}
    for code in np.unique(labels.codes[indexes]).tolist():
        host_codes = np.unique(hosts.codes[(labels.codes == code) & (positions > 0)])
        label_hosts = {hosts.values[host_code] for host_code in host_codes.tolist()}
        label = labels.values[code]
        is_only_label = len(labels.values) <= 2  # The first value is the default.
        hints = [*filter(None, [label]), *(site_hints if is_only_label else ())]
        sites[code] = _find_site(label_hosts, hints)

    hit_indexes = np.flatnonzero((positions > 0) & np.isin(seqs, seqs[indexes]))
    ranked_hosts = defaultdict(set)
    for seq, host in zip(seqs[hit_indexes].tolist(), hosts.decode_rows(hit_indexes), strict=True):
        ranked_hosts[seq].add(host)
    # A tool that reports a position has read at least to the end of that page.
    observed_depth = _PAGE_SIZE * ceil(int(positions.max(initial=1)) / _PAGE_SIZE)
    depths, unattributed_count = {}, 0
    columns = (column[indexes].tolist() for column in (seqs, labels.codes, -positions))
    for seq, code, depth in zip(*columns, strict=True):
        if (site := sites[code]) is None:
            unattributed_count += 1
        elif not any(is_in_domain(host, site) for host in ranked_hosts.get(seq, ())):
            depths[seq, site] = observed_depth if depth == UNSTATED_DEPTH else depth
    return Absences(depths, unattributed_count)


def _find_site(hosts: Collection[str], hints: Iterable[str]) -> str | None:
    """Return the first of `hints` that has all `hosts`, or else the domain that they share."""
    for hint in filter(None, map(_parse_hint, hints)):
        if all(is_in_domain(host, get_site(hint.host)) for host in hosts):
            # Nothing is known about the rest of a directory's domain.
            return None if hint.path else get_site(hint.host)
    sites = set(map(get_site, hosts))
    label_sets = map(set, zip(*(reversed(site.split(".")) for site in sites), strict=False))
    shared_labels = [min(labels) for labels in takewhile(lambda found: len(found) == 1, label_sets)]
    domain = ".".join(reversed(shared_labels))
    if domain in sites:
        return domain
    if "." not in domain:
        return None
    # The bundled list is used, so nothing is downloaded.
    extract = TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)
    return domain if extract(domain).domain else None


def _parse_hint(text: str) -> Target | None:
    with suppress(ValueError):
        return parse_target(text.removeprefix("*.").removesuffix("*"))
    return None
