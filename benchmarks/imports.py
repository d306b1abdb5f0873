"""Time imports of 200 rows beside `sqlite-utils insert`, and imports with a million sales rows.

    python benchmarks/imports.py [small] [large]

All data is generated. A time is the CPU time of a whole process: for 200 rows the best of three,
taken in turn with the peer.
"""

import os
import subprocess
import sys
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import RANKDRIFT, Measurement

PEER = [sys.executable, "-m", "sqlite_utils", "insert", "peer.db", "rows", "--csv"]
START = date(2024, 1, 1)
TABLES: dict[str, tuple[str, Callable[[int], str]]] = {
    "panel": ("work,week,sales,views", lambda n: f"Work {n // 10},{n % 10 + 1},{n + 9},{n * 7}"),
    "works": ("title,start", lambda n: f"Work {n},{START}"),
    "queries": ("text", lambda n: f"query {n}"),
    "sales": (
        "date,title,store,sales",
        lambda n: f"{START + timedelta(n % 100)},Work {n // 500} (1),shop {n // 100 % 5},{n % 307}",
    ),
    "ranks": (
        "date,query,position,url",
        lambda n: f"{START},query {n // 10},{n % 10 + 1},https://site{n % 13}.example/",
    ),
    "clicks": (
        "user,item,clicked,position,time",
        lambda n: f"u{n // 10 % 9973},i{n * 7 % 1009},{int(n % 9 == 0)},{n % 10 + 1},{10**9 + n}",
    ),
    "impressions": ("user,item,position", lambda n: f"u{n // 10},i{n * 7 % 1009},{n % 10 + 1}"),
    "items": ("item,category", lambda n: f"i{n},books/{n % 9}"),
}


def write_table(kind: str, row_count: int) -> str:
    header, format_row = TABLES[kind]
    path = Path(f"{kind}-{row_count}.csv")
    with path.open("w") as file:
        print(header, file=file)
        file.writelines(f"{format_row(number)}\n" for number in range(row_count))
    return path.name


def measure_cpu_time(*command: str) -> Measurement:
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {command}\n{process.communicate()[1].decode()}")
    return Measurement(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measure_import(kind: str, row_count: int) -> Measurement:
    return measure_cpu_time(*RANKDRIFT, "import", kind, write_table(kind, row_count))


def delete_databases() -> None:
    for path in Path().glob("*.db*"):
        path.unlink()


def measure_small_imports() -> None:
    for kind in TABLES:
        runs = []
        for _ in range(3):
            delete_databases()
            peer = measure_cpu_time(*PEER, write_table(kind, 200))
            runs.append((measure_import(kind, 200), peer))
        ours, peer = map(min, zip(*runs, strict=True))
        ratio = peer.seconds / ours.seconds
        print(f"| `import {kind}` | {ours} | {peer} | {ratio:.1f}× |", flush=True)


def measure_large_imports() -> None:
    delete_databases()
    for label, kind, row_count in (
        ("A million clicks", "clicks", 1_000_000),
        ("A million sales rows", "sales", 1_000_000),
        ("Then 200 works", "works", 200),
        ("Then 200 sales rows that are already stored", "sales", 200),
        ("Then 200 queries", "queries", 200),
        ("Then 200 items", "items", 200),
    ):
        print(f"| {label} | {measure_import(kind, row_count)} |", flush=True)


def main(*sizes: str) -> None:
    os.environ.pop("RANKDRIFT_DB", None)
    with TemporaryDirectory() as directory:
        os.chdir(directory)
        for size in sizes or ("small", "large"):
            {"small": measure_small_imports, "large": measure_large_imports}[size]()


if __name__ == "__main__":
    main(*sys.argv[1:])
