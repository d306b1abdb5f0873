"""All use of Datasette's internals, meaning whatever its documentation does not list as public.

No other module may import them. tests/browse/test_datasette_adapter.py checks that rule, and each
assumption that this module makes about the installed Datasette.
"""

import asyncio
import re
import sqlite3
from collections.abc import Awaitable, Callable, Iterable
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from datasette import Request
from datasette.app import Datasette
from datasette.database import Database, QueryInterrupted
from datasette.filters import Filters
from datasette.utils import (
    InvalidSql,
    MultiParams,
    escape_sqlite,
    is_url,
    sqlite_timelimit,
    tilde_decode,
    to_css_class,
)
from datasette.utils.asgi import BadRequest
from datasette.views.base import DatasetteError
from datasette.views.database import DatabaseView, MagicParameters
from datasette.views.table import TableView

from rankdrift.browse.downloads import DownloadFormat, build_download
from rankdrift.db.queries.browsing import (
    build_count_sql,
    build_newest_row_sql,
    build_offset_probe_sql,
)
from rankdrift.db.storage.connection import build_file_uri
from rankdrift.errors import InputError
lazy from rankdrift.browse.sites import Site

type View = Callable[..., Awaitable[Any]]

# A download may take this multiple of the setting `sql_time_limit_ms`.
_DOWNLOAD_TIMEOUT_FACTOR = 60
_MAX_DOWNLOAD_MB = 1000
_PAGE_LIMIT = re.compile(r" limit \d+( offset \d+)?$")


class _ReadOnlyDatabase(Database):
    def connect(self, write: bool = False) -> sqlite3.Connection:
        # Datasette does not percent-encode its URI, so it fails on a path with ?, # or %.
        uri = build_file_uri(Path(self.path))
        return sqlite3.connect(uri, uri=True, check_same_thread=False)


class ReadOnlyDatasette(Datasette):
    """A Datasette that serves the file `path` read-only, as of `snapshot` unless that is None."""

    def __init__(self, path: Path, snapshot: str | None, target: str | None = None) -> None:
        # Set first, because Datasette.__init__ calls the plugin's hooks.
        self.rankdrift_snapshot, self.rankdrift_target = snapshot, target
        settings = {"default_cache_ttl": 0, "max_csv_mb": _MAX_DOWNLOAD_MB}
        super().__init__([str(path)], settings=settings)

    def add_database(self, db: Any, name: str | None = None, route: str | None = None) -> Any:
        return super().add_database(
            _ReadOnlyDatabase(self, db.path) if db.path else db, name, route
        )


def build_asgi_app(datasette: Any) -> View:
    """Return the ASGI application of `datasette`, with Rich tracebacks disabled."""
    # If Rich is installed, Datasette prints a traceback even for a 404.
    vars(import_module("datasette.handle_exception"))["rich"] = None
    return datasette.app()


def get_database_paths(datasette: Any) -> dict[str, Path]:
    """Return the path of each file-backed database, by database name."""
    return {name: Path(db.path) for name, db in datasette.databases.items() if db.path}


def get_database_route(datasette: Any, name: str) -> str:
    """Return the URL segment of the database `name`, before tilde encoding."""
    return datasette.get_database(name).route


def is_only_database(datasette: Any, name: str) -> bool:
    """Return whether `datasette` serves no database other than `name`."""
    return set(datasette.databases) == {"_internal", name}


async def get_saved_queries(datasette: Any, database: str, actor: Any) -> dict[str, Any]:
    """Return the canned queries of `database` from metadata and all plugins, by name."""
    return await datasette.get_canned_queries(database, actor)


def is_http_url(value: object) -> bool:
    """Return whether `value` is an HTTP or HTTPS URL, by the rule of Datasette's own cells."""
    return is_url(value)


def map_template_overrides(database: str, tables: Iterable[str]) -> dict[str, str]:
    """Map each template name specific to `database` and `tables` to the default it overrides."""
    slug = to_css_class(database)
    overrides = {f"{kind}-{slug}.html": f"{kind}.html" for kind in ("database", "query")}
    for table in tables:
        for kind in ("table", "row"):
            overrides[f"{kind}-{slug}-{to_css_class(table)}.html"] = f"{kind}.html"
    return overrides


