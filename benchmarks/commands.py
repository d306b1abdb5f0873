"""Time every command at a usual size and at ten times that, beside its peer, with peak memory.

    python benchmarks/commands.py [COMMAND...]

All data is generated (workloads.py). A time is a whole process, the best of three taken in turn
with its peer; one over five seconds is taken once. Prints a Markdown table.
"""

import os
import shutil
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.request import urlopen

import pageview_crawl
from timing import RANKDRIFT, Measurement, build_script_command, measure_command

from rankdrift.cli import COMMANDS
from rankdrift.demo.dataset import SyntheticDataset
from rankdrift.demo.server import MockRequest, MockResponse, run_server

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.catalogues import Catalogues

SINGLE_RUN_THRESHOLD_SECONDS = 5


class Case(NamedTuple):
    command: str
    size: str
    """At the usual scale. With none, the command has only one size."""
    starts_from: str | None = None
    peer: list[str] | None = None
    peer_scales: tuple[int, ...] = (1, 10)
    until: Callable[[], object] | None = None


# Each database is made by these commands, from the one named first.
DATABASES = {
    "panel": (None, "import panel panel.csv"),
    "log": (None, "import clicks clicks.csv", "import items items.csv"),
    "crawled": (None, "crawl"),
    "study": ("crawled", "import sales sales.csv", "run"),
    "undone": ("log", "import undo clicks.csv"),
    "visits": (
        None,
        "import ranks articles.csv",
        *(f"import clickstream clickstream-enwiki-2024-{month:02}.tsv" for month in range(1, 7)),
    ),
    "tracked": ("history", "snapshot create old", "import ranks ranks.csv", "snapshot create new"),
}


def build_insert_command(file: str) -> list[str]:
    return [sys.executable, "-m", "sqlite_utils", "insert", "peer.db", "rows", file, "--csv"]


def wait_for_front_page(port: int) -> None:
    for _ in range(6000):
        with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/") as page:
            page.read()
            return
        time.sleep(0.01)
    sys.exit("browse did not respond")


def build_cases() -> list[Case]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    works, history, events = "200 works", "100 queries × 365 days", "100,000 events"
    tables = {
        "panel": "516 rows",
        "works": works,
        "queries": "100 queries",
        "sales": "100,000 rows",
        "ranks": "100,000 rows",
        "clicks": events,
        "impressions": events,
        "items": "1,000 items",
    }
    return [
        Case("--help", ""),
        Case("init new.toml", ""),
        Case("query 星の本", ""),
        Case("demo demo", ""),
        Case("schedule", works),
        *(
            Case(f"import {k} {k}.csv", size, None, build_insert_command(f"{k}.csv"))
            for k, size in tables.items()
        ),
        Case("import serp pages", "20 pages"),
        Case("import clickstream clickstream-enwiki-2024-01.tsv", "100,000 lines"),
        Case("import search-console performance.csv --site https://example.org/", "100,000 rows"),
        Case("import purge --yes", events, "undone"),
        Case("discover --since 1990-01-01 --until 2099-12-31 -o new.csv", "40 works"),
        Case("import list", history, "tracked"),
        Case("import undo", "100,000 sales", "study"),
        Case("parse pages", "20 pages"),
        Case("crawl", works),
        Case("run", f"{works}, nothing due", "study"),
        Case("status", works, "study"),
        Case("reparse", works, "study"),
        Case("prune --older-than 0d", works, "study"),
        Case("merge history.db", history),
        Case("snapshot create", history, "history"),
        Case("snapshot list", history, "tracked"),
        Case("snapshot diff old new", history, "tracked"),
        Case("snapshot export old exported.db", history, "tracked"),
        Case(
            "regress",
            "43 works",
            "panel",
            build_script_command("sales_reference.py", "panel.csv"),
            (1,),
        ),
        Case("referrals", "200 articles × 6 months", "visits"),
        Case("predict", "43 works", "panel"),
        Case("drift", history, "history", build_script_command("drift_peer.py", "rankdrift.db")),
        Case(
            "drift --json",
            history,
            "history",
            build_script_command("drift_peer.py", "rankdrift.db"),
        ),
        Case(
            "graph --scores-only",
            events,
            "log",
            build_script_command("click_peer.py", "clicks.csv", "items.csv"),
        ),
        Case("graph", events, "log"),
        Case("report", history, "history"),
        Case(f"browse --port {port}", history, "history", until=lambda: wait_for_front_page(port)),
    ]


