"""Follow docs/add-a-source.md in a temporary copy of the package."""

import json
import re
import shutil
import sqlite3
import textwrap
from contextlib import closing

import pytest

from support.paths import ROOT
from support.search_sites import build_json_response

BROWSE_SCRIPT = """
import asyncio
from pathlib import Path
from rankdrift.browse.server import build_datasette

client = build_datasette(Path("rankdrift.db"), "first").client
for path in ("/", "/rankdrift/mentions"):
    print(asyncio.run(client.get(path, follow_redirects=True)).text)
"""


@pytest.fixture
def extended_env(tmp_path_factory):
    """The environment of a process that imports the extended copy of the package."""
    package = tmp_path_factory.mktemp("copy") / "rankdrift"
    ignore = shutil.ignore_patterns("__pycache__")  # other processes may be writing there
    shutil.copytree(ROOT / "rankdrift", package, ignore=ignore)
    for name in ("analysis", "crawler", "db"):
        shutil.copytree(ROOT / name, package / name, ignore=ignore)
    guide = (ROOT / "docs/add-a-source.md").read_text(encoding="utf-8")
    steps = re.findall(r"^(\w+) [^\n]*`(\S+)`:\n\n```\w+\n(.*?)```", guide, re.M | re.S)
    assert [verb for verb, _, _ in steps] == ["Create", "Create", "Add", "Create", "Create"]
    for verb, name, code in steps:
        path, text = package / name.replace("NNN", "999"), code
        if verb == "Add":
            marker = "    # Add sources here"
            entry = textwrap.indent(f"{code.rstrip()},\n", "    ")
            text = path.read_text(encoding="utf-8").replace(marker, entry + marker)
        path.write_text(text, encoding="utf-8")
    return {"PYTHONPATH": str(package.parent)}


def test_documented_source_appears_in_every_command(project, sites, extended_env):
    def run_command(*arguments, **options):
        return project.run_command(*arguments, env=extended_env, **options).stdout

    def crawl_titles(titles):
        project.write_study([{"title": title, "start": "2020-01-06"} for title in titles])
        path = project.directory / "study.toml"
        endpoints = f'[endpoints]\nmentions = "{sites.origin}"\n'
        path.write_text(path.read_text("utf-8").replace("[endpoints]\n", endpoints), "utf-8")
        estimate = run_command("crawl", "--only", "mentions", "--dry-run")
        run_command("crawl", "--only", "mentions")
        return estimate

    sites.override = lambda request: (
        build_json_response({"count": 4321}) if request.path == "/count" else None
    )
    assert re.search(r"^mentions +1 +1 +1$", crawl_titles(["Early"]), re.M)
    run_command("snapshot", "create", "first")
    crawl_titles(["Early", "Late"])
    assert project.select_rows("select work, mention_count from mentions order by 1") == [
        ("Early", 4321),
        ("Late", 4321),
    ]

    (source,) = json.loads(run_command("status", "--json"))["sources"]
    assert (source["source"], source["state"]) == ("mentions", "healthy")
    run_command("snapshot", "export", "first", "first.db")
    with closing(sqlite3.connect(project.directory / "first.db")) as connection:
        assert connection.execute("select work from mentions").fetchall() == [("Early",)]

    (project.directory / "print_pages.py").write_text(BROWSE_SCRIPT)
    pages = run_command(module="print_pages")
    assert "<strong>mentions</strong>" in pages and "4321" in pages and "Late" not in pages
