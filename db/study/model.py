"""The schema of a study file."""

import re
from collections import Counter
from datetime import date
from typing import Annotated, Any, Literal, Self, get_args
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from rankdrift.core.engines import DEFAULT_ENGINE
from rankdrift.core.isbn import normalize_isbn
from rankdrift.core.search_console import normalize_site
from rankdrift.core.targets import normalize_target
from rankdrift.core.text import casefold_text, normalize_text

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]

# Language codes that differ from the subdomain of their Wikipedia edition.
_EDITION_BY_LANGUAGE = {
    "be-x-old": "be-tarask",
    "fil": "tl",
    "gsw": "als",
    "iw": "he",
    "jw": "jv",
    "lzh": "zh-classical",
    "nan": "zh-min-nan",
    "nb": "no",
    "pt-br": "pt",
    "pt-pt": "pt",
    "yue": "zh-yue",
    "zh-cn": "zh",
    "zh-tw": "zh",
}


def _to_lower_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _build_pattern_validator(pattern: str, expected: str) -> AfterValidator:
    def validate_text(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(f"{value!r} is not {expected}")
        return value

    return AfterValidator(validate_text)


def _validate_url(value: str) -> str:
    parts = urlsplit(value)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError(f"{value!r} is not a URL such as http://127.0.0.1:8000")
    if parts.username is not None:
        raise ValueError("the URL must not contain a user name or password, because it is stored")
    return value


def _parse_year_first_date(value: object) -> object:
    if isinstance(value, date):
        return date(value.year, value.month, value.day)
    text = casefold_text(str(value))
    parts = re.fullmatch(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?", text)
    parts = parts or re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text)
    if parts is None:
        raise ValueError(f"{value!r} is not a date with the year first, such as 2017-10-06")
    return date(*map(int, parts.groups()))


def _to_string_list(value: object) -> object:
    return [str(item) for item in (value if isinstance(value, list | tuple) else [value])]


AnyCase = BeforeValidator(_to_lower_case)
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
Title = Annotated[Text, AfterValidator(normalize_text)]
Origin = Annotated[
    str, AfterValidator(_validate_url), AfterValidator(lambda text: text.rstrip("/"))
]
OptionalOrigin = Annotated[Origin | None, Field(exclude_if=lambda origin: origin is None)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _normalize_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        lowered = {key.lower(): value for key, value in values.items()}
        if len(lowered) < len(values):
            raise ValueError("a key is given twice, in different case")
        return lowered

    @field_validator("*", mode="before")
    @classmethod
    def _reject_boolean(cls, value: Any, info: Any) -> Any:
        if isinstance(value, bool) and cls.model_fields[info.field_name].annotation is not bool:
            raise ValueError(f"expected text, a number or a date, not {str(value).lower()}")
        return value


class Chart(_Section):
    """The `[chart]` table. `load_study` validates `source`."""

    source: Annotated[Text, AnyCase]
    name: Annotated[
        str, AnyCase, _build_pattern_validator(r"[\w-]+", "a chart's code, such as obb")
    ] = "obb"
    url: Annotated[str, AfterValidator(_validate_url)] | None = None
    pages: int = Field(default=1, ge=1, le=100)
    week_starts: Annotated[Weekday, AnyCase] = "monday"

    @property
    def key(self) -> str:
        if self.source != "shoseki":
            return f"{self.source}:{self.name}"
        # Each sister site is another chart, whatever `name` is.
        return f"shoseki:{self.url.partition('://')[2].rstrip('/') if self.url else 'comics'}"

    @property
    def is_comic_chart(self) -> bool:
        return self.key == "oricon:obc" or self.key.startswith(
            ("shoseki:comics", "shoseki:shosekiranking.")
        )

    @property
    def first_weekday(self) -> int:
        return get_args(Weekday).index(self.week_starts)

    @model_validator(mode="after")
    def _validate_source_options(self) -> Self:
        if self.source == "oricon" and (self.url or self.pages > 1 or self.first_weekday):
            raise ValueError('url, pages and week_starts require source = "table"')
        if self.source == "shoseki" and (self.pages > 1 or self.first_weekday):
            raise ValueError('pages and week_starts require source = "table"')
        if self.source != "table":
            return self
        if self.url is None:
            raise ValueError('source = "table" needs a url with {week_start} or {week_end} in it')
        first_week, second_week = date(2020, 1, 6), date(2020, 1, 13)
        if self.format_table_url(first_week, 1) == self.format_table_url(second_week, 1):
            raise ValueError("url needs {week_start} or {week_end}, to distinguish the weeks")
        if (self.pages > 1) != (
            self.format_table_url(first_week, 1) != self.format_table_url(first_week, 2)
        ):
            raise ValueError("url must contain {page} if, and only if, pages is greater than 1")
        return self

    def format_table_url(self, week_start: date, page: int) -> str:
        """Fill the placeholders of `url`.

        Args:
            week_start: The first day of the chart week.
            page: The page number, from 1.

        Returns:
            The URL of that page.
        """
        week_end = date.fromordinal(week_start.toordinal() + 6)
        try:
            return str(self.url).format(week_start=week_start, week_end=week_end, page=page)
        except (KeyError, IndexError, AttributeError, TypeError) as error:
            raise ValueError("url may contain only {week_start}, {week_end} and {page}") from error


class Search(_Section):
    """The `[search]` table. `load_study` validates `source`."""

    source: Annotated[Text, AnyCase]
    # The default is not serialized, so the settings that earlier versions stored stay equal.
    engine: Annotated[Text, AnyCase] = Field(
        default=DEFAULT_ENGINE, exclude_if=lambda engine: engine == DEFAULT_ENGINE
    )
    location: Annotated[
        str,
        StringConstraints(strip_whitespace=True, max_length=500),
        AfterValidator(normalize_text),
    ] = Field(default="", exclude_if=lambda location: not location)
    depth: int = Field(default=30, ge=1, le=100)
    every: Annotated[Literal["day", "week", "month"], AnyCase] = "week"
    device: Annotated[Literal["desktop", "mobile"], AnyCase] = "desktop"
    browser: Text | None = None


class SearchConsole(_Section):
    """The `[search_console]` table."""

    site: Annotated[str, AfterValidator(normalize_site)]


class Endpoints(_Section):
    """Origins by site name. A key without a field belongs to a source that defines its default."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Origin] = Field(init=False)

    google: Origin = "https://www.google.com"
    wikipedia: Origin | None = None
    pageviews: Origin = "https://wikimedia.org"
    clickstream: Origin = "https://dumps.wikimedia.org"
    oricon: Origin = "https://www.oricon.co.jp"
    serpapi: Origin = "https://serpapi.com"
    serper: Origin = "https://google.serper.dev"
    # These sources define their own defaults. An unset key is not serialized.
    shoseki: OptionalOrigin = None
    dataforseo: OptionalOrigin = None
    wikidata: OptionalOrigin = None
    ndl: OptionalOrigin = None
    search_console: OptionalOrigin = None

    def get_origin(self, name: str, default: str) -> str:
        """Look up the origin of a site.

        Args:
            name: A key of `[endpoints]`.
            default: The value to return if the key is not set.

        Returns:
            An origin without a trailing slash.
        """
        return dict(self).get(name) or default


class Work(_Section):
    """One `[[works]]` entry."""

    title: Title
    start: Annotated[
        date,
        BeforeValidator(_parse_year_first_date),
        Field(ge=date(1900, 1, 1), lt=date(2200, 1, 1)),
    ]
    series: Title | None = None
    volume: Annotated[tuple[Title, ...], BeforeValidator(_to_string_list)] = ()
    isbn: Annotated[
        tuple[Annotated[str, AfterValidator(normalize_isbn)], ...], BeforeValidator(_to_string_list)
    ] = ()
    article: (
        Annotated[Title, _build_pattern_validator(r"[^|#<>\[\]{}]+", "a Wikipedia title")] | None
    ) = None
    query: Title | None = None
    exclude: bool = False


class Query(_Section):
    """One `[[queries]]` entry."""

    text: Title
    target: Annotated[str, AfterValidator(normalize_target)] = "wikipedia.org"


class Study(_Section):
    """A complete study file."""

    contact: Annotated[
        str,
        StringConstraints(strip_whitespace=True),
        _build_pattern_validator(
            r"|[ -~]*(?:[!-~]@[!-~]|https?://[!-~])[ -~]*", "an e-mail address or URL"
        ),
    ] = ""
    language: Annotated[
        str,
        AnyCase,
        _build_pattern_validator(r"[a-z]{2,3}(-[a-z]+)*|simple", "a Wikipedia edition, such as ja"),
    ] = "ja"
    country: Annotated[
        str, AnyCase, _build_pattern_validator("[a-z]{2}", "a country's code, such as jp")
    ] = "jp"
    weeks: int = Field(default=12, ge=1, le=520)
    max_search_gap: int = Field(default=30, ge=1, le=1200)
    timeout: float = Field(default=30, gt=0, le=3600)
    generated: bool = False
    # These defaults are not serialized, so the settings that earlier versions stored stay equal.
    clickstream: bool = Field(default=False, exclude_if=lambda enabled: not enabled)
    book_kind: Annotated[Literal["novel", "comic", "any"], AnyCase] = Field(
        default="novel", exclude_if=lambda kind: kind == "novel"
    )
    chart: Chart = Chart(source="none")
    search: Search
    search_console: SearchConsole | None = Field(default=None, exclude_if=lambda table: not table)
    endpoints: Endpoints = Endpoints()
    works: tuple[Work, ...] = ()
    queries: tuple[Query, ...] = ()

    @field_validator("works")
    @classmethod
    def _require_unique_titles(cls, works: tuple[Work, ...]) -> tuple[Work, ...]:
        for title, count in Counter(work.title for work in works).items():
            if count > 1:
                raise ValueError(
                    f"the title {title!r} is listed {count} times; distinguish them by a year in "
                    "brackets, as in 'Title (2017)'"
                )
        return works

    @property
    def wikipedia_origin(self) -> str:
        return self.endpoints.wikipedia or f"https://{self.wikipedia_host}"

    @property
    def wikipedia_host(self) -> str:
        return f"{self.wikipedia_edition}.wikipedia.org"

    @property
    def wikipedia_edition(self) -> str:
        return _EDITION_BY_LANGUAGE.get(self.language, self.language)
