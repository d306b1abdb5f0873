"""The registry of sources. docs/add-a-source.md describes how to add one.

An entry refers to its code as "module:name" within `rankdrift.crawler`, and the module is imported
on first use. This file therefore loads neither Scrapy nor any parser.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

from rankdrift.errors import InputError
lazy from rankdrift.crawler.parsers.responses import to_parse_error
lazy from rankdrift.db.storage.records import Observation, Parse


@cache
def load_object(path: str) -> Any:
    """Return the object at `path`, which is "module:name" within `rankdrift.crawler`."""
    module, name = path.split(":")
    return getattr(import_module(f"rankdrift.crawler.{module}"), name)


@dataclass(frozen=True)
class Parser:
    path: str
    """A pure function `(Observation) -> Parse`."""
    version: int
    """Increase it when the rows for stored responses can change."""

    def parse_observation(self, observation: Observation) -> Parse:
        """Return the parse. An exception gives a `failed` one, so responses are still stored."""
        parse = load_object(self.path)
        try:
            return parse(observation)
        except Exception as error:
            return to_parse_error(error).to_parse()


@dataclass(frozen=True, kw_only=True)
class Source:
    name: str
    """The spider's name, and the stored `source` of its observations."""
    stage: str
    """The value of `crawl --only`. A study selects one source each for "charts" and "search"."""
    spider: str
    planner: str
    """`(Plan) -> list[Job]`: the jobs that are due."""
    parsers: Mapping[str, Parser]
    """By observation kind. Sources that share a kind share its parser."""
    delay_seconds: float
    """The minimum interval between requests."""
    endpoint: str = ""
    """The key under `[endpoints]` that overrides the origin."""
    default_origin: str = ""
    """The origin, for an `endpoint` that has no default in the study model."""
    key_variables: tuple[str, ...] = ()
    """Environment variables that may hold the API key. The key is redacted from all output."""
    login_variables: tuple[str, ...] = ()
    """The same for a login, if the key is the password of HTTP basic authentication."""
    estimator: str = "planning.estimate:estimate_job_requests"
    """`(Source, Plan, Lookahead) -> RequestCounts`, for `crawl --dry-run`."""
    estimate_note: str | None = None
    """`(Plan, RequestCounts) -> str`: a line that `crawl --dry-run` adds if requests are likely."""
    enabling_key: str | None = None
    """A boolean study key. If it is given, the source is active only where that key is true."""
    study_check: str | None = None
    """`(Study) -> None`: raises InputError for unsupported settings, also in a dry run."""
    start_check: str | None = None
    """`(Session) -> None`: raises InputError before the first request of a crawl."""
    next_steps: str | None = None
    """`(Study, list[WorkCoverage]) -> Iterable[str]`: advice that `status` prints."""
    page_reader: str | None = None
    """Charts: `(Observation, page_number) -> ChartPage`.

    Search services: `(Fetch, queries) -> ResultPage`. Without one, a search page is Google's HTML.
    """
    url_builder: str | None = None
    """Charts: `(Study, week_start, page_number) -> str`."""
    max_page_count: int | None = None
    """Charts: the maximum pages per week, if `chart.pages` does not apply.

    Searches: the maximum pages per search, if the depth does not determine it.
    """
    has_archive: bool = False
    """Charts: whether old weeks stay online, so that only the works' weeks are collected."""
    engine: str | None = None
    """Searches: the engine whose results the source provides."""
    languages: str | None = None
    """Searches: the set of accepted `hl` codes, if the source restricts them."""
    supports_attended: bool = False


def _define_chart_source(name: str, **fields: Any) -> Source:
    defaults: dict[str, Any] = {
        "stage": "charts",
        "planner": "planning.charts:plan_chart_jobs",
        "parsers": {"chart": Parser("parsers.chart_week:parse_chart_week", version=3)},
        "delay_seconds": 6,  # Oricon serves a challenge page after eight rapid requests
        "estimator": "planning.charts:estimate_chart_requests",
        "next_steps": "planning.charts:iter_chart_advice",
    }
    return Source(name=name, **defaults | fields)


def _define_search_source(name: str, **fields: Any) -> Source:
    defaults: dict[str, Any] = {
        "stage": "search",
        "planner": "planning.searches:plan_search_jobs",
        "parsers": {"search": Parser("parsers.search:parse_search", version=4)},
        "estimator": "planning.searches:estimate_search_requests",
        "engine": "google",
    }
    return Source(name=name, **defaults | fields)


_WIKIMEDIA_DELAY_SECONDS = 0.35  # the limit is 200 requests per minute for each contact

