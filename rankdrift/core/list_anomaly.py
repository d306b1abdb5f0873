"""Detect result lists that diverge from their query's history, such as Google's swapped lists."""

from collections.abc import Collection, Hashable, Sequence

HISTORY_LENGTH = 7
"""The number of earlier lists that a list is compared with."""
TOP_HOST_COUNT = 10
"""Only a list's leading hosts are tested, so that a deeper search is not foreign."""
MIN_HOST_COUNT = 5
"""A list with fewer known hosts is not tested."""
FOREIGN_PERCENT = 70
CONFIRMATION_DAY_COUNT = 3
"""A replacement must be seen on this many different days."""
CONFIRMATION_SPAN_DAYS = 3
"""The minimum span of those days; most swaps end sooner."""


def is_foreign_list[Host: Hashable](
    hosts: Sequence[Host], recent_lists: Sequence[Collection[Host]]
) -> bool:
    """Return whether at least FOREIGN_PERCENT of the leading `hosts` are in no recent list.

    Args:
        hosts: Each result's host in rank order, without unknown hosts. Duplicates count once.
        recent_lists: Earlier lists, oldest first. The last HISTORY_LENGTH non-empty ones are used.

    Returns:
        The test result; False if there is no history or there are under MIN_HOST_COUNT hosts.
    """
    history = [earlier for earlier in recent_lists if earlier][-HISTORY_LENGTH:]
    if len(hosts) < MIN_HOST_COUNT or not history:
        return False
    top_hosts = set(hosts[:TOP_HOST_COUNT])
    return 100 * len(top_hosts.difference(*history)) >= FOREIGN_PERCENT * len(top_hosts)


def find_suspect_lists(days: Sequence[int], lists: Sequence[Sequence[Hashable]]) -> list[int]:
    """Find the foreign lists that later searches do not confirm.

    A suspect list is added to the history when its run ends, unless a search on the same day
    ended the run.

    Args:
        days: The day number of each search.
        lists: The hosts of each search in one series, oldest first.

    Returns:
        Indexes into `lists`.
    """
    history: list[Sequence[Hashable]] = []
    pending: list[int] = []
    suspects: list[int] = []
    for index, hosts in enumerate(lists):
        if len(hosts) < MIN_HOST_COUNT:
            continue
        if is_foreign_list(hosts, history):
            pending.append(index)
            accepted = _find_confirmed_indexes(pending, days, lists)
        else:
            accepted = [index]
        if accepted:
            suspects += [other for other in pending if other not in accepted]
            history += [lists[other] for other in pending if days[other] < days[index]]
            history = [*history, hosts][-HISTORY_LENGTH:]
            pending = []
    # A single earlier list that never recurred is no more credible than those after it.
    return suspects + pending if len(history) > 1 else suspects


def _find_confirmed_indexes(
    pending: Sequence[int], days: Sequence[int], lists: Sequence[Sequence[Hashable]]
) -> list[int]:
    """Return those of the consecutive foreign lists `pending` that form a lasting replacement."""
    day_count = len({days[index] for index in pending})
    if day_count < CONFIRMATION_DAY_COUNT:
        return []
    if day_count >= HISTORY_LENGTH:
        return list(pending)  # The results change daily, so there is no stable history.
    recurring = [
        index
        for index in pending
        if not is_foreign_list(
            lists[index],
            [{host for other in pending if days[other] != days[index] for host in lists[other]}],
        )
    ]
    recurring_days = {days[index] for index in recurring}
    is_lasting = (
        len(recurring_days) >= CONFIRMATION_DAY_COUNT
        and max(recurring_days) - min(recurring_days) >= CONFIRMATION_SPAN_DAYS
    )
    return recurring if is_lasting else []