def reset_database(name: str | None) -> None:
    """Copy the database `name` to rankdrift.db, and delete the previous command's output."""
    if name and not Path(f"{name}.db").exists():
        base, *commands = DATABASES[name]
        reset_database(base)
        for command in commands:
            measure_command([*RANKDRIFT, *command.split()])
        measure_command(
            [sys.executable, "-m", "sqlite_utils", "rankdrift.db", f"vacuum into '{name}.db'"]
        )
        measure_command([sys.executable, "-m", "sqlite_utils", "enable-wal", f"{name}.db"])
    for pattern in ("rankdrift.db*", "peer.db*", "exported.db*", "new.*"):
        for path in Path().glob(pattern):
            path.unlink()
    shutil.rmtree("demo", ignore_errors=True)
    if name:
        shutil.copy(f"{name}.db", "rankdrift.db")
        os.sync()


def measure_case(case: Case, scale: int) -> list[Measurement]:
    commands = [[*RANKDRIFT, *case.command.split()]]
    commands += [case.peer] if case.peer and scale in case.peer_scales else []
    costs: list[list[Measurement]] = [[] for _ in commands]
    for _ in range(3):
        for command, values in zip(commands, costs, strict=True):
            if not values or values[0].seconds < SINGLE_RUN_THRESHOLD_SECONDS:
                reset_database(case.starts_from)
                values.append(measure_command(command, case.until))
    return [min(values) for values in costs]


def format_cells(costs: list[Measurement]) -> list[str]:
    ours, *peers = costs
    return [str(ours), "".join(f"{peer} ({peer.seconds / ours.seconds:.1f}×)" for peer in peers)]


def build_handler(scale: int) -> Callable[[MockRequest], MockResponse]:
    """Serve Wikidata and NDL Search for `discover`, and Wikimedia's APIs for `crawl`."""
    catalogues = Catalogues()
    catalogues.add_dataset(SyntheticDataset(date.today(), 40 * scale))
    return lambda request: catalogues(request) or pageview_crawl.handle_request(request)


def main(*prefixes: str) -> None:
    os.environ.pop("RANKDRIFT_DB", None)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # threads only slow the peer's GMRES
    untimed = [
        name for name in COMMANDS if not any(c.command.startswith(name) for c in build_cases())
    ]
    assert not untimed, f"no case for {untimed}"
    selected_cases = [case for case in build_cases() if case.command.startswith(prefixes or "")]
    rows = {case.command: [] for case in selected_cases}
    for scale in (1, 10):
        with TemporaryDirectory() as directory, run_server(build_handler(scale)) as origin:
            os.chdir(directory)
            measure_command(build_script_command("workloads.py", scale))
            study = pageview_crawl.build_study_toml(origin, 200 * scale)
            Path("study.toml").write_text(f'{study}wikidata = "{origin}"\nndl = "{origin}"\n')
            for case in selected_cases:
                values = (
                    format_cells(measure_case(case, scale)) if case.size or scale == 1 else ["", ""]
                )
                rows[case.command] += values
                print(f"{case.command}, {scale}×: {' '.join(values)}", file=sys.stderr, flush=True)
    print("| command | usual size | usual | its peer | ten times | its peer |\n" + "|---" * 6 + "|")
    for case in selected_cases:
        name = case.command.partition(" --port")[0]
        print(f"| `{name}` | {case.size} | {' | '.join(rows[case.command])} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
