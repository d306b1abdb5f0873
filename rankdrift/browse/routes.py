"""The plugin's URL patterns and their views."""

import asyncio
import re
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from datasette import Forbidden, Response
from datasette import __version__ as datasette_version
from datasette.utils import tilde_encode

from rankdrift.browse import datasette_adapter as adapter
from rankdrift.browse.downloads import build_records_download
from rankdrift.browse.pages import OVERVIEW_PAGE, PAGES, Page
from rankdrift.browse.sites import Site, get_sites
from rankdrift.browse.templating import TEMPLATE_DIRECTORY
from rankdrift.db.queries.saved_queries import EXAMPLE_SQL
from rankdrift.errors import InputError

# NAME.db is left to Datasette's download route.
_FORMAT_SUFFIX = r"(\.(?P<format>(?!db$)\w+))?$"


def build_routes(datasette: Any) -> list[tuple[str, adapter.View]]:
    """Return the (regex, view) pairs for the `register_routes` hook."""
    routes: list[tuple[str, adapter.View]] = [(r"/-/rankdrift\.css$", _serve_stylesheet)]
    for site in get_sites(datasette).values():
        segment = re.escape(tilde_encode(adapter.get_database_route(datasette, site.name)))
        prefix = f"/(?P<database>{segment})"
        routes += [
            *((f"/{segment}/-/{page.name}$", _build_page_view(site, page)) for page in PAGES),
            (f"{prefix}{_FORMAT_SUFFIX}", _build_database_view(site)),
            (f"{prefix}/(?P<table>[^/.]+){_FORMAT_SUFFIX}", adapter.build_table_view(site)),
        ]
        if adapter.is_only_database(datasette, site.name):
            routes.append(("/$", _build_page_view(site, OVERVIEW_PAGE)))
    return routes


async def _serve_stylesheet() -> Any:
    paths = (
        files("rankdrift") / "templates/rankdrift.css",
        TEMPLATE_DIRECTORY / "rankdrift/browse.css",
    )
    css = "".join(path.read_text(encoding="utf-8") for path in paths)
    return Response(css, content_type="text/css; charset=utf-8")


def _build_page_context(site: Site, page: Page, parameters: Mapping[str, str]) -> dict[str, Any]:
    module = page.load_module()
    with site.open_reading() as data:
        return module.build_context(site, data, parameters)


def _build_page_view(site: Site, page: Page) -> adapter.View:
    async def serve_page(request: Any) -> Any:
        # A page can read any view, so it requires view-table permission on all of them.
        for name in site.views:
            if not await _has_permission(site, request, ("view-table", (site.name, name))):
                raise Forbidden("You do not have permission to view this page")
        parameters = {name: request.args[name] for name in request.args}
        try:
            selected = request.scope["rankdrift_site"] = site.select_target(
                parameters.get("target")
            )
            context = await asyncio.to_thread(_build_page_context, selected, page, parameters)
        except InputError as error:
            return await _render_page(site, request, "missing", {"cause": str(error)}, status=404)
        extension, pagination = parameters.get("format"), context.get("pagination")
        if extension in ("csv", "json") and pagination:
            rows = pagination.download_rows
            return await asyncio.to_thread(build_records_download, page.name, rows, extension)
        return await _render_page(site, request, page.name, context)

    return serve_page


def _build_database_view(site: Site) -> adapter.View:
    """Replace Datasette's table index, which counts every table's rows and lists views last."""
    serve_sql = adapter.build_sql_view(site)

    async def serve_database(request: Any, send: Any) -> Any:
        if request.url_vars["format"] or request.args or not await _has_permission(site, request):
            return await serve_sql(request, send)
        return await _render_page(site, request, "data", await _build_index_context(site, request))

    return serve_database


async def _build_index_context(site: Site, request: Any) -> dict[str, Any]:
    """Return the views, user-created tables and saved queries that `request.actor` may read."""
    descriptions = {name: view.description for name, view in site.views.items()}
    for name in await site.datasette.get_database(site.name).table_names():
        if name not in site.table_names and "sqlite_" not in name:
            descriptions.setdefault(name, "")
    queries = await adapter.get_saved_queries(site.datasette, site.name, request.actor)
    return {
        "views": {
            name: description
            for name, description in descriptions.items()
            if await _has_permission(site, request, ("view-table", (site.name, name)))
        },
        "queries": [
            query
            for name, query in queries.items()
            if await _has_permission(site, request, ("view-query", (site.name, name)))
        ],
        "example_sql": EXAMPLE_SQL,
        "may_run_sql": await _has_permission(site, request, ("execute-sql", site.name)),
    }


async def _has_permission(site: Site, request: Any, *actions: tuple[str, Any]) -> bool:
    try:
        await site.datasette.ensure_permissions(
            request.actor, [*actions, ("view-database", site.name), "view-instance"]
        )
    except Forbidden:
        return False
    return True


async def _render_page(
    site: Site, request: Any, name: str, context: dict[str, Any], status: int = 200
) -> Any:
    context = {**context, "database": site.name, "datasette_version": datasette_version}
    html = await site.datasette.render_template(f"rankdrift/{name}.html", context, request=request)
    return Response.html(html, status)
