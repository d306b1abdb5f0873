"""Run commands against the mock sites, each in a separate process."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime

from rankdrift.crawler.sources import SOURCES
from rankdrift.db.study.model import Endpoints
from rankdrift.demo.dataset import SyntheticDataset
from rankdrift.demo.mock_sites import MockSites

# Every endpoint is the mock server, so that no test can reach a real site.
ENDPOINTS = sorted(
    {*Endpoints.model_fields, *(source.endpoint for source in SOURCES.values() if source.endpoint)}
)


class MockServer:
    """The mock sites, with a request log. A response from `override` takes precedence."""

    def __init__(self, size=4, today=None):
        self.dataset = SyntheticDataset(today or datetime.now(UTC).date(), size)
        self.mock_sites = MockSites(self.dataset)
        self.requests = []
        self.override = lambda request: None
        self.origin = None

    def __call__(self, request):
        self.requests.append(request)
        return self.override(request) or self.mock_sites(request)


def format_toml(values):
    return "".join(f"{key} = {json.dumps(v, ensure_ascii=False)}\n" for key, v in values.items())


class Project:
    """A directory with a study file that points at `sites`."""

    def __init__(self, directory, sites):
        self.directory = directory
        self.sites = sites
        self.db = directory / "rankdrift.db"

    def write_study(self, works=None, chart=None, search=None, queries=(), **settings):
        if works is None:
            works = [{"title": w.title, "start": str(w.start)} for w in self.sites.dataset.works]
        text = format_toml({"contact": "tests@example.org", **settings})
        text += "[chart]\n" + format_toml(chart or {"source": "none"})
        text += "[search]\n" + format_toml(search or {"source": "none"})
        text += "[endpoints]\n" + format_toml(dict.fromkeys(ENDPOINTS, self.sites.origin))
        text += "".join("[[works]]\n" + format_toml(work) for work in works)
        text += "".join("[[queries]]\n" + format_toml(query) for query in queries)
        (self.directory / "study.toml").write_text(text, encoding="utf-8")

    def start_command(self, *arguments, env=None, module="rankdrift", **options):
        return subprocess.Popen(
            [sys.executable, "-m", module, *map(str, arguments)],
            cwd=self.directory,
            env={**os.environ, "RANKDRIFT_DB": str(self.db), **(env or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            **options,
        )

    def run_command(self, *arguments, status=0, **options):
        process = self.start_command(*arguments, **options)
        stdout, stderr = process.communicate(timeout=300)
        assert "Traceback" not in stderr, stderr
        assert process.returncode == status, stderr
        return subprocess.CompletedProcess(arguments, status, stdout, stderr)

    def select_rows(self, sql, *parameters):
        with closing(sqlite3.connect(self.db)) as connection:
            return connection.execute(sql, parameters).fetchall()


def read_final_data(project):
    """Return the rows of the documented views, without ids and times that vary between runs."""
    queries = {
        "panel": "*",
        "works": "*",
        "daily_views": "*",
        "chart_entries": "*",
        "wikipedia_ranks": "query, state, rank, snippet_chars, work",
        "search_results": "query, rank, url, title, snippet",
    }
    return {
        view: sorted(project.select_rows(f"select {columns} from {view}"), key=repr)
        for view, columns in queries.items()
    }
