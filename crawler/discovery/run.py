"""One run of `discover`: the queries to Wikidata, then a catalogue search for each book."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import httpx

from rankdrift.crawler.checks import check_contact
from rankdrift.crawler.discovery import DEFAULT_ORIGINS
from rankdrift.crawler.discovery.adaptations import Adaptation, DiscoveryRequest, fetch_adaptations
from rankdrift.crawler.discovery.client import ApiClient, open_http_client
from rankdrift.crawler.discovery.first_volumes import FirstVolume, SeriesQuery, fetch_first_volume
from rankdrift.crawler.parsers.responses import ParseError
from rankdrift.db.study.model import Study

_MIN_TIMEOUT_SECONDS = 65  # Wikidata runs a query for up to 60 s
_MAX_CONSECUTIVE_FAILURES = 3


class DiscoveryResult(NamedTuple):
    adaptations: list[Adaptation]
    catalogue_errors: list[str]
    """One for each book whose search in NDL Search failed or was skipped."""


def discover_adaptations(
    study: Study, request: DiscoveryRequest, report_progress: Callable[[int, int], None]
) -> DiscoveryResult:
    """List the adaptations of `request`, with the first volumes of Japanese books.

    Args:
        study: Supplies the contact, language, country and endpoints.
        request: The kind and period of the adaptations.
        report_progress: Called with the numbers of searched books and of all books.

    Returns:
        The adaptations, including the excluded ones.

    Raises:
        InputError: The study has no usable contact.
        ParseError: Wikidata could not be queried.
    """
    check_contact(study)
    with open_http_client(study.contact, max(study.timeout, _MIN_TIMEOUT_SECONDS)) as http_client:
        adaptations = _query_wikidata(http_client, study, request)
        catalogue = ApiClient(http_client, _list_urls(study, "ndl", "/api/opensearch")[0])
        queries = (entry.series_query for entry in adaptations if not entry.exclusion)
        volumes, errors = _search_catalogue(
            catalogue, list(dict.fromkeys(filter(None, queries))), report_progress
        )
    return DiscoveryResult(
        [
            replace(entry, first_volume=volumes[entry.series_query])
            if entry.series_query in volumes
            else entry
            for entry in adaptations
        ],
        errors,
    )


def _list_urls(study: Study, endpoint: str, path: str) -> list[str]:
    origin = study.endpoints.get_origin(endpoint, "")
    origins = [origin.removesuffix(path)] if origin else DEFAULT_ORIGINS[endpoint]
    return [entry + path for entry in origins]


def _query_wikidata(
    http_client: httpx.Client, study: Study, request: DiscoveryRequest
) -> list[Adaptation]:
    details = []
    for url in _list_urls(study, "wikidata", "/sparql"):
        try:
            return fetch_adaptations(ApiClient(http_client, url), study, request)
        except ParseError as error:
            details.append(f"{url}: {error}")
            if error.outcome == "blocked":
                break  # a block applies to the client, not to one host
    raise ParseError("; ".join(details))


def _search_catalogue(
    client: ApiClient, queries: Sequence[SeriesQuery], report_progress: Callable[[int, int], None]
) -> tuple[dict[SeriesQuery, FirstVolume], list[str]]:
    volumes: dict[SeriesQuery, FirstVolume] = {}
    errors: list[str] = []
    failure_count, is_stopped = 0, False
    for index, query in enumerate(queries):
        report_progress(index, len(queries))
        if is_stopped:
            errors.append(errors[-1])
        else:
            try:
                volumes[query], failure_count = fetch_first_volume(client, query), 0
                continue
            except ParseError as error:
                errors.append(str(error))
                failure_count += 1
                is_stopped = (
                    error.outcome == "blocked" or failure_count >= _MAX_CONSECUTIVE_FAILURES
                )
        volumes[query] = FirstVolume(reason=f"the request to NDL Search failed ({errors[-1]})")
    return volumes, errors
