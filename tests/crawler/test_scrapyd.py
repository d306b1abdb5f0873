"""Two real scrapyd processes each crawl a shard, and the merged files equal one crawl's."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.error import URLError
from urllib.parse import urlencode
from urllib.request import urlopen

from support.project import Project, read_final_data

CONFIGURATION = """[scrapyd]
bind_address = 127.0.0.1
http_port = {port}
poll_interval = 0.2
[settings]
rankdrift = rankdrift.crawler.settings
"""


def wait_until(predicate):
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        try:
            if result := predicate():
                return result
        except URLError:
            pass
        time.sleep(0.2)
    raise TimeoutError


@contextmanager
def run_scrapyd(directory):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    directory.mkdir()
    (directory / "scrapyd.conf").write_text(CONFIGURATION.format(port=port))

    def call_api(path, **form):
        data = urlencode(form).encode() if form else None
        with urlopen(f"http://127.0.0.1:{port}/{path}", data, timeout=60) as response:
            return json.load(response)

    command = [sys.executable, "-m", "scrapyd", "--pidfile=", "--logfile=scrapyd.log"]
    env = {**os.environ, "SCRAPY_SETTINGS_MODULE": "rankdrift.crawler.settings"}
    with subprocess.Popen(command, cwd=directory, env=env) as process:
        try:
            wait_until(lambda: call_api("daemonstatus.json"))
            yield call_api
        finally:
            process.terminate()


def test_merged_scrapyd_shards_equal_a_single_crawl(project, sites, tmp_path):
    project.write_study(chart={"source": "oricon"})
    files = [tmp_path / f"shard{number}.db" for number in (1, 2)]
    with run_scrapyd(tmp_path / "one") as one, run_scrapyd(tmp_path / "two") as two:
        for number, call_api in enumerate((one, two), 1):
            job = {
                "study": tmp_path / "study.toml",
                "db": files[number - 1],
                "shard": f"{number}/2",
            }
            response = call_api("schedule.json", project="rankdrift", spider="study", **job)
            assert response["status"] == "ok", response
        for call_api in (one, two):
            wait_until(lambda call_api=call_api: call_api("listjobs.json")["finished"])
    sharded_requests = len(sites.requests)

    for file in files:
        shard = Project(tmp_path, sites)
        shard.db = file
        assert (
            0
            < shard.select_rows("select count(article) from works")[0][0]
            < len(sites.dataset.works)
        )
    project.run_command("merge", *files)
    merged, fetches = read_final_data(project), project.select_rows("select count(*) from fetches")
    project.run_command("merge", *files)
    assert project.select_rows("select count(*) from fetches") == fetches == [(sharded_requests,)]
    assert "Nothing is due" in project.run_command("crawl").stderr

    project.db = tmp_path / "unsharded.db"
    project.run_command("crawl")
    assert read_final_data(project) == merged
    assert len(sites.requests) == 2 * sharded_requests
