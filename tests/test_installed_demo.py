"""The wheel contains every file, and its demo stores what the mock sites served."""

import csv
import os
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing

import pytest

from support.paths import ROOT

PACKAGE_DIRECTORIES = {
    "rankdrift": "rankdrift",
    **{n: f"rankdrift/{n}" for n in ("analysis", "crawler", "db")},
}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for directory in PACKAGE_DIRECTORIES:
        shutil.copytree(ROOT / directory, source / directory)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation"]
    subprocess.run(build, cwd=source, check=True, capture_output=True)
    return next((source / "dist").glob("*.whl"))


def test_wheel_contains_every_module_and_data_file(wheel):
    expected = {
        f"{installed}/{path.relative_to(ROOT / directory).as_posix()}"
        for directory, installed in PACKAGE_DIRECTORIES.items()
        for path in (ROOT / directory).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def test_installed_demo_runs_beside_conflicting_module_names(wheel, tmp_path):
    shutil.unpack_archive(wheel, tmp_path / "site", "zip")
    for name in ("analysis", "crawler", "db"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    env = {**os.environ, "PYTHONPATH": str(tmp_path / "site"), "RANKDRIFT_DB": "real.db"}
    command = [sys.executable, "-m", "rankdrift", "demo", "out"]
    result = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    assert "GENERATED DATA" in result.stdout and not (tmp_path / "real.db").exists()

    with (tmp_path / "out" / "served.csv").open(encoding="utf-8-sig") as file:
        columns, *served = csv.reader(file)
    with closing(sqlite3.connect(tmp_path / "out" / "rankdrift.db")) as connection:
        stored = connection.execute(f"select {', '.join(columns)} from panel").fetchall()
    assert len(served) == 40 * 12
    assert sorted(["" if v is None else str(v) for v in row] for row in stored) == sorted(served)

    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    documented = readme.split("```text\n")[1].split("```")[0].splitlines()
    assert [
        line for line in documented if line != "…" and line not in result.stdout.splitlines()
    ] == []


def test_demo_does_not_overwrite_user_files(cli, tmp_path):
    (tmp_path / "study.toml").write_text("mine")
    assert "would overwrite" in cli("demo", ".").err
    (tmp_path / "works.csv").write_text("title,start\nMine,2020-01-08\n")
    cli("import", "works", "works.csv", "--db", "mine.db")
    assert "holds real data" in cli("demo", "out", "--db", "mine.db").err
    assert (tmp_path / "study.toml").read_text() == "mine"
