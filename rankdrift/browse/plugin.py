"""The Datasette plugin hooks.

Every Datasette in the environment loads this module, so its imports are minimal, and the hooks
have no effect on other applications' databases.
"""

from typing import Any

from datasette import hookimpl

from rankdrift.browse.sites import get_sites

# Other imports are local: plugin registration reads every attribute, which resolves `lazy` imports.


@hookimpl
def get_metadata(datasette: Any) -> dict[str, Any]:
    sites = get_sites(datasette)
    return {"databases": {name: site.metadata for name, site in sites.items()}} if sites else {}


@hookimpl
def prepare_connection(conn: Any, database: str, datasette: Any) -> None:
    if site := get_sites(datasette).get(database):
        site.prepare_connection(conn)


@hookimpl
def permission_allowed(datasette: Any, action: str, resource: Any) -> bool | None:
    site = get_sites(datasette).get(resource[0]) if action == "view-table" else None
    return False if site and site.is_table_forbidden(resource[1]) else None


@hookimpl
def register_routes(datasette: Any) -> list[tuple[str, Any]]:
    if not get_sites(datasette):
        return []
    from rankdrift.browse.routes import build_routes

    return build_routes(datasette)


@hookimpl
def prepare_jinja2_environment(env: Any, datasette: Any) -> None:
    if get_sites(datasette):
        from rankdrift.browse.templating import configure_environment

        configure_environment(env, get_sites(datasette).values())


@hookimpl
def extra_template_vars(database: str | None, datasette: Any, request: Any) -> Any:
    site = get_sites(datasette).get(database)
    if site and request:
        site = request.scope.get("rankdrift_site", site)  # with the target that a page selected
    return site.build_template_context if site else {}


@hookimpl
def extra_css_urls(database: str | None, datasette: Any) -> list[str]:
    return ["/-/rankdrift.css"] if database in get_sites(datasette) else []


@hookimpl
def render_cell(row: Any, value: object, column: str, database: str, datasette: Any) -> str | None:
    site = get_sites(datasette).get(database)
    if site is None or not value or column not in ("query", "work", "item"):
        return None
    if column == "item" and "log" not in row.keys():  # noqa: SIM118  (a Row iterates over values)
        return None
    from rankdrift.browse.templating import render_cell_link

    return render_cell_link(site, row, column)
