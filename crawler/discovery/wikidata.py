"""SPARQL queries for adaptations and their sources.

They use standard SPARQL 1.1 only, without the label service or implicit prefixes.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import batched
from typing import Literal, NamedTuple
from urllib.parse import unquote

from rankdrift.core.text import normalize_text
from rankdrift.crawler.discovery.client import ApiClient
from rankdrift.crawler.parsers.sparql import parse_bindings

AdaptationKind = Literal["anime", "film"]

DAY_PRECISION = 11
_ADAPTATION_CLASSES = {"anime": "Q63952888", "film": "Q11424"}
_BATCH_SIZE = 40  # keeps the URL under 8 KB
_ENTITY_URI = re.compile(r"http://www\.wikidata\.org/entity/(Q\d+)")
_PREFIXES = """\
PREFIX wd: <http://www.wikidata.org/entity/>
PREFIX wdt: <http://www.wikidata.org/prop/direct/>
PREFIX p: <http://www.wikidata.org/prop/>
PREFIX psv: <http://www.wikidata.org/prop/statement/value/>
PREFIX pq: <http://www.wikidata.org/prop/qualifier/>
PREFIX wikibase: <http://wikiba.se/ontology#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
PREFIX schema: <http://schema.org/>
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
"""


class DateStatement(NamedTuple):
    """A start time (P580) or publication date (P577)."""

    day: str
    """YYYY-MM-DD. The parts beyond `precision` have no meaning."""
    precision: int
    """9 for a year, 10 for a month and 11 for a day."""
    is_start_time: bool
    country: str
    """The lower-case code of the place of publication, or ""."""


@dataclass
class Entity:
    id: str
    labels: dict[str, str] = field(default_factory=dict)
    """By language code."""
    article: str | None = None
    dates: list[DateStatement] = field(default_factory=list)
    classes: set[str] = field(default_factory=set)
    """The ids of its classes (P31), their direct superclasses, and its forms (P7937)."""
    origins: set[str] = field(default_factory=set)
    """The ids of its languages (P407) and countries of origin (P495)."""
    japanese_authors: set[str] = field(default_factory=set)


def fetch_source_ids(
    client: ApiClient, kind: AdaptationKind, since: date, until: date
) -> dict[str, set[str]]:
    """Return the ids of what each item of `kind` is based on (P144), by the item's id.

    An item is included if any of its dates may be in the period. A date with the precision of a
    year is stored as January 1.
    """
    first_day = date(since.year, 1, 1)
    query = f"""SELECT DISTINCT ?item ?source WHERE {{
      ?item wdt:P144 ?source ; wdt:P31/wdt:P279* wd:{_ADAPTATION_CLASSES[kind]} .
      {{ ?item p:P580/psv:P580 ?value }} UNION {{ ?item p:P577/psv:P577 ?value }}
      ?value wikibase:timeValue ?time .
      FILTER(?time >= "{first_day}T00:00:00Z"^^xsd:dateTime
        && ?time < "{until + timedelta(1)}T00:00:00Z"^^xsd:dateTime)
    }}"""
    source_ids = defaultdict(set)
    for row in _run_query(client, query):
        item_id, source_id = _to_id(row.get("item", "")), _to_id(row.get("source", ""))
        if item_id and source_id:  # an unknown value is not an entity
            source_ids[item_id].add(source_id)
    return dict(source_ids)


def fetch_entities(
    client: ApiClient, ids: Collection[str], languages: Iterable[str], wikipedia_host: str
) -> dict[str, Entity]:
    """Return the entities `ids`, with their labels in `languages` and their articles."""
    entities = {entity_id: Entity(entity_id) for entity_id in ids}
    language_list = ", ".join(f'"{language}"' for language in languages)
    patterns = {
        "label": f"""?item rdfs:label ?value . BIND(LANG(?value) AS ?language)
          FILTER(?language IN ({language_list}))""",
        "article": f"?value schema:about ?item ; schema:isPartOf <https://{wikipedia_host}/> .",
        "class": "?item wdt:P31|wdt:P7937|(wdt:P31/wdt:P279) ?value .",
        "origin": "?item wdt:P407|wdt:P495 ?value .",
        "author": '?item wdt:P50/rdfs:label ?value . FILTER(LANG(?value) = "ja")',
        "start": _build_date_pattern("P580"),
        "publication": _build_date_pattern("P577"),
    }
    for batch in batched(sorted(entities), _BATCH_SIZE, strict=False):
        values = " ".join(f"wd:{entity_id}" for entity_id in batch)
        # A union has one row for each value. Optional patterns would multiply them.
        branches = " UNION ".join(
            f'{{ VALUES ?item {{ {values} }} {pattern} BIND("{name}" AS ?field) }}'
            for name, pattern in patterns.items()
        )
        query = f"SELECT ?item ?field ?value ?language ?precision ?country WHERE {{ {branches} }}"
        for row in _run_query(client, query):
            if entity := entities.get(_to_id(row.get("item", ""))):
                _add_value(entity, row)
    return entities


def _build_date_pattern(property_id: str) -> str:
    return f"""?item p:{property_id} ?statement . ?statement psv:{property_id} ?node .
      ?node wikibase:timeValue ?value ; wikibase:timePrecision ?precision .
      OPTIONAL {{ ?statement pq:P291/wdt:P297 ?country }}
      FILTER NOT EXISTS {{ ?statement wikibase:rank wikibase:DeprecatedRank }}"""


def _add_value(entity: Entity, row: dict[str, str]) -> None:
    value = row["value"]
    match row["field"]:
        case "label":
            entity.labels[row["language"]] = normalize_text(value)
        case "article":
            entity.article = unquote(value.partition("/wiki/")[2]).replace("_", " ")
        case "class":
            entity.classes.add(_to_id(value))
        case "origin":
            entity.origins.add(_to_id(value))
        case "author":
            entity.japanese_authors.add(value)
        case name if re.match(r"\d{4}-\d\d-\d\dT", value):
            country = row.get("country", "").lower()
            entity.dates.append(
                DateStatement(value[:10], int(row["precision"]), name == "start", country)
            )


def _run_query(client: ApiClient, query: str) -> list[dict[str, str]]:
    parameters = {"query": _PREFIXES + " ".join(query.split()), "format": "json"}
    return parse_bindings(client.fetch_body(parameters, "application/sparql-results+json"))


def _to_id(uri: str) -> str:
    match = _ENTITY_URI.fullmatch(uri)
    return match[1] if match else ""