def build_sql_view(site: Site) -> View:
    """Return Datasette's database and SQL view, with complete downloads."""
    return _SqlView.as_view(site.datasette)


def build_table_view(site: Site) -> View:
    """Return Datasette's table view, with complete downloads and a bounded query cost."""
    return _TableView.as_view(site.datasette, site)


class _DownloadMixin:
    """Serves every matching row as CSV or JSON from one query, and links pages to that."""

    ds: Any

    async def get(self, request: Any) -> Any:
        if encoding := _parse_download_format(request):
            return await self._download(request, encoding)
        return await super().get(request)  # type: ignore[misc]

    async def _download(self, request: Any, encoding: DownloadFormat) -> Any:
        database = self.ds.get_database(route=tilde_decode(request.url_vars["database"]))
        is_single_page = "_stream" not in request.args and (
            "_next" in request.args or request.args.get("_size", "max") != "max"
        )
        is_single_page |= not self.ds.setting("allow_csv_stream")
        timeout_seconds = _get_download_timeout_seconds(self.ds)

        def encode_rows(data: dict[str, Any]) -> Any:
            name = data.get("table") or data.get("query_name") or database.name
            max_mb = self.ds.setting("max_csv_mb")
            if is_single_page:
                return build_download(name, data["columns"], map(tuple, data["rows"]), encoding)
            with (
                closing(database._connect_for_reads()) as connection,
                sqlite_timelimit(connection, 1000 * timeout_seconds),
            ):
                connection.row_factory = None
                rows = connection.execute(*_get_unpaginated_query(self.ds, request, data))
                return build_download(name, data["columns"], rows, encoding, max_mb)

        try:
            # Datasette checks the permissions, validates the request and builds the query.
            flagged = _FlaggedRequest(request, {"_nocount", "_nofacet"})
            result = await self.data(flagged)  # type: ignore[attr-defined]
            if not isinstance(result, tuple):
                return result  # a redirect
            if "query" not in result[0] or result[0].get("error"):
                raise InvalidSql(result[0].get("error") or "The parameter sql is missing.")
            response = await asyncio.to_thread(encode_rows, result[0])
        except (sqlite3.DatabaseError, InvalidSql, InputError, QueryInterrupted) as error:
            cause = str(error)
            if isinstance(error, QueryInterrupted) or cause == "interrupted":
                cause = "The query timed out. Add a filter, or run it in sqlite3."
            raise DatasetteError(cause, title="Nothing was downloaded", status=400) from error
        return self.set_response_headers(response, 0)  # type: ignore[attr-defined]

    async def render(self, templates: Any, request: Any, context: Any = None) -> Any:
        if "query" in context:
            context |= await _build_download_context(self.ds, request, context)
        return await super().render(templates, request, context)  # type: ignore[misc]


def _parse_download_format(request: Any) -> DownloadFormat | None:
    """Return None for HTML, and for JSON without `_stream`, which is Datasette's paginated API."""
    extension, shape = request.url_vars["format"], request.args.get("_shape", "arrays")
    if extension == "csv":
        return DownloadFormat("csv", has_header=request.args.get("_header") != "off")
    if extension != "json" or "_stream" not in request.args:
        return None
    if shape not in ("arrays", "array", "objects"):
        raise BadRequest(f"Invalid _shape={shape} with _stream; expected arrays, array or objects.")
    return DownloadFormat("jsonl" if shape == "array" and request.args.get("_nl") else shape)


def _get_download_timeout_seconds(datasette: Any) -> float:
    return _DOWNLOAD_TIMEOUT_FACTOR * datasette.setting("sql_time_limit_ms") / 1000


def _get_unpaginated_query(datasette: Any, request: Any, data: dict[str, Any]) -> tuple[str, Any]:
    """Return the SQL and parameters of a view's `data`, without a table page's limit."""
    sql, parameters = data["query"]["sql"], data["query"]["params"]
    if "table" in data:
        return _PAGE_LIMIT.sub("", sql), parameters
    is_saved = data["query_name"] is not None
    return sql, MagicParameters(parameters, request, datasette) if is_saved else parameters


