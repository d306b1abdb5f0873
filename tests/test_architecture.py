"""The rules of docs/architecture.md."""

import ast
import re
import subprocess
import sys

import pytest

from support.paths import ROOT

SHARED_MODULES = {"core", "errors", "presentation.text", "__version__"}
ALLOWED_IMPORTS = {
    "db": {"db", "tabular", *SHARED_MODULES},
    "analysis": {"analysis", "presentation", *SHARED_MODULES},
    "crawler": {"crawler", "db", "tabular", "terminal", *SHARED_MODULES},
    "rankdrift/core": {"core", "errors"},
    "rankdrift/tabular": {"tabular", *SHARED_MODULES},
}
SQL = re.compile(r"^\s*(select\s.*\sfrom\s|insert\s+into|create\s+(table|view)|pragma\s)", re.S)


def iter_nodes(directory):
    for path in sorted((ROOT / directory).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            yield path.relative_to(ROOT), node


def get_imported_names(node):
    if isinstance(node, ast.ImportFrom):
        return [f"{node.module}.{alias.name}" for alias in node.names]
    return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []


@pytest.mark.parametrize("layer", ALLOWED_IMPORTS)
def test_layer_imports_only_allowed_modules(layer):
    allowed = tuple(f"rankdrift.{module}" for module in ALLOWED_IMPORTS[layer])
    violations = [
        (str(path), name)
        for path, node in iter_nodes(layer)
        for name in get_imported_names(node)
        if name.startswith("rankdrift.") and not name.startswith(allowed)
    ]
    assert violations == []


@pytest.mark.parametrize("directory", ["analysis", "crawler", "rankdrift"])
def test_only_db_contains_sql(directory):
    violations = [
        (str(path), node.value)
        for path, node in iter_nodes(directory)
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and SQL.match(node.value)
    ]
    assert violations == []


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "rankdrift", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    heavy = {"numpy", "pandas", "pyarrow", "scipy", "scrapy", "pydantic", "playwright", "datasette"}
    assert "typer" in loaded and not loaded & heavy
