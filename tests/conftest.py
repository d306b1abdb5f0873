import json
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from rankdrift.cli import main
from rankdrift.demo.server import run_server
from support.paths import SHARED_DATA
from support.project import MockServer, Project

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """Other people's real data, which is not part of this repository."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the real data in ../shared/data is absent")
    return SHARED_DATA


@dataclass
class CommandResult:
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run a command in this process, in an empty directory. Crawls need a process of their own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RANKDRIFT_DB", raising=False)

    def run_command(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit_info:
            main([str(argument) for argument in arguments])
        return CommandResult(exit_info.value.code, *capsys.readouterr())

    return run_command


@pytest.fixture
def sites():
    sites = MockServer()
    with run_server(sites) as sites.origin:
        yield sites


@pytest.fixture
def project(tmp_path, sites):
    return Project(tmp_path, sites)