async def _build_download_context(datasette: Any, request: Any, page: Any) -> dict[str, Any]:
    """Return the template variables that replace Datasette's links to a single page of rows."""
    if "table" in page:
        row_count = page["filtered_table_rows_count"]
    elif page["truncated"]:
        sql, parameters = _get_unpaginated_query(datasette, request, page)
        try:
            counted = await datasette.execute(
                page["database"], build_count_sql(sql), parameters, log_sql_errors=False
            )
            row_count = counted.single_value()
        except QueryInterrupted, sqlite3.DatabaseError:
            row_count = None
    else:
        row_count = len(page["rows"])
    if not datasette.setting("allow_csv_stream"):
        return {"download": {"is_disabled": True}}
    arguments = [
        (name, value)
        for name in request.args
        if name not in ("_next", "_size", "_facet", "_labels", "_stream")
        for value in request.args.getlist(name)
    ]
    path, query = page["url_csv_path"], urlencode([*arguments, ("_stream", "on")])
    json_path = page["renderers"]["json"].partition("?")[0]
    return {
        "download": {
            "row_count": row_count,
            "timeout_seconds": _get_download_timeout_seconds(datasette),
            "max_mb": datasette.setting("max_csv_mb"),
        },
        "url_csv": f"{path}?{query}",
        "url_csv_hidden_args": arguments,
        # Other plugins' renderers would receive only one page.
        "renderers": {"json": f"{json_path}?{query}"},
        # These hide the options that do not apply: streaming, labels and `_shape=object`.
        "settings": {**page["settings"], "allow_csv_stream": False},
        "expandable_columns": [],
        "primary_keys": [],
    }


class _SqlView(_DownloadMixin, DatabaseView):
    pass


class _TableView(_DownloadMixin, TableView):
    """Omits counts, facets and sort links while more than `max_counted_rows` rows match."""

    def __init__(self, datasette: Any, site: Site) -> None:
        super().__init__(datasette)
        self._site = site
        self._required_sort_column: str | None = None

    async def data(self, request: Any, **options: Any) -> Any:
        table = tilde_decode(request.url_vars["table"])
        metadata = self._site.get_table_metadata(table)
        if _parse_download_format(request) or metadata is None:
            return await super().data(request, **options)

        database = self.ds.get_database(self._site.name)
        flags = {"_nosuggest"}
        is_large = await _exceeds_row_limit(database, table, request, metadata.max_counted_rows)
        if is_large:
            flags |= {"_nocount"} if "_facet" in request.args else {"_nocount", "_nofacet"}
            self._required_sort_column = metadata.time_column
        result = await super().data(_FlaggedRequest(request, flags), **options)
        if is_large and isinstance(result, tuple):
            context = result[0]
            context["too_many_to_count"] = True
            if column := metadata.time_column:
                row = (await database.execute(build_newest_row_sql(table, column))).first()
                context["newest_day_filter"] = {f"{column}__gte": row[0][:10]} if row else {}
        return result

    async def sortable_columns_for_table(self, database: str, table: str, use_rowid: bool) -> Any:
        # Called twice: to validate a requested sort, then with use_rowid=True for the sort links.
        if use_rowid and self._required_sort_column:
            return {self._required_sort_column}
        return await super().sortable_columns_for_table(database, table, use_rowid)


async def _exceeds_row_limit(database: Any, table: str, request: Any, limit: int) -> bool:
    """Return whether the filters of `request` match over `limit` rows, or the probe times out."""
    names = [name for name in request.args if not name.startswith("_")]
    filters = Filters([(name, value) for name in names for value in request.args.getlist(name)])
    conditions, parameters = filters.build_where_clauses(table)
    try:
        result = await database.execute(
            build_offset_probe_sql(escape_sqlite(table), conditions, limit),
            parameters,
            custom_time_limit=database.ds.setting("facet_time_limit_ms"),
            log_sql_errors=False,
        )
    except QueryInterrupted:
        return True
    return bool(result.rows)


class _FlaggedRequest(Request):
    """Reports `flags` from `args.get()` only, so that they are not copied to links and forms."""

    def __init__(self, request: Any, flags: set[str]) -> None:
        super().__init__(request.scope, request.receive)
        self._flags = flags

    @property
    def args(self) -> MultiParams:
        arguments = super().args
        get_value = arguments.get
        arguments.get = lambda name, default=None: name in self._flags or get_value(name, default)
        return arguments
