"""constraints.txt pins every dependency, and start.py installs from it."""

import importlib.util
import re
import shutil
import tomllib
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from support.paths import ROOT


def read_locked_versions():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    versions = {}
    for requirement in (Requirement(line) for line in lines if not line.lstrip().startswith("#")):
        (specifier,) = requirement.specifier
        assert specifier.operator == "==" and not requirement.extras, requirement
        versions[canonicalize_name(requirement.name)] = specifier.version
    return versions


def test_every_declared_dependency_is_locked_within_its_range():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    versions = read_locked_versions()
    for line in project["dependencies"] + project["optional-dependencies"]["dev"]:
        requirement = Requirement(line)
        assert versions[canonicalize_name(requirement.name)] in requirement.specifier


def test_transitive_dependencies_are_locked_for_every_platform():
    versions = read_locked_versions()
    platforms = [
        {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix"},
        {"sys_platform": "darwin", "platform_system": "Darwin", "os_name": "posix"},
        {"sys_platform": "win32", "platform_system": "Windows", "os_name": "nt"},
    ]
    for distribution in metadata.distributions():
        if versions.get(canonicalize_name(distribution.name)) != distribution.version:
            continue
        for requirement in map(Requirement, distribution.requires or []):
            if not requirement.marker or any(map(requirement.marker.evaluate, platforms)):
                assert canonicalize_name(requirement.name) in versions, distribution.name


def test_the_lock_file_names_no_registry_or_path():
    assert not re.search(r"[/\\]|index-url|find-links", (ROOT / "constraints.txt").read_text())


def test_start_installs_from_the_lock_file_and_again_when_it_changes(tmp_path):
    for name in ("start.py", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / ".venv").mkdir()
    spec = importlib.util.spec_from_file_location("start", tmp_path / "start.py")
    start = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(start)
    commands = []
    start.run_command = lambda *command: commands.append(command) or True

    start.install_packages("[dev]")
    start.install_packages("")
    (command,) = commands
    assert command[command.index("--constraint") + 1].samefile(tmp_path / "constraints.txt")

    (tmp_path / "constraints.txt").write_text("numpy==2.5.0\n")
    start.install_packages("[dev]")
    assert len(commands) == 2
