"""The Jinja environment: template loaders, filters and cell rendering."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, DictLoader, Environment, FileSystemLoader
from markupsafe import Markup

from rankdrift.browse.datasette_adapter import is_http_url, map_template_overrides
from rankdrift.browse.sites import Site
from rankdrift.core.engines import DEFAULT_ENGINE
from rankdrift.db.queries.browsing_pages import LIST_KEYS
from rankdrift.db.storage.views import read_view_definitions
from rankdrift.presentation.positions import format_position
from rankdrift.presentation.text import format_count
lazy from rankdrift.presentation.tables import COUNT_FORMAT, format_cell

TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")


def configure_environment(environment: Environment, sites: Iterable[Site]) -> None:
    """Add the plugin's templates and filters to `environment`.

    The overrides are named after each database in `sites`, so other databases are unaffected.
    """
    overrides: dict[str, str] = {}
    for site in sites:
        tables = (*site.table_names, *read_view_definitions())
        overrides |= map_template_overrides(site.name, tables)
    wrappers = {
        name: f'{{% set wrapped = "{default}" %}}{{% extends "rankdrift/wrapper.html" %}}'
        for name, default in overrides.items()
    }
    assert environment.loader is not None
    environment.loader = ChoiceLoader(
        [environment.loader, DictLoader(wrappers), FileSystemLoader(TEMPLATE_DIRECTORY)]
    )
    environment.tests["http_url"] = is_http_url
    environment.filters |= {
        "format_number": format_number,
        "format_score": format_score,
        "format_timestamp": format_timestamp,
        "format_count": format_count,
        "format_position": format_position,
        "format_list_name": format_list_name,
    }


def render_cell_link(site: Site, row: Any, column: str) -> Markup:
    """Link a `query`, `work` or `item` cell to its page, for the list, panel or log of `row`."""
    selectors = {"query": LIST_KEYS, "work": ("panel",), "item": ("log",)}[column]
    columns = row.keys()
    parameters = {name: row[name] for name in (column, *selectors) if name in columns}
    url = site.build_page_url(column, **parameters)
    return Markup('<a href="{}">{}</a>').format(url, row[column])


def format_number(number: float | None) -> str:
    """Format `number` with thousands separators. None and NaN become a dash, never 0."""
    is_integer = number is not None and number % 1 == 0
    return format_cell(number, COUNT_FORMAT if is_integer else ",", missing="–")


def format_score(score: float | None) -> str:
    """Format a graph score to four significant digits, as `graph` prints it. None is a dash."""
    return "–" if score is None else f"{score:#.4g}"


def format_timestamp(timestamp: str) -> str:
    """Truncate `timestamp` to minutes. Omit 00:00, which is how a date without a time is stored."""
    return timestamp[:16].replace("T", " ").removesuffix(" 00:00")


def format_list_name(row: dict[str, Any]) -> str:
    """Join the `LIST_KEYS` of `row`. Omit an engine that is the default or repeats the source."""
    engine = "" if row["engine"] in (DEFAULT_ENGINE, row["source"]) else row["engine"]
    parts = (
        engine,
        row["source"],
        row["language"],
        row["country"],
        row.get("location"),
        row["device"],
    )
    return " · ".join(filter(None, parts))
