"""The plugin under plain Datasette applies to rankdrift databases only."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from datasette.app import Datasette

from rankdrift.browse.server import build_datasette
from support.browse_site import Client, store_results


@pytest.fixture
def study_db(tmp_path):
    store_results(tmp_path / "study.db", "2024-01-01", ["https://a.example/"])
    return str(tmp_path / "study.db")


@pytest.fixture
def unrelated_db(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as connection:
        connection.executescript(
            "create table searches (query, work); insert into searches values ('=q', 'w');"
        )
    return str(tmp_path / "other.db")


def test_datasette_command_serves_overview(study_db):
    command = [sys.executable, "-m", "datasette", study_db, "--get", "/"]
    assert "Crawl health" in subprocess.run(command, capture_output=True, text=True).stdout


def test_unrelated_database_is_unaffected(study_db, unrelated_db):
    site = Client(Datasette([study_db, unrelated_db]), "other")
    for path in ("/other", "searches", "searches/1", "/other?sql=select+*+from+searches"):
        assert "rankdrift" not in site.get_page(path).html
    assert "'=q" not in site.get("searches.csv").text
    assert site.get("-/overview").is_client_error
    assert site.get_texts("h2 a", "/") == ["study", "other"]
    assert site.get_page("/study/searches").css("td.col-query a")
    assert site.get_page("/study/-/query", query="q").css("svg.chart")


def test_plugin_imports_no_heavy_library(unrelated_db):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "datasette",
        unrelated_db,
        "--get",
        "/other",
    ]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    imported_modules = {line.split("|")[-1].strip() for line in process.stderr.splitlines()}
    assert "rankdrift.browse.sites" in imported_modules
    assert not imported_modules & {
        "pandas",
        "pyarrow",
        "matplotlib",
        "pydantic",
        "rankdrift.browse.routes",
    }


def test_pages_enforce_datasette_permissions(study_db):
    metadata = {"databases": {"study": {"tables": {"search_results": {"allow": False}}}}}
    site = Client(Datasette([study_db], metadata=metadata), "study")
    assert site.get("-/query", query="q").status_code == 403
    assert site.get("search_results").status_code == 403
    assert "search_results" not in site.get_texts(".matches a", "/study")
    site = Client(Datasette([study_db], metadata={"allow": False}), "study")
    assert {site.get(path).status_code for path in ("/", "/study", "-/search")} == {403}


def test_database_path_may_contain_special_characters(tmp_path):
    path = tmp_path / "50% #1?" / "本 v1.2.db"
    path.parent.mkdir()
    store_results(path, "2024-01-01", ["https://a.example/"])
    site = Client(build_datasette(path))
    database_url = site.get_page("/").css(".bar nav a")[-1].attributes["href"]
    assert (
        site.get_page(f"{database_url}/search_results").css(".bar, td.col-query a")[-1].text()
        == "q"
    )
