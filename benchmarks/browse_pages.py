"""Time the pages that `browse` links, with 1,000 generated queries x 365 days x 10 results stored.

    python benchmarks/browse_pages.py [DATABASE [SNAPSHOT]]

A DATABASE that does not exist is generated (1.4 GB) and kept. Links are followed from the front
page, two per URL pattern. Every query that Datasette interrupts is counted, even one whose
failure a page hides, such as a count or a suggested facet.
"""

import asyncio
import re
import sys
import time
from collections import Counter, deque
from contextlib import closing
from html import unescape
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import parse_qsl, urljoin, urlsplit

from datasette.database import Database, QueryInterrupted
from drift_history import DAYS, QUERIES, generate

from rankdrift.browse.server import build_datasette, load_pages
from rankdrift.db.storage.connection import begin_transaction, connect
from rankdrift.db.storage.snapshots import create_snapshot

LINKS_PER_PATTERN = 2
MAX_DEPTH = 4
SLOWEST_PAGE_COUNT = 8
# Form submissions, which no link leads to.
FORM_PATHS = (
    "-/search?text=猫",
    "-/search?text=e",
    "-/search?text=query+999",
    "-/queries?text=99",
    "site_ranks?domain=wikipedia.org",
    "top_sites?day=2025-01-02",
    "snippet_history?query=generated+query+7",
)
interrupted_queries: list[str] = []


def create_database(path: Path) -> None:
    generate(path, QUERIES, DAYS)
    with closing(connect(path)) as connection, begin_transaction(connection):
        connection.execute(
            """insert into fetches select null, id, 'https://search.example/', observed_at, 200,
            '{}', null, null, '' from observations"""
        )
        create_snapshot(connection, "all")


def record_interruptions() -> None:
    execute = Database.execute

    async def execute_and_record(self, sql, *arguments, **options):
        try:
            return await execute(self, sql, *arguments, **options)
        except QueryInterrupted:
            interrupted_queries.append(sql)
            raise

    Database.execute = execute_and_record


def get_url_pattern(url: str) -> tuple[str, ...]:
    parts = urlsplit(url)
    return (parts.path, *sorted(name for name, _ in parse_qsl(parts.query)))


async def time_pages(path: Path, snapshot: str | None) -> None:
    datasette = build_datasette(path, snapshot)
    await datasette.invoke_startup()
    load_pages()
    queue = deque(
        [("/", 0), *((f"/{path.stem}/{form_path}", MAX_DEPTH - 1) for form_path in FORM_PATHS)]
    )
    pattern_counts: Counter[tuple[str, ...]] = Counter()
    timings, error_count = [], 0
    while queue:
        url, depth = queue.popleft()
        interrupted_queries.clear()
        wall_start, cpu_start = time.perf_counter(), time.process_time()
        response = await datasette.client.get(url)
        timings.append((time.perf_counter() - wall_start, time.process_time() - cpu_start, url))
        if interrupted_queries or response.status_code >= 400:
            error_count += 1
            print(f"ERROR {response.status_code} {url[:150]} {interrupted_queries}")
        for link in (
            re.findall(r'<a [^>]*href="([^"#]+)', response.text) if depth < MAX_DEPTH else ()
        ):
            link = urljoin(url, unescape(link).removeprefix("http://localhost"))
            pattern_counts[get_url_pattern(link)] += 1
            if link.startswith("/") and pattern_counts[get_url_pattern(link)] <= LINKS_PER_PATTERN:
                queue.append((link, depth + 1))
    timings.sort(reverse=True)
    print(f"{len(timings)} pages, {error_count} with an error or an interrupted query.")
    print(f"Median {timings[len(timings) // 2][0]:.3f} s. The slowest (wall s, CPU s):")
    for wall_seconds, cpu_seconds, url in timings[:SLOWEST_PAGE_COUNT]:
        print(f"{wall_seconds:6.3f} {cpu_seconds:6.3f} {url[:130]}")


def main() -> None:
    with TemporaryDirectory() as directory:
        path = Path(sys.argv[1]) if sys.argv[1:] else Path(directory, "generated.db")
        if not path.exists():
            create_database(path)
        record_interruptions()
        asyncio.run(time_pages(path, sys.argv[2] if sys.argv[2:] else None))


if __name__ == "__main__":
    main()
