"""Responses of Wikipedia's Action API about an article's former titles."""

import re
from collections.abc import Collection, Iterable
from typing import Any

from rankdrift.crawler.parsers.responses import ParseError
from rankdrift.crawler.parsers.wikipedia import find_page, read_api_response
from rankdrift.db.storage.records import Observation, Parse

_LINK = re.compile(r"\[\[:?([^\[\]|#{}<>]+)(?:\|[^\[\]]*)?\]\]")


def read_edit_summaries(payload: dict[str, Any], article: str) -> list[str]:
    """Return the edit summaries of `article` in the response `payload`. Hidden ones are empty."""
    page = find_page(payload, article) or {}
    return [revision.get("comment", "") for revision in page.get("revisions", [])]


def list_possible_former_titles(summaries: Iterable[str], titles: Collection[str]) -> list[str]:
    """List the titles from which an article may have been moved.

    The move log is indexed only by the former title. Each move also adds a revision whose summary,
    in any language, links the former title and then the new one.

    Args:
        summaries: The article's edit summaries, oldest first.
        titles: The article's current title and its redirects.

    Returns:
        The candidates, newest first. Only the move log confirms them.
    """
    candidates: dict[str, None] = {}
    for summary in reversed(list(summaries)):
        links = _LINK.findall(summary)
        if len(links) > 1 and (links[1] in titles or links[1] in candidates):
            candidates[links[0]] = None
    return list(candidates)


def parse_moves(observation: Observation) -> Parse:
    """Parse the move log entries in `observation`. Any failed response fails the parse."""
    moves = set()
    for step, fetch in observation.get_responses().items():
        payload = read_api_response(fetch)
        if not step.startswith("move log"):
            read_edit_summaries(payload, observation.subject)
        elif "logevents" not in payload["query"]:
            raise ParseError("Wikipedia's response has no logevents")
        for event in payload["query"].get("logevents", []):
            # A suppressed entry has neither title.
            if "title" in event and (target := event.get("params", {}).get("target_title")):
                moves.add((str(event["timestamp"]), str(event["title"]), str(target)))
    rows = [(seq, *move) for seq, move in enumerate(sorted(moves))]
    return Parse("ok" if rows else "empty", {"move_rows": rows})
