"""The per-database state of the plugin: one `Site` for each rankdrift file that is served."""

import sqlite3
import threading
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from rankdrift.browse.metadata import build_database_metadata, load_documented_views
from rankdrift.browse.pages import PAGES
from rankdrift.browse.view_metadata import ViewMetadata
from rankdrift.core.targets import normalize_target
from rankdrift.db.queries import browsing
from rankdrift.db.queries.browsing_pages import get_available_sections
from rankdrift.db.reading import Reading, reading
from rankdrift.errors import InputError

# Must be lazy: Datasette imports this module while `datasette.app` is partially initialized.
lazy from rankdrift.browse.datasette_adapter import get_database_paths
lazy from rankdrift.db.study.settings import read_stored_study

_MAX_CACHE_ENTRIES = 24


@dataclass
class Site:
    """The rankdrift database `name` of `datasette`, as of `snapshot` unless that is None."""

    datasette: Any
    name: str
    path: Path
    snapshot: str | None
    target: str | None = None
    """The target to track in every query, or None for each query's own."""
    target_parameters: Mapping[str, str] = field(default_factory=dict)
    """The URL parameters that keep the current request's `target` on other pages."""
    views: dict[str, ViewMetadata] = field(default_factory=load_documented_views)
    table_names: tuple[str, ...] = field(default_factory=browsing.list_table_names)
    _cache: dict[Hashable, tuple[object, Any]] = field(default_factory=dict)
    _cache_lock: threading.RLock = field(default_factory=threading.RLock)

    @cached_property
    def metadata(self) -> dict[str, Any]:
        return build_database_metadata(self.views, self.table_names)

    def select_target(self, text: str | None) -> Site:
        """Return a copy that tracks the URL parameter `text`, and shares this site's cache.

        None keeps the default, and a blank selects each query's own. Raise InputError if invalid.
        """
        if text is None:
            return self
        try:
            target = normalize_target(text) if text.strip() else None
        except ValueError as error:
            raise InputError(f"The target {error}.") from error
        parameters = {} if target == self.target else {"target": target or ""}
        return replace(self, target=target, target_parameters=parameters)

    def get_table_metadata(self, name: str) -> ViewMetadata | None:
        """Return a documented view's metadata, the defaults for a schema table, or None."""
        return ViewMetadata("", {}) if name in self.table_names else self.views.get(name)

    def prepare_connection(self, connection: sqlite3.Connection) -> None:
        browsing.install_views(connection, self.snapshot)

    @contextmanager
    def open_reading(self) -> Iterator[Reading]:
        with reading(self.path, self.snapshot) as data:
            if self.snapshot is not None:
                browsing.shadow_tables(data.connection, self.snapshot)
            yield data

    def is_table_forbidden(self, table: str) -> bool:
        """On a snapshot, a view shadows each table, and Datasette cannot paginate it."""
        return self.snapshot is not None and table in self.table_names

    def build_page_url(self, page: str, /, **parameters: object) -> str:
        """Return the URL of `page`, a name in `PAGES`."""
        path = f"{self.datasette.urls.database(self.name)}/-/{page}"
        return _build_url(path, {**self.target_parameters, **parameters})

    def build_table_url(self, name: str, /, **filters: object) -> str:
        """Return the URL of Datasette's page for the view or saved query `name`."""
        return _build_url(self.datasette.urls.table(self.name, name), filters)

    def get_cached[T](self, key: Hashable, data: Reading, compute: Callable[[], T]) -> T:
        """Return `compute()`, cached under `key` until `data.high_water_mark` changes."""
        with self._cache_lock:
            entry = self._cache.pop(key, None)
            if entry is None or entry[0] != data.high_water_mark:
                entry = (data.high_water_mark, compute())
            self._cache[key] = entry
            while len(self._cache) > _MAX_CACHE_ENTRIES:
                del self._cache[next(iter(self._cache))]  # the least recently used
            return entry[1]

    async def build_template_context(self) -> dict[str, Any]:
        """Return the variables that every template of this site receives."""

        def read_context(connection: sqlite3.Connection) -> dict[str, Any]:
            return {
                "site": self,
                "site_pages": PAGES,
                "generated": read_stored_study(connection).generated,
                "has": get_available_sections(connection),
            }

        return await self.datasette.get_database(self.name).execute_fn(read_context)


def _build_url(path: str, parameters: Mapping[str, object]) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value is not None})
    return f"{path}?{query}" if query else path


def get_sites(datasette: Any) -> dict[str | None, Site]:
    """Return the sites by database name. Cached on `datasette`, because every hook calls this."""
    if not hasattr(datasette, "rankdrift_sites"):
        snapshot = getattr(datasette, "rankdrift_snapshot", None)
        target = getattr(datasette, "rankdrift_target", None)
        datasette.rankdrift_sites = {
            name: Site(datasette, name, path, snapshot, target)
            for name, path in get_database_paths(datasette).items()
            if browsing.is_current_database(path)
        }
    return datasette.rankdrift_sites
