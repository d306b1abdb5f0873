"""Compare the stored size of Google pages with zstd level 3 for each page, and check their parses.

python benchmarks/raw_pages.py PAGE.html.gz...
"""

import gzip
import sys
import time
from compression import zstd
from pathlib import Path
from tempfile import TemporaryDirectory

from rankdrift.crawler.parsers.google import parse_page
from rankdrift.db.storage.bodies import read_body, save_body
from rankdrift.db.storage.connection import open_transaction


def main(*paths: str) -> None:
    pages = [gzip.decompress(Path(path).read_bytes()) for path in paths]
    baseline_bytes = sum(len(zstd.compress(page, 3)) for page in pages)
    with TemporaryDirectory() as directory, open_transaction(Path(directory, "a.db")) as connection:
        start_time = time.process_time()
        digests = [save_body(connection, page) for page in pages]
        write_seconds = time.process_time() - start_time
        stored_pages = [read_body(connection, digest) for digest in digests]
        read_seconds = time.process_time() - start_time - write_seconds
        (stored_bytes,) = connection.execute("select sum(length(zstd)) from bodies").fetchone()
    equal_count = sum(
        parse_page(page) == parse_page(stored)
        for page, stored in zip(pages, stored_pages, strict=True)
    )
    print(
        f"{len(pages)} pages, {equal_count} with an identical parse. Per page: "
        f"{stored_bytes / len(pages) / 1000:.0f} KB, {stored_bytes / baseline_bytes:.1%} of "
        f"{baseline_bytes / len(pages) / 1000:.0f} KB; CPU time "
        f"{write_seconds / len(pages) * 1000:.0f} ms to write, "
        f"{read_seconds / len(pages) * 1000:.0f} ms to read."
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
