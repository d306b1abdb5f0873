"""Kill a run 50 times at random times, then finish it and compare it with an uninterrupted one.

    python benchmarks/crash_safety.py [KILLS]

Generated data: the mock sites, with a chart, the browser, Wikipedia and pageviews. A run that
ends before its kill is checked, and the kills continue in a new database.
"""

import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from rankdrift.demo.server import run_server
from support.project import MockServer, Project, read_final_data


def main(kills: int = 50) -> None:
    sites, rng = MockServer(size=8), random.Random(9)
    with run_server(sites) as sites.origin, TemporaryDirectory() as directory:
        project = Project(Path(directory), sites)
        project.write_study(chart={"source": "oricon"}, search={"source": "browser"})
        started = time.perf_counter()
        project.run_command("run")
        seconds, expected = time.perf_counter() - started, read_final_data(project)

        kill_count = database_count = 0
        while kill_count < kills:
            project.db = Path(directory, f"killed-{database_count}.db")
            while kill_count < kills:
                process = project.start_command("run", start_new_session=True)
                try:
                    process.communicate(timeout=rng.uniform(0, 0.7 * seconds))
                    assert process.returncode == 0
                    break
                except subprocess.TimeoutExpired:
                    os.killpg(process.pid, signal.SIGKILL)
                    process.communicate()
                    kill_count += 1
                    assert project.select_rows("pragma integrity_check") == [("ok",)]
            project.run_command("run")
            assert read_final_data(project) == expected
            assert project.select_rows("pragma foreign_key_check") == []
            database_count += 1
    print(
        f"{kill_count} kills over {database_count} databases: "
        "each intact, and equal to an uninterrupted run"
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
