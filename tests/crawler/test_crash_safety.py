"""After any kind of interruption the database is intact, and the next run completes it."""

import random
import resource
import signal
import threading

import pytest

from rankdrift.demo.server import run_server
from support.project import MockServer, Project, read_final_data

ORICON = {"source": "oricon", "name": "obb"}


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    sites = MockServer()
    with run_server(sites) as sites.origin:
        project = Project(tmp_path_factory.mktemp("uninterrupted"), sites)
        project.write_study(chart=ORICON)
        project.run_command("crawl")
    return read_final_data(project), len(sites.requests)


def send_signal_at_request(project, request_count, signal_number):
    reached = threading.Event()
    project.sites.requests.clear()
    project.sites.override = lambda request: (
        reached.set() if len(project.sites.requests) >= request_count else None
    )
    process = project.start_command("crawl")
    while process.poll() is None and not reached.wait(0.01):
        pass
    process.send_signal(signal_number)
    return process.communicate(timeout=60)[1], process.returncode


def test_crawl_resumes_after_sigkill(project, uninterrupted):
    """benchmarks/crash_safety.py does this 50 times, at times independent of requests."""
    project.write_study(chart=ORICON)
    for request_count in random.Random(1).sample(range(1, uninterrupted[1]), 4):
        send_signal_at_request(project, request_count, signal.SIGKILL)
        assert project.select_rows("pragma integrity_check") == [("ok",)]
    project.run_command("crawl")
    assert read_final_data(project) == uninterrupted[0]


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_interrupt_keeps_collected_observations(project, uninterrupted, signal_number):
    project.write_study(chart=ORICON)
    stderr, status = send_signal_at_request(project, 12, signal_number)
    assert status == 130 and "Interrupted" in stderr and "Traceback" not in stderr
    assert project.select_rows("select count(*) >= 90 from chart_entries") == [(1,)]
    project.run_command("crawl")
    assert read_final_data(project) == uninterrupted[0]


def test_crawl_resumes_after_full_disk(project, uninterrupted):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    project.write_study(chart=ORICON)
    assert (
        "could not be written"
        in project.run_command("crawl", status=1, preexec_fn=limit_file_size).stderr
    )
    assert project.select_rows("pragma integrity_check") == [("ok",)]
    project.run_command("crawl")
    assert read_final_data(project) == uninterrupted[0]


def test_concurrent_crawls_send_no_duplicate_request(project, sites, uninterrupted):
    project.write_study(chart=ORICON)
    processes = [project.start_command("crawl") for _ in range(2)]
    stderr = [process.communicate(timeout=120)[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0], stderr
    assert (read_final_data(project), len(sites.requests)) == uninterrupted