_ENTRIES = (
    _define_chart_source(
        "oricon",
        spider="spiders.charts:OriconSpider",
        page_reader="parsers.oricon:read_page",
        url_builder="planning.charts:build_oricon_url",
        endpoint="oricon",
        max_page_count=3,
    ),
    _define_chart_source(
        "shoseki",
        spider="spiders.shoseki:ShosekiSpider",
        page_reader="parsers.shoseki:read_page",
        url_builder="planning.shoseki:build_index_url",
        estimator="planning.shoseki:estimate_shoseki_requests",
        endpoint="shoseki",
        default_origin="http://shosekiranking.blog.fc2.com",
        has_archive=True,
    ),
    _define_chart_source(
        "table",
        spider="spiders.charts:TableSpider",
        page_reader="parsers.table:read_page",
        url_builder="planning.charts:build_table_url",
    ),
    _define_search_source(
        "serpapi",
        spider="spiders.serpapi:SerpApiSpider",
        page_reader="parsers.serpapi:read_serpapi",
        delay_seconds=1,
        endpoint="serpapi",
        key_variables=("SERPAPI_API_KEY", "SERPAPI_KEY"),
        start_check="checks:check_serpapi_country",
        languages="locales:SERPAPI_LANGUAGES",
    ),
    _define_search_source(
        "serper",
        spider="spiders.serper:SerperSpider",
        page_reader="parsers.serper:read_serper",
        delay_seconds=1,
        endpoint="serper",
        key_variables=("SERPER_API_KEY",),
        study_check="checks:check_serper_device",
    ),
    _define_search_source(
        "dataforseo",
        spider="spiders.dataforseo:DataForSeoSpider",
        page_reader="parsers.dataforseo:read_dataforseo",
        delay_seconds=1,
        endpoint="dataforseo",
        default_origin="https://api.dataforseo.com",
        key_variables=("DATAFORSEO_PASSWORD",),
        login_variables=("DATAFORSEO_LOGIN", "DATAFORSEO_USERNAME"),
        study_check="checks:check_dataforseo_country",
        max_page_count=1,
    ),
    _define_search_source(
        "browser",
        spider="spiders.browser:BrowserSpider",
        delay_seconds=20,
        endpoint="google",
        study_check="checks:check_browser_location",
        start_check="checks:check_browser",
        supports_attended=True,
    ),
    Source(
        name="wikipedia",
        stage="wikipedia",
        spider="spiders.wikipedia:WikipediaSpider",
        planner="planning.wikipedia:plan_wikipedia_jobs",
        parsers={
            "article": Parser("parsers.wikipedia:parse_article", version=2),
            "proposals": Parser("parsers.wikipedia:parse_proposals", version=1),
            "moves": Parser("parsers.wikipedia_moves:parse_moves", version=1),
        },
        delay_seconds=_WIKIMEDIA_DELAY_SECONDS,
        endpoint="wikipedia",
        estimator="planning.wikipedia:estimate_wikipedia_requests",
        start_check="checks:check_wikimedia_contact",
    ),
    Source(
        name="pageviews",
        stage="pageviews",
        spider="spiders.pageviews:PageviewsSpider",
        planner="planning.pageviews:plan_pageview_jobs",
        parsers={"pageviews": Parser("parsers.pageviews:parse_pageviews", version=2)},
        delay_seconds=_WIKIMEDIA_DELAY_SECONDS,
        endpoint="pageviews",
        estimator="planning.pageviews:estimate_pageview_requests",
        start_check="checks:check_wikimedia_contact",
    ),
    Source(
        name="clickstream",
        stage="clickstream",
        spider="spiders.clickstream:ClickstreamSpider",
        planner="planning.clickstream:plan_clickstream_jobs",
        parsers={"clickstream_dump": Parser("parsers.clickstream:parse_clickstream", version=1)},
        delay_seconds=1,
        endpoint="clickstream",
        enabling_key="clickstream",
        estimator="planning.clickstream:estimate_clickstream_requests",
        estimate_note="planning.clickstream:describe_download_size",
        start_check="planning.clickstream:check_clickstream_contact",
    ),
    Source(
        name="search-console",
        stage="search-console",
        spider="spiders.search_console:SearchConsoleSpider",
        planner="planning.search_console:plan_performance_jobs",
        parsers={"performance": Parser("parsers.search_console:parse_performance", version=1)},
        delay_seconds=0.5,
        endpoint="search_console",
        default_origin="https://searchconsole.googleapis.com",
        enabling_key="search_console",
        estimator="planning.search_console:estimate_performance_requests",
        start_check="service_account:check_credentials",
    ),
    # Add sources here. Stages run in the order of their first entries.
)

SOURCES = {source.name: source for source in _ENTRIES}
PARSERS = {kind: parser for source in _ENTRIES for kind, parser in source.parsers.items()}
STAGES = tuple(dict.fromkeys(source.stage for source in _ENTRIES))


def list_source_names(stage: str) -> list[str]:
    """Return the names of the sources in `stage`."""
    return [source.name for source in _ENTRIES if source.stage == stage]


def get_source(name: str, stage: str) -> Source:
    """Return the source `name` of `stage`, or raise InputError that lists the valid names."""
    if name not in (valid_names := list_source_names(stage)):
        expected = ", ".join(f'"{valid_name}"' for valid_name in valid_names)
        raise InputError(f'Invalid {stage} source {name!r}; expected {expected} or "none".')
    return SOURCES[name]
