"""Generated Wikidata entities on a real SPARQL engine, and a mock of NDL Search."""

from html import escape
from urllib.parse import quote

from pyoxigraph import Literal, QueryResultsFormat, RdfFormat, Store

from rankdrift.demo.server import MockResponse

ANIME, FILM, ANIME_FILM = "Q63952888", "Q11424", "Q20650540"
LIGHT_NOVEL, MANGA, LITERARY_WORK, VIDEO_GAME = "Q104213567", "Q21198342", "Q7725634", "Q7889"
JAPANESE, ENGLISH, JAPAN = "Q5287", "Q1860", "Q17"
_TURTLE_HEADER = f"""
@prefix wd: <http://www.wikidata.org/entity/> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix p: <http://www.wikidata.org/prop/> .
@prefix psv: <http://www.wikidata.org/prop/statement/value/> .
@prefix pq: <http://www.wikidata.org/prop/qualifier/> .
@prefix wikibase: <http://wikiba.se/ontology#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix schema: <http://schema.org/> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
wd:{ANIME_FILM} wdt:P279 wd:{FILM} .
wd:{JAPAN} wdt:P297 "JP" .
"""
_RSS = """<rss xmlns:dc="http://purl.org/dc/elements/1.1/"
xmlns:openSearch="http://a9.com/-/spec/opensearchrss/1.0/"
xmlns:dcndl="http://ndl.go.jp/dcndl/terms/" xmlns:dcterms="http://purl.org/dc/terms/"
xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" version="2.0"><channel>
<openSearch:totalResults>{}</openSearch:totalResults>{}</channel></rss>"""


def format_record(title, isbn, *, category="紙", **fields):
    """Return an RSS item. `fields` are volume, issued, creator, series and genre."""
    tags = {
        "volume": "dcndl:volume",
        "issued": "dcterms:issued",
        "creator": "dc:creator",
        "series": "dcndl:seriesTitle",
        "genre": "dcndl:genre",
    }
    elements = "".join(f"<{tags[key]}>{text}</{tags[key]}>" for key, text in fields.items())
    return (
        f"<item><category>図書</category><category>{category}</category>"
        f"<dc:title>{escape(title)}</dc:title>{elements}"
        f'<dc:identifier xsi:type="dcndl:ISBN">{isbn}</dc:identifier></item>'
    )


def format_record_page(records, total_count=None):
    return _RSS.format(total_count or len(records), "".join(records)).encode()


class Catalogues:
    """A request handler for /sparql and /api/opensearch. It returns None for other paths."""

    def __init__(self):
        self.store = Store()
        self.records = []
        self._entity_count = 0

    def __call__(self, request):
        if request.path == "/sparql":
            solutions = self.store.query(request.query["query"])
            body = solutions.serialize(format=QueryResultsFormat.JSON)
            return MockResponse(body, "application/sparql-results+json")
        if request.path == "/api/opensearch":
            text = escape(request.query.get("any") or request.query["title"])
            matches = [record for record in self.records if text in record]
            return MockResponse(format_record_page(matches), "application/xml")
        return None

    def add_entity(self, class_id, label, *, language="ja", article=None, **claims):
        """Add an entity in Wikidata's RDF format, and return its id. `claims` are lists of ids."""
        self._entity_count += 1
        entity_id = f"Q9000{self._entity_count}"
        turtle = f"wd:{entity_id} wdt:P31 wd:{class_id} ; "
        turtle += f"rdfs:label {Literal(label, language=language)} ."
        for property_id, values in claims.items():
            turtle += "".join(f"wd:{entity_id} wdt:{property_id} wd:{value} ." for value in values)
        if article:
            site = f"https://{language}.wikipedia.org/"
            turtle += f"<{site}wiki/{quote(article.replace(' ', '_'))}> "
            turtle += f"schema:about wd:{entity_id} ; schema:isPartOf <{site}> ."
        self._load_turtle(turtle)
        return entity_id

    def add_date(self, entity_id, day, property_id="P580", precision=11, rank="Normal", place=None):
        qualifier = f"pq:P291 wd:{place} ;" if place else ""
        self._load_turtle(
            f"""wd:{entity_id} p:{property_id} [
                wikibase:rank wikibase:{rank}Rank ; {qualifier} psv:{property_id} [
                    wikibase:timeValue "{day}T00:00:00Z"^^xsd:dateTime ;
                    wikibase:timePrecision {precision} ] ] ."""
        )

    def add_anime(self, title, start, source_ids, **options):
        entity_id = self.add_entity(ANIME, title, P144=source_ids, **options)
        self.add_date(entity_id, start)
        return entity_id

    def add_dataset(self, dataset):
        """Add each work of a `SyntheticDataset` as an anime, a light novel and a first volume."""
        for work in dataset.works:
            book_id = self.add_entity(LIGHT_NOVEL, work.query, article=work.article)
            self.add_anime(work.title, work.start, [book_id])
            self.records.append(format_record(work.query, work.isbn, volume="1"))
        return self

    def _load_turtle(self, turtle):
        self.store.load(_TURTLE_HEADER + turtle, format=RdfFormat.TURTLE)
