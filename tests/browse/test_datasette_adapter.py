"""The adapter's assumptions about Datasette's internals, and the ban on using them elsewhere."""

import ast
import asyncio
import inspect
import pkgutil
from pathlib import Path

import pytest
from datasette import __version__
from datasette.app import Datasette

from rankdrift.browse import datasette_adapter
from support.browse_site import Client

ROOT = Path(__file__).resolve().parents[2]
ADAPTER = "rankdrift/browse/datasette_adapter.py"
CHANGED = f"Datasette {__version__} changed an internal that {ADAPTER} depends on"
PUBLIC_IMPORTS = {
    *(f"datasette.{name}" for name in ("Forbidden", "NotFound", "Request", "Response")),
    *("datasette.hookimpl", "datasette.__version__"),
    *("datasette.utils.tilde_encode", "datasette.utils.tilde_decode"),
}
INTERNAL_ATTRIBUTES = {"as_view", "get_canned_queries", "route", "ds", "stream_fn", "app"}


def find_internal_uses(source, *, check_attributes):
    """Yield the Datasette internals that the Python code `source` refers to."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.ImportFrom(module=module, names=aliases):
                names = [f"{module}.{alias.name}" for alias in aliases]
            case ast.Import(names=aliases):
                names = [alias.name for alias in aliases]
            case ast.Call(func=ast.Name(id="import_module"), args=[ast.Constant(value=name)]):
                names = [name]
            case ast.Attribute(attr=name, value=owner) if check_attributes:
                is_private = name.startswith("_") and ast.unparse(owner).endswith("datasette")
                if is_private or name in INTERNAL_ATTRIBUTES:
                    yield name
                continue
            case _:
                continue
        yield from (
            name
            for name in names
            if name.split(".")[0] == "datasette" and name not in PUBLIC_IMPORTS
        )


def test_only_the_adapter_uses_internals():
    paths = {
        path.relative_to(ROOT).as_posix()
        for package in ("rankdrift", "analysis", "crawler", "db")
        for path in (ROOT / package).rglob("*.py")
        if "datasette" in (source := path.read_text(encoding="utf-8"))
        and any(
            find_internal_uses(
                source, check_attributes=path.is_relative_to(ROOT / "rankdrift/browse")
            )
        )
    }
    assert paths == {ADAPTER}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("app:Datasette.add_database", ["self", "db", "name", "route"]),
        ("app:Datasette.get_canned_queries", ["self", "database_name", "actor"]),
        ("app:Datasette.app", ["self"]),
        ("database:Database.connect", ["self", "write"]),
        ("filters:Filters", ["pairs"]),
        ("filters:Filters.build_where_clauses", ["self", "table"]),
        ("utils.asgi:Request", ["scope", "receive"]),
        ("database:Database._connect_for_reads", ["self"]),
        ("views.base:DataView.get", ["self", "request"]),
        ("views.base:DataView.render", ["self", "templates", "request", "context"]),
        ("views.database:MagicParameters", ["data", "request", "datasette"]),
        ("views.database:DatabaseView.data", ["self", "request"]),
        ("views.table:TableView", ["datasette"]),
        ("views.table:TableView.data", ["self", "request"]),
        (
            "views.table:TableView.sortable_columns_for_table",
            ["self", "database_name", "table_name", "use_rowid"],
        ),
    ],
)
def test_internal_signature_is_unchanged(name, expected):
    parameters = list(inspect.signature(pkgutil.resolve_name(f"datasette.{name}")).parameters)
    assert parameters[: len(expected)] == expected, f"{CHANGED}: {name}"


@pytest.mark.parametrize(
    ("name", "fragment"),
    [
        ("app:Datasette.__init__", "self.add_database("),
        ("database:Database", "self.connect()"),
        ("handle_exception", "if rich is not None"),
        ("views.table", "{order_by} limit {page_size}{offset}"),
        ("views.table", 'request.args.get("_nocount")'),
        ("views.table", 'request.args.get("_nofacet")'),
        ("views.table", 'request.args.get("_nosuggest")'),
        ("views.table", "database_name, table_name, use_rowid=True"),
    ],
)
def test_internal_call_site_is_unchanged(name, fragment):
    source = inspect.getsource(pkgutil.resolve_name(f"datasette.{name}"))
    assert fragment in source, f"{CHANGED}: {name} no longer contains {fragment}"


@pytest.fixture
def datasette(tmp_path):
    (tmp_path / "my data.db").touch()
    return Datasette([str(tmp_path / "my data.db")])


def test_database_attributes_are_unchanged(datasette, tmp_path):
    expected_paths = {"my data": tmp_path / "my data.db"}
    assert datasette_adapter.get_database_paths(datasette) == expected_paths, CHANGED
    assert datasette_adapter.get_database_route(datasette, "my data") == "my data", CHANGED
    assert datasette_adapter.is_only_database(datasette, "my data"), CHANGED
    assert asyncio.run(datasette_adapter.get_saved_queries(datasette, "my data", None)) == {}, (
        CHANGED
    )


def test_template_override_names_are_unchanged(datasette):
    html = Client(datasette).get("/my+data").text
    database_template, _ = datasette_adapter.map_template_overrides("my data", [])
    assert f"Templates considered: {database_template}" in html, CHANGED


@pytest.mark.parametrize(
    ("template", "fragment"),
    [
        ("base.html", "block crumbs"),
        ("base.html", "block messages"),
        ("base.html", "block body_class"),
        ("table.html", "block description_source_license"),
        ("table.html", '<p class="export-links">This data as'),
        ("query.html", '<p class="export-links">This data as'),
        ("_crumbs.html", "macro nav(request, database=None"),
        ("_codemirror.html", "codemirror"),
        ("_codemirror_foot.html", "sql-editor"),
    ],
)
def test_extended_template_is_unchanged(template, fragment):
    source = pkgutil.get_data("datasette", f"templates/{template}").decode()
    assert fragment in source, f"Datasette {__version__} changed {template}; see browse/templates"
