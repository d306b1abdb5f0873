"""The layouts of other rank trackers' exports. To support another tool, add to `LAYOUTS`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from rankdrift.tabular.columns import Layout

RESULT_FIELDS = ("date", "position", "url", "kind")
"""The fields that a row repeats for each date. `kind` tells a search feature from a rank."""
LOCATION_FIELDS = ("location", "region", "variant")
"""The fields whose values are joined into a search's location."""
_OTHER_FIELDS = ("query", "title", "snippet", "language", "country", "device", "engine", "site")
FIELDS = (
    *RESULT_FIELDS,
    *(f"previous_{name}" for name in RESULT_FIELDS),
    *LOCATION_FIELDS,
    *_OTHER_FIELDS,
    "added",
)
ORGANIC_KINDS = frozenset({"organic", "organic result", "organic results", "web"})
DEVICE_BY_LABEL = {"d": "desktop", "pc": "desktop", "m": "mobile", "sp": "mobile"}


@dataclass(frozen=True, kw_only=True)
class TrackerLayout(Layout):
    """A tool's headers for `FIELDS`, and its conventions. `name` becomes the default source."""

    unranked_values: tuple[str, ...] = ()
    """The positions that state that the site is not within `depth`."""
    depth: int = 100
    is_single_site: bool = True
    """Whether the file has only one site's positions, and never a complete result list."""
    file_name: re.Pattern[str] | None = None
    """The name of a download. Its groups site, country, device and date are defaults."""
    dated_header: re.Pattern[str] | None = None
    """The header of the positions of one site and date, with those two groups."""
    dated_suffixes: Mapping[str, str] = field(default_factory=dict)
    """The suffix of such a header for each other field of the same site and date."""
    unquoted_row: re.Pattern[str] | None = None
    """A line of a tool that does not quote its cells. The groups are fields, and `place`."""


def _define_headers(**headers: str) -> dict[str, tuple[str, ...]]:
    """Split each value at `|`. Other fields get no header, so that no alias matches them."""
    return dict.fromkeys(FIELDS, ()) | {
        name: tuple(text.split("|")) for name, text in headers.items()
    }


_TIME = r"\d{4}-\d\d-\d\dT[\d:.]+Z"
_SERPBEAR = TrackerLayout(
    "SerpBear",
    (("ID", "Keyword", "Position", "URL", "Device", "Updated", "Added"),),
    _define_headers(
        query="Keyword",
        position="Position",
        url="URL",
        date="Updated",
        added="Added",
        country="Country",
        location="City",
        region="State",
        device="Device",
    ),
    unranked_values=("-", "0"),
    file_name=re.compile(r"(?P<site>.+)-keywords_serp"),
    unquoted_row=re.compile(
        r"\d+, (?P<query>.+?), (?P<position>\d+|-), (?P<url>-|https?://\S+), (?P<place>.+?), "
        rf"(?P<device>desktop|mobile), (?P<date>{_TIME}), (?P<added>{_TIME})(?:,.*)?"
    ),
)
_SERPOSCOPE = TrackerLayout(
    "serposcope",
    (("date", "rank", "url", "keyword", "device", "local", "custom"),),
    _define_headers(
        query="keyword",
        position="rank",
        url="url",
        date="date",
        site="target",
        country="country|tld",
        location="local",
        region="datacenter",
        variant="custom",
        device="device",
    ),
    unranked_values=("32767",),
    is_single_site=False,  # The export of a search has the same headers.
)
_SEMRUSH = TrackerLayout(
    "Semrush",
    (
        ("Keyword", "Position", "URL", "Position Type"),
        ("Keyword", "Position", "URL", "Search Volume", "Previous position"),
        ("Keyword", "Position", "URL", "Search Volume", "Keyword Difficulty"),
        ("Keyword", "Position", "URL", "Search Volume", "Number of Results"),
    ),
    _define_headers(
        query="Keyword",
        position="Position",
        url="URL",
        date="Timestamp|Date",
        kind="Position Type",
        country="Database|Country",
        location="Location",
        device="Device",
    ),
    unranked_values=("-", "0"),
    file_name=re.compile(
        r"(?P<site>.*?)-?organic\.Position\w*-(?:(?P<device>mobile)-)?(?P<country>[a-z]{2})-"
        r"(?P<date>\d{8})"
    ),
)
SEMRUSH_TRACKING = TrackerLayout(
    "Semrush",
    (),
    _define_headers(query="Keyword"),
    unranked_values=("-",),
    dated_header=re.compile(r"(?P<stem>(?P<site>.+)_(?P<date>20\d{6}))(?:_position)?"),
    dated_suffixes={"url": "_landing", "kind": "_type"},
)
_AHREFS_HEADERS = _define_headers(
    query="Keyword",
    position="Current position|Position|best_position",
    url="Current URL|URL|best_position_url",
    date="Current date|Current update date|Updated|Last Update|Update date|Date",
    kind="Current position kind|Position kind|best_position_kind|Current URL inside|"
    "URL inside|Page URL inside",
    previous_position="Previous position",
    previous_url="Previous URL",
    previous_date="Previous date|Previous update date",
    previous_kind="Previous position kind|Previous URL inside",
    country="Country code|Country|keyword_country",
    location="Location",
    device="Device|Platform",
)
_AHREFS = TrackerLayout(
    "Ahrefs",
    (
        ("Keyword", "Current position", "Current URL"),
        ("Keyword", "best_position", "best_position_url"),
        ("Keyword", "Position", "URL", "Volume", "Last Update"),
        ("Keyword", "Position", "URL", "Volume", "KD"),
        ("Keyword", "Position", "URL", "Volume", "SERP features"),
    ),
    _AHREFS_HEADERS,
    unranked_values=("", "-", "lost"),
    file_name=re.compile(r"(?P<site>.+?)-organic-keywords"),
)
# In Site Explorer, Language is the keyword's. In Rank Tracker, it is a setting of the search.
_AHREFS_TRACKING = replace(
    _AHREFS,
    signatures=tuple((*headers, "Tags") for headers in _AHREFS.signatures),
    headers=_AHREFS_HEADERS | {"language": ("Language code", "Language")},
)
_ADVERTOOLS = TrackerLayout(
    "advertools",
    (("searchTerms", "rank", "link"),),
    _define_headers(
        query="searchTerms",
        position="rank",
        url="link",
        date="queryTime",
        kind="searchType",
        title="title",
        snippet="snippet",
        language="hl",
        country="gl",
    ),
    is_single_site=False,
)
LAYOUTS = (_SERPBEAR, _SERPOSCOPE, _ADVERTOOLS, _SEMRUSH, _AHREFS_TRACKING, _AHREFS)
"""In order of precedence."""
