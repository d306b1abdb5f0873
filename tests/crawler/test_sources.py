"""The registry of sources, and the validation of a study against it."""

import re
import subprocess
import sys
from dataclasses import asdict

import pytest

from rankdrift.crawler.sources import PARSERS, SOURCES, load_object


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_entry_refers_to_existing_code(source):
    paths = [value for value in asdict(source).values() if re.fullmatch(r"[\w.]+:\w+", str(value))]
    assert all(map(load_object, [*paths, *(parser.path for parser in source.parsers.values())]))
    assert load_object(source.spider).name == source.name
    assert all(PARSERS[kind] == parser for kind, parser in source.parsers.items())


def test_registry_imports_no_source_code():
    code = "import sys, rankdrift.crawler.sources; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not [name for name in modules if name.startswith(("scrapy", "rankdrift.crawler.p"))]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('[search]\nsource = "none"', '[search]\nsource = "bing"', "line 5: search.source: "),
        ('[chart]\nsource = "none"', '[chart]\nsource = "serper"', "line 3: chart.source: "),
        ("oricon =", "orikon =", "did you mean oricon"),
    ],
)
def test_crawl_rejects_unregistered_names(project, cli, old, new, expected):
    project.write_study()
    path = project.directory / "study.toml"
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    result = cli("crawl", "--dry-run")
    assert result.status == 2 and expected in result.err
