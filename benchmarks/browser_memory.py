"""Memory of a browser crawl over 500 generated result pages on loopback. Linux only.

    python benchmarks/browser_memory.py [PAGES]

Prints the proportional set size of Chromium, Playwright's driver and the crawler as it goes.
"""

import os
import re
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from rankdrift.demo.dataset import SyntheticDataset
from rankdrift.demo.mock_sites import MockSites
from rankdrift.demo.server import MockRequest, MockResponse, run_server
from rankdrift.presentation.text import format_table

PROCESS_GROUPS = ("chromium", "driver", "crawler")
# A real result page is about a megabyte, most of it script.
PADDING_SCRIPT = (
    b"<script>window.ballast = [" + b'"0123456789abcdef",' * 50_000 + b"]</script></body>"
)


def list_descendant_pids(pid: int) -> list[int]:
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            parents[int(stat.parent.name)] = int(stat.read_text().rpartition(")")[2].split()[1])
    pids = [pid]
    for ancestor in pids:
        pids += [child for child, parent in parents.items() if parent == ancestor]
    return pids[1:]


def measure_megabytes() -> Counter[str]:
    sizes: Counter[str] = Counter()
    for pid in list_descendant_pids(os.getpid()):
        with suppress(OSError):
            program = Path(f"/proc/{pid}/exe").readlink().name
            group = (
                "crawler"
                if "python" in program
                else "driver"
                if program == "node"
                else PROCESS_GROUPS[0]
            )
            size = re.search(r"Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())
            sizes[group] += int(size[1]) // 1024 if size else 0
    return sizes


def main(pages: int) -> None:
    sites, rows, page_count = MockSites(SyntheticDataset(date.today(), 1)), [], 0

    def handle_request(request: MockRequest) -> MockResponse:
        nonlocal page_count
        page_count += request.path == "/search"
        if request.path == "/search" and page_count % max(pages // 10, 1) == 0:
            sizes = measure_megabytes()
            rows.append((page_count, *(sizes[group] for group in PROCESS_GROUPS)))
        response = sites(request)
        return response._replace(body=response.body.replace(b"</body>", PADDING_SCRIPT))

    with run_server(handle_request) as origin, TemporaryDirectory() as directory:
        study = f'[search]\nsource = "browser"\ndepth = 10\n[endpoints]\ngoogle = "{origin}"\n'
        study += "".join(f'[[queries]]\ntext = "query {number}"\n' for number in range(pages))
        Path(directory, "study.toml").write_text(study)
        started = time.perf_counter()
        crawl = [sys.executable, "-m", "rankdrift", "crawl", "--db", "benchmark.db"]
        subprocess.run(crawl, cwd=directory, check=True)
        seconds = time.perf_counter() - started
    print(format_table(("pages", *(f"{group} MB" for group in PROCESS_GROUPS)), rows, "rrrr"))
    print(f"{page_count} pages in {seconds:.0f} s")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500)
